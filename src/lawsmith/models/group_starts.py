"""Starts for each group, from constants that suit another."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.grouping import members
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve

ROWS, STEPS, TOLERANCE = 200, 15, 1e-5
POOR = 4.0  # A group whose loss is this many times a good group's may be in a wrong minimum.
SCATTER = 0.8  # In e-folds, of the starts that such a group then gets.
SAME_LOSS, FAR_OFF = 0.01, 10.0
FITTED_GROUPS, FORM_TRIES, WIDENING_TRIES = 2, 40, 12


def each_group(rows: Objective, count: int) -> list[Objective]:
    """A few of its rows, for plain least squares."""
    assert rows.groups is not None
    plain = rows.working(None).plain()
    return [
        plain.take(own).at_most(ROWS) if len(own) else plain for own in members(rows.groups, count)
    ]


def group_starts(
    curve: Curve, groups: Sequence[Objective], seeds: Matrix, tries: int, rng: np.random.Generator
) -> dict[str, Vector]:
    """Every constant in every group. Of equal fits, the nearest to the first seed is taken, so
    that a constant means the same in all groups.
    """
    program, first = curve.program, seeds[0]

    def best(starts: Sequence[Vector] | Matrix, rows: Objective) -> tuple[float, Vector]:
        fits = [Fit(program.at(start), rows, STEPS, TOLERANCE) for start in starts]
        lowest = min(fit.loss for fit in fits)
        near = [fit for fit in fits if fit.loss <= lowest * (1 + SAME_LOSS) + 1e-24]
        table = np.array([list(fit.program.constants.values()) for fit in near])
        gaps = np.abs(table - first) / (np.abs(table) + np.abs(first) + 1e-300)
        variance = lowest * rows.unit**2 * rows.rows / (rows.rows - len(first))
        return variance, table[int(np.nan_to_num(gaps, nan=1).sum(axis=1).argmin())]

    table, losses = np.tile(first, (len(groups), 1)), {}
    for k, rows in enumerate(groups):
        if rows.rows > len(first) + 1:
            losses[k], table[k] = best(seeds, rows)
    good = np.quantile(list(losses.values()), 0.1, method="lower") if losses else 0.0
    for k, loss in losses.items():
        is_turned = bool((table[k] * first < 0).any())
        if tries and (loss > POOR * good + 1e-24 * groups[k].unit ** 2 or is_turned):
            others = table[rng.choice(list(losses), 3)]
            draws = first * np.exp(
                SCATTER * rng.normal(size=(tries * (loss > POOR * good), len(first)))
            )
            _, found = best([table[k], *others, *draws], groups[k])
            upright = np.where(np.eye(len(first)), np.abs(found) * np.sign(first), first)
            losses[k], table[k] = best([found, np.abs(found) * np.sign(first), *upright], groups[k])
    solid = [k for k, loss in losses.items() if loss < np.inf]
    if solid:
        table[np.setdiff1d(np.arange(len(groups)), solid)] = np.median(table[solid], axis=0)
    return dict(zip(program.parameters, table.T, strict=True))


def with_tame(table: Mapping[str, Vector]) -> list[Mapping[str, Any]]:
    """And typical values for all, if some group has run far off on its own."""
    typical = {word: np.median(own) for word, own in table.items()}
    gaps = [np.abs(own - typical[word]) for word, own in table.items()]
    return [table, *[typical] * any(own.max() > FAR_OFF * np.median(own) for own in gaps)]


def on_every_group(
    curve: Curve,
    plain: Objective,
    count: int,
    floor: float | None,
    rng: np.random.Generator,
    tries: int = WIDENING_TRIES,
) -> GroupCurve:
    """A curve of some groups, fitted to the `count` groups of `plain`."""
    assert isinstance(curve, GroupCurve)
    own, shared = curve.by_group, curve.constants
    rows = plain if floor is None else plain.relative(floor)
    if own:
        typical = {word: shared[word] for word in own}
        known = curve.pool.table[:, curve.pool.differs]
        seeds = np.vstack([list(typical.values()), known[rng.integers(len(known), size=2)]])
        alone = Curve.of(curve.formula, typical, curve.symbols, rows, curve.bounds)
        own = group_starts(alone, each_group(rows, count), seeds, tries, rng)
    empty = replace(curve, objective=rows)
    fits = (
        GroupCurve.starting(empty, {**shared, **each}, own, count).fitted()
        for each in with_tame(own)
    )
    return min(fits, key=lambda fit: fit.length(0.0))


def fit_groups(
    pooled: Curve,
    differing: Collection[str],
    count: int,
    fit: Callable[[Curve], Curve],
    rng: np.random.Generator,
) -> GroupCurve:
    """A given form. `fit` finds its constants for any rows, and `pooled` has those for all."""
    groups, size = each_group(pooled.objective, count), len(pooled.constants)
    largest = sorted(groups, key=lambda rows: -rows.rows)[:FITTED_GROUPS]
    seeds = [fit(pooled.on(rows)) for rows in largest if rows.rows > size + 1] + [pooled]
    table = np.array([list(curve.constants.values()) for curve in seeds])
    tables: list[Mapping[str, Any]] = (
        [pooled.constants, *with_tame(group_starts(pooled, groups, table, FORM_TRIES, rng))]
        if size
        else [{}]
    )

    def likeliest(curves: Iterable[GroupCurve]) -> GroupCurve:
        """Not the closest fit, in which a group that cannot fix a constant sends it to infinity."""
        return min(curves, key=lambda curve: (curve.length(0.0), curve.misfit))

    best = likeliest(
        GroupCurve.starting(pooled, each, differing, count).fitted(30) for each in tables
    )
    if len(differing) < size:  # A group may have been misled while it had the shared ones too.
        best = likeliest([best, on_every_group(best, pooled.objective, count, None, rng)])
    return best
