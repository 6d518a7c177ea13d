"""A table as a time series."""

from collections.abc import Sequence

import pandas as pd

from lawsmith.dynamics.series import Names, Series, check_names, series_of
from lawsmith.tables.labels import labels_in, spelling_notes
from lawsmith.tables.reader import Table
from lawsmith.tables.selection import left_out, named, require_one_unit


def series_in(
    table: Table,
    time: str,
    states: Sequence[str] = (),
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    by: str | None = None,
    order: int = 1,
) -> Series:
    """Without `states`, every other column of numbers is one."""
    time, by, notes = table.find(time), by and table.find(by), list(table.notes)
    chosen, drives, ignored = (named(table, words) for words in (states, inputs, ignore))
    others = [name for name in table.columns if name not in (time, by, *drives, *ignored)]
    if not chosen:
        notes += [left_out(table, name) for name in others if not table.columns[name].is_numeric]
        chosen = [name for name in others if table.columns[name].is_numeric]
    names = Names(time, tuple(n for n in chosen if n not in ignored), tuple(drives), order, by)
    check_names(names)
    columns = {n: table.values(n, n in chosen) for n in (*names.states, *drives) if n != time}
    frame = pd.DataFrame(columns | {time: times_in(table, time)}, table.lines)
    require_one_unit(table, list(frame), ignored)
    for name in frame:
        notes += table.notes_on(name)
        notes += [f'What follows ± in "{name}" is not used.'] * bool(
            table.columns[name].uncertainty
        )
    if by:
        frame[by] = labels_in(table, by)
        notes += spelling_notes(by, frame[by].dropna().unique())
    try:
        series = series_of(frame, names, "line")
    except ValueError as error:
        raise ValueError(f"{table.path}: {error}") from None
    return series._replace(notes=(*notes, *series.notes))


def times_in(table: Table, name: str) -> pd.Series:
    """Numbers; or dates and clock times, as they are written."""
    cells = table.columns[name]
    if cells.is_numeric:
        return pd.Series(table.values(name), table.lines)
    written = cells.text.drop(cells.where("missing").index).astype(object)
    return written.combine_first(cells.stored.dropna().astype(str)).reindex(table.lines)
