"""Gather the lines under a header into columns, without those that are no data."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lawsmith.arrays import Vector
from lawsmith.notes import with_excerpt
from lawsmith.tables.cells import Cells, as_series
from lawsmith.tables.layout import Layout, find_layout, is_called, is_data, is_header
from lawsmith.tables.limits import require_shape
from lawsmith.tables.lines import FOOTER_LINES, SPACES, Block, Line, Source, with_hash_labels
from lawsmith.tables.notation import KINDS, is_missing, is_number

BLOCK_CELLS = 200_000
_END = re.compile(r"\W*end([ _]?(of )?data)?\W*", re.IGNORECASE)


class Gathered(NamedTuple):
    names: list[str]
    columns: list[Cells]
    notes: list[str]
    units: Sequence[str] = ()  # The cells of a row of units.
    footer: tuple[int, ...] = ()  # As in `Table`, as is the next.
    hidden: tuple[str, ...] = ()


def gather(
    path: Path, source: Source, expected: Iterable[str], by: Sequence[str], is_verbatim: bool
) -> Gathered:
    """The arguments are as for `read_table`."""
    head = [line for line in with_hash_labels(source.head, source.head) if isinstance(line, Line)]
    require_shape(path, 0, max((sum(map(bool, line.cells)) for line in head), default=0))
    layout = find_layout(path, head, source.separator, list(expected))
    names, notes = list(layout.names), source.notes + layout.notes
    while len(names) - 1 > max(layout.numeric, default=0) and not names[-1] and layout.header:
        names.pop()
    width, count = len(names), 0
    labelled = {k for k, name in enumerate(names) if any(is_called(own, name, k) for own in by)}
    rest = source.rest(width, range(width) if is_verbatim else labelled)
    lines = chain(head[layout.start :], with_hash_labels(source.head, rest))
    blocks: list[Block] = []
    stored: list[list[float]] = []
    units: list[set[str]] = [set() for _ in names]
    footer: list[int] | None = [] if is_verbatim else None
    for kind, run in groupby(_data(lines, layout, notes, footer), type):
        while batch := list(islice(run, 1 if kind is Block else BLOCK_CELLS // width)):
            own = [line for line in batch if isinstance(line, Line)]
            rows = [_fitted(path, line, layout, width, source.separator) for line in own]
            stored += [[*line.stored, *[np.nan] * width][:width] for line in own if line.stored]
            for k, unit in (pair for line in own for pair in line.units if pair[0] < width):
                units[k].add(unit)
            columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
            first, numbers = batch[0], np.array([line.number for line in own])
            blocks.append(first if isinstance(first, Block) else Block(numbers, columns))
            require_shape(path, count := count + len(blocks[-1].numbers), width)
    if not blocks:
        raise ValueError(f"{path} has no rows of numbers.")
    index = pd.Index(np.concatenate([block.numbers for block in blocks]))
    typed = np.array(stored, float).T if stored else [None] * width
    # Cells that show different units are read as their text, which names the odd one.
    cells = [
        _column(blocks, k, index, None)
        if k in labelled or len(units[k]) > 1
        else _column(blocks, k, index, typed[k], *units[k])
        for k in range(width)
    ]
    hidden = [names[k] for k in source.hidden if k < width and names[k]]
    for k in (k for k in source.hidden if k < width):
        names[k], cells[k] = "", Cells.of(pd.Series(np.nan, index))
    return Gathered(names, cells, notes, layout.units, tuple(footer or ()), tuple(hidden))


def _column(
    blocks: list[Block], k: int, lines: pd.Index, typed: Vector | None, unit: str = ""
) -> Cells:
    """`typed` are a workbook's own numbers, and `unit` is what their format shows."""
    stored, assumed, start = np.full(len(lines), np.nan) if typed is None else typed, None, 0
    for block in blocks:
        column, start = block.columns[k], start + len(block.numbers)
        if column.type != pa.string():
            stored[start - len(column) : start] = column.to_numpy(zero_copy_only=False)
            assumed = block.mark if column.type == pa.float64() else None
    written = [block for block in blocks if block.columns[k].type == pa.string()]
    places = pd.Index(np.concatenate([block.numbers for block in written]))
    text = as_series(pa.chunked_array(block.columns[k] for block in written), places)
    if typed is None:
        return Cells.of(pd.Series(stored, lines, copy=False), text, assumed)
    cells = Cells.of(pd.Series(stored, lines, copy=False), text[np.isnan(typed)])
    if unit and cells.count(*KINDS, "text"):  # Numbers that were typed as text must show it too.
        return Cells.of(pd.Series(np.nan, lines), text)
    return replace(cells, unit=unit) if unit else cells


def _data(
    lines: Iterable[Line | Block], layout: Layout, notes: list[str], footer: list[int] | None
) -> Iterator[Line | Block]:
    """Without comments, empty rows, repeats of the header, and words under the table.

    With a `footer`, words that go on from the table in its shape stay, and are listed there.
    """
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
    while footer is not None and end < len(last) and _goes_on(last[end - 1], last[end]):
        footer.append(last[end].number)
        end += 1
    notes += [
        with_excerpt(f"Skipped line {line.number}, under the table", line.excerpt)
        for line in last[end:]
    ]
    yield from last[:end]


def _goes_on(row: Line, line: Line) -> bool:
    return line.number == row.number + 1 and len(line.cells) == len(row.cells)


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
    return not (numbers or re.match(r"[-+.<>]?\d", filled[0]))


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
