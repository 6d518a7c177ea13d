"""Several instances on a few rows each, then one choice on all the rows."""

from collections.abc import Iterator

import numpy as np

from lawsmith.equation.structure import Term, form, is_laurent
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit, refine, shortest
from lawsmith.fitting.noise import (
    NEIGHBOUR_ROWS,
    exact_on,
    leaves_structure,
    tempered,
    under_best_noise_model,
)
from lawsmith.fitting.sample import SELECTION_ROWS, Sample
from lawsmith.fitting.snapping import simplify, snap_coefficients
from lawsmith.ginn.blocks import Neighbourhood
from lawsmith.ginn.growth import grow
from lawsmith.ginn.lattice import polish, splits

INSTANCE_ROWS = 400  # Several for each constant of the largest network.
FINAL_MOVES = 5  # Whole-exponent moves at the end of an instance, and again on all the rows.
POLISH_SECONDS = 0.4  # The most that the last polish takes.
FINALISTS = 3
FINALIST_LAG = 200.0  # Nats. Noise reorders close rivals, not those this far apart.


def find_power_sum(
    sample: Sample,
    max_terms: int,
    n_instances: int,
    budget: Budget,
    rng: np.random.Generator,
    candidates: list[Fit],
) -> Fit:
    """The sum of power terms with the shortest description, fitted to every row.

    The others that it meets are added to `candidates`.
    """
    mean = refine((Term(1.0),), sample)
    if mean.is_exact or not sample.varying:
        return snap_coefficients(simplify(mean))
    candidates.append(mean)
    few = sample.draw(NEIGHBOUR_ROWS, rng)
    for instance in range(n_instances):
        for fit in _instance(_instance_rows(sample, instance, rng), max_terms, rng):
            if confirmed := exact_on(fit, sample):
                return snap_coefficients(simplify(confirmed))
            candidates.append(fit)
            if budget.is_late:
                return shortest([refine(_leader(candidates, few).equation, sample, 0), mean])
        # Where only noise is left, another start has nothing to find on so few rows.
        if instance and not leaves_structure(_leader(candidates, few), rng):
            break
    best = _select(candidates, sample.draw(SELECTION_ROWS, rng), max_terms, budget, rng)
    if sample.rows > SELECTION_ROWS:
        best = under_best_noise_model(best, sample)
    return snap_coefficients(simplify(best if np.isfinite(best.loss) else mean))


def _instance(sample: Sample, max_terms: int, rng: np.random.Generator) -> Iterator[Fit]:
    stages = []
    for fit in grow(sample, max_terms, rng):
        stages.append(fit)
        yield fit
    best = shortest(fit for fit in stages if is_laurent(fit.start))
    yield polish(best, Neighbourhood(sample, rng, True), max_terms, FINAL_MOVES)


def _leader(candidates: list[Fit], sample: Sample) -> Fit:
    return shortest(refine(fit.equation, sample, iterations=0) for fit in _distinct(candidates))


def _distinct(candidates: list[Fit]) -> list[Fit]:
    return list({form(fit.equation): fit for fit in candidates if np.isfinite(fit.length)}.values())


def _instance_rows(sample: Sample, instance: int, rng: np.random.Generator) -> Sample:
    """Instances differ in their rows, and in how far they discount the extreme ones."""
    if instance % 4 < 2:
        rows = sample.draw(INSTANCE_ROWS, rng)
        return rows if instance % 2 else tempered(rows, rows.y, 0.5)
    # Near a pole one term drowns the rest; away from the poles they all show.
    rows = sample.draw(4 * INSTANCE_ROWS, rng)
    depth = np.where(rows.x == 0, 0.0, np.maximum(-rows.logs - 1, 0)).sum(axis=0)
    central = rows.take(np.argsort(depth + 1e-9 * rng.random(rows.rows))[:INSTANCE_ROWS])
    return tempered(central, central.y, 0.9 if instance % 2 else 0.3)


def _select(
    candidates: list[Fit], sample: Sample, max_terms: int, budget: Budget, rng: np.random.Generator
) -> Fit:
    sample = under_best_noise_model(_leader(candidates, sample), sample).sample
    refits = [refine(fit.equation, sample, iterations=2) for fit in _distinct(candidates)]
    fractional = [fit for fit in refits if not is_laurent(fit.start) and len(fit.start) < max_terms]
    refits += splits(shortest(fractional)) if fractional else []
    refits.sort(key=lambda fit: fit.length)
    if budget.seconds_left < POLISH_SECONDS:
        return refits[0]
    near = Neighbourhood(sample, rng, True)
    laurent = [fit for fit in refits if is_laurent(fit.start)][:FINALISTS]
    close = [fit for fit in laurent if fit.length <= laurent[0].length + FINALIST_LAG]
    best = shortest(polish(fit, near, max_terms, FINAL_MOVES) for fit in close)
    if is_laurent(refits[0].start):
        return best
    return shortest([best, simplify(refits[0])])
