"""A table as a time series."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lawsmith.arrays import Matrix
from lawsmith.dynamics.names import Names, check_names
from lawsmith.dynamics.series import Series, series_of
from lawsmith.tables.columns import left_out, named, require_one_unit, require_unignored
from lawsmith.tables.labels import labels_in, spelling_notes
from lawsmith.tables.table import Table
from lawsmith.tables.times import times_in
from lawsmith.tables.uncertainties import uncertainties_of


def series_in(
    table: Table,
    time: str,
    states: Sequence[str] = (),
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    by: str | None = None,
    order: int = 1,
    form: Sequence[str] = (),
    is_map: bool = False,
    sigma: Sequence[str] = (),
) -> Series:
    """Without `states`, every other column of numbers is one."""
    time, by, notes = table.find(time), by and table.find(by), list(table.notes)
    chosen, drives, ignored = (named(table, words) for words in (states, inputs, ignore))
    require_unignored(table, [time, *chosen, *drives, *filter(None, [by])], ignored)
    errors = _error_columns(table, sigma)
    others = [
        name
        for name in table.columns
        if name not in (time, by, *drives, *ignored, *errors.values())
    ]
    mentioned = table.mentioned_in(";".join(form))
    if not chosen:
        chosen = [name for name in others if table.columns[name].is_numeric or name in mentioned]
        notes += [left_out(table, name) for name in others if name not in chosen]
    names = Names(time, tuple(chosen), tuple(drives), order, by, is_map)
    check_names(names, mentioned)
    frame = pd.DataFrame(
        {n: table.values(n, n in chosen) for n in (*chosen, *drives) if n != time}, table.lines
    )
    require_one_unit(table, used := [*frame, time], ignored)
    sigmas = _sigmas(table, chosen, errors)
    for name in used:
        notes += table.notes_on(name)
        if table.columns[name].uncertainty and (sigmas is None or errors or name not in chosen):
            notes.append(f'What follows ± in "{name}" is not used.')
    runs, said = labels_in(table, by) if by else (None, [])
    times = times_in(table, time, runs=runs)
    frame[time] = times.values
    if by:
        frame[by] = runs
    with table.in_messages():
        series = series_of(frame, names, "line", times, sigmas)
    return series._replace(
        notes=(*notes, *said, *spelling_notes(str(by), series.labels), *series.notes),
        units={name: unit for name in used if (unit := table.unit(name))},
    )


def _error_columns(table: Table, sigma: Sequence[str]) -> dict[str, str]:
    """By state. The one for "" is of all the others."""
    parts = (
        own for text in sigma for own in ([text] if text in table.columns else text.split(","))
    )
    pairs = [("", own) if own in table.columns else own.rpartition("=")[::2] for own in parts]
    found = {state and table.find(state.strip()): table.find(own.strip()) for state, own in pairs}
    if len(found) < len(pairs):
        raise ValueError("--sigma takes one column for all states, or STATE=COLUMN for each.")
    return found


def _sigmas(table: Table, states: Sequence[str], errors: Mapping[str, str]) -> Matrix | None:
    """From those columns, or else from ± in the cells of every state."""
    if not (errors or all(table.columns[name].uncertainty for name in states)):
        return None
    sources = {name: errors.get(name, errors.get("", "")) if errors else name for name in states}
    if lacking := [name for name in states if not sources[name]]:
        raise ValueError(f'--sigma has no column for "{lacking[0]}". Give STATE=COLUMN for each.')
    sigmas = np.ones((len(table.lines), len(states)))
    for k, name in enumerate(states):
        is_known = np.isfinite(table.values(name, True))
        sigmas[is_known, k] = uncertainties_of(table, name, sources, [name], is_known)[0][name]
    return sigmas
