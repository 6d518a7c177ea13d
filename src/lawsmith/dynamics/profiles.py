"""Intervals of a system's constants, by profile likelihood."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.verdict import freedom, reach_of
from lawsmith.fitting.arrow import inverse
from lawsmith.inference.constants import Constant
from lawsmith.inference.profiles import MOST_CONSTANTS, MOST_ON_REQUEST, STUCK, first_crossing

MOST_CELLS = 4000  # Values times constants. Beyond it, profiles are made on request.
CLOSE, STEPS = 0.01, 12


def with_intervals(constants: Sequence[Constant], shot: Shot, is_asked: bool) -> list[Constant]:
    count, values, spare = len(constants), shot.windows.counts.sum(), max(freedom(shot), 1)
    is_small = count <= MOST_CONSTANTS and count * values <= MOST_CELLS
    is_profiled = (is_small or (is_asked and count <= MOST_ON_REQUEST)) and shot.prior is None
    # Under the noise that the fit itself minimises, so that a widened error allows a greater rise.
    covariance = inverse(shot.information(np.sqrt(shot.variances))) if count else np.zeros((0, 0))

    def end(k: int, guess: float) -> float:
        allowed = abs(guess) / math.sqrt(abs(covariance[k, k]) * values / spare)
        inside, trend = shot, covariance[k] / covariance[k, k]

        def statistic(share: float) -> float:
            nonlocal inside
            at = shot.values[k] + share * guess
            moved = inside.values + trend * (at - inside.values[k])
            moved = np.where(moved * inside.values > 0, moved, inside.values)
            start, held = (
                dict(zip(shot.keys, moved.tolist(), strict=True)),
                {**shot.bounds, shot.keys[k]: (at, at)},
            )
            own = Shot(
                shot.rates, start, shot.windows, inside.path, 20, tolerance=0.005, bounds=held
            )
            rise = math.expm1(min(2 * max(own.nats - shot.nats, 0) / values, 500))
            found = math.sqrt(rise * spare) / allowed
            inside = own if found < 1 else inside
            return found

        edge = (shot.limits[int(guess > 0), k] - shot.values[k]) / guess
        share = first_crossing(statistic, edge, -shot.values[k] / guess, CLOSE, STEPS)
        return float(shot.values[k] + guess * share)

    def with_interval(k: int, own: Constant) -> Constant:
        reach = reach_of(shot) * own.stderr
        if own.bound:
            return replace(own, interval_kind="one-sided")
        if is_profiled and 1e-4 * abs(own.value) < own.stderr < math.inf:
            low, high = end(k, -reach), end(k, reach)
            if high - low > STUCK * 2 * reach:
                return replace(own, ends=(low, high), interval_kind="profile")
        return replace(own, ends=(own.value - reach, own.value + reach))

    return [with_interval(k, own) for k, own in enumerate(constants)]
