"""The verdict on a simulated path, and the error of its forecasts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, stdtrit

from lawsmith.arrays import Mask, Vector
from lawsmith.dynamics.refinement import (
    CHAOS,
    LONGEST_WINDOW,
    growth,
    is_exact,
    refitted,
    stays_bounded,
)
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.expression.formula import name
from lawsmith.expression.program import of_formula
from lawsmith.fitting.objective import as_given
from lawsmith.fitting.patterns import find_pattern
from lawsmith.inference.constants import Constant
from lawsmith.inference.verdict import FALSE_ALARMS, SERIES, SIGMA_CHANCE

HELD_OUT_SHARE, PATTERN_ROWS = 0.25, 5000
# A random walk is missed by one of its steps or more; noise, by 0.7. Short windows hide that.
NOISE_SHARE, TELLING_ROWS = 0.75, 30
EXPLAINED_SHARE, LAG_SHARES = 0.35, (0.0, 0.01, 0.03)  # The lags are of a window's length.
NATS_PER_CONSTANT, CLOSE_SHARE, FOLLOWED_SHARE, GIVEN_SHARE = 4.0, 0.04, 0.25, 0.5


class PathEvidence(NamedTuple):
    """Of a simulated path, for the verdict."""

    shot: Shot
    found: Sequence[Constant] = ()  # The constants that a search put there.
    is_given: bool = False  # Whether the user wrote all of it.

    def remarks(self) -> list[str]:
        shot, rows, notes = self.shot, len(self.shot.windows.series.times), []
        if freedom(shot) < len(shot.values) + 4:
            notes.append(
                f"{rows} rows are too few to justify this system; others may fit them as well."
            )
        if self._stretch() and not self.is_exact() and self.explains() and self._is_chaotic():
            notes.append(
                f"It magnifies small changes, so it was fitted in stretches of {self._stretch()}."
            )
        return notes

    def is_exact(self) -> bool:
        return is_exact(self.shot) and freedom(self.shot) >= 2

    def doubts(self) -> list[str]:
        """The constants of a law come out about as fine as the data. Those of a series fade."""
        fine = 3 * max(float(self.shot.losses.max()), 1e-16) ** 0.25
        is_loose = any(own.stderr > fine * abs(own.value) for own in self.found)
        return [SERIES] if is_loose else []

    def explains(self) -> bool:
        return bool(_explained(self.shot, self.is_given).any())

    def faults(self) -> list[str]:
        states, explained = (
            np.array(self.shot.windows.series.names.states),
            _explained(self.shot, self.is_given),
        )
        faults = [f'The rates explain little of how "{own}" moves.' for own in states[~explained]]
        if patterned := ", ".join(f'"{own}"' for own in states[explained & patterns(self.shot)]):
            faults.append(
                f"The residuals of {patterned} follow a pattern in time, so the standard errors "
                "are widened."
            )
        if self._stretch() and not self._is_chaotic():
            faults.append(
                f"The simulation keeps to the data for {self._stretch()} at a time, and was fitted "
                "in such stretches. A term may be missing, or noise may drive the system."
            )
        if ratio := excess_scatter(self.shot):
            faults.append(
                f"The residuals are {ratio:.3g} times the stated uncertainties, so the standard "
                "errors are widened by that factor."
            )
        if not stays_bounded(self.shot):
            faults.append("Simulated from the start of a run, it blows up before the end.")
        return faults

    def _stretch(self) -> str:
        """Empty unless it could not follow whole runs."""
        windows = self.shot.windows
        if windows.is_whole or windows.length >= LONGEST_WINDOW:
            return ""
        return f"about {len(windows.series.times) / len(windows.rows):.0f} rows"

    def _is_chaotic(self) -> bool:
        return growth(self.shot, self.shot.windows.whole) > CHAOS


def patterns(shot: Shot) -> Mask:
    """For each state, whether its residuals fail the noise test along the rows."""
    level, found = of_formula(name("level"), ["row"], {"level": 0.0}), []
    for misses, loss in zip(shot.residuals.T, shot.losses, strict=True):
        own = misses[np.isfinite(misses)][:PATTERN_ROWS]
        rows = as_given(np.arange(1.0, len(own) + 1)[:, None], own / own.std(), np.ones(len(own)))
        chance = FALSE_ALARMS / len(shot.losses)
        found.append(loss > EXACT_ERROR**2 and find_pattern(level, rows, chance) is not None)
    return np.array(found)


def deviations(shot: Shot) -> Vector:
    """Of each state's weighted noise, allowing for what the constants and the starts took."""
    windows = shot.windows
    spared = windows.counts.sum() / max(freedom(shot), 1)
    return np.sqrt(np.maximum(shot.losses * spared, 1e-26) * windows.variances)


