"""Find the header and the first row of data among a table's first lines."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest
from pathlib import Path

from lawsmith.notes import with_excerpt
from lawsmith.quantities.time_text import looks_timed
from lawsmith.tables.lines import SPACES, Line
from lawsmith.tables.notation import UNIT, is_missing, is_number

_UNIT = re.compile(rf"[\[(].*[\])]|.*[/°^²³%].*|-?|1|{UNIT}")
_SLIP = re.compile(
    r"(?!1$|1 ?/|10+(?![.,\d]))[<>≤≥~]? ?[-+.]?\d|(?i:n\.?d\.?|bdl|<?lo[dq]|[a-z.]+ -?[\d.,]+)$"
)


@dataclass(frozen=True)
class Layout:
    names: list[str]  # Empty where a column has none.
    header: Line | None
    start: int  # The index of the first line of data.
    numeric: list[int]  # The columns that hold numbers.
    notes: list[str]
    units: Sequence[str] = ()  # The cells of a row of units.


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def is_called(word: str, name: str, position: int) -> bool:
    """Whether a user's word may mean this column."""
    return folded(word) in (folded(name), str(position + 1), f"column{position + 1}")


def find_layout(
    path: Path, head: Sequence[Line], separator: str | None, expected: Collection[str]
) -> Layout:
    """`expected` are names that the user gave: they tell a header from a title or from units."""
    body = [line.cells for line in head if not line.comment and any(map(is_number, line.cells))]
    if not body:
        return _without_numbers(path, head, expected)
    # A line of settings has one number, and there may be more such lines than rows.
    several = [cells for cells in body if sum(map(is_number, cells)) > 1]
    is_table = len(several) > 2 and (several[-1] is body[-1] or len(several) > 4)
    body = (several[len(several) // 2 :] if is_table else body[len(body) // 2 :])[-100:]
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = list(zip_longest(*body, fillvalue=""))
    numeric = [
        k
        for k, column in enumerate(columns)
        if 2 * sum(map(is_number, column)) >= max(sum(not is_missing(c) for c in column), 1)
    ]
    # A small number may be a column's place, and so shows no header.
    wanted = {folded(name) for name in expected if not (name.isdecimal() and int(name) <= width)}
    start = _first_data(head, numeric, width if separator == SPACES else 2, wanted)
    above = [_widened(line, width, separator, head[start]) for line in head[:start]]
    header = _header(above, numeric, width if separator == SPACES else None, expected)
    if header is None:
        plain = [line for line in head[:start] if not line.comment]
        if plain and separator == SPACES and not any(map(_is_column_number, expected)):
            raise ValueError(
                f"{path}, line {plain[-1].number}: the header has {len(plain[-1].cells)} names, "
                f"but the rows have {width} cells. Put what has spaces in quotes, or use tabs."
            )
        notes = ["The file has no header, so its columns are column1, column2 and so on."]
        return Layout([""] * width, None, start, numeric, notes + _skipped(above, "the data"))
    names, used = _names(header, above, numeric, head[start : start + 2])
    notes = _skipped([line for line in above if line.number < used[0]], "the header")
    notes += [f"Read lines {used[0]} and {used[1]} as one header." for _ in used[1:]]
    below = [line for line in above if line.number > used[-1] and not line.comment]
    if slips := [line for line in below if _has_slip(line, numeric)]:
        start, below = above.index(slips[0]), below[: below.index(slips[0])]
    notes += [
        with_excerpt(f"Took line {line.number}, under the header, as units", line.excerpt)
        for line in below
    ]
    units = max((line.cells for line in below), key=_units_among, default=[])
    original = next(line for line in head if line.number == header.number)
    return Layout(
        [" ".join(name.split()) for name in names], original, start, numeric, notes, units
    )


def _without_numbers(path: Path, head: Sequence[Line], expected: Collection[str]) -> Layout:
    """A table of dates to predict for."""
    wanted = set(map(folded, expected))
    for k, (line, row) in enumerate(pairwise(head)):
        if wanted & set(map(folded, line.cells)) and any(map(looks_timed, row.cells)):
            names = [" ".join(name.split()) for name in line.cells]
            return Layout(names, line, k + 1, [], _skipped(head[:k], "the header"))
    raise ValueError(f"{path} has no rows of numbers.")


def _has_slip(line: Line, numeric: list[int]) -> bool:
    """A cell such as 29o.5 or <0.17 is a number gone wrong, and no unit. Nor is a date."""
    cells = [line.cells[k].strip() for k in numeric if k < len(line.cells)]
    return any(map(_SLIP.match, cells)) or any(map(looks_timed, line.cells))


def _units_among(cells: list[str]) -> int:
    return sum(bool(cell.strip() and _UNIT.fullmatch(cell.strip())) for cell in cells)


def is_header(line: Line, numeric: list[int]) -> bool:
    """Whether it has a word of its own over each column of numbers."""
    cells = [line.cells[k] for k in numeric if k < len(line.cells)]
    if sum(map(is_number, cells[-2:])) == 2:  # Most lines are told by that, and sooner.
        return False
    words = {cell for cell in cells if not (is_missing(cell) or is_number(cell))}
    return len(words) >= max(len(numeric) - (not line.cells[0]), 1)


def is_data(line: Line, numeric: list[int]) -> bool:
    cells = [line.cells[k] for k in numeric if k < len(line.cells)]
    return any(map(is_number, cells)) and all(is_number(c) or is_missing(c) for c in cells)


def _first_data(
    head: Sequence[Line], numeric: list[int], least_width: int, wanted: set[str]
) -> int:
    def cells(line: Line) -> list[str]:
        return [line.cells[k] for k in numeric if k < len(line.cells)]

    def is_words(line: Line) -> bool:
        words = [cell for cell in cells(line) if not (is_missing(cell) or is_number(cell))]
        others = {cell.strip() for cell in cells(line) if is_number(cell)} - {"1"}  # 1 is a unit.
        return bool(words) and not others

    def is_clean(line: Line) -> bool:
        wide = len(line.cells) >= min(least_width, max(numeric, default=0) + 1)
        return wide and is_data(line, numeric)

    def hits(lines: Sequence[Line]) -> int:
        own = (line for line in lines if line.comment or all(map(str.strip, cells(line)[1:])))
        heads = (line for line in own if is_words(line) or line is lines[-1])
        return max((len(wanted & set(map(folded, line.cells))) for line in heads), default=0)

    plain = [k for k, line in enumerate(head) if not line.comment]
    start = next((k for k in plain if is_clean(head[k])), plain[-1])
    # Settings may look like a small table of their own, above the one that is meant.
    for k in (k for k in range(start + 1, len(head) - 1) if is_header(head[k], numeric)):
        if head[k].cells in [line.cells for line in head[:start]]:
            continue
        gain = hits(head[k : k + 1]) - hits(head[:start])
        rows = [j for j in plain if j >= start and is_clean(head[j])]
        before = sum(j < k and sum(map(is_number, head[j].cells)) >= len(numeric) for j in rows)
        after = [j for j in rows if j > k]
        is_longer = before < 3 <= len(after) and len(numeric) > 1 and not head[k].comment
        if after and (gain > 0 or (gain == 0 and is_longer)):
            start = after[0]
            plain = [j for j in plain if j >= k]
    # Names may be numbers, such as years.
    named = [
        k for k in plain if k <= start and wanted & {*map(folded, filter(is_number, head[k].cells))}
    ]
    if named and not hits(head[: named[0]]):
        return next((k for k in plain if k > named[0] and not is_words(head[k])), start)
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
    # What stands above a row of settings is their header, not the table's.
    ends = [k for k, line in enumerate(above[:-1]) if not line.comment and is_data(line, numeric)]
    full = [line for line in above[max(ends, default=-1) + 1 :] if is_full(line)]

    def hits(line: Line) -> tuple[int, bool, int, int]:
        filled = sum(bool(cell.strip()) for cell in line.cells)
        words = filled - sum(map(is_number, line.cells))
        return len(wanted & set(map(folded, line.cells))), not line.comment, filled, words

    if (best := max(full[-4:], key=hits, default=None)) and hits(best)[0]:
        return best
    full = [line for line in full if line.cells[-1].strip() or hits(line)[2] > 1]
    if len(full) > 1 and all(_UNIT.fullmatch(cell.strip()) for cell in full[-1].cells):
        return full[-2]
    return full[-1] if full and (not full[-1].comment or full[-1] is above[-1]) else None


def _names(
    header: Line, above: list[Line], numeric: list[int], rows: Sequence[Line]
) -> tuple[list[str], list[int]]:
    """The names, and the lines that they are from: two, where groups span several columns."""
    is_counted = [row.cells[0] for row in rows] in (["0", "1"], ["1", "2"])
    needed = [k for k in numeric if k or not is_counted]

    def is_complete(cells: list[str]) -> bool:
        return len({cells[k].strip() for k in needed if k < len(cells)} - {""}) == len(needed)

    place = above.index(header)
    for pair in () if is_complete(header.cells) else (above[place:][:2], above[: place + 1][-2:]):
        if len(pair) < 2 or sum(map(bool, pair[0].cells)) < 2:
            continue
        upper, lower = zip(*zip_longest(pair[0].cells, pair[1].cells, fillvalue=""), strict=True)
        if all(_UNIT.fullmatch(cell.strip()) for cell in lower) and upper.count("") <= is_counted:
            continue
        groups: Iterator[str] = accumulate(upper, lambda last, cell: cell or last)
        names = [
            f"{group} {own}"
            if own and lower.count(own) > 1
            else own or top * (k in needed or k > 0)
            for k, (group, top, own) in enumerate(zip(groups, upper, lower, strict=True))
        ]
        if is_complete(names):
            return names, [line.number for line in pair]
    return header.cells, [header.number]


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
    return [with_excerpt(f"Skipped {count} above {below}", lines[0].excerpt)] if lines else []
