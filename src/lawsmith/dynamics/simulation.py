"""Integrate a fitted system as finely as it needs, and say how far its path can be trusted."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.integrate import LSODA

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.course import Course
from lawsmith.dynamics.windows import first_order
from lawsmith.expression.formula import Formula, values
from lawsmith.law.scatter import ENDINGS

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

TOLERANCE, NUDGE = 1e-9, 1e-3  # The second is in standard errors.
# A path that needs more steps, or shorter ones, is closing in on a pole or chattering at a switch.
MOST_STEPS, STEPS_PER_TIME, SHORTEST_STEP, MOST_SHORT_STEPS = 100_000, 100, 1e-11, 2000


def simulated(system: System, start: Vector, course: Course) -> Matrix:
    """[time, carried]."""
    path = paths(system, system.rates, {}, start[None], course)[0]
    _warn_if_ended(path, course)
    return path


def band(
    system: System, start: Vector, course: Course, level: float, start_root: Matrix | None = None
) -> pd.DataFrame:
    """It reaches the rivals' too. `start_root` is to the start as `covariance_root` is."""
    if not 0 < level < 1:
        raise ValueError(f"The level must lie between 0 and 1, such as 0.95; not {level!r}.")
    root, count = system.covariance_root, len(system.states)
    moves = np.zeros((0, len(start))) if start_root is None else start_root.T
    constants = [*system.free.values()] + NUDGE * np.pad(root.T, ((1, len(moves)), (0, 0)))
    starts = start + NUDGE * np.pad(moves, ((1 + len(root), 0), (0, 0)))
    tables = dict(zip(system.free, constants.T, strict=True))
    versions = paths(system, system.forms, tables, starts, course)[..., :count]
    _warn_if_ended(versions[0], course)
    known = {*system.names.symbols[: len(start)], *(w for r in system.rates for w in r.names)}
    others = [
        paths(system, rates, {}, start[None], course)[0]
        for rates in system.rivals
        if all(rate.names <= known for rate in rates)
    ]
    columns, freedom = dict[str, Vector](), max(system.rows - len(root), 1)
    with np.errstate(all="ignore"):
        doubts = np.hypot.reduce(versions - versions[0], axis=0) / NUDGE
        for k, (name, state) in enumerate(zip(system.names.states, system.states, strict=True)):
            ends = np.array(
                [
                    state.noise.interval(path[:, k], doubts[:, k], level, freedom, None)
                    for path in (versions[0], *others)
                ]
            )
            own = versions[0, :, k], np.fmin.reduce(ends[:, 0]), np.fmax.reduce(ends[:, 1])
            columns |= {f"{name}_{ending}": x for ending, x in zip(ENDINGS, own, strict=True)}
    return pd.DataFrame(columns)


def paths(
    system: System,
    rates: Sequence[Formula],
    constants: Mapping[str, Vector],
    starts: Matrix,
    course: Course,
) -> Matrix:
    """[version, time, carried]; NaN from where one blows up. They share their steps."""
    names, (versions, count), times = system.names, starts.shape, course.times
    field = first_order(rates, names)

    def slopes(time: float, flat: Vector) -> Vector:
        variables = [*flat.reshape(versions, count).T, *course.inputs(time)]
        columns = dict(zip(names.symbols, variables, strict=True)) | dict(constants)
        return np.transpose([values(rate, columns, versions) for rate in field]).ravel()

    out, done = np.full((len(times), starts.size), np.nan), 1
    out[0], span = starts.ravel(), abs(times[-1] - times[0])
    sizes = np.tile([state.high - state.low for state in system.states], names.order)
    least = 1e-3 * TOLERANCE * np.tile(sizes, versions) + 1e-300
    direction, short = np.sign(times[-1] - times[0]), 0
    ahead, stops = direction * times, np.sort(direction * course.stops)
    ends = direction * np.append(stops[(stops > ahead[0]) & (stops < ahead[-1])], ahead[-1])
    pieces, solver = iter(ends.tolist()), None
    with warnings.catch_warnings(action="ignore"):
        for _ in range(MOST_STEPS + STEPS_PER_TIME * (len(times) + len(ends)) if span else 0):
            if solver is None or solver.status == "finished":
                begin = (times[0], out[0]) if solver is None else (solver.t, solver.y)
                solver = LSODA(
                    slopes, *begin, next(pieces), max_step=course.longest_step, rtol=TOLERANCE,
                    atol=least, lband=count - 1, uband=count - 1,
                )  # fmt: skip
            solver.step()
            if solver.status == "failed" or not np.abs(solver.y).max() < 1e150:
                break
            if (reached := np.searchsorted(ahead, direction * solver.t, "right")) > done:
                out[done:reached], done = solver.dense_output()(times[done:reached]).T, int(reached)
            short += solver.step_size < SHORTEST_STEP * span
            if done == len(times) or short > MOST_SHORT_STEPS + STEPS_PER_TIME * len(stops):
                break
    return out.reshape(len(times), versions, count).transpose(1, 0, 2)


def _warn_if_ended(path: Matrix, course: Course) -> None:
    if (lost := np.isnan(path).any(axis=1)).any():
        warnings.warn(
            f"The simulation blows up, or is undefined, before the time "
            f"{course.times[lost.argmax()]:g}. From there on it is NaN.",
            RuntimeWarning,
            stacklevel=4,
        )
