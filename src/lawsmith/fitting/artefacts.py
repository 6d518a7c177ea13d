"""Poles, spikes and cancelling terms that the rows do not demand."""

from itertools import combinations

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.program import CONSTANT, FACTOR, INDEX, KIND, PARENT, POWER, TERM, Program
from lawsmith.expression.structure import RISE, TAN
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import ADJOINT, ARGUMENT, UNIT, VALUE, Objective

ROWS = 2000
FEWEST_ROWS = 8  # In a smaller table, every row has much of the equation to itself.
# A part that only its strongest rows feel is there for them. Elsewhere it must add this many
# variances of the noise, and the larger number if that is a tiny share of it.
SPIKE_ROWS, LEAST_SIGNAL, PLAIN_SIGNAL, SPIKE_SHARE = 2, 4.0, 50.0, 0.002
ROUNDING, EXACT = 1e-26, 1e-20  # Variances. An exact fit has shown that its poles are real.
POLE_ROWS, POLE_QUANTILE = 5, 0.75  # Most of the rows nearest a real pole are among the extreme.
# Between two rows, a curve may leave the range that it has on all rows by this share of it.
PROBES, OVERSHOOT = 8, 1.0
CANCELLING = 1e11  # A term that is so much larger than the whole leaves few of its digits.
# Two functions of so many times the curve's range, which leave this share, only imitate a slope.
TWINS_SIZE, TWINS_LEFT = 30.0, 0.01
HALVINGS = 24  # Of the way between two rows, towards a pole.
LARGEST_JUMP = 0.05  # Of the curve's range, across a pole that cancels.
# An equation of several columns that leaves this share of the variance is no law, and must be tame:
# with each input moved by this share of a typical distance, it leaves its range by so many ranges.
LOUD_SHARE, NEW_ROW_REACH, BLOW_UP = 0.03, 0.1, 1.5
# One that leaves this share is seldom a law. It must take a 0 where whole numbers come so near.
LAWLESS_SHARE, NEAR_ZERO = 0.1, 2.5


def has_artefact(fit: Fit, spikes: bool = True) -> bool:
    """Whether the equation does something between the rows, or for one of them, unasked."""
    rows = fit.frozen().at_most(ROWS)
    if rows.rows < FEWEST_ROWS or not np.isfinite(fit.loss):
        return False
    nodes, planes = fit.program.nodes, rows.linearised(fit.program)[0]
    values = planes[ARGUMENT, -1]
    residuals = rows.residuals(values)
    variance = float(np.sum(residuals**2)) / max(rows.rows - fit.free, 1) + ROUNDING
    holders = {int(parent) for parent in nodes[nodes[:, KIND] == FACTOR, PARENT]}
    varying = {int(parent) for parent in nodes[nodes[:, KIND] == POWER, PARENT]}
    divisors = []  # Each with the term that it divides, and its node if it is a factor.

    def effect(term: int) -> Vector:
        return planes[ADJOINT, term] * planes[VALUE, term]

    for node, (kind, parent, index, *_) in enumerate(nodes.tolist()):
        if kind == TERM and (node in holders or (parent < 0 and node in varying)):
            if spikes and _is_spike(effect(node), residuals, variance):
                return True
        elif kind == FACTOR and index == TAN:
            divisors.append((np.cos(planes[ARGUMENT, node]), int(parent), -1))
        elif kind != TERM and nodes[node, CONSTANT] < 0:
            base = rows.x[int(index)] if kind == POWER else planes[UNIT, node]
            divisors.append((base, int(parent), node if kind == FACTOR else -1))
    if variance < EXACT:
        return False
    if loses_its_digits(nodes, planes) or _cancels(nodes, planes):
        return True
    for base, term, node in divisors:
        is_pole = _is_unasked_pole(base, values, effect(term) ** 2 / variance)
        if is_pole and not (node >= 0 and _is_removable(fit.program, rows, node, base, values)):
            return True
    columns = {rows.column_of(int(j)) for j in nodes[nodes[:, KIND] == POWER, INDEX]}
    if len(columns) == 1:
        return _overshoots(fit.program, fit.objective.at_most(ROWS), columns.pop(), bool(divisors))
    is_loud = fit.objective.rows < ROWS and variance > LOUD_SHARE * rows.variance
    is_lawless = variance > LAWLESS_SHARE * rows.variance
    return bool(columns) and is_loud and _blows_up(fit.program, rows, values, is_lawless)


def loses_its_digits(nodes: Matrix, planes: Matrix) -> bool:
    terms = np.flatnonzero(nodes[:, KIND] == TERM)
    largest = np.abs(planes[ADJOINT, terms] * planes[VALUE, terms]).max(initial=0)
    return bool(largest > CANCELLING * np.abs(planes[ARGUMENT, -1]).max())


