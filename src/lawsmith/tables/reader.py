"""A file as a `Table`."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from lawsmith.arrays import Vector
from lawsmith.tables.layout import Layout, excerpt, find_layout, folded
from lawsmith.tables.limits import require_bytes, require_shape
from lawsmith.tables.numbers import CellError, Cells, is_missing, is_number
from lawsmith.tables.sources import HEAD_LINES, SPACES, Line, text_source, workbook_source

BLOCK_CELLS = 200_000
FOOTER_LINES = 20
_TOTAL = re.compile(r"(grand )?totals?:?|(sum|mean|average|avg|median|std|stdev|sd):?", re.I)


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    columns: dict[str, Cells]  # In the file's order.
    positions: dict[str, int]
    notes: list[str]  # What was done to the file.
    decimal: str | None = None
    separator: str | None = None

    @property
    def lines(self) -> pd.Index:
        return next(iter(self.columns.values())).text.index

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
        try:
            values = self.columns[name].values(self.decimal, self._kinds, self.separator == ";")
        except CellError as error:
            leave = f', or leave the column out with --ignore "{name}"' * optional
            way_out = error.way_out or f"Correct it{leave}."
            raise ValueError(f"{self.place(error.line, name)}: {error} {way_out}") from None
        return np.where(np.isinf(values), np.nan, values)

    def place(self, line: int, name: str) -> str:
        return f'{self.path}, {"line" if self.separator else "row"} {line}, column "{name}"'

    @cached_property
    def _kinds(self) -> set[str]:
        numeric = (cells for cells in self.columns.values() if cells.is_numeric)
        return {kind for cells in numeric for kind in cells.kinds.unique()}


def read_table(
    path: Path, expected: Collection[str] = (), decimal: str | None = None, sheet: str | None = None
) -> Table:
    """`expected` are the column names that the user gave, which help to find the header."""
    if not path.exists() or path.is_dir():
        raise ValueError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}.")
    require_bytes(path, path.stat().st_size)
    ending = path.suffix.lower()
    if ending in (".parquet", ".pq"):
        return _table(path, *_parquet(path), [], decimal, None)
    source = workbook_source(path, sheet) if ending in (".xlsx", ".xlsm") else text_source(path)
    lines = (line for line in source.lines if "".join(line.cells).strip())
    head = list(islice(lines, HEAD_LINES))
    require_shape(path, 0, max((sum(map(bool, line.cells)) for line in head), default=0))
    layout = find_layout(path, head, source.separator, expected)
    notes = source.notes + layout.notes
    rows = _data_lines(chain(head[layout.start :], lines), layout, notes)
    names, texts = _columns(path, rows, layout, source.separator)
    return _table(path, names, texts, notes, decimal, source.separator)


def _data_lines(lines: Iterator[Line], layout: Layout, notes: list[str]) -> Iterator[Line]:
    """Without comments, repeats of the header, and totals or words under the table."""
    waiting: list[Line] = []
    skipped: Counter[str] = Counter()
    header = layout.header.cells if layout.header else None
    for line in lines:
        if line.comment or line.cells == header:
            skipped["comment line" if line.comment else "repeated header"] += 1
            continue
        waiting.append(line)
        if len(waiting) > FOOTER_LINES:
            yield waiting.pop(0)
    notes += [f"Skipped {n} {what}{'s' * (n > 1)} among the rows." for what, n in skipped.items()]
    footer: list[Line] = []
    while len(waiting) > 1 and _is_footer(waiting[-1], layout):
        footer.insert(0, waiting.pop())
    notes += [f"Skipped line {line.number}, under the table: {excerpt(line)}" for line in footer]
    yield from waiting


def _is_footer(line: Line, layout: Layout) -> bool:
    filled = [cell.strip() for cell in line.cells if not is_missing(cell)]
    if not filled:
        return False
    if len(line.cells) != len(layout.names) and not is_number(filled[0]):
        numbers = sum(map(is_number, filled))
        if numbers < min(len(layout.numeric), 2):
            return True
    wordy = not any(map(is_number, filled)) and not re.match(r"[-+.]?\d", filled[0])
    return wordy or _TOTAL.fullmatch(filled[0]) is not None


def _columns(
    path: Path, lines: Iterator[Line], layout: Layout, separator: str | None
) -> tuple[list[str], list[pd.Series]]:
    names = list(layout.names)
    while len(names) - 1 > max(layout.numeric, default=0) and not names[-1] and layout.header:
        names.pop()
    width = len(names)
    blocks: list[list[pa.Array]] = []
    numbers: list[int] = []
    while block := list(islice(lines, BLOCK_CELLS // width)):
        numbers += [line.number for line in block]
        require_shape(path, len(numbers), width)
        rows = [
            line.cells
            if len(line.cells) == width
            else _fitted(path, line, layout, width, separator)
            for line in block
        ]
        blocks.append([pa.array(cells, pa.large_string()) for cells in zip(*rows, strict=True)])
    index = pd.Index(np.array(numbers))
    arrays = (pa.chunked_array(parts) for parts in zip(*blocks, strict=True))
    return names, [pd.Series(pd.arrays.ArrowStringArray(array), index) for array in arrays]


def _fitted(path: Path, line: Line, layout: Layout, width: int, separator: str | None) -> list[str]:
    """Cells may be left off the end of a row, unless that could hide a shift."""
    extra = [cell for cell in line.cells[width:] if cell.strip()]
    if separator is None:  # In a workbook nothing shifts, and remarks stand beside the table.
        extra = []
    if extra or (separator == SPACES and len(line.cells) <= max(layout.numeric, default=0)):
        hint = " A number with a comma in it needs quotes." * (separator == ",")
        raise ValueError(
            f"{path}, line {line.number} has {len(line.cells)} cells, but the table has {width} "
            f"columns.{hint or ' Mark a missing value with NA.' * (not extra)}"
        )
    return (line.cells + [""] * width)[:width]


def _parquet(path: Path) -> tuple[list[str], list[pd.Series]]:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(path)
        require_shape(path, file.metadata.num_rows, file.metadata.num_columns)
        stored = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is not a Parquet file: {error}") from None
    index, texts = pd.RangeIndex(1, stored.num_rows + 1), []
    kept = [k for k, name in enumerate(stored.column_names) if not name.startswith("__index_level")]
    for column in map(stored.column, kept):
        try:
            text = pd.Series(pd.arrays.ArrowStringArray(column.cast(pa.large_string())), index)
        except pa.ArrowException:
            text = pd.Series(str(column.type), index, "string[pyarrow]")
        if pa.types.is_floating(column.type):  # With an exponent, it is not taken for thousands.
            text = text.mask(text.str.fullmatch(r"-?\d+\.\d{3}", na=False), text + "e0")
        texts.append(text.fillna(""))
    return [stored.column_names[k] for k in kept], texts


def _table(
    path: Path,
    names: list[str],
    texts: list[pd.Series],
    notes: list[str],
    decimal: str | None,
    separator: str | None,
) -> Table:
    columns: dict[str, Cells] = {}
    positions: dict[str, int] = {}
    for position, (name, text) in enumerate(zip(names, texts, strict=True)):
        cells, unnamed = Cells.of(text), re.fullmatch(r"(Unnamed: [\d.]+)?", name)
        if unnamed and cells.count("missing") == len(text):
            continue
        if unnamed and not columns and any(names) and cells.count("whole") == len(text):
            notes.append("Left out the unnamed first column, as an index.")
            continue
        name = name or f"column{position + 1}"
        if name in columns:
            raise ValueError(
                f'{path}: columns {positions[name] + 1} and {position + 1} are both named "{name}".'
                " Rename one."
            )
        columns[name], positions[name] = cells, position
    if not (columns and len(texts[0])):
        raise ValueError(f"{path} has no rows of numbers.")
    return Table(path, columns, positions, notes, decimal, separator)
