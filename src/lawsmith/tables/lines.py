"""What a file is cut into, before anything is known about its table."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from lawsmith.arrays import Indices
from lawsmith.tables.notation import is_missing, is_number

HEAD_LINES = 1000  # The separator and the header are told from these.
FOOTER_LINES = 40  # Remarks and statistics under a table are looked for in these.
SPACES = " "


class Line(NamedTuple):
    number: int
    cells: list[str]
    comment: bool = False  # Then the cells are what follows the #.
    text: str = ""
    stored: Sequence[float] = ()  # A workbook's own numbers; NaN in its other cells.
    units: Sequence[tuple[int, str]] = ()  # What those show beside their digits, by column.

    @property
    def excerpt(self) -> str:
        text = " ".join((self.text or " ".join(self.cells)).split())
        return text if len(text) <= 50 else f"{text[:49]}…"


class Block(NamedTuple):
    """Many rows of one width."""

    numbers: Indices
    columns: list[pa.Array]  # Of text, or of numbers.
    mark: str | None = None  # The decimal mark by which the numbers were read.


@dataclass(frozen=True)
class Source:
    head: list[Line]
    # Given the table's width, and the columns that must stay text.
    rest: Callable[[int, Collection[int]], Iterable[Line | Block]]
    separator: str | None = None  # None for a workbook.
    notes: list[str] = field(default_factory=list)
    hidden: Collection[int] = ()  # Columns.


def is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith("#") and not is_missing(
        re.split(r"[\s,;|]", line.strip(), maxsplit=1)[0].strip('"')
    )


def with_hash_labels(head: list[Line], lines: Iterable[Line | Block]) -> Iterator[Line | Block]:
    """A row such as `#7,1.5,4.5` is data, unless it could be a row that was commented out."""
    rows = [line for line in head if any(map(is_number, line.cells[1:]))]
    plain = [line.cells for line in rows if not line.comment]
    hashed = [line.cells for line in rows if line.comment]
    usual = (plain if len(plain) > len(hashed) else hashed)[-FOOTER_LINES:]
    width = len(usual[len(usual) // 2]) if hashed else None
    plain = [cells for cells in plain if len(cells) == width]
    is_labelled = sum(is_number(cells[0]) for cells in plain) <= len(plain) // 10
    for line in lines:
        if isinstance(line, Line) and line.comment and is_labelled and len(line.cells) == width:
            label, *others = line.cells
            is_usual = len(hashed) > len(plain) or label.isdecimal()
            if is_usual and any(map(is_number, others)):
                line = line._replace(cells=[f"#{label}", *others], comment=False)
        yield line
