"""A user's table with a system's simulation beside it: what `lawsmith predict` does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.dynamics.series import Names, through_gaps
from lawsmith.dynamics.simulation import band, course_at, needed_inputs
from lawsmith.dynamics.starting import measured_start
from lawsmith.dynamics.system import System
from lawsmith.dynamics.times import TimeError, as_times
from lawsmith.law.scatter import ENDINGS
from lawsmith.tables.labels import labels_in
from lawsmith.tables.layout import folded
from lawsmith.tables.predictions import beside, require_unused
from lawsmith.tables.reader import Table
from lawsmith.tables.series import times_in


def with_simulation(
    system: System, table: Table, level: float, start: Mapping[str, float]
) -> tuple[pd.DataFrame, list[str]]:
    """Each run begins at `start`, or at its own first measurements. Also gives notes."""
    names, given, notes = system.names, _given(system.names, start), list(table.notes)
    added = [f"{name}_{ending}" for name in names.states for ending in ENDINGS]
    require_unused(table, added)
    present, time = set(map(folded, table.columns)), table.find(names.time)
    try:
        times = as_times(times_in(table, time), system.clock, system.clock is not None)[0]
    except TimeError as error:
        raise ValueError(f"{table.place(error.line, time)}: {error}") from None
    used = [*(name for name in names.carried if folded(name) in present), *needed_inputs(system)]
    rows = pd.DataFrame({name: table.values(table.find(name)) for name in used}, table.lines)
    notes += [note for name in (time, *used) for note in table.notes_on(table.find(name))]
    rows = rows.reindex(columns=[*dict.fromkeys([*names.carried, *used])])
    rows[names.time] = times
    has_runs = names.by and folded(names.by) in present
    runs = labels_in(table, table.find(str(names.by))) if has_runs else np.zeros(len(rows))
    predicted = pd.DataFrame(np.nan, table.lines, added)
    for label, run in rows.groupby(pd.Series(runs, rows.index)[np.isfinite(times)], sort=False):
        try:
            predicted.loc[run.index] = _simulated(system, run, given, level)
        except ValueError as error:
            where = f', run "{label}"' * bool(has_runs)
            raise ValueError(f"{table.path}{where}: {error}") from None
    if lost := int((~np.isfinite(times) | pd.isna(runs)).sum()):
        notes.append(f"{lost:,} of {len(rows):,} rows have no time or no run, and no prediction.")
    for name, state in zip(names.states, system.states, strict=True):
        path, margin = predicted[f"{name}_predicted"], 0.1 * (state.high - state.low)
        if (path < state.low - margin).any() or (path > state.high + margin).any():
            notes.append(
                f'"{name}" leaves the fitted range, {state.low:g} to {state.high:g}. The band '
                "assumes the form holds there."
            )
    return beside(table, predicted), notes


def _given(names: Names, start: Mapping[str, float]) -> Vector:
    meant = dict(zip(names.symbols, names.carried, strict=False)) | {n: n for n in names.carried}
    if not (set(start) <= set(meant) and np.isfinite([*start.values()]).all()):
        raise ValueError(f"--start takes finite numbers for {', '.join(names.carried)}.")
    own = {meant[word]: value for word, value in start.items()}
    return np.array([own.get(name, np.nan) for name in names.carried])


def _simulated(system: System, run: pd.DataFrame, given: Vector, level: float) -> np.ndarray:
    names, by_time = system.names, run.groupby(system.names.time)
    if (by_time.nunique() > 1).any(axis=None):
        hint = f' Runs need a column "{names.by}".' if names.by else ""
        raise ValueError(f'A time in "{names.time}" repeats, with other values.{hint}')
    rows = by_time.first()
    times, count = rows.index.to_numpy(), len(names.states)
    inputs = {n: through_gaps(times, rows[n].to_numpy(), np.nan) for n in needed_inputs(system)}
    course, first = course_at(system, times, inputs), rows[list(names.carried)].to_numpy()
    velocities = np.where(np.arange(len(given)) >= count, first[0], np.nan)
    known = np.where(np.isnan(given), velocities, given)
    start, root = measured_start(system, course, first[:, :count], known)
    return band(system, start, course, level, root).to_numpy()[by_time.ngroup()]
