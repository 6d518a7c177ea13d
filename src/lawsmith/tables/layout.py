"""Find the header and the first row of data among a table's first lines."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from lawsmith.tables.numbers import is_missing, is_number
from lawsmith.tables.sources import SPACES, Line

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[/°^²³%].*|-?|1|[kMGmcµμun]?(m|g|s|A|K|V|W|J|N|Pa|Hz|L|l|mol|eV)|min|h|deg|rad"
)


@dataclass(frozen=True)
class Layout:
    names: list[str]  # Empty where a column has none.
    header: Line | None
    start: int  # The index of the first line of data.
    numeric: list[int]  # The columns that hold numbers.
    notes: list[str]


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def find_layout(
    path: Path, head: Sequence[Line], separator: str | None, expected: Collection[str]
) -> Layout:
    """`expected` are names that the user gave: they tell a header from a title or from units."""
    body = [line.cells for line in head if not line.comment and any(map(is_number, line.cells))]
    if not body:
        raise ValueError(f"{path} has no rows of numbers.")
    body = body[len(body) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = list(zip_longest(*body, fillvalue=""))
    numeric = [
        k
        for k, column in enumerate(columns)
        if 2 * sum(map(is_number, column)) >= max(sum(not is_missing(c) for c in column), 1)
    ]
    start = _first_data(head, numeric, width if separator == SPACES else 2)
    above = [_widened(line, width, separator, head[start]) for line in head[:start]]
    header = _header(above, numeric, width if separator == SPACES else None, expected)
    if header is None:
        plain = [line for line in head[:start] if not line.comment]
        if plain and separator == SPACES and not any(map(_is_column_number, expected)):
            raise ValueError(
                f"{path}, line {plain[-1].number}: the header has {len(plain[-1].cells)} names, "
                f"but the rows have {width} cells. Put names with spaces in quotes."
            )
        notes = ["The file has no header, so its columns are column1, column2 and so on."]
        return Layout([""] * width, None, start, numeric, notes + _skipped(above, "the data"))
    notes = _skipped([line for line in above if line.number < header.number], "the header")
    notes += [
        f"Skipped line {line.number}, under the header, as units: {excerpt(line)}"
        for line in above
        if line.number > header.number and not line.comment
    ]
    original = next(line for line in head if line.number == header.number)
    return Layout([" ".join(c.split()) for c in header.cells], original, start, numeric, notes)


def _first_data(head: Sequence[Line], numeric: list[int], least_width: int) -> int:
    def cells(line: Line) -> list[str]:
        return [line.cells[k] for k in numeric if k < len(line.cells)]

    def is_words(line: Line) -> bool:
        words = [cell for cell in cells(line) if not (is_missing(cell) or is_number(cell))]
        others = {cell.strip() for cell in cells(line) if is_number(cell)} - {"1"}  # 1 is a unit.
        return bool(words) and not others

    def is_clean(line: Line) -> bool:
        own = cells(line)
        wide = len(line.cells) >= min(least_width, max(numeric, default=0) + 1)
        fits = all(is_number(cell) or is_missing(cell) for cell in own)
        return wide and fits and any(map(is_number, own))

    plain = [k for k, line in enumerate(head) if not line.comment]
    start = next((k for k in plain if is_clean(head[k])), plain[-1])
    # pandas heads unnamed columns 0, 1, 2, …, which is no row of data. A lone 0, 1 may well be.
    counted = [cell for cell in head[start].cells if cell]
    if start == 0 and len(head[0].cells) > 2 and counted == list(map(str, range(len(counted)))):
        later = [line.cells for line in head[start + 1 : start + 6]]
        if not all(cell.isdigit() for row in later for cell in row):
            return min(start + 1, len(head) - 1)
    # Rows with a slip in them, between the names and the first clean row, are data too.
    words = [k for k in plain if k < start and is_words(head[k])]
    if words and sum(bool(cell.strip()) for cell in head[words[-1]].cells) >= len(numeric):
        return next(k for k in plain if k > words[-1])
    return start


def _header(
    above: list[Line], numeric: list[int], exact_width: int | None, expected: Collection[str]
) -> Line | None:
    def is_full(line: Line) -> bool:
        named = sum(k < len(line.cells) and bool(line.cells[k].strip()) for k in numeric)
        enough = named >= max(len(numeric) - 1, min(len(numeric), 2 - (len(line.cells) > 1)))
        return enough and len(line.cells) == (exact_width or len(line.cells))

    wanted = {folded(name) for name in expected}
    full = [line for line in above if is_full(line)]

    def hits(line: Line) -> tuple[int, bool, int]:
        filled = sum(bool(cell.strip()) for cell in line.cells)
        return len(wanted & set(map(folded, line.cells))), not line.comment, filled

    if (best := max(full[-4:], key=hits, default=None)) and hits(best)[0]:
        return best
    full = [line for line in full if line.cells[-1].strip() or hits(line)[2] > 1]
    if len(full) > 1 and all(_UNIT.fullmatch(cell.strip()) for cell in full[-1].cells):
        return full[-2]
    return full[-1] if full and (not full[-1].comment or full[-1] is above[-1]) else None


def _widened(line: Line, width: int, separator: str | None, first_row: Line) -> Line:
    """The line with one cell for each column, if another way to split it gives that."""
    if len(line.cells) == width or separator is None:
        return line
    text = line.text.strip()
    ways = [re.split(r"\s{2,}|\t", text), re.split(r"\s+(?![\s(\[])", text)]
    if separator == SPACES or line.comment:
        for cells in [*ways, re.split(r"\s*[,;]\s*", text)]:
            if len(cells) == width:
                return line._replace(cells=cells)
    # R gives its row names no heading.
    if len(line.cells) == width - 1 and re.match(r'"1"|1\t', first_row.text):
        return line._replace(cells=["", *line.cells])
    return line


def _is_column_number(name: str) -> bool:
    return re.fullmatch(r"(column)?\d+", name, re.IGNORECASE) is not None


def _skipped(lines: Sequence[Line], below: str) -> list[str]:
    count = f"{len(lines)} line{'s' * (len(lines) > 1)}"
    return [f"Skipped {count} above {below}: {excerpt(lines[0])}"] if lines else []


def excerpt(line: Line) -> str:
    text = " ".join((line.text or " ".join(line.cells)).split())
    return text if len(text) <= 50 else f"{text[:49]}…"
