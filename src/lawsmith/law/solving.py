"""Read a curve backwards: the input at which the law gives a measured target."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Mask, Matrix, Vector
from lawsmith.law.scatter import ENDINGS
from lawsmith.quantities.units import stem_of

if TYPE_CHECKING:
    from lawsmith.law.column import Column
    from lawsmith.law.law import Law

POINTS, HALVINGS, BLOCK_ROWS = 101, 40, 1000
LISTED = 5
# For these rows at these inputs: [the prediction and its band's ends, point], less the target.
Gaps = Callable[[Indices, Vector], Matrix]


def solved_column(law: Law, word: str) -> Column:
    own = [c for c in law.used if not c.level]
    found = [c for c in own if c.name == word] or [
        c for c in own if word.casefold() in map(str.casefold, (c.name, c.symbol, stem_of(c.name)))
    ]
    if len(found) != 1:
        names = ", ".join(f'"{c.name}"' for c in own) or "no column of numbers"
        raise ValueError(f'The law cannot be solved for "{word}": it uses {names}.')
    return found[0]


def solved(
    law: Law, others: pd.DataFrame, y: Vector, column: Column, level: float, band: str
) -> tuple[pd.DataFrame, list[str]]:
    """The interval holds the inputs whose band holds the target. The notes name rows by index."""
    table, several, none = np.full((len(y), 3), np.nan), list[str](), list[object]()
    grid = _grid(column)

    def gaps(rows: Indices, x: Vector) -> Matrix:
        frame = others.iloc[rows].assign(**{column.name: x})
        with warnings.catch_warnings(action="ignore"):
            return law.predict_interval(frame, level, band).to_numpy().T - y[rows]

    for first in range(0, len(y), BLOCK_ROWS):
        block = np.arange(first, min(first + BLOCK_ROWS, len(y)))
        seen = gaps(block.repeat(len(grid)), np.tile(grid, len(block))).reshape(3, len(block), -1)
        rows, roots = _roots(gaps, block, grid, seen[0], column)
        counts = np.bincount(rows - first, minlength=len(block))
        none += others.index[block[counts == 0]].tolist()
        for row in block[counts > 1]:
            shown = " and ".join(map(column.shown, roots[rows == row][:LISTED]))
            several.append(f"{others.index[row]} ({shown})")
        is_alone = counts[rows - first] == 1
        rows, roots = rows[is_alone], roots[is_alone]
        is_outside = ~((seen[1] <= 0) & (seen[2] >= 0))[rows - first]
        ends = (_end(gaps, rows, roots, grid, is_outside, side) for side in (-1, 1))
        table[rows] = np.transpose([roots, *ends])
    return pd.DataFrame(table, others.index, ENDINGS), _notes(column, several, none)


def _grid(column: Column) -> Vector:
    """Over the fitted range, and as far again on each side; but never below a floor of 0."""
    low, high = column.low, column.high
    span = high - low
    inside = [*np.linspace(low, high, POINTS)]
    if low >= 0 and span:  # A curve may do all that it does near zero.
        inside += [*np.geomspace(low or span * 1e-6, high, POINTS)]
    below = np.linspace(max(low - span, 0) if low >= 0 else low - span, low, POINTS // 4)
    return np.unique([*below, *inside, *np.linspace(high, high + span, POINTS // 4)])


def _roots(
    gaps: Gaps, block: Indices, grid: Vector, seen: Matrix, column: Column
) -> tuple[Indices, Vector]:
    """Every solution in the fitted range, with its row."""
    is_above, steps = seen >= 0, np.diff(seen)
    crosses = (is_above[:, 1:] != is_above[:, :-1]) & np.isfinite(steps)
    which, places = np.nonzero(crosses & (grid[:-1] >= column.low) & (grid[1:] <= column.high))
    if not len(rows := block[which]):
        return rows, np.zeros(0)
    roots = _edge(lambda x: gaps(rows, x)[0] >= 0, grid[places], grid[places + 1])
    # At a pole or a step the sign changes too, but the gap stays.
    is_root = np.abs(gaps(rows, roots)[0]) <= 1e-3 * np.abs(steps[which, places])
    return rows[is_root], roots[is_root]


def _end(
    gaps: Gaps, rows: Indices, roots: Vector, grid: Vector, is_outside: Mask, side: int
) -> Vector:
    """Where the target first leaves the band, on one side of each root."""
    distances = side * (grid - roots[:, None])
    nearest = distances.min(axis=1, where=is_outside & (distances >= 0), initial=np.inf)
    far = roots + side * np.where(nearest < np.inf, nearest, 0)
    ends = _edge(lambda x: np.sign(gaps(rows, x)[1:]).prod(axis=0) <= 0, roots, far, True)
    return np.where(nearest < np.inf, ends, 0.0 if side < 0 == grid[0] else side * np.inf)


def _edge(
    test: Callable[[Vector], Mask], near: Vector, far: Vector, at_near: bool | None = None
) -> Vector:
    """Where the test changes, between each pair."""
    if not len(near):
        return near
    first = test(near) if at_near is None else at_near
    for _ in range(HALVINGS):
        is_same = test(middle := (near + far) / 2) == first
        near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
    return (near + far) / 2


def _notes(column: Column, several: list[str], none: list[object]) -> list[str]:
    def some(items: list) -> str:
        return ", ".join(map(str, items[:LISTED])) + f" and {len(items) - LISTED:,} more" * (
            len(items) > LISTED
        )

    notes, span = [], f"{column.shown(column.low)} to {column.shown(column.high)}"
    if several:
        notes.append(
            f'Two or more solutions for "{column.name}", so none is given, in row {some(several)}.'
        )
    if none:
        notes.append(
            f'No solution for "{column.name}" in the fitted range, {span}, in row {some(none)}.'
        )
    return notes