def excess_scatter(shot: Shot) -> float | None:
    """Over the stated uncertainties, if there are any and that is no chance."""
    ratio, spare = float(deviations(shot)[0]), max(freedom(shot), 1)
    is_stated = shot.windows.series.sigmas is not None
    return ratio if is_stated and chdtrc(spare, spare * ratio**2) < SIGMA_CHANCE else None


def noise_scales(shot: Shot) -> Vector:
    """As `deviations`, but as they were stated, if they were."""
    if shot.windows.series.sigmas is None:
        return deviations(shot)
    return np.full(len(shot.losses), excess_scatter(shot) or 1.0)


def reach_of(shot: Shot) -> float:
    """How many errors a 95% interval reaches."""
    is_known = shot.windows.series.sigmas is not None and not excess_scatter(shot)
    return float(stdtrit(np.inf if is_known else max(freedom(shot), 1), 0.975))


def forecast_errors(shot: Shot) -> tuple[Vector, Vector]:
    """Each state's R² and RMSE, on the end of every window after a refit without those ends."""
    windows, values = shot.windows, shot.windows.series.values
    sizes = windows.is_row.sum(axis=1, keepdims=True)
    is_held = (np.arange(sizes.max()) >= (1 - HELD_OUT_SHARE) * sizes)[windows.is_row][:, None]
    weights = windows.row_weights * np.isfinite(values)
    weights_left = np.where((weights * ~is_held).any(axis=0), weights * ~is_held, weights)
    trial = refitted(shot, windows.changed(weights_left))
    if trial.nats == np.inf:
        return (np.full(values.shape[1], np.nan),) * 2
    is_scored = is_held & (weights > 0)
    squares = np.where(is_scored, values - trial.path[:, : values.shape[1]], 0.0) ** 2
    errors = squares.sum(axis=0) / is_scored.sum(axis=0)
    return 1 - errors / np.nanvar(np.where(weights > 0, values, np.nan), axis=0), np.sqrt(errors)


def freedom(shot: Shot) -> int:
    return int(shot.windows.counts.sum()) - shot.unknowns


def _explained(shot: Shot, is_given: bool) -> Mask:
    """For each state, whether the rates account for more than they would of a random walk."""
    windows, count = shot.windows, len(shot.losses)
    weights = np.where(windows.weights != 0, windows.weights, np.nan)
    x = windows.measured
    misses = x - shot.path[windows.rows][..., :count]

    def total(squares: Vector) -> Vector:
        return np.ma.masked_invalid(squares).mean(axis=(0, 1)).filled(np.nan)

    def moved(own: Vector, lag: int) -> Vector:
        steps = np.ma.masked_invalid((own[:, lag:] - own[:, :-lag]) * weights[:, lag:])
        steps[np.isnan(weights[:, :-lag])] = np.ma.masked
        return steps.var(axis=(0, 1)).filled(np.nan)

    squares = windows.weights**2
    levels = (squares * x).sum(axis=1) / (squares.sum(axis=1) + 1e-300)
    left, still = total((weights * misses) ** 2), total((weights * (x - levels[:, None])) ** 2)
    spare = max(freedom(shot), 0) / count
    gain = 0.5 * spare * np.log(still / left)
    is_noise = deviations(shot) ** 2 < NOISE_SHARE * moved(x, 1)
    is_noise &= windows.is_whole or x.shape[1] >= TELLING_ROWS
    lags = {max(int(share * x.shape[1]), 1) for share in LAG_SHARES}
    fit_share = windows.counts.sum() / max(freedom(shot), 1)
    steps_are_known = np.any(
        [fit_share * moved(misses, lag) < EXPLAINED_SHARE * moved(x, lag) for lag in lags], axis=0
    )
    # No system follows a whole random walk so closely, least of all a given one.
    is_close = (fit_share * left < (GIVEN_SHARE if is_given else CLOSE_SHARE) * still) & (
        windows.is_whole or is_given
    )
    has_gained = gain > NATS_PER_CONSTANT * (1 + len(shot.field.words) / count)
    is_shown = (has_gained & (is_noise | steps_are_known)) | (is_close & (spare > 2))
    # Once one state shows that there is a system, the others need only be followed.
    return is_shown | (
        is_shown.any() & windows.is_whole & (fit_share * left < FOLLOWED_SHARE * still)
    )
