"""From the equations that a search met: simpler ones, richer ones, and rivals."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.structure import Sum, Term, form
from lawsmith.equation.symbolic import complexity, to_sympy
from lawsmith.fitting.least_squares import Fit, predictions, refine
from lawsmith.fitting.sample import make_sample
from lawsmith.fitting.score import EXACT_LOSS

SIMPLER, RICHER, RIVALS = 3, 2, 3
POOL = 150
RIVAL_NATS = 4.6  # A description this much longer is a hundred times less likely.
RICHER_GAIN = 0.999


def alternatives(
    chosen: Sum,
    size: int,
    met: Iterable[Sum],
    X: Matrix,
    y: Vector,
    weights: Vector,
    names: Sequence[str],
) -> list[tuple[str, sympy.Expr]]:
    """`size` is the chosen equation's as it is printed. `weights` multiply the residuals."""
    sample = make_sample(X, y, (weights / weights.max()) ** 2)
    best = refine(chosen, sample, 5)
    pool = {form(equation): equation for equation in (*_neighbours(chosen), *met)}
    pool.pop(form(chosen), None)
    looks = sorted((refine(e, sample, 0) for e in pool.values()), key=lambda fit: fit.length)
    wanted = [*(fit.start for fit in looks[:POOL]), *_neighbours(chosen)]
    fits = [refine(equation, sample, 8) for equation in {form(e): e for e in wanted}.values()]
    fits = [fit for fit in fits if math.isfinite(fit.length) and _differs(fit, best)]
    fits = [fit for fit in fits if any(term.coefficient for term in fit.equation)]

    found: list[tuple[str, Fit]] = []
    for fit in sorted(fits, key=lambda fit: fit.length):
        # A form that only adds to the chosen one is a richer version of it, not a rival.
        close = fit.length < best.length + RIVAL_NATS and _fits_as_well(fit, best)
        novel = all(_differs(fit, known) for _, known in found) and not _extends(fit, best)
        if close and novel and len(found) < RIVALS and best.structure > 4:
            found.append(("rival", fit))
    front: list[Fit] = []
    for fit in sorted([best, *fits], key=lambda fit: (fit.structure + 3 * fit.free, fit.loss)):
        if not front or max(fit.loss, EXACT_LOSS) < RICHER_GAIN * front[-1].loss:
            front.append(fit)
    front = [fit for fit in front if fit is not best and all(fit is not f for _, f in found)]
    worse = [fit for fit in front if fit.loss > best.loss]
    # Spread over the sizes, from the mean up.
    places = np.unique(np.linspace(0, len(worse) - 1, min(SIMPLER, len(worse))).round())
    found += [("simpler", worse[int(place)]) for place in places]
    found += [("richer", fit) for fit in front if fit.loss < best.loss][:RICHER]
    worded = ((kind, to_sympy(fit.equation, names)) for kind, fit in found)
    return [
        (kind, expression)
        for kind, expression in worded
        if kind == "rival" or (complexity(expression) <= size) == (kind == "simpler")
    ]


def _neighbours(equation: Sum) -> list[Sum]:
    """The mean, the equation less each of its terms, and the equation plus a constant."""
    fewer = [equation[:k] + equation[k + 1 :] for k in range(len(equation))]
    freed = [tuple(term._replace(coefficient=float(term.coefficient)) for term in e) for e in fewer]
    has_constant = any(not (term.powers or term.factors) for term in equation)
    return [(Term(1.0),), *filter(None, freed), *[(*equation, Term(1.0))] * (not has_constant)]


def _differs(fit: Fit, other: Fit) -> bool:
    """Whether they are different functions, and not one function written in two ways."""
    gap = predictions(fit.equation, fit.sample) - predictions(other.equation, fit.sample)
    return bool(np.mean((fit.sample.weights * gap) ** 2) > 1e-4 * other.loss + EXACT_LOSS)


def _fits_as_well(fit: Fit, best: Fit) -> bool:
    return fit.sample.rows / 2 * math.log((fit.loss + EXACT_LOSS) / (best.loss + EXACT_LOSS)) < 3


def _extends(fit: Fit, best: Fit) -> bool:
    return set(form(best.equation)) <= set(form(fit.equation))
