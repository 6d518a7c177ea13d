"""Find the rows of statistics under, above or among a table's rows."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Mask, Matrix, Vector
from lawsmith.tables.notation import is_missing, is_number
from lawsmith.tables.statistics import SHOWN_ROWS, USUAL, Statistics, last_digit

MAX_SUMMARIES = 20  # In one block.
MAX_GROUPED_ROWS = 5000  # Each subtotal costs a pass over the rows.
# Such a label makes a match likelier, but never takes its place: SD is also South Dakota.
_STATISTIC = re.compile(r"(?i)((grand )?totals?|sum|mean|average|avg|median|std|stdev|sd):?")
BY_CHANCE = "equals a statistic of the rows above, which may be chance"
MISNAMED = "has the name of a statistic, but does not equal one"


@dataclass(frozen=True)
class Rows:
    numbers: Sequence[Vector]  # By column.
    texts: Sequence[pd.Series]  # By column, and indexed by line. Other cells are numbers.
    lines: Indices

    def __getitem__(self, rows: slice | Mask) -> "Rows":
        return Rows([column[rows] for column in self.numbers], self.texts, self.lines[rows])

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def matrix(self) -> Matrix:
        return np.column_stack(self.numbers)

    def shapes(self) -> list[list[str]]:
        """[column, row]: `run 7` and `run 12` have one shape, and so have all numbers."""
        first, last = self.lines.min(), self.lines.max()
        parts = (
            text.iloc[slice(*text.index.searchsorted([first, last + 1]))] for text in self.texts
        )
        return [
            ["" if is_missing(t) else "0" if is_number(t) else re.sub(r"\d+", "0", t) for t in own]
            for own in (part.reindex(self.lines, fill_value="0").tolist() for part in parts)
        ]


def find_summaries(rows: Rows, has_labels: bool) -> tuple[dict[int, str], str]:
    """What each summary is, by its line; and any doubt about the last row, though it is kept."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        if among := _subtotals(rows) if has_labels and len(rows) <= MAX_GROUPED_ROWS else {}:
            rows = rows[~np.isin(rows.lines, list(among))]
        below, doubt = _at_the_end(rows)
        above = {} if below else _at_the_end(rows[::-1])[0]
        # A first row is often a reference, and the least of each column.
        return among | below | (above if {"sum", "mean"} & {*above.values()} else {}), doubt


def _at_the_end(rows: Rows) -> tuple[dict[int, str], str]:
    first, is_doubtful = max(len(rows) - MAX_SUMMARIES, 3), False
    if first >= len(rows):
        return {}, ""
    start = max(first - SHOWN_ROWS, 0)
    tail, shapes, steps = rows[first:].matrix, rows[start:].shapes(), np.diff(rows.lines[start:])
    is_named = np.any(
        [[bool(_STATISTIC.fullmatch(s)) and own.count(s) == 1 for s in own] for own in shapes], 0
    )[first - start :]
    # For each place where the data may end, so that a million rows are summed only once.
    known = [~np.isnan(column[:first]) for column in rows.numbers]
    totals = [
        column[:first].sum(where=own) for column, own in zip(rows.numbers, known, strict=True)
    ]
    sums = np.cumsum([totals, *np.nan_to_num(tail)], axis=0)
    means = sums / np.cumsum([list(map(np.count_nonzero, known)), *~np.isnan(tail)], axis=0)
    for k, cut in enumerate(range(first, len(rows))):
        labelled = _labelled(shapes, cut - start) & ~_is_of_a_group(shapes, cut - start)
        has_gap = steps[cut - start - 1] > max(steps[: cut - start - 1].max(), 1)
        is_near = (
            not labelled.any()
            and _is_near(tail[k:], sums[k], means[k], 1e-4 if start else 0.01).any()
        )
        # A blank's row of zeros changes no sum, so it would pass for part of the block under it.
        if not (labelled[0] or is_named[k] or has_gap or is_near) or (tail[k] == 0).all():
            continue
        statistics = Statistics(rows[:cut].matrix)
        is_apart = labelled | is_named[k:] | has_gap
        names, sure = zip(*map(statistics.judge, tail[k:], is_apart), strict=True)
        is_match = np.array(names, bool)
        has_extremes = labelled.all() and {"minimum", "maximum"} <= set(names)
        is_sure = any(sure) or has_extremes or (is_named[k:] & is_match).any()
        if is_sure and (labelled | is_match).all():
            named = zip(rows.lines[cut:].tolist(), names, strict=True)
            return {line: name or "statistic" for line, name in named}, ""
        is_exact = (
            names[0] in USUAL[:2]
            and tail.shape[1] > 1
            and any(np.allclose(tail[-1], own[k], 0.01, 0) for own in (sums, means))
        )
        is_doubtful = len(names) == 1 and bool(names[0] if labelled[0] else is_exact)
    return {}, BY_CHANCE if is_doubtful else MISNAMED if is_named[-1] else ""


def _subtotals(rows: Rows) -> dict[int, str]:
    """Two or more groups from the top down, each closed by its labelled sum or mean."""
    values, found, start = rows.matrix, {}, 0
    sums = np.cumsum([np.zeros(values.shape[1]), *np.nan_to_num(values)], axis=0)
    while True:
        totals, counts = sums[start + 2 : -1] - sums[start], np.arange(2, len(rows) - start)
        near = _is_near(values[start + 2 :], totals, totals / counts[:, None], 0.01)
        for cut in start + 2 + np.flatnonzero(near)[:MAX_SUMMARIES]:
            shown = min(cut - start, 10)
            shapes = rows[cut - shown : cut + 2].shapes()
            # Another group's first row has a new label too, but shares it with the next row.
            if _labelled(shapes, shown)[0] and any(
                own[shown:] != [own[shown]] * 2 for own in shapes
            ):
                name, is_sure = Statistics(values[start:cut]).judge(values[cut], True)
                if is_sure and name in ("sum", "mean"):
                    found[int(rows.lines[cut])], start = f"{name} of a group", cut + 1
                    break
        else:
            return found if len(found) > 1 else {}


def _is_near(rows: Matrix, sums: Vector, means: Vector, share: float) -> Mask:
    """A quick sieve: most of a row's numbers are close to the sum or to the mean."""
    near = [np.abs(rows - own) <= last_digit(rows) + share * np.abs(own) for own in (sums, means)]
    return 2 * (near[0] | near[1]).sum(axis=1) > (~np.isnan(rows)).sum(axis=1)


def _labelled(shapes: list[list[str]], cut: int) -> Mask:
    """Which rows from `cut` on have a label unlike those above, where those are alike."""
    labelled = np.zeros(len(shapes[0]) - cut, bool)
    for k, column in enumerate(shapes):
        if 2 * len(known := set(column[:cut])) <= cut + 1:
            # An empty cell is a missing value, except in the first column, where labels stand.
            labelled |= [shape not in known and bool(shape or not k) for shape in column[cut:]]
    return labelled


def _is_of_a_group(shapes: list[list[str]], cut: int) -> Mask:
    """Which rows from `cut` on have all their labels in common with another. No statistic does."""
    rows = list(zip(*shapes, strict=True))[cut:]
    return np.array([rows.count(row) > 1 and bool({*row} - {"", "0"}) for row in rows])
