"""A file as a `Table`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import cast

import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.tables.cells import CellError, Cells, marks_shown
from lawsmith.tables.layout import folded
from lawsmith.tables.limits import require_bytes
from lawsmith.tables.notation import FRACTIONS
from lawsmith.tables.rows import gather
from lawsmith.tables.summaries import Rows, find_summaries
from lawsmith.tables.text import text_source
from lawsmith.tables.workbook import workbook_source


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    columns: dict[str, Cells]  # In the file's order.
    positions: dict[str, int]
    notes: list[str]  # What was done to the file.
    decimal: str | None = None
    separator: str | None = None
    units: dict[str, str] = field(default_factory=dict)  # From a row of units, or from the cells.

    @property
    def lines(self) -> pd.Index:
        return next(iter(self.columns.values())).stored.index

    def find(self, name: str) -> str:
        """The column that a user means: by its name, in any letter case, or by its number."""
        if name in self.columns:
            return name
        found = [own for own in self.columns if folded(own) == folded(name)]
        if not found and name.isdecimal():
            found = [own for own, position in self.positions.items() if position + 1 == int(name)]
        if len(found) == 1:
            return found[0]
        listed = ", ".join(f'"{own}"' for own in islice(found or self.columns, 30))
        cause = "could be any of" if found else "is not among the columns, which are"
        raise ValueError(f'{self.path}: "{name}" {cause} {listed}.')

    def values(self, name: str, optional: bool = False) -> Vector:
        """NaN where a cell is missing. An `optional` column is one that the user can leave out."""
        leave = f', or leave the column out with --ignore "{name}"' * optional
        return self._checked(self.columns[name], name, f"Correct it{leave}.")

    def uncertainties(self, name: str) -> Vector | None:
        """What follows ± in a column's cells."""
        cells, errors = self.columns[name], self.columns[name].uncertainty
        if errors is None or not errors.is_numeric:
            return None
        if errors.unit != cells.unit and ((cells.unit and errors.unit) or errors.unit in FRACTIONS):
            line = errors.text.index[0]
            raise ValueError(
                f'{self.place(line, name)}: the two parts of "{cells.text[line]}" may differ in '
                "unit. Write both in one, or give a column of uncertainties with --sigma."
            )
        return self._checked(replace(errors, unit=cells.unit), name, "Correct it.")

    def notes_on(self, name: str) -> list[str]:
        cells = self.columns[name]
        if cells.unit:
            how = (
                f"as parts of {FRACTIONS[cells.unit]}" if cells.unit in FRACTIONS else "without it"
            )
            how = "as hundredths" if cells.unit == "%" else how
            return [f'Read the numbers with {cells.unit} in "{name}" {how}.']
        is_open = self.separator != "," and not (self.decimal or marks_shown(self.kinds))
        return [
            f'Read "{cell}" in "{name}" with a decimal point. If it marks thousands, give '
            "--decimal comma."
            for cell in cells.where("point or thousands").iloc[: int(is_open)]
        ]

    def place(self, line: int, name: str) -> str:
        return f'{self.path}, {"line" if self.separator else "row"} {line}, column "{name}"'

    @cached_property
    def kinds(self) -> set[str]:
        """Of the numbers in all columns."""
        numeric = [cells for cells in self.columns.values() if cells.is_numeric]
        numeric += [cells.uncertainty for cells in numeric if cells.uncertainty]
        return {kind for cells in numeric for kind in cells.kinds_met}

    def unchecked(self, cells: Cells) -> Vector:
        return cells.numbers(self.decimal or cells.mark(self.kinds))

    def _checked(self, cells: Cells, name: str, way_out: str) -> Vector:
        try:
            cells.check(self.decimal, self.kinds, self.separator == ";")
        except CellError as error:
            place = self.place(error.line, name)
            raise ValueError(f"{place}: {error} {error.way_out or way_out}") from None
        return self.unchecked(cells)


def read_table(
    path: Path, expected: Collection[str] = (), decimal: str | None = None, sheet: str | None = None
) -> Table:
    """`expected` are the column names that the user gave, which help to find the header."""
    if not path.exists() or path.is_dir():
        raise ValueError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}.")
    require_bytes(path, path.stat().st_size)
    ending, separator, row = path.suffix.lower(), None, cast(Sequence[str], ())
    if ending in (".parquet", ".pq"):
        from lawsmith.tables.parquet import parquet_columns

        names, columns, notes = parquet_columns(path)
    else:
        source = (
            workbook_source(path, sheet)
            if ending in (".xlsx", ".xlsm")
            else text_source(path, decimal)
        )
        (names, columns, notes, row), separator = gather(path, source, expected), source.separator
        del source  # It holds the whole text.
    if not (columns and len(columns[0].stored)):
        raise ValueError(f"{path} has no rows of numbers.")
    numbered = {str(k): cells for k, cells in enumerate(columns)}
    columns = _without_summaries(Table(path, numbered, {}, notes, decimal, separator), notes)
    positions = _positions(path, names, columns, notes)
    named = {name: columns[position] for name, position in positions.items()}
    texts = {name: row[k].strip() for name, k in positions.items() if k < len(row)}
    units = {name: re.sub(r"^[\[(](.*)[\])]$", r"\1", text) for name, text in texts.items() if text}
    units |= {n: "" if c.unit in FRACTIONS else c.unit for n, c in named.items() if c.unit}
    return Table(path, named, positions, notes, decimal, separator, units)


def _without_summaries(table: Table, notes: list[str]) -> list[Cells]:
    columns = list(table.columns.values())
    numbers = [table.unchecked(cells) for cells in columns if cells.is_numeric]
    texts = [cells.text for cells in columns]
    rows = Rows(numbers, texts, table.lines.to_numpy())
    has_labels = any(cells.count("text") for cells in columns)
    found, is_doubtful = find_summaries(rows, has_labels) if numbers else ({}, False)
    if is_doubtful:
        notes.append(
            f"Line {table.lines[-1]} equals a statistic of the rows above, which may be chance. It "
            "is kept; delete it if it is no measurement."
        )
    if not found:
        return columns
    listed = ", ".join(f"{line} ({what})" for line, what in islice(sorted(found.items()), 12))
    notes.append(
        f"Left out statistics of the other rows: line{'s' * (len(found) > 1)} {listed}"
        f"{' and more' * (len(found) > 12)}."
    )
    return [cells.without(pd.Index(list(found))) for cells in columns]


def _positions(
    path: Path, names: list[str], columns: list[Cells], notes: list[str]
) -> dict[str, int]:
    """Of the columns that are kept, each under a name of its own."""
    positions: dict[str, int] = {}
    numeric = {name for name, cells in zip(names, columns, strict=True) if cells.is_numeric}
    for position, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if re.fullmatch(r"(Unnamed: [\d.]+)?", name):
            if not (cells.is_numeric or cells.count("text")):
                continue
            is_whole = cells.count("whole") == len(cells.kinds) and not (cells.stored % 1).any()
            if not positions and any(names) and is_whole:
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
