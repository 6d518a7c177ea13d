"""A target in which some cells are only limits, as "<2" and ">500" are."""

from dataclasses import replace

import numpy as np

from lawsmith.arrays import Indices, Vector
from lawsmith.quantities.detection_limits import LIMIT, limit_sides
from lawsmith.tables.cells import Cells
from lawsmith.tables.table import Table

UNSTATED_LIMIT = r"[<>≤≥]?\s*(?:[lu]?lo[dq]|[ab]lo?q|bql|bdl)"


def with_limits(table: Table, name: str) -> tuple[Table, Vector, Indices]:
    """The table with that column's signs taken off; its values; and each row's side."""
    cells, sides = table.columns[name], np.zeros(len(table.lines), int)
    own = limit_sides(text := cells.where("text"))
    if len(unstated := text[text.str.fullmatch(UNSTATED_LIMIT, case=False)]):
        raise ValueError(
            f'{table.place(unstated.index[0], name)}: "{unstated.iloc[0]}" does not say what the '
            "limit is. Write it as a number, such as <0.5."
        )
    if not own.any():
        return table, table.values(name), sides
    lines = text.index[own != 0]
    sides[table.lines.searchsorted(lines)] = own[own != 0]

    def with_cells(limits: object) -> Table:
        written = cells.text.mask(cells.text.index.isin(lines), limits)
        read = Cells.of(cells.stored, written, cells.assumed)
        return replace(
            table, columns=table.columns | {name: replace(read, unit=read.unit or cells.unit)}
        )

    bare = with_cells(cells.text.str.replace(LIMIT, "", regex=True))
    # A limit of 999 is no code for a missing value.
    limits, measured = replace(bare, missing=()).values(name), with_cells("")
    if not measured.columns[name].is_numeric:
        return measured, limits, sides
    is_gap = np.isnan(replace(measured, decimal=bare.mark(bare.columns[name])).values(name))
    return measured, np.where(is_gap & (sides == 0), np.nan, limits), sides
