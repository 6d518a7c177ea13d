"""A user's table with a system's simulation: what `lawsmith predict` does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.dynamics.course import course_at, needed_inputs
from lawsmith.dynamics.series import Names, through_gaps
from lawsmith.dynamics.simulation import band
from lawsmith.dynamics.starting import measured_start
from lawsmith.dynamics.system import System
from lawsmith.grouping import distinct_labels
from lawsmith.law.scatter import ENDINGS
from lawsmith.tables.labels import labels_in
from lawsmith.tables.matching import Match
from lawsmith.tables.table import Table


def simulation(
    system: System, whole: Table, level: float, start: Mapping[str, float]
) -> tuple[pd.DataFrame, list[str]]:
    """Each run begins at `start`, or at its own first measurements. Also gives notes."""
    names, given = system.names, _given(system.names, start)
    known = [names.time, *names.variables, *filter(None, [names.by])]
    match = Match(whole, {name: system.units.get(name) for name in known})
    used = [names.time, *filter(match.find, names.carried), *needed_inputs(system)]
    table = (match := match.without_remarks(used)).table
    rows, notes = pd.DataFrame(index=table.lines), list(table.notes)
    by, runs = names.by and match.find(names.by), np.zeros(len(table.lines))
    if by:
        labels, said = labels_in(table, by)
        runs, notes = distinct_labels(labels), notes + said
    for name in used:
        clock = system.clock if name == names.time else None
        rows[name], said = match.values(name, clock, runs, is_log=True)
        notes += said
    rows = rows.reindex(columns=[*dict.fromkeys([*names.carried, *used])])
    added = [f"{name}_{ending}" for name in names.states for ending in ENDINGS]
    predicted = pd.DataFrame(np.nan, whole.lines, added)
    is_timed = rows[names.time].notna()
    for label, run in rows.groupby(pd.Series(runs, rows.index)[is_timed], sort=False):
        try:
            predicted.loc[run.index] = _simulated(system, run, given, level)
        except ValueError as error:
            where = f', run "{label}"' * bool(by)
            raise ValueError(f"{table.path}{where}: {error}") from None
    if lost := len(predicted) - int((is_timed & ~pd.isna(runs)).sum()):
        notes.append(
            f"{lost:,} of {len(predicted):,} rows have no time or no run, and no prediction."
        )
    for name, state in zip(names.states, system.states, strict=True):
        notes += match.notes_on_predicted(name)
        path, margin = predicted[f"{name}_predicted"], 0.1 * (state.high - state.low)
        if (path < state.low - margin).any() or (path > state.high + margin).any():
            notes.append(
                f'"{name}" leaves the fitted range, {state.low:g} to {state.high:g}. The band '
                "assumes the form holds there."
            )
    return predicted, notes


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
