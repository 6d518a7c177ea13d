"""Intervals of constants by profile likelihood, as in R's `confint` (Bates and Watts, 1988)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lawsmith.arrays import norm
from lawsmith.expression.formula import name, quotient, total
from lawsmith.expression.program import Program
from lawsmith.fitting.bounds import holding
from lawsmith.fitting.least_squares import Fit
from lawsmith.inference.constants import Constant
from lawsmith.inference.errors import Errors
from lawsmith.inference.estimate import Estimate
from lawsmith.inference.verdict import step_places
from lawsmith.models.curve import Curve, inverse_root
from lawsmith.models.grouped import GroupCurve

# Beyond these, profiles are made on request. The second is of rows times constants.
MOST_CONSTANTS, MOST_CELLS = 16, 20_000
MOST_ON_REQUEST = 200
STEPS, CLOSE = 40, 2e-4  # The second is relative, of the statistic.
STUCK = 0.25  # Of Student's interval. A shorter profile must not have met an undefined form.
WILD = 1e3  # An error of so many times the value is no guide to where a profile ends.
FURTHEST = 1e7  # In errors. An end that lies further is open.


def with_intervals(constants: Sequence[Constant], fit: Estimate, errors: Errors) -> list[Constant]:
    """By profile where that can be had; and otherwise by Student's t."""
    dense = _dense(fit, len(errors.constants))
    root = inverse_root(dense.triangle()[:-1, :-1])[0] if dense else np.zeros((0, 0))

    def with_interval(k: int, own: Constant) -> Constant:
        if own.name in step_places(fit.curve.form) and own.group is None and own.stderr == math.inf:
            return replace(own, ends=_gap(fit.curve, own.name), interval_kind="gap")
        if own.bound:
            low, high = np.clip(own.interval, *fit.curve.limits([own.name])[:, 0]).tolist()
            return replace(own, ends=(low, high), interval_kind="one-sided")
        factor = errors.reaches[k] if k < len(errors.reaches) else errors.usual_reach
        reach = float(own.stderr * factor)
        if dense and k < len(root) and 1e-9 * abs(own.value) < own.stderr < math.inf:
            # Whatever has widened its error raises the rise in deviance that it is allowed.
            allowed, step = reach / norm(root[k]), reach
            if reach > WILD * abs(own.value) > 0:
                step = abs(own.value)
            ends = (_end(dense, k, side * step, allowed) for side in (-1, 1))
            (low, high), is_defined = zip(*ends, strict=True)
            if all(is_defined) or high - low > STUCK * 2 * reach:
                return replace(own, ends=(float(low), float(high)), interval_kind="profile")
        return replace(own, ends=(own.value - reach, own.value + reach))

    return [with_interval(k, own) for k, own in enumerate(constants)]


def _dense(fit: Estimate, count: int) -> Curve | None:
    """With a constant of its own for each group, in the order in which they are listed."""
    curve, rows = fit.curve, fit.curve.objective
    is_small = count <= MOST_CONSTANTS and count * rows.rows <= MOST_CELLS
    if not (count and (is_small or (fit.origin.wants_profiles and count <= MOST_ON_REQUEST))):
        return None
    if fit.is_held or fit.origin.held_out_share or curve.random or curve.freedom < 1:
        return None
    if not isinstance(curve, GroupCurve):
        return curve
    if curve.by_group and curve.equations.leaning.any():
        return None
    own, groups = curve.by_group, [f"group {k}" for k in range(len(curve.pool.table))]
    sums = {w: total(quotient([name(f"{w}, {g}"), name(g)]) for g in groups) for w in own}
    values = {word: value for word, value in curve.constants.items() if word not in own}
    values |= {f"{w}, {g}": float(v) for w in own for g, v in zip(groups, own[w], strict=True)}
    bounds = {word: curve.bounds[w] for word in values if (w := word.split(",")[0]) in curve.bounds}
    assert rows.groups is not None
    members = np.equal(rows.groups, np.arange(len(groups))[:, None]).astype(float)
    rows = rows.with_columns(len(curve.symbols), members)
    return Curve.of(curve.form.substituted(sums), values, [*curve.symbols, *groups], rows, bounds)


