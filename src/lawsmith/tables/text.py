"""The lines of a text file, as lists of cells."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from lawsmith.quantities.time_text import looks_timed
from lawsmith.quantities.units import stem_of
from lawsmith.tables.blocks import BlockReader
from lawsmith.tables.layout import folded
from lawsmith.tables.limits import MAX_BYTES, require_bytes
from lawsmith.tables.lines import FOOTER_LINES, HEAD_LINES, SPACES, Block, Line, Source, is_comment
from lawsmith.tables.notation import is_missing, is_number

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# A comma or a space also stands inside cells, so the others come first.
SURE_SEPARATORS, SEPARATORS = "\t;|", "\t;|, "
BLOCK_CHARACTERS = 4_000_000  # An irregular line slows only its own block.
_LINE_END = re.compile(r"\r\n?|\n|\Z")


def read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} cannot be unpacked: {error}. Copy it again.") from None
    require_bytes(path, len(raw))
    if not raw or raw.isspace():
        raise ValueError(f"{path} is empty.")
    # Numbers are no prose to guess a language from: with no sample, the first that decodes wins.
    text = str(from_bytes(raw, 1, 0, cp_isolation=ENCODINGS, preemptive_behaviour=False).best())
    if "\0" in text[:10_000]:
        raise ValueError(f"{path} is not text. Save it as .csv, .xlsx or .parquet.")
    return text


def text_source(path: Path, decimal: str | None, expected: Collection[str]) -> Source:
    text = read_text(path)
    first = list(islice(filter(str.strip, _Cursor(text)), HEAD_LINES))
    plain = [line for line in first if not is_comment(line)]
    is_hashed = sum(bool(re.search(r"\d", line)) for line in plain) < 3 < len(first) - len(plain)
    separator = _separator((first if is_hashed else plain)[-100:])
    separator = _by_the_header(plain, expected, separator) or separator
    cursor = _Cursor(text)
    records = _records(path, cursor, separator)
    head = list(islice(records, HEAD_LINES))

    def rest(width: int, textual: Collection[int]) -> Iterator[Line | Block]:
        footer = len(text) - FOOTER_LINES * max(map(len, first[-100:]), default=0)
        shown = [line.cells for line in head[-200:]]
        reader = BlockReader(shown, width, separator, decimal, textual)
        while cursor.place < footer:
            end = cursor.line_end(min(cursor.place + BLOCK_CHARACTERS, footer))
            if block := reader.read(text[cursor.place : end], cursor.number + 1):
                yield block
                cursor.place, cursor.number = end, cursor.number + len(block.numbers)
            while cursor.place < end and (line := next(records, None)):
                yield line
        yield from records

    return Source(head, rest, separator)


class _Cursor:
    """The lines of a text, with a place that can be moved past a block."""

    def __init__(self, text: str) -> None:
        self.text, self.place, self.number = text, 0, 0

    def __iter__(self) -> Iterator[str]:
        while (start := self.place) < len(self.text):
            self.place, self.number = self.line_end(start), self.number + 1
            yield self.text[start : self.place]

    def line_end(self, place: int) -> int:
        return next(_LINE_END.finditer(self.text, place)).end()


def _records(path: Path, cursor: _Cursor, separator: str) -> Iterator[Line]:
    """A record at a time, since a quote in a comment or a title must not swallow the next line."""
    opened = re.compile(rf'(?:^|[{separator}]) *"(?:[^"]|"")*$')
    for line in (lines := iter(cursor)):
        number, comment = cursor.number, "#" in line[:8] and is_comment(line)
        if comment:
            line = re.sub(r'^\s*("?)#+ *', r"\1", line)
        while not comment and line.count('"') % 2 and opened.search(line):
            if len(line) > csv.field_size_limit() or not (more := next(lines, None)):
                raise ValueError(f"{path}, line {number}: a quotation mark is never closed.")
            line += more
        try:
            # In a table of one column, "" is how a missing value is written.
            if "".join(cells := _cells(line, separator)).strip() or line.strip() == '""':
                yield Line(number, cells, comment, line)
        except csv.Error as error:
            raise ValueError(f"{path}, line {number}: {error}.") from None


def _cells(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = " ".join(line.split(" # ")[0].split())
    if '"' not in line:
        return line.rstrip("\r\n").split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _by_the_header(lines: list[str], expected: Collection[str], likeliest: str) -> str | None:
    """Where a space or a comma stands inside the only values, as in "2 g", the names show it."""
    stems, rows = {folded(stem_of(name)) for name in expected}, lines[len(lines) // 2 :][-100:]
    if likeliest not in ", ":
        return None

    def is_named(cells: list[str]) -> bool:
        return any(folded(stem_of(cell.strip())) in stems for cell in cells)

    whole = [line.strip().strip('"') for line in rows]
    is_values = all(is_number(cell) or is_missing(cell) or looks_timed(cell) for cell in whole)
    if is_values and any(is_named([line.strip().strip('"')]) for line in lines[:FOOTER_LINES]):
        return ";" if any(len(_cells(line, ",")) > 1 for line in rows) else ","
    for separator in SEPARATORS.strip(" "):
        widths = {len(_cells(line[:100_000], separator)) for line in rows}
        heads = (_cells(line[:100_000], separator) for line in lines[:FOOTER_LINES])
        if widths != {1} and any({len(cells)} == widths and is_named(cells) for cells in heads):
            return separator
    return None


def _separator(lines: list[str]) -> str:
    scores = {}
    for separator in SEPARATORS:
        rows = [_cells(line[:100_000], separator) for line in lines]
        rows = [row for row in rows if len(row) > 1 and any(map(is_number, row))]
        if not rows:
            continue
        agreeing = Counter(map(len, rows)).most_common(1)[0][1]
        filled = [cell for row in rows for cell in row if not is_missing(cell)]
        # A line of settings has one number, and there may be more such lines than rows.
        weight = 1 if sum(sum(map(is_number, row)) > 1 for row in rows) > 2 else 0.2
        scores[separator] = weight * agreeing * sum(map(is_number, filled)) / len(filled)
        if separator in SURE_SEPARATORS and agreeing > 0.8 * len(rows) > 0.4 * len(lines):
            return separator
    # Dates such as "3 Feb 2025" hold spaces, but only the commas agree with the header.
    commas, spaces = ([len(_cells(line[:100_000], s)) for line in lines] for s in (",", SPACES))
    if "," in scores and len(set(commas)) == 1 and spaces[0] not in spaces[1:]:
        scores.pop(SPACES, None)
    # One column with decimal commas has a header without a comma.
    if set(scores) == {","} and "," not in lines[0] and all(map(is_number, lines[1:])):
        return ";"
    return max(scores, key=scores.__getitem__, default=",")
