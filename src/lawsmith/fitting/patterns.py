"""The one noise test: whether what a fit leaves shows a pattern that noise would not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincc, ndtr

from lawsmith.arrays import Indices, Mask, Matrix, Vector
from lawsmith.expression.program import INDEX, KIND, PARENT, POWER, Program
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.fitting.objective import VALUE, Objective

NEIGHBOUR_ROWS = 1500  # Enough to see a smooth residual in ten dimensions.
NEIGHBOURS, DEGREE, ROWS_PER_DEGREE, MAX_RATIOS = 3, 6, 4, 8
ROUNDING = 1e-13  # Relative. Residuals this small have patterns that mean nothing.
SMALLEST_CLUSTER = 5  # Fewer bad rows may lie side by side by chance.
ROUGH_ROWS = 300
WAVE_KURTOSIS = 1.66  # A sine has 1.5, even noise 1.8, and normal noise 3.
POLE_TAIL = 6.0  # The 95th percentile of their size, over the median. Normal noise has 2.9.


class Pattern(NamedTuple):
    kind: str  # "trend" or "runs" along a line; "neighbours" in all inputs; or "repeats".
    feature: int | None = None  # The line, if it is an input and not a part of the fit.


def find_pattern(
    program: Program, objective: Objective, false_alarms: float, least: float = 0.0
) -> Pattern | None:
    """Noise shows one with the chance `false_alarms`. It must hold the share `least` of them."""
    values = objective.values(program)
    residuals = np.nan_to_num(objective.scatter(values))
    if objective.rows < 6 or not np.ptp(residuals) > 0:
        return None
    if objective.outlier_price < np.inf and np.median(np.abs(residuals)) < ROUNDING:
        return None
    # A good approximation leaves fast ripples, too fine for neighbours in many dimensions. They
    # run along one input, or along the ratio of two of its terms.
    tops = np.flatnonzero(program.nodes[:, PARENT] < 0)[:MAX_RATIOS]
    terms = objective.linearised(program)[0][VALUE, tops] if len(tops) > 1 else values[None]
    ripples = [residuals * np.sign(terms[0])] * bool(terms[0].min() < 0 < terms[0].max())
    parts = [values, *np.nan_to_num(terms[1:] / terms[:1])]
    used = program.nodes[program.nodes[:, KIND] == POWER, INDEX].astype(int).tolist()
    columns = {objective.column_of(j) for j in used}
    return _first([residuals, *ripples], parts, objective, columns, false_alarms, least)


def is_rough(objective: Objective, values: Vector) -> bool:
    """Whether the residuals are spread like a fast wave's or a pole's values, unlike noise."""
    if objective.rows < ROUGH_ROWS or objective.family.is_counted:
        return False
    sizes = np.abs((misses := objective.misses(values)) - np.mean(misses))
    middle, most = np.quantile(np.abs(misses - np.median(misses)), [0.5, 0.95])
    is_flat = np.mean(sizes**4) < WAVE_KURTOSIS * np.mean(sizes**2) ** 2
    return bool(is_flat or most > POLE_TAIL * middle)


def are_clustered(chosen: Mask, values: Vector, objective: Objective, false_alarms: float) -> bool:
    """Whether these rows lie together, as those do that a wrong equation misses."""
    if chosen.sum() < SMALLEST_CLUSTER:
        return False
    return bool(_first([1.0 * chosen], [values], objective, set(), false_alarms, 0.0))


def repeats_of(objective: Objective) -> Indices | None:
    """A number for each row, shared by rows with the same inputs; None if no two have."""
    x = objective.x[list(objective.own)]
    x = np.vstack([x, *(own for own in (objective.groups, objective.subjects) if own is not None)])
    if not len(x) or len(np.unique(x[0])) == objective.rows:
        return None
    groups = np.unique(x, axis=1, return_inverse=True)[1].ravel()
    return groups if groups.max() + 1 < objective.rows else None


def _first(
    series: list[Vector],
    parts: list[Vector],
    rows: Objective,
    used: set[int],
    false_alarms: float,
    least: float,
) -> Pattern | None:
    own = list(rows.own)
    # Shuffled, so that the order of the rows breaks no ties. Ranks, against wild rows.
    order = np.random.default_rng(0).permutation(rows.rows)
    table = pd.DataFrame(np.array([*series, *rows.x[own], *parts])[:, order].T, copy=False)
    ranks = (table.rank().to_numpy().T - 0.5) / rows.rows - 0.5
    ranked, ranks = np.split(ranks, [len(series)])
    spaces = {tuple(k for k, j in enumerate(own) if j in used), tuple(range(len(own)))}
    inputs = [ranks[np.array(space), :NEIGHBOUR_ROWS] for space in sorted(spaces) if len(space) > 1]
    features = [*own, *[None] * len(parts)]
    along = [(j, line) for j, line in zip(features, ranks, strict=True) if np.ptp(line)]
    if rows.groups is not None:  # Each group may leave the fit in a way of its own.
        along += [
            (j, (line + rows.groups[order] + 0.5) / (rows.groups.max() + 1) - 0.5)
            for j, line in along
            if j in used
        ]
    groups = repeats_of(rows)
    tests = len(along) * (1 + len(ranked)) + len(inputs) + (groups is not None)
    found = _patterns(ranked, along, inputs, None if groups is None else groups[order])
    return next(
        (p for p, chance, share in found if chance * tests < false_alarms and share > least), None
    )


def _patterns(
    ranked: Matrix,
    lines: list[tuple[int | None, Vector]],
    spaces: list[Matrix],
    groups: Indices | None,
) -> Iterator[tuple[Pattern, float, float]]:
    """For each kind, the quick first: the chance that noise shows it so strongly, and its share."""
    rows = ranked.shape[1]

    def agreement(residual: Vector, first: Indices, second: Indices) -> tuple[float, float]:
        mean = np.mean(residual[first] * residual[second]) / np.var(residual) + 1 / rows
        return float(ndtr(-mean * np.sqrt(len(first)))), float(mean)

    def explained(squares: float, count: int) -> tuple[float, float]:
        share = min(float(squares / np.var(ranked[0])) / rows, 1.0)
        chance = betaincc(max(count, 1) / 2, max(rows - 1 - count, 1) / 2, share)
        return float(chance), share - count / rows * (1 - share)

    if groups is not None:
        sizes = np.bincount(groups)
        between = np.sum(np.bincount(groups, ranked[0]) ** 2 / sizes)
        if between < (1 - 1e-9) * np.sum(ranked[0] ** 2):  # Or they are copies, and no repeats.
            yield Pattern("repeats"), *explained(between, len(sizes) - 1)
    degree = min(DEGREE, max(rows // ROWS_PER_DEGREE, 2))
    for feature, line in lines:
        basis = tangent_basis(np.vander(2 * line, degree + 1, increasing=True).T)
        squares = np.sum((basis[1:] @ ranked[0]) ** 2)
        yield Pattern("trend", feature), *explained(squares, len(basis) - 1)
        order = np.argsort(line, kind="stable")
        for residual in ranked:
            yield Pattern("runs", feature), *agreement(residual, order[1:], order[:-1])
    for space in spaces:
        yield Pattern("neighbours"), *agreement(ranked[0], *_near_pairs(space))


def _near_pairs(inputs: Matrix) -> tuple[Indices, Indices]:
    """Each row with its nearest neighbours, every pair once."""
    rows = inputs.shape[1]
    points = inputs + np.random.default_rng(0).uniform(0, 1e-2, inputs.shape)  # Breaks ties.
    points, own, pairs = points.astype(np.float32), np.arange(rows), []
    nearness = points.T @ points.copy()
    nearness -= 0.5 * nearness.diagonal().copy()
    nearest = own
    for _ in range(NEIGHBOURS):
        nearness[own, nearest] = -np.inf
        nearest = nearness.argmax(axis=1)
        pairs.append(np.minimum(own, nearest) * rows + np.maximum(own, nearest))
    return np.divmod(np.unique(pairs), rows)
