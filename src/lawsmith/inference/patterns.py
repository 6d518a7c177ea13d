"""Whether residuals show a pattern that noise would not."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, ndtr

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.fitting.noise import near_pairs, ranks

FALSE_ALARMS = 0.003  # The share of pure-noise residuals that are said to have a pattern.
NEIGHBOUR_ROWS = 3000
DEGREE = 6


def has_pattern(residuals: Vector, fitted: Vector, used: Matrix, others: Matrix) -> bool:
    """Inputs are [column, row]: those that the equation uses, and the rest of the table."""
    if len(residuals) < 6 or not np.ptp(residuals):
        return False
    # Shuffled, so that the order of the file does not break ties. Ranks, against wild rows.
    order = np.random.default_rng(0).permutation(len(residuals))
    ranked = ranks(residuals[None, order])[0]
    inputs = ranks(np.vstack([used, others])[:, order])
    lines = [line for line in (*inputs, ranks(fitted[None, order])[0]) if np.ptp(line)]
    chances = [_trend(ranked, line) for line in lines]
    chances += _neighbours(ranked, lines, [inputs[: len(used)], inputs])
    return min(chances, default=1.0) * len(chances) < FALSE_ALARMS


def _trend(ranked: Vector, line: Vector) -> float:
    """The chance that noise has a polynomial trend this strong along the line."""
    basis = legvander(2 * line, DEGREE)
    weights, _, rank, _ = np.linalg.lstsq(basis, ranked)
    explained = np.var(basis @ weights) / np.var(ranked)
    return float(chdtrc(max(rank - 1, 1), len(ranked) * explained))


def _neighbours(
    ranked: Vector, lines: Sequence[Vector], spaces: Sequence[Matrix]
) -> Iterator[float]:
    """For each sense of near, the chance that near rows' residuals agree this well."""
    orders = (np.argsort(line, kind="stable") for line in lines)
    pairings: list[tuple[Indices, Indices]] = [(order[1:], order[:-1]) for order in orders]
    pairings += [near_pairs(space[:, :NEIGHBOUR_ROWS]) for space in spaces if len(space) > 1]
    for first, second in pairings:
        agreement = np.mean(ranked[first] * ranked[second]) / np.var(ranked) + 1 / len(ranked)
        yield float(ndtr(-agreement * np.sqrt(len(first))))
