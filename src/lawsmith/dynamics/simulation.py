"""Integrate a fitted system as finely as it needs, and say how far its path can be trusted."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.integrate import LSODA

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.series import Names
from lawsmith.dynamics.times import as_times
from lawsmith.dynamics.windows import driving, first_order
from lawsmith.expression.formula import Formula, values
from lawsmith.law.scatter import ENDINGS

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

TOLERANCE, NUDGE = 1e-9, 1e-3  # The second is in standard errors.
# A path that needs more steps, or shorter ones, is closing in on a pole or chattering at a switch.
MOST_STEPS, STEPS_PER_TIME, SHORTEST_STEP, MOST_SHORT_STEPS = 100_000, 100, 1e-11, 2000


class Course(NamedTuple):
    times: Vector
    inputs: Callable[[float], Vector]
    longest_step: float = np.inf  # So that no pulse of an input is stepped over.


def course_of(system: System, times: Any, inputs: Mapping[str, Any] | None) -> Course:
    moments = as_times(pd.Series(np.atleast_1d(times)), system.clock, system.clock is not None)[0]
    return course_at(system, moments, {} if inputs is None else inputs)


def course_at(system: System, moments: Vector, given: Mapping[str, Any]) -> Course:
    names, gaps = system.names, np.diff(moments)
    if not (len(moments) and np.isfinite(moments).all() and ((gaps > 0).all() or (gaps < 0).all())):
        raise ValueError("The times must be in order, with none missing or repeated.")
    order, drives, longest = np.argsort(moments), [], np.inf
    for name in names.inputs:
        drive = float if name == names.time else given.get(name)
        if drive is None and name in needed_inputs(system):
            raise ValueError(f'The system is driven by "{name}". Give its values as an input.')
        if not callable(drive):
            levels = np.asarray(np.nan if drive is None else drive, float)
            if drive is not None and not np.isfinite(levels).all():
                raise ValueError(f'The input "{name}" has a value that is missing.')
            if levels.size not in (1, len(moments)):
                raise ValueError(f'The input "{name}" needs one value, or one for each time.')
            if levels.size == 1:
                drive = np.poly1d(levels.ravel())
            else:
                drive = driving(moments[order], levels[order])
        drives.append(drive)
        longest = float(np.median(np.abs(gaps))) if len(gaps) and name != names.time else longest
    return Course(moments, lambda t: np.array([drive(t) for drive in drives], float), longest)


def needed_inputs(system: System) -> list[str]:
    used = {system.labels[symbol] for rate in system.rates for symbol in rate.names}
    return [name for name in system.names.inputs if name in used and name != system.names.time]


def start_of(names: Names, start: Any) -> Vector:
    """From names, or from numbers in the order of the states."""
    listed = ", ".join(names.carried)
    if isinstance(start, Mapping | pd.Series):
        if missing := [name for name in names.carried if name not in start]:
            raise ValueError(f'The start has no "{missing[0]}". It takes {listed}.')
        start = [start[name] for name in names.carried]
    numbers = np.asarray(start, float).ravel()
    if len(numbers) != len(names.carried) or not np.isfinite(numbers).all():
        raise ValueError(f"The start takes a finite number for each of {listed}.")
    return numbers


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
    solver = LSODA(
        slopes, times[0], out[0], times[-1], max_step=course.longest_step, rtol=TOLERANCE,
        atol=least, lband=count - 1, uband=count - 1,
    )  # fmt: skip
    ahead, short = solver.direction * times, 0
    with warnings.catch_warnings(action="ignore"):
        for _ in range(MOST_STEPS + STEPS_PER_TIME * len(times) if span else 0):
            solver.step()
            if solver.status == "failed" or not np.abs(solver.y).max() < 1e150:
                break
            if (reached := np.searchsorted(ahead, solver.direction * solver.t, "right")) > done:
                out[done:reached], done = solver.dense_output()(times[done:reached]).T, int(reached)
            short += solver.step_size < SHORTEST_STEP * span
            if solver.status == "finished" or short > MOST_SHORT_STEPS:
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
