"""A table's columns of dates and clock times."""

import numpy as np
import pandas as pd

from lawsmith.quantities.time_text import TimeError, looks_timed
from lawsmith.quantities.times import Clock, Times, as_times
from lawsmith.tables.table import Table

SHOWN_CELLS = 50  # These show what a column holds.


def holds_times(table: Table, name: str) -> bool:
    cells = table.columns[name]
    first = cells.where("text").iloc[:SHOWN_CELLS]
    return not cells.is_numeric and 2 * sum(map(looks_timed, first)) > len(first)


def times_in(
    table: Table,
    name: str,
    clock: Clock | None = None,
    runs: np.ndarray | None = None,
    is_log: bool = True,
    optional: bool = False,
) -> Times:
    """A column of numbers, dates or clock times. The arguments are as for `as_times`."""
    cells = table.columns[name]
    if cells.is_numeric:
        column = pd.Series(table.values(name, optional), table.lines, name=name, copy=False)
        if (unit := table.unit(name)) and not unit.upper().startswith("YY"):
            return Times(column.to_numpy(), None)
    else:
        written = cells.text.drop(cells.where("missing").index).astype(object)
        column = written.combine_first(cells.stored.dropna().astype(str)).reindex(table.lines)
    try:
        return as_times(column.rename(name), clock, table.date_style, runs, is_log)
    except TimeError as error:
        raise ValueError(f"{table.place(error.line, name)}: {error}") from None
