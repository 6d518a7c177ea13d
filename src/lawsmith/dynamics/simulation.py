"""Integrate a fitted system as finely as it needs, and say how far its path can be trusted."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.integrate import LSODA
from scipy.special import ndtri

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.course import Course
from lawsmith.dynamics.field import first_order, guarded, observations
from lawsmith.expression.formula import Formula, number, values
from lawsmith.law.scatter import ENDINGS

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

Slopes = Callable[[float, Vector], Vector]
TOLERANCE, DRAWN_TOLERANCE, DRAWS = 1e-9, 1e-7, 256
LOST = 1e6  # A drawn path that goes so many times further than the rows has blown up.
# A path that needs more steps, or shorter ones, is closing in on a pole or chattering at a switch.
MOST_STEPS, STEPS_PER_TIME, SHORTEST_STEP, MOST_SHORT_STEPS = 100_000, 100, 1e-11, 2000


def simulated(system: System, start: Vector, course: Course) -> Matrix:
    """[time, carried]. No constant of the system differs by run."""
    path = paths(system, system.forms, system.free, start[None], course)[0]
    _warn_if_ended(path, course)
    return path


def band(
    system: System, start: Vector, course: Course, level: float, start_root: Matrix | None = None
) -> pd.DataFrame:
    """From simulated draws. It reaches the rivals' too.

    `start_root` is to the start as `covariance_root` is to the constants.
    """
    if not 0 < level < 1:
        raise ValueError(f"The level must lie between 0 and 1, such as 0.95; not {level!r}.")
    names, path = system.names, simulated(system, start, course)
    moves = np.zeros((len(start), 0)) if start_root is None else start_root
    constants, starts = _draws(system, start, moves)
    versions = paths(system, system.forms, constants, starts, course) if len(starts) else path[None]
    known = {*names.symbols[: len(start)], *(w for rate in system.forms for w in rate.names)}
    # A rival's hidden state has a scale of its own, and so another start.
    rivals = (
        own for own in system.rivals if all(r.names <= known for r in own) and not names.hidden
    )
    centres = [path, *(paths(system, own, system.free, start[None], course)[0] for own in rivals)]
    columns, tail = dict[str, Vector](), (1 - level) / 2
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        ends = np.quantile(np.where(np.isnan(versions), path, versions), [tail, 1 - tail], axis=0)
        doubts = np.maximum([path - ends[0], ends[1] - path], 0) / -ndtri(tail)
        doubts[:, np.isnan(versions).mean(axis=0) > tail] = np.inf
        for k, (name, state) in enumerate(zip(names.states, system.states, strict=True)):
            lower, upper = (
                [
                    state.noise.interval(
                        own[:, k], doubts[side, :, k], level, system.freedom, None
                    )[side]
                    for own in centres
                ]
                for side in (0, 1)
            )
            found = path[:, k], np.fmin.reduce(lower), np.fmax.reduce(upper)
            columns |= {f"{name}_{ending}": x for ending, x in zip(ENDINGS, found, strict=True)}
    return pd.DataFrame(columns)


def _draws(system: System, start: Vector, moves: Matrix) -> tuple[dict[str, Vector], Matrix]:
    """Evenly spread, and the same each time. A constant that is clearly not 0 keeps its sign."""
    from scipy.stats import qmc  # Slow to import.

    root, at = np.nan_to_num(system.covariance_root), np.array([*system.free.values()])
    if not (count := root.shape[1] + moves.shape[1]):
        return {}, np.zeros((0, len(start)))
    normal = ndtri(qmc.Sobol(count, rng=0).random(DRAWS // 2).clip(1e-9, 1 - 1e-9))
    normal = np.vstack([normal, -normal]) / np.sqrt(np.mean(normal**2, axis=0))
    steps = normal[:, : root.shape[1]] @ root.T
    is_clear = np.linalg.norm(root, axis=1) < np.abs(at) / 2
    drawn = np.where(is_clear & (steps * at < -0.9 * at**2), 0.1 * at, at + steps)
    return dict(zip(system.free, drawn.T, strict=True)), start + normal[
        :, root.shape[1] :
    ] @ moves.T


def paths(
    system: System,
    rates: Sequence[Formula],
    constants: Mapping[str, Vector | float],
    starts: Matrix,
    course: Course,
) -> Matrix:
    """[version, time, carried]; NaN from where one blows up. A NaN start is the system's own."""
    names, (versions, count), times = system.names, starts.shape, course.times
    field, starts = [*map(guarded, first_order(rates, names))], starts.copy()

    def columns(time: float, carried: Matrix) -> dict[str, Vector | float]:
        return {
            **dict(zip(names.symbols, [*carried.T, *course.inputs(time)], strict=True)),
            **constants,
        }

    for k, state in enumerate(names.carried):
        own = values(names.starts.get(state, number(0)), columns(times[0], starts), versions)
        starts[:, k] = np.where(np.isnan(starts[:, k]), own, starts[:, k])
    sizes = np.abs(starts).max(axis=0)
    sizes[: len(system.states)] += [state.high - state.low for state in system.states]
    sizes = np.where(sizes > 0, sizes, sizes[: len(system.states)].min())

    def slopes(time: float, flat: Vector) -> Vector:
        own = columns(time, carried := flat.reshape(versions, count))
        found = np.transpose([values(rate, own, versions) for rate in field])
        if versions == DRAWS:  # One that is lost stands still, or it would take the others along.
            found[
                ~np.isfinite(found).all(axis=1) | (np.abs(carried) > LOST * sizes.max()).any(axis=1)
            ] = 0
        return found.ravel()

    if names.is_map:
        out = _iterated(slopes, starts.ravel(), times, names.step)
    else:
        out = _integrated(slopes, starts.ravel(), course, np.tile(sizes, versions), count)
    out = out.reshape(len(times), versions, count)
    if versions == DRAWS:
        out[(np.abs(out) > LOST * sizes.max()).any(axis=2)] = np.nan
    for k, formula in observations(rates, names).items():
        out[..., k] = [
            values(formula, columns(*own), versions) for own in zip(times, out, strict=True)
        ]
    return out[course.skipped :].transpose(1, 0, 2)


