"""Starting points: power sums fitted to y, and to 1/y, y², log y and the like.

A distance is a polynomial once squared, and a resonance once inverted. No single step from a
fit to y itself would show that.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.equation.constants import ONE, ratio
from lawsmith.equation.structure import ACOS, ASIN, ATAN, EXP, ID, LOG, TANH, Factor, Sum, Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import refine
from lawsmith.fitting.sample import Sample, root_mean_square
from lawsmith.ginn.blocks import Neighbourhood, first_block, fixed_term, rounded
from lawsmith.ginn.growth import grow
from lawsmith.ginn.lattice import polish

WORK_PER_STAGE = 1.5e-3  # For each term of the stage, on 200 rows.


class Link(NamedTuple):
    """A way to write y as a function of a power sum z."""

    wrap: Callable[[Sum], Sum]
    inverse: Callable[[Vector], Vector]  # z from y; NaN where there is none.
    slope: Callable[[Vector], Vector]  # |dy/dz|, from y.
    scale_free: bool = False  # Otherwise y counts in its own units, as an angle or a share does.


def _of(function: int, exponent: float = ONE) -> Callable[[Sum], Sum]:
    return lambda z: (Term(1.0, (), (Factor(function, z, exponent),)),)


def _on(low: float, high: float, inverse: Callable[[Vector], Vector]) -> Callable[[Vector], Vector]:
    return lambda y: np.where((low < y) & (y < high), inverse(y), np.nan)


def _logistic(z: Sum) -> Sum:
    return _of(ID, -ONE)((Term(ONE), *_of(EXP)(z)))


_RIGHT = np.pi / 2
LINKS = (
    Link(lambda z: z, lambda y: y, np.ones_like, True),
    Link(_of(ID, -ONE), lambda y: 1 / y, np.square, True),
    Link(_of(ID, ratio(1, 2)), _on(0, np.inf, np.square), lambda y: 1 / y, True),
    Link(_of(ID, ratio(-1, 2)), _on(0, np.inf, lambda y: y**-2), lambda y: y**3, True),
    Link(_of(EXP), np.log, lambda y: y, True),
    Link(_of(ID, ratio(2)), np.sqrt, np.sqrt, True),
    Link(_of(LOG), np.exp, lambda y: np.exp(-y)),
    Link(_of(ASIN), _on(-_RIGHT, _RIGHT, np.sin), np.ones_like),
    Link(_of(ACOS), _on(0, np.pi, np.cos), np.ones_like),
    Link(_of(ATAN), _on(-_RIGHT, _RIGHT, np.tan), lambda y: np.cos(y) ** 2),
    Link(_of(TANH), np.arctanh, lambda y: 1 - y**2),
    Link(_logistic, lambda y: np.log(1 / y - 1), lambda y: y * (1 - y)),
)


def plain_seeds(sample: Sample) -> Iterator[Sum]:
    """A constant, and the monomial that fits log|y|, which sees through a factor that swings."""
    yield (Term(1.0),)
    block = first_block(sample)
    yield (fixed_term(rounded(block, sample)),)


def transformed(link: Link, sample: Sample) -> Sample | None:
    """The sample with z for a target, weighted so that errors in z count as they would in y."""
    y = sample.y * ((np.sign(np.median(sample.y)) or 1) if link.scale_free else sample.scales[-1])
    z, slope = link.inverse(y), np.abs(link.slope(y))
    usable = np.flatnonzero(np.isfinite(z) & np.isfinite(slope) & (slope > 0))
    if len(usable) < max(0.8 * sample.rows, 3):  # Noise may push some rows out of the domain.
        return None
    if not link.scale_free and np.ptp(y) < 0.1:  # Every such function is straight on so little.
        return None
    rows, size = sample.take(usable), root_mean_square(z[usable])
    slope = np.minimum(slope[usable], 30 * np.quantile(slope[usable], 0.9))
    linked = replace(rows, y=z[usable] / size, scales=np.append(rows.scales[:-1], size))
    return linked.weighted(rows.weights * slope)


def linked_seeds(
    link: Link, sample: Sample, max_terms: int, budget: Budget, rng: np.random.Generator
) -> Iterator[Sum]:
    linked = transformed(link, sample)
    if linked is None:
        return
    # Whole steps alone find a low polynomial, where learned exponents would wander off.
    near = Neighbourhood(linked, rng, True)
    polynomial = polish(refine((Term(1.0),), linked), near, max_terms + 2, max_terms + 4)
    budget.spent += WORK_PER_STAGE * (max_terms + 4)
    for fit in chain([polynomial], islice(grow(linked, max_terms, rng), max_terms + 2)):
        budget.spent += WORK_PER_STAGE * (1 + len(fit.start)) * (0.7 + 0.3 * sample.rows / 200)
        yield link.wrap(fit.equation)
        if fit.is_exact or budget.is_late:
            return
