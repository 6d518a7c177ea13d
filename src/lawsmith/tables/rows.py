"""Gather the lines under a header into columns, without those that are no data."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lawsmith.arrays import Vector
from lawsmith.tables.cells import Cells, as_series
from lawsmith.tables.layout import Layout, find_layout, is_data, is_header
from lawsmith.tables.limits import require_shape
from lawsmith.tables.lines import FOOTER_LINES, SPACES, Block, Line, Source, with_hash_labels
from lawsmith.tables.notation import is_missing, is_number

BLOCK_CELLS = 200_000
_END = re.compile(r"\W*end([ _]?(of )?data)?\W*", re.IGNORECASE)
# These are summaries even where they no longer add up. Others are told by their arithmetic.
_TOTAL = re.compile(r"(grand )?totals?:?|(sum|mean|average|avg|median|std|stdev|sd):?", re.I)


def gather(
    path: Path, source: Source, expected: Iterable[str]
) -> tuple[list[str], list[Cells], list[str], Sequence[str]]:
    """Names, cells, notes, and any row of units."""
    head = [line for line in with_hash_labels(source.head, source.head) if isinstance(line, Line)]
    require_shape(path, 0, max((sum(map(bool, line.cells)) for line in head), default=0))
    layout = find_layout(path, head, source.separator, list(expected))
    names, notes = list(layout.names), source.notes + layout.notes
    while len(names) - 1 > max(layout.numeric, default=0) and not names[-1] and layout.header:
        names.pop()
    width, count = len(names), 0
    lines = chain(head[layout.start :], with_hash_labels(source.head, source.rest(width)))
    blocks: list[Block] = []
    stored = []
    for kind, run in groupby(_data(lines, layout, notes), type):
        while batch := list(islice(run, 1 if kind is Block else BLOCK_CELLS // width)):
            own = [line for line in batch if isinstance(line, Line)]
            rows = [_fitted(path, line, layout, width, source.separator) for line in own]
            stored += [[*line.stored, *[np.nan] * width][:width] for line in own if line.stored]
            columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
            first, numbers = batch[0], np.array([line.number for line in own])
            blocks.append(first if isinstance(first, Block) else Block(numbers, columns))
            require_shape(path, count := count + len(blocks[-1].numbers), width)
    index = pd.Index(np.concatenate([block.numbers for block in blocks]))
    typed = np.array(stored, float).T if stored else [None] * width
    return names, [_column(blocks, k, index, typed[k]) for k in range(width)], notes, layout.units


def _column(blocks: list[Block], k: int, lines: pd.Index, typed: Vector | None) -> Cells:
    """`typed` are a workbook's own numbers."""
    stored, assumed, start = np.full(len(lines), np.nan) if typed is None else typed, None, 0
    for block in blocks:
        column, start = block.columns[k], start + len(block.numbers)
        if column.type != pa.string():
            stored[start - len(column) : start] = column.to_numpy(zero_copy_only=False)
            assumed = block.mark if column.type == pa.float64() else None
    written = [block for block in blocks if block.columns[k].type == pa.string()]
    places = pd.Index(np.concatenate([block.numbers for block in written]))
    text = as_series(pa.chunked_array(block.columns[k] for block in written), places)
    text = text if typed is None else text[np.isnan(typed)]
    return Cells.of(pd.Series(stored, lines, copy=False), text, assumed)


def _data(
    lines: Iterable[Line | Block], layout: Layout, notes: list[str]
) -> Iterator[Line | Block]:
    """Without comments, empty rows, repeats of the header, and words under the table."""
    waiting: deque[Line] = deque()
    skipped: Counter[str] = Counter()
    header = layout.header.cells if layout.header else None
    for line in lines:
        if isinstance(line, Block):
            while waiting:
                yield waiting.popleft()
            block = _without(line, header) if header else line
            skipped["repeated header"] += len(line.numbers) - len(block.numbers)
            yield _without(block, [""] * len(block.columns))
        elif line.comment or line.cells == header:
            skipped["comment line" if line.comment else "repeated header"] += 1
        else:
            waiting.append(line)
            if len(waiting) > FOOTER_LINES:
                yield waiting.popleft()
    notes += [
        f"Skipped {n} {what}{'s' * (n > 1)} among the rows." for what, n in (+skipped).items()
    ]
    last = list(waiting)
    end = _end(last, layout)
    notes += [f"Skipped line {line.number}, under the table: {line.excerpt}" for line in last[end:]]
    yield from last[:end]


def _without(block: Block, cells: list[str]) -> Block:
    same = np.ones(len(block.numbers), bool)
    for column, cell in zip(block.columns, cells, strict=False):
        same &= column.type == pa.string() and np.array(pc.equal(column, cell))
        if not same.any():
            return block
    return Block(block.numbers[~same], [column.filter(~same) for column in block.columns])


def _end(lines: list[Line], layout: Layout) -> int:
    """Where the table ends among its last lines."""
    end = len(lines)
    for k in range(len(lines) - 1, 0, -1):
        line, rows = lines[k], sum(is_data(own, layout.numeric) for own in lines[k:end])
        is_apart = line.number > lines[k - 1].number + 1 or _is_remark(lines[k - 1], layout)
        names = {" ".join(cell.split()) for cell in line.cells} - {""}
        is_new = len(names) > 1 and not (names & set(layout.names) or any(map(is_number, names)))
        is_label = 0 in layout.numeric and line.cells[0][:1].isalpha()
        if (
            (
                _is_remark(line, layout)
                and (k + 1 == end or not (rows or any(map(is_number, line.cells))))
            )
            or (is_apart and is_label and not rows)
            or (_END.fullmatch(line.excerpt) and rows < 3)
            # A table of results, under names of its own.
            or (is_apart and is_new and is_header(line, layout.numeric[: len(names)]) and rows < k)
        ):
            end = k
    return end


def _is_remark(line: Line, layout: Layout) -> bool:
    filled = [cell.strip() for cell in line.cells if not is_missing(cell)]
    if not filled or is_number(filled[0]):
        return False
    numbers = sum(map(is_number, filled))
    is_setting = len(line.cells) != len(layout.names) or (
        0 in layout.numeric and bool(re.fullmatch(r"\D*[^\W\d]{3}\D*", line.cells[0]))
    )
    if is_setting and numbers < min(len(layout.numeric), 2):
        return True
    return not (numbers or re.match(r"[-+.]?\d", filled[0])) or bool(_TOTAL.fullmatch(filled[0]))


def _fitted(path: Path, line: Line, layout: Layout, width: int, separator: str | None) -> list[str]:
    """Cells may be left off the end of a row, unless that could hide a shift."""
    if len(line.cells) == width:
        return line.cells
    # In a workbook nothing shifts, and remarks stand beside the table.
    extra = separator and "".join(line.cells[width:]).strip()
    if extra or (separator == SPACES and len(line.cells) <= max(layout.numeric, default=0)):
        hint = " A number with a comma in it needs quotes." * (separator == ",")
        raise ValueError(
            f"{path}, line {line.number} has {len(line.cells)} cells, but the table has {width} "
            f"columns.{hint or ' Mark a missing value with NA.' * (not extra)}"
        )
    return (line.cells + [""] * width)[:width]
