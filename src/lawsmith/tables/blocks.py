"""Read the regular stretches of a long text file with Arrow, as numbers where that is safe."""

import io
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import zip_longest

import numpy as np
import pyarrow as pa
from pyarrow import csv

from lawsmith.tables.lines import SPACES, Block
from lawsmith.tables.notation import MISSING, SIGNS, is_missing

_GAPS = [form for gap in MISSING for form in (gap, gap.upper(), gap.title())]


class BlockReader:
    def __init__(
        self,
        rows: list[list[str]],
        width: int,
        separator: str,
        decimal: str | None,
        textual: Collection[int],
    ) -> None:
        """`rows` show how each column is written. The `textual` ones are never made numbers."""
        columns = list(zip_longest(*rows, [""] * width, fillvalue=""))[:width]
        filled = [[cell.strip() for cell in column if not is_missing(cell)] for column in columns]
        cells = "\n".join(map("\n".join, filled))
        # Neither 1.234 nor 1,234 shows which mark is the decimal one.
        shown = [
            mark
            for mark, sign in SIGNS.items()
            if re.search(
                rf"(?m)^[-+]?(0[{sign}]\d+|\d+[{sign}](\d\d?|\d{{4,}}))([eE].\d+)?$", cells
            )
        ] or ["point"] * (separator == ",")
        self.mark = decimal or (shown[0] if len(shown) == 1 else None)
        self.separator = separator
        self.types = [pa.string() if k in textual else self._type(c) for k, c in enumerate(filled)]

    def _type(self, cells: list[str]) -> pa.DataType:
        # A label such as 007, or one too long for a float, stays as it is written.
        if cells and all(re.fullmatch(r"0|-?[1-9]\d{0,14}", cell) for cell in cells):
            return pa.int64()
        if self.mark and (sign := SIGNS[self.mark]) in "".join(cells):
            number = re.compile(rf"[-+]?\d*[{sign}]?\d*([eE][-+]?\d+)?")
            return pa.float64() if all(map(number.fullmatch, cells)) else pa.string()
        return pa.string()

    def read(self, text: str, first_line: int) -> Block | None:
        """None unless each line is one row of the table's width, with no comment."""
        if "#" in text and re.search(r'(^|\s)"?#(?!N/A)', text):
            return None
        if self.separator == SPACES:
            text = "".join(" ".join(line.split()) + "\n" for line in io.StringIO(text, None))
        data, is_quoted = text.encode(), '"' in text
        if is_quoted and (text.count('"') % 2 or f'{self.separator} "' in text):
            return None
        first_row = data[:100_000].splitlines()[0].decode(errors="ignore")
        is_padded = not is_quoted and first_row.count(self.separator) == len(self.types)
        for types in (self.types, [pa.string()] * len(self.types)):
            with suppress(pa.ArrowInvalid):
                columns = self._columns(data, types + [pa.null()] * is_padded)[: len(types)]
                if is_quoted and len(columns[0]) != len(data.splitlines()):
                    return None
                # Only the text tells an empty line from a row of missing values.
                typed = [column for column in columns if column.type != pa.string()]
                if typed and all(column.null_count for column in typed):
                    gaps = [column.is_null().to_numpy(zero_copy_only=False) for column in typed]
                    if np.all(gaps, axis=0).any():
                        continue
                return Block(first_line + np.arange(len(columns[0])), columns, self.mark)
        return None

    def _columns(self, data: bytes, types: list[pa.DataType]) -> list[pa.Array]:
        schema = {str(k): kind for k, kind in enumerate(types)}
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=list(schema)),
            csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=schema, null_values=_GAPS, decimal_point=SIGNS[self.mark or "point"]
            ),
        )
        return [column.chunk(0) for column in table.combine_chunks().columns]
