"""A wave without a phase must begin at the origin, and bends its frequency in order to."""

import numpy as np

from lawsmith.expression.constants import Exact
from lawsmith.expression.structure import COS, SIN, Factor, Sum, Term, all_factors, as_line, nodes
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.snapping import constant_of, covariance

# In radians and in its errors: a phase is 0 only if the rows show it so finely, and agree.
FINE_PHASE, AGREEMENT = 0.04, 2.0
SEED = 1e-3  # Of a phase that is added, and which thereby shows among the constants.


def with_phases(fit: Fit) -> Fit:
    """With a phase in each wave of a fitted frequency, unless the rows show it to be 0."""
    if fit.is_exact or (phased := _phased(fit.equation)) == fit.equation:
        return fit
    trial = Fit(phased, fit.objective, 12, 1e-6)
    if not trial.loss < np.inf:
        return fit
    constants = [*map(constant_of, nodes(phased))]
    free = [k for k, value in enumerate(constants) if type(value) is not Exact]
    errors, fitted = np.sqrt(covariance(trial, trial.rows).diagonal()), [*nodes(trial.equation)]
    # The errors are relative.
    own = [
        (abs(fitted[k][0]), e) for k, e in zip(free, errors, strict=True) if constants[k] == SEED
    ]
    are_zero = all(phase * error < FINE_PHASE and AGREEMENT * error > 1 for phase, error in own)
    is_moved = any(j in fit.objective.frame.origins for j in _columns(fit.equation))
    return fit if are_zero and not is_moved else trial


def _phased(equation: Sum) -> Sum:
    def factor(own: Factor) -> Factor:
        function, argument, _ = own
        line = as_line(argument) if function in (SIN, COS) else None
        is_pinned = line and line.is_straight and type(line.slope) is not Exact and not argument[1:]
        return own._replace(argument=(Term(SEED), *argument) if is_pinned else _phased(argument))

    return tuple(term._replace(factors=tuple(map(factor, term.factors))) for term in equation)


def _columns(equation: Sum) -> list[int]:
    waves = (factor for factor in all_factors(equation) if factor.function in (SIN, COS))
    return [line.feature for wave in waves if (line := as_line(wave.argument))]
