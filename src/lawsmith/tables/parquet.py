"""The columns of a Parquet file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet, types

from lawsmith.tables.cells import Cells, as_series
from lawsmith.tables.layout import is_called
from lawsmith.tables.limits import require_shape
from lawsmith.tables.notation import SECONDS

EXTENSION = b"ARROW:extension:name"
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def parquet_columns(path: Path, by: Sequence[str]) -> tuple[list[str], list[Cells], list[str]]:
    """Names, cells and notes."""
    try:
        with parquet.ParquetFile(path) as file:
            require_shape(path, file.metadata.num_rows, file.metadata.num_columns)
            stored = file.read()
    except (pa.ArrowException, OSError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise ValueError(
            f"{path} is damaged, or is not a Parquet file ({cause}). Save or copy it again."
        ) from None
    rows = pd.RangeIndex(1, stored.num_rows + 1)
    kept = {k: f for k, f in enumerate(stored.schema) if not f.name.startswith("__index_level")}
    cells = [
        _cells(stored.column(k), field, rows, any(is_called(own, field.name, place) for own in by))
        for place, (k, field) in enumerate(kept.items())
    ]
    return [field.name for field in kept.values()], cells, []


def _cells(column: pa.ChunkedArray, field: pa.Field, rows: pd.Index, are_labels: bool) -> Cells:
    # Such as pandas' periods, which are stored as counts from 1970.
    is_coded = isinstance(field.type, pa.BaseExtensionType) or EXTENSION in (field.metadata or {})
    if types.is_dictionary(kind := field.type):
        column = column.cast(kind := kind.value_type)
    if types.is_float32(kind) or types.is_decimal(kind):
        # Widened bit for bit, 0.1 would gain digits that pass for a measurement's.
        column = column.cast(pa.string()).cast(kind := pa.float64())
    if types.is_duration(kind):
        seconds = column.cast(pa.int64()).to_numpy() / PER_SECOND[kind.unit]
        return replace(Cells.of(pd.Series(seconds, rows)), unit=SECONDS)
    # A label may have more digits than a float.
    if (types.is_floating(kind) or (types.is_integer(kind) and not are_labels)) and not is_coded:
        return Cells.of(pd.Series(column.to_numpy(), rows, copy=False))
    text = pa.repeat(f"({kind})", len(rows))
    with suppress(pa.ArrowException):
        text = text if is_coded else column.cast(pa.large_string()).fill_null("")
    return Cells.of(pd.Series(np.nan, rows), as_series(text, rows))