def _end(curve: Curve, k: int, guess: float, allowed: float) -> tuple[float, bool]:
    """Where the root of the rise in deviance reaches `allowed`, on the side of the `guess`; and
    whether the form was defined all the way.
    """
    rows, (word, value) = curve.objective, list(curve.constants.items())[k]
    least, at = rows.deviance(curve.values, curve.values), np.array([*curve.constants.values()])
    root = inverse_root(curve.triangle()[:-1, :-1])[0]
    trend = root @ root[k] / (root[k] @ root[k])  # How the others follow it, at first.
    edge = (curve.bounds.get(word, (-math.inf, math.inf))[guess > 0] - value) / guess
    others = {w: node for w, node in curve.program.parameters.items() if w != word}
    bounds = {w: own for w, own in curve.bounds.items() if w != word}
    inside, is_defined = (0.0, at), True

    def statistic(share: float) -> float:
        nonlocal inside, is_defined
        found, best = math.inf, at
        for start in (inside[1] + trend * (share - inside[0]) * guess, inside[1].copy()):
            start[k] = value + share * guess
            nodes = holding(
                curve.program.at(start).nodes, np.array([curve.program.parameters[word]])
            )
            fitted = Fit(Program(nodes, others, bounds), rows, 60, 1e-8 / rows.rows)
            own = math.sqrt(max(rows.deviance(fitted.values, curve.values) - least, 0)) / allowed
            if own < found:
                found, best = own, np.insert([*fitted.program.constants.values()], k, start[k])
            if abs(found - share) < 0.2:  # As straight as this, it needs no second start.
                break
        inside = (share, best) if found < 1 else inside
        is_defined &= found < math.inf or bool(np.isfinite(fitted.values).all())
        return found

    return value + guess * first_crossing(statistic, edge, -value / guess), is_defined


def first_crossing(
    rising: Callable[[float], float], edge: float, zero: float,
    close: float = CLOSE, steps: int = STEPS,
) -> float:  # fmt: skip
    """Where a function that begins at 0, with a slope near 1, reaches 1; infinite if never.

    It halts just before the constant's `zero`, beyond which another branch may fit again.
    """
    halt = zero * (1 - 1e-3)
    if 0 < halt < edge and (found := _crossing(rising, halt, close, steps)) < halt:
        return found
    return _crossing(rising, edge, close, steps)


def _crossing(rising: Callable[[float], float], edge: float, close: float, steps: int) -> float:
    low, high, share = (0.0, 0.0), (math.inf, math.inf), min(1.0, edge)
    for step in range(steps):
        if abs((own := rising(share)) - 1) < close:
            return share
        low, high = ((share, own), high) if own < 1 else (low, (share, own))
        if high[0] == math.inf:
            if share >= edge or share > FURTHEST:
                return edge
            share = min(share * min(max(1 / (own + 1e-9), 1.02), 3) * (1 + step**2 / 20), edge)
        elif high[0] - low[0] < 1e-6 * high[0]:
            break
        elif high[1] == math.inf or step % 3 == 2:
            share = (low[0] + high[0]) / 2
        else:
            share = low[0] + (1 - low[1]) / (high[1] - low[1]) * (high[0] - low[0])
    return low[0] if high[0] < math.inf else edge


def _gap(curve: Curve, word: str) -> tuple[float, float]:
    """How far a step can move without passing a row."""
    value, rows = curve.constants[word], curve.objective
    span = max(float(np.ptp(rows.x[j]) * rows.scales[j]) for j in curve.used) + abs(value)

    def end(near: float, far: float) -> float:
        for _ in range(45):
            middle = (near + far) / 2
            is_same = np.allclose(
                curve.rewritten(curve.form, {word: middle}).values, curve.values, 1e-9, 0
            )
            near, far = (middle, far) if is_same else (near, middle)
        return float(f"{near:.10g}")

    return end(value, value - span), end(value, value + span)
