"""Dimensionless groups, found from the data and not from units.

If y = m₀ · F(g₁, …, g_r) for monomials m₀ and g_k, then x_j ∂y/∂x_j is a multiple of y plus a
vector in the span of the groups' exponents. Any close fit has those gradients, whatever its form.
"""

from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.structure import Sum, features
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.sample import Sample

Group = tuple[int, ...]  # An exponent for each feature.

MAX_RANK = 3  # Few laws have more groups, and an approximation blurs the weaker directions.
MAX_GROUPS = 6  # More than the rank, since products of groups are groups too.
MAX_PIVOT_SETS = 120  # Every choice of three among ten inputs.
LARGEST_ANGLE = 0.15  # Radians between a group and the measured span.
STEP = 1e-5  # Of the finite difference, in log x.


def find_groups(surrogate: Sum, sample: Sample) -> list[Group]:
    """Small whole vectors in the span of the surrogate's gradients, the surest first."""
    gradients = _gradients(surrogate, sample)
    if gradients is None:
        return []
    _, strengths, directions = np.linalg.svd(gradients, full_matrices=False)
    scores: dict[Group, float] = {}
    for rank in range(1, min(MAX_RANK, int((strengths > 1e-3 * strengths[0]).sum())) + 1):
        span = directions[:rank]
        leftover = strengths[rank] / strengths[rank - 1] if rank < len(strengths) else 0.0
        for vector in _sparse_vectors(span):
            for largest in (1, 2, 3, 4):
                whole = np.rint(vector * largest / np.abs(vector).max()).astype(int)
                whole //= np.gcd.reduce(whole) * np.sign(whole[whole != 0][0])
                angle = np.linalg.norm(whole - span.T @ (span @ whole)) / np.linalg.norm(whole)
                if angle < LARGEST_ANGLE:
                    score = 20 * angle + 0.15 * np.abs(whole).sum() + leftover + 0.3 * rank
                    group = tuple(whole.tolist())
                    scores[group] = min(float(score), scores.get(group, np.inf))
    return sorted(scores, key=scores.__getitem__)[:MAX_GROUPS]


def log_slopes(equation: Sum, sample: Sample) -> Matrix:
    """[feature, row]: x_j ∂y/∂x_j."""
    values, slopes = predictions(equation, sample), np.zeros(sample.x.shape)
    for feature in features(equation):
        x, logs = sample.x.copy(), sample.logs.copy()
        x[feature] *= np.exp(STEP)
        logs[feature] += STEP
        slopes[feature] = (predictions(equation, replace(sample, x=x, logs=logs)) - values) / STEP
    return slopes


def _gradients(surrogate: Sum, sample: Sample) -> Matrix | None:
    """[row, feature]: x_j ∂y/∂x_j, less its part along y, with rows brought to one size."""
    values = predictions(surrogate, sample)
    slopes = log_slopes(surrogate, sample).T
    sizes = np.hypot(values, np.linalg.norm(slopes, axis=1))
    usable = np.isfinite(sizes) & (sizes > 0)
    if usable.sum() < 3:
        return None
    # A fit is least sure of its slope where it is smallest, so those rows keep a lower weight.
    sizes = sizes[usable] + np.median(sizes[usable])
    values, slopes = values[usable] / sizes, slopes[usable] / sizes[:, None]
    slopes -= np.outer(values, values @ slopes / (values @ values))
    return slopes if np.isfinite(slopes).all() and np.abs(slopes).max() > 1e-9 else None


def _sparse_vectors(span: Matrix) -> list[Vector]:
    """The rows of the span's reduced echelon form, for each choice of pivot columns."""
    involved = np.flatnonzero(np.linalg.norm(span, axis=0) > 0.1)
    vectors: list[Vector] = []
    for pivots in islice(combinations(involved, len(span)), MAX_PIVOT_SETS):
        if abs(np.linalg.det(span[:, pivots])) > 0.05:
            vectors += list(np.linalg.solve(span[:, pivots], span))
    return vectors
