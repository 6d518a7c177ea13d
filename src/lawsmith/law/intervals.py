"""The range in which a new measurement should fall."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from lawsmith.arrays import Vector
from lawsmith.expression.formula import values
from lawsmith.expression.program import of_formula
from lawsmith.fitting.objective import as_given
from lawsmith.models.form import target_values

if TYPE_CHECKING:
    from lawsmith.law.law import Law

SPREAD_GROUPS, DOUBT_GROUPS = 200, 10  # A new group is judged by at most these of the others.
Columns = Mapping[str, Vector]


def centre_and_doubt(law: Law, columns: Columns, rows: int) -> tuple[Vector, Vector]:
    """The right-hand side and its standard error, for a law without groups."""
    centre, doubt = values(law.right_side.at(law.free), columns, rows), np.zeros(rows)
    if law.free:
        X = np.array([*columns.values()]).reshape(-1, rows).T
        program = of_formula(law.right_side, list(columns), law.free)
        slopes = as_given(X, np.ones(rows), np.ones(rows)).slopes(program, 0, rows)[1]
        doubt = np.hypot.reduce(law.covariance_root.T @ slopes, axis=0, initial=0.0)
    return centre, doubt


def among_groups(law: Law, columns: Columns, rows: int) -> tuple[Vector, Vector]:
    """The mean of the groups' right-hand sides, and how far a new group's may lie from it."""
    assert law.groups
    chosen = _spread_over(len(law.groups.labels), SPREAD_GROUPS)
    right, own = law.right_side.at(law.free), law.by_group
    curves = np.ma.masked_invalid(
        [values(right, {**columns, **{w: v[k] for w, v in own.items()}}, rows) for k in chosen]
    )
    spread = curves.std(axis=0, ddof=1).filled(np.inf) * math.sqrt(1 + 1 / len(chosen))
    return curves.mean(axis=0).filled(np.nan), spread


def interval(
    law: Law, columns: Columns, rows: int, level: float, trials: Vector | None
) -> list[Vector]:
    """Predicted, lower and upper. For a law with groups, they are those of a new group."""
    if groups := law.groups:
        centre, spread = among_groups(law, columns, rows)
        laws = (law.group(groups.labels[k]) for k in _spread_over(len(groups.labels), DOUBT_GROUPS))
        doubt = np.fmax.reduce([centre_and_doubt(each, columns, rows)[1] for each in laws])
        share = (1 + level) / 2  # Few groups say little of their spread.
        spread *= stdtrit(len(groups.labels) - 1, share) / stdtrit(law.freedom, share)
        doubt = np.hypot(doubt, spread)
        predicted = target_values(law.left_side, law.target.symbol, centre, columns)
    else:
        centre, doubt = centre_and_doubt(law, columns, rows)
        predicted = values(law.formula, columns, rows)

    def around(middle: Vector) -> list[Vector]:
        sides = law.noise.interval(middle, doubt, level, law.freedom, trials)
        return [target_values(law.left_side, law.target.symbol, side, columns) for side in sides]

    ends, predicted = around(centre), law.noise.within_range(predicted)
    # An interval that crosses a pole or an edge of the left-hand side is open on that side.
    lower, upper, slack = np.fmin(*ends), np.fmax(*ends), 1e-9 * np.abs(predicted)
    lower = np.where(lower <= predicted + slack, np.minimum(lower, predicted), -math.inf)
    upper = np.where(upper >= predicted - slack, np.maximum(upper, predicted), math.inf)
    for rival in () if groups else law.rivals:
        ends = around(side_of(law, values(rival, columns, rows), columns))
        lower, upper = np.fmin(lower, np.fmin(*ends)), np.fmax(upper, np.fmax(*ends))
    return [predicted, lower, upper]


def side_of(law: Law, target: Vector, columns: Columns) -> Vector:
    """The left-hand side, where the target has these values."""
    return values(law.left_side, {**columns, law.target.symbol: target}, len(target))


def _spread_over(count: int, most: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, min(count, most)).round()).astype(int).tolist()
