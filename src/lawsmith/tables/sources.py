"""The lines of a text file or a workbook, as lists of cells."""

import csv
import gzip
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bs4.dammit import UnicodeDammit

from lawsmith.tables.limits import MAX_BYTES, require_bytes, require_shape
from lawsmith.tables.numbers import is_missing, is_number

HEAD_LINES = 1000  # The separator and the header are told from these.
SPACES = " "
# A comma or a space also stands inside cells, so the others come first.
SURE_SEPARATORS, SEPARATORS = "\t;|", "\t;|, "


class Line(NamedTuple):
    number: int
    cells: list[str]
    comment: bool = False  # Then the cells are what follows the #.
    text: str = ""


@dataclass(frozen=True)
class Source:
    lines: Iterator[Line]
    separator: str | None = None  # None for a workbook.
    notes: list[str] = field(default_factory=list)


def read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            raw = b"".join(islice(iter(lambda: file.read(2**20), b""), MAX_BYTES // 2**20 + 1))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} cannot be unpacked: {error}.") from None
    require_bytes(path, len(raw))
    if not raw.strip():
        raise ValueError(f"{path} is empty.")
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text[:10_000]:
        raise ValueError(f"{path} is not text. Save it as .csv, .xlsx or .parquet.")
    return text


def text_source(path: Path) -> Source:
    text = read_text(path)
    head = [line for line in islice(_lines(text), HEAD_LINES) if line.strip()]
    separator = _separator([line for line in head if not _is_comment(line)][-100:])
    require_shape(path, max(text.count("\n"), text.count("\r")) - HEAD_LINES, 1)
    return Source(_split(path, _lines(text), separator), separator)


def workbook_source(path: Path, sheet: str | None) -> Source:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            require_bytes(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # About styles that it does not read.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"{path} is not an .xlsx workbook: {error}.") from None
    sheets = {page.title: page for page in book.worksheets}
    for page in sheets.values():
        page.reset_dimensions()  # Some programs write them wrong, which would cut rows off.
    if sheet is None:
        chosen = [name for name, page in sheets.items() if _has_numbers(page)] or list(sheets)
    elif not (chosen := [name for name in sheets if name.lower() == sheet.lower()]):
        raise ValueError(f'{path} has no sheet "{sheet}". It has {", ".join(sheets)}.')

    def lines() -> Iterator[Line]:
        for number, row in enumerate(sheets[chosen[0]].values, start=1):
            cells = [_as_text(value) for value in row]
            if cells and _is_comment(cells[0]):
                yield Line(number, [cells[0].lstrip("# "), *cells[1:]], True)
            else:
                yield Line(number, cells)
        book.close()

    notes = [f'Read the sheet "{chosen[0]}"; --sheet chooses another.'] * (len(sheets) > 1)
    return Source(lines(), None, notes)


def _has_numbers(page: Any) -> bool:
    rows = islice(page.values, HEAD_LINES)
    return sum(any(is_number(_as_text(value)) for value in row) for row in rows) > 2


def _as_text(value: Any) -> str:
    if type(value) is float:  # With an exponent, it cannot be taken for thousands.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    return "" if value is None else str(value)


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\r\n]+\r?\n?|\r\n?|\n", text))


def _is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith("#") and not is_missing(
        re.split(r"[\s,;|]", line.strip(), maxsplit=1)[0].strip('"')
    )


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[Line]:
    """A record at a time, since a quote in a comment or a title must not swallow the next line."""
    numbered = enumerate(lines, start=1)
    for number, line in numbered:
        comment = "#" in line[:8] and _is_comment(line)
        if comment:
            line = re.sub(r'^\s*("?)#+ *', r"\1", line)
        elif '"' in line:
            opened = re.compile(rf'(?:^|[{separator}]) *"(?:[^"]|"")*$')
            while line.count('"') % 2 and opened.search(line):
                if len(line) > csv.field_size_limit() or not (more := next(numbered, None)):
                    raise ValueError(f"{path}, line {number}: a quotation mark is never closed.")
                line += more[1]
        try:
            yield Line(number, _cells(line, separator), comment, line)
        except csv.Error as error:
            raise ValueError(f"{path}, line {number}: {error}.") from None


def _cells(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = " ".join(line.split(" # ")[0].split())
    if '"' not in line:
        return line.rstrip("\r\n").split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _separator(lines: list[str]) -> str:
    scores = {}
    for separator in SEPARATORS:
        rows = [_cells(line[:100_000], separator) for line in lines]
        rows = [row for row in rows if len(row) > 1 and any(map(is_number, row))]
        if not rows:
            continue
        agreeing = Counter(map(len, rows)).most_common(1)[0][1]
        filled = [cell for row in rows for cell in row if not is_missing(cell)]
        scores[separator] = agreeing * sum(map(is_number, filled)) / len(filled)
        if separator in SURE_SEPARATORS and agreeing > 0.8 * len(rows) > 0.4 * len(lines):
            return separator
    # One column with decimal commas has a header without a comma.
    if set(scores) == {","} and "," not in lines[0] and all(map(is_number, lines[1:])):
        return ";"
    return max(scores, key=scores.__getitem__, default=",")
