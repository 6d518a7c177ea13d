"""Whether residuals follow each other along an axis, or cluster by a label."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from lawsmith.arrays import Matrix, Vector
from lawsmith.fitting.correlation import Series, lowest
from lawsmith.fitting.data import Data
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.grouping import Grouping
from lawsmith.inference.likelihood import Axis, Likelihood
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve

CORRELATION_COST = 4.0  # Nats. Independent errors gain so much once in about 400 tables.
PLAIN_AXIS = 1.0  # Nats by which the ranks or the file's order must beat a column's own values.
FEWEST_ROWS, SCREENED_ROWS, MOST_AXES, MOST_TIES = 12, 5000, 8, 0.1
# A file that is sorted by its target has residuals whose steps undo the fit's by more than this.
SORTED_BY_TARGET = -0.4
HIGHEST_BEND, BEND_COST, BEND_MARGIN = 5, 2.5, 2.5  # The last two are nats.
SMOOTH = 0.6  # If what a correlation leaves still correlates so much, the residuals are no noise.
FEWEST_CLUSTERS, CLUSTER_CHANCE, CLUSTERED_ROWS = 4, 0.001, 100_000
ZOOMS = (0.8, 0.2)  # In e-folds of the reach.


class Dependence(NamedTuple):
    """What the errors must allow for, beyond what the fit does."""

    axis: Axis | None = None  # Whether or not it was fitted.
    clusters: Grouping | None = None
    is_bent: bool = False  # Whether a bend of the curve would explain the correlation better.


def with_dependence(
    curve: Curve, likelihood: Likelihood, refits: bool
) -> tuple[Curve, Likelihood, Dependence]:
    """A correlation is fitted where the noise is open. Anything else only widens the errors."""
    data, rows = likelihood.data, curve.objective
    if data.is_least_squares or curve.is_exact or not np.isfinite(curve.misfit):
        return curve, likelihood, Dependence()
    misses = rows.completed(curve.values)
    axis, clusters = likeliest_axis(data, misses, curve.values)[0], _clusters(curve, data, misses)
    if clusters and not (axis and _crosses(axis.series(data), misses, clusters)):
        return curve, likelihood, Dependence(clusters=clusters)
    if not axis:
        return curve, likelihood, Dependence()
    is_bent = bends_explain(axis.series(data), misses, curve.slopes(), _line(axis, data, curve))
    at = np.array([*curve.constants.values()])
    is_bent |= bool((curve.limits([*curve.constants]) == at).any())  # A bound leaves a trend too.
    is_open = data.outlier_price < np.inf and data.censored is None and not data.input_sigmas
    is_open &= refits and not rows.family.is_counted
    # Where the form is at fault, a fitted correlation would draw the curve away from the rows.
    if is_bent or not is_open or is_smooth(axis.series(data), misses):
        return curve, likelihood, Dependence(axis, None, is_bent)
    curve, reach = _with_reach(curve, axis.series(data))
    axis = axis._replace(reach=reach)
    return curve, replace(likelihood, axis=axis), Dependence(axis)


def likeliest_axis(data: Data, misses: Vector, values: Vector) -> tuple[Axis | None, float]:
    """And the nats that it saves, beyond its cost."""
    best, most = None, 0.0
    for axis in _axes(data) if len(misses) >= FEWEST_ROWS else ():
        first = np.arange(len(misses))
        if len(misses) > SCREENED_ROWS:  # Side by side, or a short reach would not show.
            runs = data.subjects or data.groups
            key = runs.codes if runs and len(runs.labels) > MOST_AXES else axis.column(data)
            first = np.argpartition(key, SCREENED_ROWS)[:SCREENED_ROWS]
        series, own = axis.series(data, first), misses[first]
        earlier, later, shares = series.links(np.ones(len(own), bool))
        earlier, later = earlier[shares > 0], later[shares > 0]
        ties = np.mean(axis.column(data)[first][earlier] == axis.column(data)[first][later])
        same = own[earlier] == own[later]  # Copies of a row, or only rounded alike.
        inputs = (data.X[first[each[same]]] for each in (earlier, later))
        ties += np.equal(*inputs).all(axis=1).sum() / max(len(same), 1)
        if not (ties <= MOST_TIES * axis.by_rank and _agreement(own[earlier], own[later]) > 0):
            continue
        if axis.feature is None:
            steps = (each[later] - each[earlier] for each in (own, values[first]))
            if _agreement(*(each - each.mean() for each in steps)) < SORTED_BY_TARGET:
                continue
        series, gain = series.likeliest(own)
        gain -= CORRELATION_COST
        if gain > most + PLAIN_AXIS * (best is not None):
            best, most = axis._replace(reach=series.reach), gain
    return best, most


def is_smooth(series: Series, misses: Vector) -> bool:
    new = series.whitened(misses, np.ones(len(misses), bool))[series.order]
    return _agreement(new[1:], new[:-1]) > SMOOTH


def bends_explain(series: Series, misses: Vector, slopes: Matrix, line: Vector) -> bool:
    """Whether a polynomial along the line does better than a correlation alone."""
    few = np.arange(0, len(misses), len(misses) // SCREENED_ROWS + 1)
    series, misses, slopes = series.take(few), misses[few], tangent_basis(slopes[:, few])
    centred = 2 * (line[few] - line.min()) / (np.ptp(line) or 1) - 1
    needed = series.likeliest(misses, slopes)[1] + BEND_MARGIN
    for degree in range(2, min(HIGHEST_BEND, len(few) // 6) + 1):
        free = tangent_basis(np.vstack([slopes, np.vander(centred, degree + 1).T]))
        left = misses - (free @ misses) @ free
        alone = len(few) / 2 * np.log(misses @ misses / (left @ left + 1e-300)) + CORRELATION_COST
        gain = max(series.likeliest(misses, free)[1], float(alone))
        if gain - BEND_COST * max(len(free) - len(slopes), 1) > needed:
            return True
    return False


def _axes(data: Data) -> Iterator[Axis]:
    numeric = data.numeric().names
    for j in sorted(range(len(numeric)), key=lambda j: numeric[j] not in data.clocks)[:MOST_AXES]:
        yield from (Axis(j, False), Axis(j, True))
    yield Axis(None, True)


def _line(axis: Axis, data: Data, curve: Curve) -> Vector:
    """Along which the form may lack a bend."""
    if axis.feature is not None:
        return data.X[:, axis.feature]
    return data.X[:, curve.used[0]] if len(curve.used) == 1 else curve.values


def _agreement(first: Vector, second: Vector) -> float:
    return float(first @ second / np.sqrt((first @ first) * (second @ second) + 1e-300))


def _with_reach(curve: Curve, series: Series) -> tuple[Curve, float]:
    """By maximum likelihood, with the constants refitted at each."""
    rows, centre, widest = curve.objective, np.log(series.reach), np.log(series.reaches[-1])

    def at(log_reach: float) -> Curve:
        return curve.on(rows.correlated(series._replace(reach=np.exp(log_reach)))).fitted(6)

    for zoom in (ZOOMS[0], *ZOOMS):
        grid = min(centre, widest - zoom) + zoom * np.arange(-1.0, 2)
        centre = lowest(grid, np.array([at(each).length(0.0) for each in grid]))
    return at(centre).fitted(), float(np.exp(centre))


def _clusters(curve: Curve, data: Data, misses: Vector) -> Grouping | None:
    """The labels that tell most of a level of the residuals, or of a change in a constant."""
    used = {data.names[j] for j in curve.used}
    used |= {level.column for name, level in data.levels.items() if name in used}
    options = [own for name, own in data.labels.items() if name not in used]
    if data.subjects or not (options := [o for o in options if len(o.labels) >= FEWEST_CLUSTERS]):
        return None
    few, found = slice(CLUSTERED_ROWS), []
    directions = np.vstack([np.ones(len(misses[few])), tangent_basis(curve.slopes()[:, few])])
    for own in options:
        codes, squares = pd.factorize(own.codes[few])[0], misses[few] @ misses[few]
        taken = len(curve.pool.table) if isinstance(curve, GroupCurve) and curve.by_group else 1
        between, within = codes.max() + 1 - taken, len(codes) - codes.max() - len(directions)
        for line in directions if min(between, within) > 0 else ():
            sums, sizes = np.bincount(codes, line * misses[few]), np.bincount(codes, line**2)
            share = min(float(np.sum(sums**2 / (sizes + 1e-300)) / squares), 1 - 1e-15)
            found.append((fdtrc(between, within, share / (1 - share) * within / between), own))
    chance, best = min(found, key=lambda each: each[0], default=(1.0, None))
    return best if chance * len(found) < CLUSTER_CHANCE else None


def _crosses(series: Series, misses: Vector, clusters: Grouping) -> bool:
    """Whether the residuals also follow each other from one cluster into the next."""
    earlier, later, _ = series.links(np.ones(len(misses), bool))
    edges = clusters.codes[earlier] != clusters.codes[later]
    return _agreement(misses[earlier][edges], misses[later][edges]) * np.sqrt(edges.sum()) > 3