def _cancels(nodes: Matrix, planes: Matrix) -> bool:
    effects, values = planes[ADJOINT] * planes[VALUE], planes[ARGUMENT, -1]
    sizes, factors = np.abs(effects).max(axis=1), np.flatnonzero(nodes[:, KIND] == FACTOR)
    for node in factors[nodes[factors, INDEX] == RISE]:  # 1 − exp(−u), where its term is largest.
        strongest = np.abs(effects[int(nodes[node, PARENT])]).argmax()
        if abs(planes[ARGUMENT, node, strongest]) < TWINS_LEFT:
            return True
    holders = np.unique(nodes[factors, PARENT]).astype(int)
    return any(
        nodes[one, PARENT] == nodes[other, PARENT]
        and np.abs(effects[one] + effects[other]).max() < TWINS_LEFT * sizes[one]
        for one, other in combinations(holders[sizes[holders] > TWINS_SIZE * np.ptp(values)], 2)
    )


def _is_spike(effect: Vector, residuals: Vector, variance: float) -> bool:
    felt = (effect * (effect + 2 * residuals))[np.argsort(effect**2)]  # What each row gains by it.
    rest, top = felt[:-SPIKE_ROWS].sum(), felt[-SPIKE_ROWS:].sum()
    needed = np.clip(SPIKE_SHARE * top, LEAST_SIGNAL * variance, PLAIN_SIGNAL * variance)
    return bool(rest < min(needed, top / 2))


def _is_unasked_pole(base: Vector, values: Vector, signal: Vector) -> bool:
    if not base.min() < 0 < base.max():
        return False
    reach = np.abs(values - np.median(values))
    nearest = np.argpartition(np.abs(base), POLE_ROWS)[:POLE_ROWS]
    is_extreme = np.median(reach[nearest]) >= np.quantile(reach, POLE_QUANTILE)
    return not (is_extreme and np.median(signal[nearest]) > PLAIN_SIGNAL)


def _is_removable(
    program: Program, rows: Objective, node: int, base: Vector, values: Vector
) -> bool:
    """Whether it stays whole and in range beside a divisor's zero, as (a − b)/log(a/b) does."""
    sides = [np.flatnonzero(side)[np.argsort(np.abs(base[side]))] for side in (base < 0, base > 0)]
    low, high = (rows.x[:, np.resize(side, POLE_ROWS)] for side in sides)
    for _ in range(HALVINGS):
        planes = rows.at_points(middle := (low + high) / 2).linearised(program)[0]
        is_above = planes[UNIT, node] > 0
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    below, above = (rows.at_points(side).values(program) for side in (low, high))
    is_whole = np.abs(above - below) <= LARGEST_JUMP * np.ptp(values)
    return bool((is_whole & (np.abs(above - values.mean()) <= np.ptp(values))).all())


def _blows_up(program: Program, rows: Objective, values: Vector, is_lawless: bool) -> bool:
    """On rows such as may come next: each moved a little towards or away from another."""
    rng, own = np.random.default_rng(0), rows.x[: len(rows.x) - len(rows.origins)]
    x = np.tile(own, max(ROWS // rows.rows, 1))
    steps = rng.uniform(-NEW_ROW_REACH, NEW_ROW_REACH, x.shape) * (rng.permuted(x, axis=1) - x)
    moved = np.where(np.c_[list(rows.signed[: len(x)])], x + steps, np.maximum(x + steps, 0.7 * x))
    moved *= rows.scales[: len(x), None]
    for column, given in zip(moved, own * rows.scales[: len(x), None], strict=True):
        if is_lawless and _may_be_zero(given):
            column[given.argmin()] = 0
    new = rows.at_inputs(moved).values(program)
    low, high = values.min(), values.max()
    return not (np.abs(new - (low + high) / 2) <= (0.5 + BLOW_UP) * (high - low) + 1e-9).all()


def _may_be_zero(column: Vector) -> bool:
    """Whether it is a count or a score that comes near 0."""
    is_whole = np.abs(column - np.rint(column)).max() < 1e-9
    return bool(is_whole and 0.5 < column.min() < min(NEAR_ZERO, column.max() / 4))


def _overshoots(program: Program, rows: Objective, column: int, may_have_pole: bool) -> bool:
    """On a fine grid along its one column. A pole that the rows demand may do as it likes."""
    order, count = np.argsort(rows.x[column]), rows.rows
    places = np.arange((count - 1) * PROBES + 1) / PROBES
    x = np.array([np.interp(places, np.arange(count), each[order]) for each in rows.x])
    values = rows.at_points(x).values(program)
    at_rows = values[::PROBES]
    low, high = at_rows.min(), at_rows.max()
    outside = ~(np.abs(values - (low + high) / 2) <= (0.5 + OVERSHOOT) * (high - low) + 1e-9)
    if not may_have_pole:
        return bool(outside.any())
    gaps = np.unique(np.flatnonzero(outside) // PROBES)
    reach = np.abs(at_rows - np.median(at_rows))
    beside = [np.median(reach[max(gap - 2, 0) : gap + 4]) for gap in gaps]
    return min(beside, default=np.inf) < np.quantile(reach, POLE_QUANTILE)
