"""From the equations that a search met: simpler ones, richer ones, and rivals."""

import math
from collections.abc import Iterable

import numpy as np

from lawsmith.expression.structure import Sum, Term, form
from lawsmith.fitting.constraints import Constraints
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import EXACT_LOSS
from lawsmith.fitting.surprises import has_surprise

SIMPLER, RICHER, RIVALS = 3, 2, 3
POOL = 150
RIVAL_NATS = 4.6  # A description this much longer is a hundred times less likely.
FINE = 1e-6  # So that two ways to write one function come to the same values.
RICHER_GAIN = 0.999


def alternatives(
    chosen: Sum, met: Iterable[Sum], rows: Objective, constraints: Constraints
) -> list[tuple[str, Sum]]:
    best = Fit(chosen, rows, 8, FINE)
    pool = {form(equation): equation for equation in (*_neighbours(chosen), *met)}
    pool.pop(form(chosen), None)
    looks = sorted((Fit(e, rows, 0) for e in pool.values()), key=lambda fit: fit.length)
    wanted = [*(fit.equation for fit in looks[:POOL]), *_neighbours(chosen)]
    fits = [Fit(equation, rows, 8, FINE) for equation in {form(e): e for e in wanted}.values()]
    fits = [fit for fit in fits if math.isfinite(fit.length) and _differs(fit, best)]
    fits = [fit for fit in fits if any(term.coefficient for term in fit.equation)]
    fits = [
        fit for fit in fits if not (has_surprise(fit) or constraints.broken_by(fit.program, rows))
    ]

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
    return [(kind, fit.equation) for kind, fit in found]


def _neighbours(equation: Sum) -> list[Sum]:
    """The mean, the equation less each of its terms, and the equation plus a constant."""
    fewer = [equation[:k] + equation[k + 1 :] for k in range(len(equation))]
    freed = [tuple(term._replace(coefficient=float(term.coefficient)) for term in e) for e in fewer]
    has_constant = any(not (term.powers or term.factors) for term in equation)
    return [(Term(1.0),), *filter(None, freed), *[(*equation, Term(1.0))] * (not has_constant)]


def _differs(fit: Fit, other: Fit) -> bool:
    """Whether they are different functions, and not one function written in two ways."""
    gap = fit.objective.misses(fit.values) - fit.objective.misses(other.values)
    return bool(np.mean(gap**2) > 1e-4 * other.loss + EXACT_LOSS)


def _fits_as_well(fit: Fit, best: Fit) -> bool:
    return fit.objective.rows / 2 * math.log((fit.loss + EXACT_LOSS) / (best.loss + EXACT_LOSS)) < 3


def _extends(fit: Fit, best: Fit) -> bool:
    return set(form(best.equation)) <= set(form(fit.equation))
