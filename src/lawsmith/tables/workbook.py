"""The rows of an .xlsx workbook, as it shows them."""

import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from lawsmith.notes import Quoting
from lawsmith.tables.limits import require_bytes
from lawsmith.tables.lines import HEAD_LINES, Line, Source, is_comment
from lawsmith.tables.notation import UNCALCULATED, is_number
from lawsmith.tables.number_formats import Shown, shown

_MERGED_OR_HIDDEN = re.compile(
    rb"""mergeCell |\b(?:hidden=["'](?:1|true)|(?:ht|width)=["']0["'])"""
)
_NO_RESULT = re.compile(rb"(?:f>|<f [^>]*/>)\s*(?:<(?:\w+:)?v\s*(?:/>|>0?</)|</(?:\w+:)?c>)")
_DOWN_A_COLUMN = re.compile(r"\b([A-Z]+)\$?\d+:\$?\1\$?\d+")


class Sheet(NamedTuple):
    rows: list[list[Any]]  # Hidden ones are empty.
    notes: list[str]
    hidden: list[int]  # Columns.


def workbook_source(path: Path, sheet: str | None) -> Source:
    rows, notes, hidden = workbook_rows(path, sheet)
    lines = _lines(rows)
    return Source(list(islice(lines, HEAD_LINES)), lambda *_: lines, None, notes, hidden)


def workbook_rows(path: Path, sheet: str | None = None) -> Sheet:
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles that openpyxl does not read.
            return _sheet(path, sheet)
    except Exception as error:  # Damage surfaces as whatever zlib, the XML parser or openpyxl meet.
        if isinstance(error, MemoryError | PermissionError) or str(error).startswith(str(path)):
            raise
        cause = " ".join(str(error).split())[:100].rstrip(".") or type(error).__name__
        raise ValueError(
            f"{path} is damaged, or is not an .xlsx workbook ({cause}). Save or copy it again."
        ) from None


def _sheet(path: Path, wanted: str | None) -> Sheet:
    import openpyxl

    is_arranged = has_no_result = awaits_results = False
    with zipfile.ZipFile(path) as archive:
        require_bytes(path, sum(member.file_size for member in archive.infolist()))
        for xml in (archive.read(name) for name in archive.namelist() if name.endswith(".xml")):
            is_arranged |= bool(_MERGED_OR_HIDDEN.search(xml))
            has_no_result |= b"f>" in xml and bool(_NO_RESULT.search(xml))
            awaits_results |= b'fullCalcOnLoad="1"' in xml

    def sheets(file: Any, data_only: bool) -> dict[str, Any]:
        # The lean, read-only mode does not know which cells are merged or hidden.
        book = openpyxl.load_workbook(file, read_only=not is_arranged, data_only=data_only)
        for page in book.worksheets * (not is_arranged):
            page.reset_dimensions()  # Some programs write them wrong, which would cut rows off.
        return {page.title: page for page in book.worksheets}

    with path.open("rb") as file:
        results = sheets(file, True)
        typed = sheets(file, False) if has_no_result else results
        visible = [name for name, page in typed.items() if page.sheet_state == "visible"]
        if wanted is None:
            names = [name for name in visible if _has_numbers(typed[name])] or visible
        elif not (names := [name for name in typed if name.lower() == wanted.lower()]):
            raise ValueError(f'{path} has no sheet "{wanted}". It has {", ".join(typed)}.')
        page = results[names[0]]
        rows = [[shown(cell.value, cell.number_format) for cell in row] for row in page.rows]
        if has_no_result:
            _mark_uncalculated(rows, page, typed[names[0]], awaits_results)
    for span in page.merged_cells.ranges if is_arranged else ():
        for row in rows[span.min_row : span.max_row]:
            row[span.min_col - 1] = rows[span.min_row - 1][span.min_col - 1]
    notes, hidden = _hide(rows, page) if is_arranged else ([], [])
    if len(typed) > 1:
        said = f'Read the sheet "{names[0]}"; --sheet chooses another.'
        notes.insert(
            0, Quoting(said, f"Read sheet {[*typed].index(names[0]) + 1} of {len(typed)}.")
        )
    return Sheet(rows, notes, hidden)


def _hide(rows: list[list[Any]], page: Any) -> tuple[list[str], list[int]]:
    """Empty the rows that are hidden or filtered out. Returns notes, and the hidden columns."""
    from openpyxl.utils import get_column_letter

    def is_filled(cells: Iterable[Any]) -> bool:
        return any(cell is not None for cell in cells)

    notes, width = [], max(map(len, rows), default=0)
    gone = [k for k, own in page.row_dimensions.items() if own.hidden or own.height == 0]
    if gone := [k for k in gone if k <= len(rows) and is_filled(rows[k - 1])]:
        notes.append(f"Left out {len(gone):,} hidden row{'s' * (len(gone) > 1)}.")
    for k in gone:
        rows[k - 1] = [None] * width
    spans = [own for own in page.column_dimensions.values() if own.hidden or own.width == 0]
    gone = [k for own in spans for k in range(own.min - 1, min(own.max, width))]
    if gone := [k for k in gone if is_filled(row[k] for row in rows)]:
        letters = ", ".join(get_column_letter(k + 1) for k in gone)
        notes.append(f"Left out the hidden columns: {letters}.")
    return notes, gone


def _mark_uncalculated(rows: list[list[Any]], results: Any, typed: Any, awaited: bool) -> None:
    formulas = [
        (cell, result)
        for own, saved in zip(typed.rows, results.rows, strict=True)
        for cell, result in zip(own, saved, strict=True)
        if cell.data_type == "f" and result.data_type == "n"
    ]
    # Some programs save 0 for each formula, and ask for it to be calculated on opening.
    zeros_stand_in = awaited and not any(result.value for _, result in formulas)
    for cell, result in formulas:
        if result.value is None or zeros_stand_in:
            span = _DOWN_A_COLUMN.search(str(cell.value))
            is_summary = span and span[1] == cell.column_letter
            rows[cell.row - 1][cell.column - 1] = None if is_summary else UNCALCULATED


def _has_numbers(page: Any) -> bool:
    rows = islice(page.values, HEAD_LINES)
    return sum(any(is_number(str(v)) or str(v)[:1] == "=" for v in row) for row in rows) > 2


def _lines(rows: list[list[Any]]) -> Iterator[Line]:
    for number, row in enumerate(rows, start=1):
        cells = ["" if value is None else str(value) for value in row]
        if "".join(cells).strip():
            if comment := is_comment(cells[0]) and cells[0] != UNCALCULATED:
                cells[0] = cells[0].lstrip("# ")
            numbers = [value.number if type(value) is Shown else value for value in row]
            stored = [value if type(value) in (int, float) else math.nan for value in numbers]
            # Zero is zero in any unit.
            units = [(k, getattr(row[k], "unit", "")) for k, x in enumerate(stored) if abs(x) > 0]
            yield Line(number, cells, comment, stored=stored, units=units)
