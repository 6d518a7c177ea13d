"""A user's table with a system's simulation: what `lawsmith predict` does."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.dynamics.course import needed_inputs
from lawsmith.dynamics.names import Names
from lawsmith.dynamics.starting import followed
from lawsmith.dynamics.system import System
from lawsmith.grouping import NEW, Labels, distinct_labels
from lawsmith.law.description import listed
from lawsmith.law.scatter import ENDINGS
from lawsmith.tables.labels import labels_in
from lawsmith.tables.matching import Match
from lawsmith.tables.table import Table


def runs_of(
    system: System, whole: Table
) -> tuple[list[tuple[Any, pd.DataFrame]], Match, list[str]]:
    """Each run's label and its rows that have a time, in the system's units. Also gives notes."""
    names = system.names
    known = [names.time, *names.variables, *filter(None, [names.by])]
    match = Match(whole, {name: system.units.get(name) for name in known})
    used = [names.time, *filter(match.find, names.carried), *needed_inputs(system)]
    table = (match := match.without_remarks(used)).table
    rows, notes = pd.DataFrame(index=table.lines), list(table.notes)
    by, runs = names.by and match.find(names.by), np.full(len(table.lines), "")
    if by:
        labels, said = labels_in(table, by)
        runs, notes = distinct_labels(labels), notes + said
    for name in used:
        clock = system.clock if name == names.time else None
        rows[name], said = match.values(name, clock, runs, is_log=True)
        notes += said
    rows = rows.reindex(columns=[*dict.fromkeys([*names.carried, *used])])
    is_timed = rows[names.time].notna()
    return [*rows.groupby(pd.Series(runs, rows.index)[is_timed], sort=False)], match, notes


def simulation(
    system: System, whole: Table, level: float, start: Mapping[str, float], band: str = "row"
) -> tuple[pd.DataFrame, list[str]]:
    """Each run begins at `start`, or as its own first measurements say. Also gives notes."""
    names, (runs, match, notes) = system.names, runs_of(system, whole)
    added = [f"{name}_{ending}" for name in names.states for ending in ENDINGS]
    predicted, given = pd.DataFrame(np.nan, whole.lines, added), _given(names, start)
    for label, run in runs:
        try:
            predicted.loc[run.index] = followed(
                system.group(label), run, given, level, band == "curve"
            )
        except ValueError as error:
            where = f', run "{label}"' * bool(label)
            raise ValueError(f"{whole.path}{where}: {error}") from None
    known = Labels(system.run_labels)
    if new := [str(label) for label, _ in runs if system.run_labels and known.code(label) == NEW]:
        named = f"The runs {listed(new)} were not fitted" if any(new) else "The rows name no run"
        notes.append(f"{named}, and get the mean constants, with a wider band.")
    if lost := len(predicted) - sum(len(run) for _, run in runs):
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


def _given(names: Names, start: Mapping[str, float]) -> dict[str, float]:
    meant = {word: own for own in names.moving for word in (names.symbol(own), own)}
    if not (set(start) <= set(meant) and np.isfinite([*start.values()]).all()):
        raise ValueError(f"--start takes finite numbers for {', '.join(names.moving)}.")
    return {meant[word]: value for word, value in start.items()}
