"""The few rows, and their weights, on which a round of search runs."""

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.fitting.least_squares import Fit, linearise, tangent_basis
from lawsmith.fitting.noise import tempered
from lawsmith.fitting.sample import Sample
from lawsmith.ginn.blocks import first_block
from lawsmith.nested.editing import release

CLEAN_ROWS = 160  # Without noise, more rows add time and nothing else.
NOISY_ROWS = (300, 300, 500, 500, 800)  # By round: the differences left to see get smaller.
TEMPERING = (0.5, None, 0.1, 0.5, None)  # By round: the quantile above which errors are relative.


def clean_rows(sample: Sample, number: int, rng: np.random.Generator) -> Sample:
    """Any weights serve for an exact law, so rounds vary them to see different things."""
    rows, quantile = sample.draw(CLEAN_ROWS, rng), TEMPERING[number % len(TEMPERING)]
    return rows if quantile is None else tempered(rows, _envelope(rows), quantile)


def telling_rows(best: Fit, number: int, rng: np.random.Generator) -> Sample:
    """Rows drawn by leverage. Under noise, they say the most about what the form could be."""
    sample, count = best.sample, NOISY_ROWS[min(number, len(NOISY_ROWS) - 1)]
    if sample.rows <= count:
        return sample
    basis = tangent_basis(linearise(release(best.equation, sample), sample)[1])
    leverage = np.einsum("ij,ij->j", basis, basis) + 1e-12
    odds = leverage**1.5 + 0.1 * np.median(leverage) ** 1.5
    return sample.take(rng.choice(sample.rows, count, replace=False, p=odds / odds.sum()))


def _envelope(sample: Sample) -> Vector:
    """The size of y, without its dips: weights that favoured a zero crossing would fit zero."""
    logs = np.where(sample.x == 0, 0.0, sample.logs).T @ first_block(sample).exponents
    monomial, size = np.exp(np.clip(logs - np.median(logs), -100, 100)), np.abs(sample.y)
    return np.hypot(size, monomial * np.quantile(size / monomial, 0.7))