@np.errstate(all="ignore")
def _iterated(change: Slopes, start: Vector, times: Vector, step: float) -> Matrix:
    counts = (times - times[0]) / step
    if np.abs(counts - counts.round()).max() > 0.2 or not 0 <= counts[-1] <= MOST_STEPS:
        raise ValueError(f"A map goes forward in at most {MOST_STEPS:,} steps of {step:g}.")
    out = [start]
    for k in range(round(counts[-1])):
        out.append(out[-1] + change(times[0] + k * step, out[-1]))
    own = np.array(out)[counts.round().astype(int)]
    return np.where(np.isfinite(own), own, np.nan)


def _integrated(slopes: Slopes, start: Vector, course: Course, sizes: Vector, count: int) -> Matrix:
    """LSODA turns implicit where a system is stiff. The versions share their steps."""
    times = course.times
    out, done = np.full((len(times), len(start)), np.nan), 1
    out[0], span = start, abs(times[-1] - times[0])
    tolerance = TOLERANCE if len(start) < DRAWS * count else DRAWN_TOLERANCE
    direction, short = np.sign(times[-1] - times[0]), 0
    ahead, stops = direction * times, np.sort(direction * course.stops)
    ends = direction * np.append(stops[(stops > ahead[0]) & (stops < ahead[-1])], ahead[-1])
    pieces, solver = iter(ends.tolist()), None
    shortest = SHORTEST_STEP * min(span, 1e3 * np.abs(np.diff(times)).min(initial=span))
    with warnings.catch_warnings(action="ignore"):
        for _ in range(MOST_STEPS + STEPS_PER_TIME * (len(times) + len(ends)) if span else 0):
            if solver is None or solver.status == "finished":
                begin = (times[0], out[0]) if solver is None else (solver.t, solver.y)
                solver = LSODA(
                    slopes, *begin, next(pieces), max_step=course.longest_step, rtol=tolerance,
                    atol=1e-3 * tolerance * sizes + 1e-300, lband=count - 1, uband=count - 1,
                )  # fmt: skip
            solver.step()
            if solver.status == "failed" or not np.abs(solver.y).max() < 1e150:
                break
            if (reached := np.searchsorted(ahead, direction * solver.t, "right")) > done:
                out[done:reached], done = solver.dense_output()(times[done:reached]).T, int(reached)
            short += solver.step_size < shortest
            if done == len(times) or short > MOST_SHORT_STEPS + STEPS_PER_TIME * len(stops):
                break
    return out


def _warn_if_ended(path: Matrix, course: Course) -> None:
    if (lost := np.isnan(path).any(axis=1)).any():
        warnings.warn(
            f"The simulation blows up, or is undefined, before the time "
            f"{course.times[course.skipped + lost.argmax()]:g}. From there on it is NaN.",
            RuntimeWarning,
            stacklevel=4,
        )
