"""A file as a `Table`."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

from lawsmith.quantities.times import DateStyle
from lawsmith.quantities.units import as_meant
from lawsmith.quantities.zones import require_zone
from lawsmith.tables.cells import Cells
from lawsmith.tables.limits import require_bytes
from lawsmith.tables.rows import Gathered, gather
from lawsmith.tables.summaries import Rows, find_summaries
from lawsmith.tables.table import Table
from lawsmith.tables.text import text_source
from lawsmith.tables.workbook import workbook_source

WORKBOOKS, PARQUETS = (".xlsx", ".xlsm"), (".parquet", ".pq")


def read_table(
    path: Path,
    expected: Collection[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
    zone: str | None = None,
    missing: tuple[float, ...] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    is_verbatim: bool = False,
) -> Table:
    """`expected` are the column names that the user gave, which help to find the header.

    The labels in the columns `by` keep their spelling. A table that `is_verbatim` is to be written
    out again, so it keeps every row, and the spelling of every cell.
    """
    if not path.exists() or path.is_dir():
        raise ValueError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}.")
    require_bytes(path, path.stat().st_size)
    by = [by] if isinstance(by, str) else by or []
    ending, separator, expected = path.suffix.lower(), None, [*expected, *by]
    if sheet is not None and ending not in WORKBOOKS:
        raise ValueError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if zone is not None:
        require_zone(zone)
    if ending in PARQUETS:
        from lawsmith.tables.parquet import parquet_columns

        found = Gathered(*parquet_columns(path, by))
    else:
        if ending in WORKBOOKS:
            source = workbook_source(path, sheet)
        else:
            source = text_source(path, decimal, expected)
        found, separator = gather(path, source, expected, by, is_verbatim), source.separator
        del source  # It holds the whole text.
    names, columns, notes, row, footer, hidden = found
    del found
    if not (columns and len(columns[0].stored)):
        raise ValueError(f"{path} has no rows of numbers.")
    if not is_verbatim:
        numbered = {str(k): cells for k, cells in enumerate(columns)}
        columns = _without_summaries(Table(path, numbered, {}, notes, decimal, separator), notes)
    positions = _positions(path, names, columns, notes, is_verbatim)
    named = {name: columns[position] for name, position in positions.items()}
    texts = {name: row[k].strip() for name, k in positions.items() if k < len(row)}
    units = {n: as_meant(re.sub(r"^[\[(](.*)[\])]$", r"\1", t), n) for n, t in texts.items() if t}
    style, hidden = DateStyle(dates, zone), tuple(name for name in hidden if name not in named)
    return Table(
        path, named, positions, notes, decimal, separator, units, style, missing, footer, hidden
    )


def _without_summaries(table: Table, notes: list[str]) -> list[Cells]:
    columns = list(table.columns.values())
    numbers = [table.unchecked(cells) for cells in columns if cells.is_numeric]
    texts = [cells.text for cells in columns]
    rows = Rows(numbers, texts, table.lines.to_numpy())
    has_labels = any(cells.count("text") for cells in columns)
    found, doubt = find_summaries(rows, has_labels) if numbers else ({}, "")
    if doubt:
        notes.append(
            f"Line {table.lines[-1]} {doubt}. It is kept; delete it if it is no measurement."
        )
    if not found:
        return columns
    listed = ", ".join(f"{line} ({what})" for line, what in islice(sorted(found.items()), 12))
    notes.append(
        f"Left out statistics of the other rows: line{'s' * (len(found) > 1)} {listed}"
        f"{' and more' * (len(found) > 12)}."
    )
    return list(table.without(found).columns.values())


def _positions(
    path: Path, names: list[str], columns: list[Cells], notes: list[str], keeps_index: bool
) -> dict[str, int]:
    """Of the columns that are kept, each under a name of its own."""
    positions: dict[str, int] = {}
    numeric = {name for name, cells in zip(names, columns, strict=True) if cells.is_numeric}
    for position, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if re.fullmatch(r"(Unnamed: [\d.]+)?", name):
            if not (cells.is_numeric or cells.count("text")):
                continue
            is_whole = cells.count("whole") == len(cells.kinds) and not (cells.stored % 1).any()
            if not positions and any(names) and is_whole and not keeps_index:
                notes.append("Left out the unnamed first column, as an index.")
                continue
        if name and not cells.is_numeric and (name in positions or name in numeric):
            name = f"{name} (column {position + 1})"
        name = name or f"column{position + 1}"
        if name in positions:
            raise ValueError(
                f'{path}: columns {positions[name] + 1} and {position + 1} are both named "{name}".'
                " Rename one."
            )
        positions[name] = position
    if not positions:
        raise ValueError(f"{path} has no rows of numbers.")
    return positions
