"""What a simulation is given: its start, its times and its inputs, in the system's units."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.dynamics.inputs import Driving
from lawsmith.expression.formula import constant, values
from lawsmith.quantities.frames import as_fitted, key_for

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

PROBES = 100_001  # A function of time is looked at in so many places, to find its pulses.


class Course(NamedTuple):
    """An integrator lengthens its steps where nothing happens, and would miss a pulse."""

    times: Vector
    inputs: Callable[[float], Vector]
    longest_step: float
    stops: Vector  # It starts afresh at each: the edges of the pulses that are shorter still.
    skipped: int = 0  # The first of the times may be only where the system's own starts hold.

    def since(self, system: System, start: Vector) -> Course:
        """From the time of the system's own starts, if no other is given."""
        first, is_own = system.names.start_time, np.isnan(start).all()
        if first is None or not is_own or not first < self.times[0] <= self.times[-1]:
            return self
        return self._replace(times=np.append(first, self.times), skipped=1)


def course_of(system: System, times: Any, inputs: Mapping[str, Any] | None) -> Course:
    time, unit, given = system.names.time, system.units.get, {} if inputs is None else inputs
    # A series may have another unit in its name.
    key = key_for({getattr(times, "name", None): times}, time, unit(time)) or time
    own = times if np.ndim(times) else [times]
    moments, drives = as_fitted(own, key, time, unit(time), system.clock, is_log=True), {}
    for name in system.names.inputs:
        if found := key_for(given, name, unit(name)):
            drives[name] = _in_unit(given[found], found, name, unit(name))
    return course_at(system, moments, drives)


def course_at(system: System, moments: Vector, given: Mapping[str, Any]) -> Course:
    names, gaps = system.names, np.diff(moments)
    if not (len(moments) and np.isfinite(moments).all() and ((gaps > 0).all() or (gaps < 0).all())):
        raise ValueError("The times must be in order, with none missing or repeated.")
    order, drives, turns = np.argsort(moments), [], []
    grid = np.linspace(moments.min(), moments.max(), PROBES)
    for name in names.inputs:
        drive: Any = float if name == names.time else given.get(name)
        if drive is None and name in needed_inputs(system):
            raise ValueError(f'The system is driven by "{name}". Give its values as an input.')
        if name == names.time:
            turns += [_turns(grid, rate) for rate in _rates_along(system, grid)]
        elif callable(drive):
            turns.append(_turns(grid, np.array([drive(t) for t in grid.tolist()], float)))
        else:
            levels = np.asarray(np.nan if drive is None else drive, float)
            if drive is not None and not np.isfinite(levels).all():
                raise ValueError(f'The input "{name}" has a value that is missing.')
            if levels.size not in (1, len(moments)):
                raise ValueError(f'The input "{name}" needs one value, or one for each time.')
            if levels.size == 1:
                drive = np.poly1d(levels.ravel())
            else:
                drive = Driving(moments[order], levels[order])
                turns.append(_turns(moments[order], levels[order]))
        drives.append(drive)
    for delay in names.delays:
        lag, k = constant(delay.amount.at(system.free)), names.inputs.index(delay.input)
        drives.append(lambda time, lag=lag, drive=drives[k]: drive(time - lag))
        turns += [own + lag for own in turns]
    longest = float(np.median(np.abs(gaps))) if turns and len(gaps) else np.inf
    stops = [ends[np.diff(own) < 0.99 * longest] for own in turns for ends in (own[:-1], own[1:])]
    return Course(
        moments,
        lambda t: np.array([drive(t) for drive in drives], float),
        longest,
        np.unique(np.concatenate([[], *stops])),
    )


def needed_inputs(system: System) -> list[str]:
    formulas = (*system.forms, *system.names.starts.values())
    used = {system.labels.get(symbol) for own in formulas for symbol in own.names}
    used |= {own.input for own in system.names.delays if str(own) in used}
    return [name for name in system.names.inputs if name in used and name != system.names.time]


def start_of(system: System, start: Any) -> Vector:
    """From names, or from numbers in the order of the states. NaN leaves it to the system."""
    own, start = system.names, {} if start is None else start
    names, unit = own.moving, system.units.get
    listed = ", ".join(names)
    if isinstance(start, Mapping | pd.Series):
        keys = {name: key_for(start, name, unit(name)) for name in names}
        keys = {name: key for name, key in keys.items() if key or name not in own.starts}
        names = tuple(keys)
        if missing := [name for name, key in keys.items() if key is None]:
            raise ValueError(f'The start has no "{missing[0]}". It takes {listed}.')
        start = [as_fitted(start[key], str(key), name, unit(name)) for name, key in keys.items()]
    elif isinstance(start, list | tuple) or hasattr(type(start), "magnitude"):
        given = start if isinstance(start, list | tuple) or np.ndim(start) else [start]
        start = [as_fitted(x, name, name, unit(name)) for name, x in zip(cycle(names), given)]
    numbers = np.asarray(start, float).ravel()
    if len(numbers) != len(names) or not np.isfinite(numbers).all():
        raise ValueError(f"The start takes a finite number for each of {listed}.")
    known = dict(zip(names, numbers.tolist(), strict=True))
    return np.array([known.get(name, np.nan) for name in own.carried])


def index_of(system: System, times: Any) -> pd.Index:
    """The times as they were given."""
    name = getattr(times, "name", None) or system.names.time
    return pd.Index(getattr(times, "magnitude", times), name=name)


def _in_unit(drive: Any, key: str, name: str, unit: str | None) -> Any:
    if not callable(drive):
        return drive if drive is None else as_fitted(drive, key, name, unit)
    if key == name:
        return drive
    zero, one = as_fitted([0.0, 1.0], key, name, unit)
    return lambda time: zero + (one - zero) * drive(time)


def _rates_along(system: System, times: Vector) -> list[Vector]:
    """With all else held, so that only what the time itself does is seen."""
    names = system.names
    columns: dict[str, Any] = dict.fromkeys(names.symbols, 1.0)
    columns |= zip(names.symbols, [(s.low + s.high) / 2 for s in system.states], strict=False)
    columns[names.symbols[names.variables.index(names.time)]] = times
    return [values(rate, columns, len(times)) for rate in system.rates]


def _turns(times: Vector, levels: Vector) -> Vector:
    """Where they begin or cease to rise or to fall."""
    levels = np.nan_to_num(levels.ravel(), posinf=0, neginf=0)
    steps = np.diff(levels)
    trend = np.sign(steps) * (np.abs(steps) > 1e-12 * np.abs(levels).max())
    return times[1:-1][np.diff(trend) != 0]
