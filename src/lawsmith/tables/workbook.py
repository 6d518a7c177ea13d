"""The rows of an .xlsx workbook."""

import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from lawsmith.tables.limits import require_bytes
from lawsmith.tables.lines import HEAD_LINES, Line, Source, is_comment
from lawsmith.tables.notation import UNCALCULATED, is_number

_MERGED = re.compile(rb"mergeCell ")
_NO_RESULT = re.compile(rb"(?:f>|<f [^>]*/>)\s*(?:<(?:\w+:)?v\s*(?:/>|>0?</)|</(?:\w+:)?c>)")
_DOWN_A_COLUMN = re.compile(r"\b([A-Z]+)\$?\d+:\$?\1\$?\d+")


def workbook_source(path: Path, sheet: str | None) -> Source:
    rows, notes = workbook_rows(path, sheet)
    if any(type(value) is timedelta for row in rows for value in row):
        notes.append("Read the durations as seconds.")
    lines = _lines(rows)
    return Source(list(islice(lines, HEAD_LINES)), lambda _: lines, None, notes)


def workbook_rows(path: Path, sheet: str | None = None) -> tuple[list[list[Any]], list[str]]:
    """The values of a sheet, and notes."""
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


def _sheet(path: Path, wanted: str | None) -> tuple[list[list[Any]], list[str]]:
    import openpyxl

    has_merged = has_no_result = awaits_results = False
    with zipfile.ZipFile(path) as archive:
        require_bytes(path, sum(member.file_size for member in archive.infolist()))
        for xml in (archive.read(name) for name in archive.namelist() if name.endswith(".xml")):
            has_merged |= bool(_MERGED.search(xml))
            has_no_result |= b"f>" in xml and bool(_NO_RESULT.search(xml))
            awaits_results |= b'fullCalcOnLoad="1"' in xml

    def sheets(file: Any, data_only: bool) -> dict[str, Any]:
        # The lean, read-only mode does not know which cells are merged.
        book = openpyxl.load_workbook(file, read_only=not has_merged, data_only=data_only)
        for page in book.worksheets * (not has_merged):
            page.reset_dimensions()  # Some programs write them wrong, which would cut rows off.
        return {page.title: page for page in book.worksheets}

    with path.open("rb") as file:
        results = sheets(file, True)
        typed = sheets(file, False) if has_no_result else results
        if wanted is None:
            names = [name for name, page in typed.items() if _has_numbers(page)] or list(typed)
        elif not (names := [name for name in typed if name.lower() == wanted.lower()]):
            raise ValueError(f'{path} has no sheet "{wanted}". It has {", ".join(typed)}.')
        page = results[names[0]]
        rows = [list(row) for row in page.values]
        if has_no_result:
            _mark_uncalculated(rows, page, typed[names[0]], awaits_results)
    for span in page.merged_cells.ranges if has_merged else ():
        for row in rows[span.min_row : span.max_row]:
            row[span.min_col - 1] = rows[span.min_row - 1][span.min_col - 1]
    return rows, [f'Read the sheet "{names[0]}"; --sheet chooses another.'] * (len(typed) > 1)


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
        row = [value.total_seconds() if type(value) is timedelta else value for value in row]
        cells = ["" if value is None else str(value) for value in row]
        if "".join(cells).strip():
            if comment := is_comment(cells[0]) and cells[0] != UNCALCULATED:
                cells[0] = cells[0].lstrip("# ")
            stored = [value if type(value) in (int, float) else math.nan for value in row]
            yield Line(number, cells, comment, stored=stored)
