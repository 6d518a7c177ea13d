"""A table as a time series."""

from collections.abc import Sequence

import pandas as pd

from lawsmith.dynamics.series import Names, Series, check_names, series_of
from lawsmith.tables.columns import left_out, named, require_one_unit, require_unignored
from lawsmith.tables.labels import labels_in, spelling_notes
from lawsmith.tables.table import Table
from lawsmith.tables.times import times_in


def series_in(
    table: Table,
    time: str,
    states: Sequence[str] = (),
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    by: str | None = None,
    order: int = 1,
    form: Sequence[str] = (),
) -> Series:
    """Without `states`, every other column of numbers is one."""
    time, by, notes = table.find(time), by and table.find(by), list(table.notes)
    chosen, drives, ignored = (named(table, words) for words in (states, inputs, ignore))
    require_unignored(table, [time, *chosen, *drives, *filter(None, [by])], ignored)
    others = [name for name in table.columns if name not in (time, by, *drives, *ignored)]
    mentioned = table.mentioned_in(";".join(form))
    if not chosen:
        chosen = [name for name in others if table.columns[name].is_numeric or name in mentioned]
        notes += [left_out(table, name) for name in others if name not in chosen]
    names = Names(time, tuple(chosen), tuple(drives), order, by)
    check_names(names, mentioned)
    frame = pd.DataFrame(
        {n: table.values(n, n in chosen) for n in (*chosen, *drives) if n != time}, table.lines
    )
    require_one_unit(table, used := [*frame, time], ignored)
    for name in used:
        notes += table.notes_on(name)
        if table.columns[name].uncertainty:
            notes.append(f'What follows ± in "{name}" is not used.')
    runs, said = labels_in(table, by) if by else (None, [])
    times = times_in(table, time, runs=runs)
    frame[time] = times.values
    if by:
        frame[by] = runs
    with table.in_messages():
        series = series_of(frame, names, "line", times)
    return series._replace(
        notes=(*notes, *said, *spelling_notes(str(by), series.labels), *series.notes),
        units={name: unit for name in used if (unit := table.unit(name))},
    )
