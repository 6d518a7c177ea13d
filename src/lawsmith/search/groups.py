"""Dimensionless groups, found from the data and not from units.

If y = m₀ · F(g₁, …, g_r) for monomials m₀ and g_k, then x_j ∂y/∂x_j is a multiple of y plus a
vector in the span of the groups' exponents. Any close fit has those gradients, whatever its form.
"""

from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.expression.structure import Sum, features
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.population.layout import MOST_GROUPS

Group = tuple[int, ...]  # An exponent for each feature.

STEP = 1e-5  # Of the finite difference, in log x.


def find_groups(surrogate: Sum, objective: Objective) -> list[Group]:
    """Small whole vectors in the span of the surrogate's gradients, the surest first."""
    slopes = gradients(surrogate, objective)
    if slopes is None:
        return []
    _, strengths, directions = np.linalg.svd(slopes, full_matrices=False)
    scores: dict[Group, float] = {}
    for rank in range(1, min(tuning.MAX_RANK, int((strengths > 1e-3 * strengths[0]).sum())) + 1):
        span = directions[:rank]
        leftover = strengths[rank] / strengths[rank - 1] if rank < len(strengths) else 0.0
        vectors = _sparse_vectors(span)
        vectors /= np.abs(vectors).max(axis=1, keepdims=True)
        whole = np.rint(np.vstack([largest * vectors for largest in (1, 2, 3, 4)])).astype(int)
        leading = whole[np.arange(len(whole)), (whole != 0).argmax(axis=1)]
        whole //= (np.gcd.reduce(whole, axis=1) * np.sign(leading))[:, None]
        angles = np.linalg.norm(whole - whole @ span.T @ span, axis=1) / np.linalg.norm(
            whole, axis=1
        )
        costs = 20 * angles + 0.15 * np.abs(whole).sum(axis=1) + leftover + 0.3 * rank
        near = angles < tuning.LARGEST_ANGLE
        for group, cost in zip(map(tuple, whole[near].tolist()), costs[near], strict=True):
            scores[group] = min(cost, scores.get(group, np.inf))
    return sorted(scores, key=scores.__getitem__)[:MOST_GROUPS]


def log_slopes(equation: Sum, objective: Objective) -> Matrix:
    """[feature, row]: x_j ∂y/∂x_j."""
    values, slopes = predictions(equation, objective), np.zeros(objective.x.shape)
    for feature in features(equation):
        inputs = objective.inputs.copy()
        inputs[feature] *= np.exp(STEP)
        inputs[len(slopes) + feature] += STEP
        slopes[feature] = (predictions(equation, replace(objective, inputs=inputs)) - values) / STEP
    return slopes


def gradients(surrogate: Sum, objective: Objective) -> Matrix | None:
    """[row, feature]: x_j ∂y/∂x_j, less its part along y, with rows brought to one size."""
    values = predictions(surrogate, objective)
    slopes = log_slopes(surrogate, objective).T
    sizes = np.hypot(values, np.linalg.norm(slopes, axis=1))
    usable = np.isfinite(sizes) & (sizes > 0)
    if usable.sum() < 3:
        return None
    # A fit is least sure of its slope where it is smallest, so those rows keep a lower weight.
    sizes = sizes[usable] + np.median(sizes[usable])
    values, slopes = values[usable] / sizes, slopes[usable] / sizes[:, None]
    slopes -= np.outer(values, values @ slopes / (values @ values))
    return slopes if np.isfinite(slopes).all() and np.abs(slopes).max() > 1e-9 else None


def _sparse_vectors(span: Matrix) -> Matrix:
    """The rows of the span's reduced echelon form, for each choice of pivot columns."""
    involved = np.flatnonzero(np.linalg.norm(span, axis=0) > 0.1)
    pivots = list(islice(combinations(involved, len(span)), tuning.MAX_PIVOT_SETS))
    squares = span[:, np.array(pivots, int).reshape(-1, len(span))].transpose(1, 0, 2)
    squares = squares[np.abs(np.linalg.det(squares)) > 0.05]
    return np.linalg.solve(squares, span).reshape(-1, span.shape[1])
