"""The range in which a new measurement, or the law itself, should fall."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.formula import Formula, values
from lawsmith.expression.program import of_formula
from lawsmith.fitting.objective import as_given
from lawsmith.models.form import target_values

if TYPE_CHECKING:
    from lawsmith.law.law import Law

SPREAD_GROUPS, DOUBT_GROUPS = 200, 10  # A new group is judged by at most these of the others.
LEAST_WEIGHT, HALVINGS = 0.003, 30
MOST_GAPS = 3  # Thresholds that are tried at both ends of their gap together.
Columns = Mapping[str, Vector]


class Refit(NamedTuple):
    """A right-hand side with named constants, and the root of their covariance."""

    form: Formula
    constants: Mapping[str, float]
    root: Matrix

    def on(self, columns: Columns, rows: int) -> tuple[Vector, Vector]:
        """Its values and their standard errors."""
        centre, doubt = values(self.form.at(self.constants), columns, rows), np.zeros(rows)
        if self.constants:
            X = np.array([*columns.values()]).reshape(-1, rows).T
            program = of_formula(self.form, list(columns), self.constants)
            slopes = as_given(X, np.ones(rows), np.ones(rows)).slopes(program, 0, rows)[1]
            doubt = np.hypot.reduce(self.root.T @ slopes, axis=0, initial=0.0)
        return centre, doubt


def centre_and_doubt(law: Law, columns: Columns, rows: int) -> tuple[Vector, Vector]:
    """The right-hand side and its standard error, for a law without groups."""
    return Refit(law.right_side, law.free, law.covariance_root).on(columns, rows)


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
    law: Law, columns: Columns, rows: int, level: float, trials: Vector | None, of_curve: bool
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
    noise = replace(law.noise, scale=0.0) if of_curve else law.noise
    astray = _astray(law, columns) * law.noise.of(law.noise.within_range(centre))

    def around(middle: Vector, own: Vector) -> tuple[Vector, Vector]:
        return noise.interval(middle, np.hypot(own, astray), level, law.freedom, trials)

    def of_target(sides: tuple[Vector, Vector]) -> tuple[Vector, Vector]:
        ends = [target_values(law.left_side, law.target.symbol, side, columns) for side in sides]
        return np.fmin(*ends), np.fmax(*ends)

    sides = around(centre, doubt)
    if others := [] if groups else [*_other_forms(law, columns, rows, doubt)]:
        weights, centres, doubts = zip(*others, strict=True)
        ends = np.array([sides, *map(around, centres, doubts)])
        shares = np.array([max(1 - sum(weights), 0), *weights])
        middles = np.array([noise.within_range(own) for own in (centre, *centres)])
        sides = (
            _mixed(shares, middles, ends[:, 0], level),
            -_mixed(shares, -middles, -ends[:, 1], level),
        )
        sides = np.fmin(sides[0], middles[0]), np.fmax(sides[1], middles[0])
    (lower, upper), predicted = of_target(sides), law.noise.within_range(predicted)
    # An interval that crosses a pole or an edge of the left-hand side is open on that side.
    slack = 1e-9 * np.abs(predicted)
    lower = np.where(lower <= predicted + slack, np.minimum(lower, predicted), -math.inf)
    upper = np.where(upper >= predicted - slack, np.maximum(upper, predicted), math.inf)
    for middle in () if groups else _also_reached(law, columns, rows):
        own_lower, own_upper = of_target(around(middle, doubt))
        lower, upper = np.fmin(lower, own_lower), np.fmax(upper, own_upper)
    return [predicted, lower, upper]


def side_of(law: Law, target: Vector, columns: Columns) -> Vector:
    """The left-hand side, where the target has these values."""
    return values(law.left_side, {**columns, law.target.symbol: target}, len(target))


def _astray(law: Law, columns: Columns) -> Vector:
    """In a row's standard deviations."""
    variances = [
        own.variance(np.abs(columns[c.symbol] - np.clip(columns[c.symbol], c.low, c.high)))
        for c in law.used
        if (own := law.straying.get(c.symbol))
    ]
    return np.sqrt(np.sum(variances, axis=0))


def _other_forms(
    law: Law, columns: Columns, rows: int, doubt: Vector
) -> Iterator[tuple[float, Vector, Vector]]:
    """Each one's weight, values and errors. The forms that were not met count as a further bend."""
    rivals = [
        each
        for each in law.rivals
        if (each.probability or 0) > LEAST_WEIGHT * (law.probability or 1)
    ]
    chances = np.array([law.probability or 0.0, *(each.probability for each in rivals)], float)
    unmet = law.unmet_probability if law.bent else 0.0
    weights = chances * (1 - unmet) / (chances.sum() or 1)
    for each, weight in zip(rivals, weights[1:], strict=True):
        if each.refit:
            centre, own = each.refit.on(columns, rows)
            yield weight, centre, np.maximum(own, doubt) if law.is_of_new_subject else own
        else:
            yield weight, side_of(law, values(each.formula, columns, rows), columns), doubt
    if law.bent and unmet > LEAST_WEIGHT:
        centre, own = law.bent.on(columns, rows)
        yield unmet, centre, np.fmax(own, doubt)


def _also_reached(law: Law, columns: Columns, rows: int) -> Iterator[Vector]:
    """The law with each step at either end of its gap; and any rival that has no probability."""
    gaps = {c.name: c.inner_ends for c in law.constants if c.interval_kind == "gap"}
    for ends in product(*list(gaps.values())[:MOST_GAPS]) if gaps else ():
        yield values(
            law.right_side.at(law.free | dict(zip(gaps, ends, strict=False))), columns, rows
        )
    for rival in (each for each in law.rivals if each.probability is None):
        yield side_of(law, values(rival.formula, columns, rows), columns)


def _mixed(shares: Vector, centres: Matrix, lowers: Matrix, level: float) -> Vector:
    """The lower end for a mixture of forms [form, row], each taken as normal on that side."""
    tail, is_defined = (1 - level) / 2, np.isfinite(centres + lowers)
    weights = shares[:, None] * is_defined
    centres, lowers = (np.where(is_defined, own, own[0]) for own in (centres, lowers))
    spreads = np.maximum((lowers - centres) / ndtri(tail), 1e-300)
    low, high, wanted = lowers.min(axis=0), lowers.max(axis=0), tail * weights.sum(axis=0)
    # Halved on a scale that is fine near the first form, however far off another one is.
    unit = spreads[0] + 1e-9 * np.abs(centres[0])
    low, high = (np.arcsinh((end - centres[0]) / unit) for end in (low, high))
    for _ in range(HALVINGS):
        place = centres[0] + unit * np.sinh(middle := (low + high) / 2)
        is_above = (weights * ndtr((place - centres) / spreads)).sum(axis=0) > wanted
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    return np.where(is_defined[0], place, lowers[0])


def _spread_over(count: int, most: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, min(count, most)).round()).astype(int).tolist()
