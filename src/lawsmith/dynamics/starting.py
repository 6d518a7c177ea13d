"""The start of a run, from its first measurements; and the run from there."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from lawsmith.arrays import Matrix, Vector, root_mean_square
from lawsmith.dynamics.course import Course, course_at, needed_inputs
from lawsmith.dynamics.series import through_gaps
from lawsmith.dynamics.simulation import band, paths
from lawsmith.dynamics.system import System
from lawsmith.models.curve import inverse_root

ROWS_FOR_A_VELOCITY, STEPS, NUDGE = 8, 6, 1e-5
MOST_ROWS, ROWS_SHARE = 50, 0.05  # That tell a hidden state's start.
ASTRAY = 3.0  # Times the usual error. Then the rows did not begin as the fitted ones did.


def followed(
    system: System,
    run: pd.DataFrame,
    start: Mapping[str, float],
    level: float,
    of_curve: bool,
    by_all_rows: bool = False,
) -> pd.DataFrame:
    """The band at each of a run's rows. It has a column for the time and all that is carried."""
    names, by_time = system.names, run.groupby(system.names.time)
    if any((by_time[name].nunique() > 1).any() for name in needed_inputs(system)):
        hint = f' Runs need a column "{names.by}".' if names.by else ""
        raise ValueError(f'A time in "{names.time}" repeats, with other inputs.{hint}')
    rows = by_time.mean()
    times, count = rows.index.to_numpy(), len(names.states)
    inputs = {n: through_gaps(times, rows[n].to_numpy(), np.nan) for n in needed_inputs(system)}
    course, first = course_at(system, times, inputs), rows[list(names.carried)].to_numpy()
    unseen = np.where(np.arange(len(names.carried)) >= count, first[0], np.nan)
    given = np.array(
        [start.get(name, own) for name, own in zip(names.carried, unseen, strict=True)]
    )
    course = course.since(system, given)
    begin, root = measured_start(system, course, first[:, :count], given, by_all_rows)
    if of_curve:
        quiet = (replace(own, noise=replace(own.noise, scale=0.0)) for own in system.states)
        system = replace(system, states=tuple(quiet))
    return band(system, begin, course, level, root).iloc[by_time.ngroup()].set_axis(run.index)


def measured_start(
    system: System, course: Course, measured: Matrix, given: Vector, by_all_rows: bool
) -> tuple[Vector, Matrix]:
    """And the root of its covariance. `measured` is [time, state]; `given` is NaN where it is open.

    Unless it goes `by_all_rows`, it takes as few as will do: the first, if that is complete and all
    states are measured. It stays NaN where the system's own start holds.
    """
    names, count, is_known = system.names, measured.shape[1], np.isfinite(measured)
    is_free, seen = np.isnan(given) & np.isin(names.carried, names.moving), count * names.order
    is_open = is_free & ~np.isin(names.carried, [*names.starts])
    needed = is_open[:seen].reshape(-1, count).sum(axis=0)
    if (short := is_known.sum(axis=0) < needed).any():
        lacking = names.carried[short.argmax() + count * (names.order - 1)]
        raise ValueError(
            f'The rows do not say where "{lacking}" starts. Give --start "{lacking}=…".'
        )
    wanted = ROWS_FOR_A_VELOCITY if is_open[count:].any() or names.starts else 1
    wanted = max(wanted, int(min(ROWS_SHARE * len(measured), MOST_ROWS)) * bool(names.hidden))
    wanted = len(measured) if by_all_rows else wanted
    enough = np.minimum(is_known.sum(axis=0), wanted) * ((needed > 0) | bool(names.starts))
    rows = int((is_known.cumsum(axis=0) >= enough).all(axis=1).argmax()) + 1
    course = course._replace(times=course.times[: rows + course.skipped])
    measured, is_known = measured[:rows], is_known[:rows]
    sizes = np.array([state.high - state.low for state in system.states])
    noise = np.transpose([s.noise.of(x) for s, x in zip(system.states, measured.T, strict=True)])
    weights = 1 / np.maximum(noise, 1e-12 * sizes)[is_known]
    firsts = np.pad(measured[is_known.argmax(axis=0), np.arange(count)], (0, len(given) - count))
    start = np.where(is_open, firsts, given)

    def misses(starts: Matrix) -> Matrix:
        shown = paths(system, system.forms, system.free, starts, course)[..., :count]
        return (measured - shown)[:, is_known] * weights

    at_once = course._replace(times=course.times[:1], skipped=0)
    own = paths(system, system.forms, system.free, start[None], at_once)[0, 0]
    is_fitted = is_free & np.isin(names.carried, _fitted_starts(system))
    allowed = 1.0 if system.verdict == "approximate" else ASTRAY  # Its noise then holds its misfit.
    if (
        is_fitted.any()
        and is_known.any()
        and not root_mean_square(misses(start[None])[0]) < allowed
    ):
        is_open, start = is_open | is_fitted, np.where(is_fitted, own, start)
    scales = np.r_[sizes, sizes / (np.ptp(course.times) or 1)][:seen]
    scales = np.r_[scales, np.abs(own[seen:]) + 1e-3 * sizes.min()]
    nudges = np.diag(NUDGE * scales)[is_open]
    # A hidden start that the rows say little of stays within about its own size of the fitted one.
    prior = np.diag(1.0 * (np.arange(len(scales)) >= seen)[is_open])
    for _ in range(STEPS * is_open.any()):
        if not np.isfinite(found := misses(np.vstack([start, start + nudges]))).all():
            raise ValueError("The simulation blows up within the first rows. Give --start.")
        slopes = np.vstack([(found[0] - found[1:]).T, NUDGE * prior])
        wanted_moves = np.r_[found[0], prior @ ((own - start) / scales)[is_open]]
        start = start + np.linalg.lstsq(slopes, wanted_moves)[0] @ nudges
    return start, nudges.T @ inverse_root(slopes)[0] if is_open.any() else nudges.T


def _fitted_starts(system: System) -> list[str]:
    """The states whose start is a constant that stands nowhere else."""
    alone = system.free.keys() - {word for form in system.forms for word in form.names}
    return [
        s for s, own in system.names.starts.items() if own.kind == "name" and own.value in alone
    ]
