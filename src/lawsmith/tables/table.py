"""A table that has been read: its columns as numbers, in their units."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.models.form import mentioned_columns
from lawsmith.notes import as_runs
from lawsmith.quantities.conversion import converted
from lawsmith.quantities.times import DAY, DateStyle
from lawsmith.quantities.units import as_meant, stated_unit, stem_of, unit_of
from lawsmith.tables.cells import CellError, Cells
from lawsmith.tables.layout import folded
from lawsmith.tables.missing_codes import missing_codes
from lawsmith.tables.notation import FRACTIONS, SECONDS

LISTED_LINES = 12
_UNITS = re.compile(r"(.*[ _])?(units?|unité|unidade?|einheit)($| \(column)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    columns: dict[str, Cells]  # In the file's order.
    positions: dict[str, int]
    notes: list[str]  # What was done to the file.
    decimal: str | None = None
    separator: str | None = None
    row_of_units: dict[str, str] = field(default_factory=dict)
    date_style: DateStyle = field(default_factory=DateStyle)
    missing: tuple[float, ...] | None = None  # The codes for a missing value, if the user said.
    footer: tuple[int, ...] = ()  # Lines that are kept as rows, though they may be remarks.
    hidden: tuple[str, ...] = ()  # The names of a workbook's hidden columns.

    @property
    def lines(self) -> pd.Index:
        return next(iter(self.columns.values())).stored.index

    def without(self, lines: Iterable[int]) -> "Table":
        gone = pd.Index(list(lines), dtype=int)
        return replace(self, columns={n: cells.without(gone) for n, cells in self.columns.items()})

    def find(self, name: str) -> str:
        """The column that is meant: by name, in any case or without its unit; or by number."""
        if name in self.columns:
            return name
        found = [own for own in self.columns if folded(own) == folded(name)]
        found = found or [own for own in self.columns if folded(stem_of(own)) == folded(name)]
        if not found and name.isdecimal():
            found = [own for own, position in self.positions.items() if position + 1 == int(name)]
        if len(found) == 1:
            return found[0]
        if found:
            listed = ", ".join(f'"{own}"' for own in found)
            raise ValueError(f'{self.path}: "{name}" could be any of {listed}.')
        raise self.lacks(name)

    def lacks(self, name: str) -> ValueError:
        first = next(iter(self.columns.values())).text.iloc[:1000]
        if folded(name) in map(folded, self.hidden):
            cause = "is a hidden column. Show it, to use it"
        elif len(self.columns) > 2 and folded(name) in map(folded, first):
            cause = "names a row, so the table lies on its side. Transpose it"
        else:
            listed = ", ".join(f'"{own}"' for own in islice(self.columns, 30))
            cause = f"is not among the columns, which are {listed}"
        return ValueError(f'{self.path}: "{name}" {cause}.')

    def mentioned_in(self, form: str) -> list[str]:
        """The columns that a form names."""
        return [*map(self.find, mentioned_columns(form, [*self.columns, *self.hidden]))]

    def values(self, name: str, optional: bool = False) -> Vector:
        """In the column's `unit`, and NaN where one is missing.

        An `optional` column is one that the user can leave out.
        """
        leave = f', or leave the column out with --ignore "{name}"' * optional
        numbers = self._checked(self.columns[name], name, f"Correct it{leave}.")
        if codes := self._codes(name):
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
        return self._in_header_unit(numbers, name)

    def uncertainties(self, name: str) -> Vector | None:
        """What follows ± in a column's cells."""
        cells, errors = self.columns[name], self.columns[name].uncertainty
        if errors is None or not errors.is_numeric:
            return None
        if errors.unit != cells.unit and ((cells.unit and errors.unit) or errors.unit in FRACTIONS):
            line = errors.text.index[0]
            raise ValueError(
                f'{self.place(line, name)}: the two parts of "{cells.text[line]}" may differ in '
                "unit. Write both in one, or give the uncertainties a column of their own."
            )
        numbers = self._checked(replace(errors, unit=cells.unit), name, "Correct it.")
        return self._in_header_unit(numbers, name, is_difference=True)

    def unit(self, name: str) -> str | None:
        """As the file states it: in the header, in the cells, or in a column beside them."""
        header, own = self._header_unit(name), self._cells_unit(name)
        if own and not self._is_converted(name):
            return own
        beside = self.units_beside(name)
        is_one = len(beside) == 1 and unit_of(beside.iloc[0])
        return header or (as_meant(beside.iloc[0], name) if is_one else None)

    def units_beside(self, name: str) -> pd.Series:
        """The different cells of a column of units that follows this one."""
        beside = dict(pairwise(self.columns)).get(name, "")
        if not _UNITS.match(beside):
            return pd.Series([], dtype=str)
        return self.columns[beside].where("text").drop_duplicates().rename(beside)

    def per_cell(self, name: str) -> float:
        """The value where a spreadsheet's cell holds 1: it keeps 5% as 0.05, and time in days."""
        unit = self.columns[name].unit
        if unit not in (*FRACTIONS, SECONDS):
            return 1.0
        one = np.array([DAY if unit == SECONDS else 1.0])
        return float(f"{self._in_header_unit(one, name)[0]:.12g}")

    def notes_on(self, name: str) -> list[str]:
        notes, cells = [], self.columns[name]
        if self._is_converted(name) and unit_of(cells.unit) != unit_of(str(self.unit(name))):
            notes.append(f'Converted the cells of "{name}" from {cells.unit} to {self.unit(name)}.')
        elif cells.unit in FRACTIONS and not self._is_converted(name):
            parts = "hundredths" if cells.unit == "%" else "thousandths"
            notes.append(f'Read the numbers with {cells.unit} in "{name}" as {parts}.')
        elif cells.unit and not self._is_converted(name):
            notes.append(f'The numbers in "{name}" are in {cells.unit}.')
        for code in self._codes(name):
            lines = self.lines[self.unchecked(cells) == code]
            places = as_runs(lines, LISTED_LINES)
            way_out = " If it is a measurement, give --missing none." * (self.missing is None)
            notes.append(
                f'Took {code:.10g} in "{name}" for the code of a missing value, on '
                f"line{'s' * (len(lines) > 1)} {places}.{way_out}"
            )
        return notes

    def place(self, line: int, name: str) -> str:
        return f'{self.path}, {"line" if self.separator else "row"} {line}, column "{name}"'

    @contextmanager
    def in_messages(self) -> Iterator[None]:
        """A fault that is found without the table gets its file's name."""
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None

    @cached_property
    def kinds(self) -> set[str]:
        """Of the numbers in all columns."""
        numeric = [cells for cells in self.columns.values() if cells.is_numeric]
        numeric += [cells.uncertainty for cells in numeric if cells.uncertainty]
        return {kind for cells in numeric for kind in cells.kinds_met}

    def mark(self, cells: Cells) -> str:
        return self.decimal or cells.mark(self.kinds)

    def unchecked(self, cells: Cells) -> Vector:
        return cells.numbers(self.mark(cells))

    def _checked(self, cells: Cells, name: str, way_out: str) -> Vector:
        try:
            cells.check(self.decimal, self.kinds, self.separator)
        except CellError as error:
            place = self.place(error.line, name)
            raise ValueError(f"{place}: {error} {error.way_out or way_out}") from None
        return self.unchecked(cells)

    def _codes(self, name: str) -> list[float]:
        numbers = self.unchecked(own := self.columns[name])
        if self.missing is not None:
            return [code for code in self.missing if (numbers == code).any()]
        others = [cells for cells in self.columns.values() if cells.is_numeric and cells is not own]
        return missing_codes(numbers, lambda: map(self.unchecked, others))

    def _header_unit(self, name: str) -> str | None:
        return self.row_of_units.get(name) or stated_unit(name, list(self.columns))

    def _cells_unit(self, name: str) -> str:
        return "fraction" if (unit := self.columns[name].unit) in FRACTIONS else unit

    def _is_converted(self, name: str) -> bool:
        """Under "yield (%)", 5% is 5."""
        own, header = self._cells_unit(name), self._header_unit(name)
        return bool(own and header and converted(1.0, own, header) is not None)

    def _in_header_unit(self, numbers: Vector, name: str, is_difference: bool = False) -> Vector:
        if not self._is_converted(name):
            return numbers
        units = self._cells_unit(name), str(self._header_unit(name))
        return np.asarray(converted(numbers, *units, is_difference))
