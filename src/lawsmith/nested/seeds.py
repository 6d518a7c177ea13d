"""Starting points: power sums fitted to y, and to 1/y, y², log y and the like.

A distance is a polynomial once squared, and a resonance once inverted. No single step from a
fit to y itself would show that.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.equation.constants import ONE, ratio
from lawsmith.equation.structure import ACOS, ASIN, ATAN, EXP, ID, LOG, TANH, Factor, Sum, Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.sample import Sample, root_mean_square
from lawsmith.ginn.blocks import first_block, fixed_term, free_term, rounded
from lawsmith.ginn.growth import grow

WORK_PER_STAGE = 1.5e-3  # For each term of the stage, on 200 rows.


class Link(NamedTuple):
    """y = function(z)^exponent, with the way back from y to z and |dy/dz|."""

    function: int
    exponent: float
    inverse: Callable[[Vector], Vector]
    slope: Callable[[Vector], Vector]


LINKS = (
    Link(ID, ONE, lambda y: y, np.ones_like),
    Link(ID, -ONE, lambda y: 1 / y, lambda y: y**2),
    Link(ID, ratio(1, 2), lambda y: np.where(y < 0, np.nan, y**2), lambda y: 1 / y),
    Link(ID, ratio(-1, 2), lambda y: np.where(y < 0, np.nan, y**-2), lambda y: y**3),
    Link(EXP, ONE, np.log, lambda y: y),
    Link(ID, ratio(2), np.sqrt, np.sqrt),
    Link(LOG, ONE, np.exp, lambda y: np.exp(-y)),
    Link(ASIN, ONE, lambda y: np.where(abs(y) < np.pi / 2, np.sin(y), np.nan), np.ones_like),
    Link(ACOS, ONE, lambda y: np.where(abs(y - np.pi / 2) < np.pi / 2, np.cos(y), np.nan), np.ones_like),
    Link(ATAN, ONE, lambda y: np.where(abs(y) < np.pi / 2, np.tan(y), np.nan), lambda y: np.cos(y) ** 2),
    Link(TANH, ONE, np.arctanh, lambda y: 1 - y**2),
)


def plain_seeds(sample: Sample) -> Iterator[Sum]:
    """A constant, and the monomial that fits log|y|, which sees through a factor that swings."""
    yield (Term(1.0),)
    block = first_block(sample)
    yield (fixed_term(rounded(block, sample)),)


def linked_seeds(
    link: Link, sample: Sample, max_terms: int, budget: Budget, rng: np.random.Generator
) -> Iterator[Sum]:
    # A power or an exponential takes any scale of y; the other functions mean y in its own units.
    scale_free = link.function in (ID, EXP)
    y = sample.y * (np.sign(np.median(sample.y)) if scale_free else sample.scales[-1])
    z, slope = link.inverse(y), np.abs(link.slope(y))
    usable = np.flatnonzero(np.isfinite(z) & np.isfinite(slope) & (slope > 0))
    if len(usable) < max(0.8 * sample.rows, 3) or np.ptp(z[usable]) < 1e-3 * np.abs(z[usable]).max():
        return
    if not scale_free and np.ptp(y) < 0.1:  # Every such function is straight on so short a range.
        return
    rows, size = sample.take(usable), root_mean_square(z[usable])
    slope = np.minimum(slope[usable], 30 * np.quantile(slope[usable], 0.9))
    linked = replace(rows, y=z[usable] / size, scales=np.append(rows.scales[:-1], size))
    for fit in islice(grow(linked.weighted(rows.weights * slope), max_terms, rng), max_terms + 2):
        budget.spent += WORK_PER_STAGE * (1 + len(fit.start)) * (0.7 + 0.3 * sample.rows / 200)
        if link is LINKS[0]:
            yield fit.equation
        else:
            yield (Term(1.0, (), (Factor(link.function, fit.equation, link.exponent),)),)
        if fit.is_exact or budget.is_late:
            return
