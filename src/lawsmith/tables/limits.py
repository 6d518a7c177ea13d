"""How large a table may be."""

from pathlib import Path

MAX_BYTES = 1_000_000_000  # After unpacking.
MAX_ROWS = 5_000_000
MAX_COLUMNS = 500
MAX_CELLS = 60_000_000


def require_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path} holds over {MAX_BYTES:,} bytes, the limit. Take a sample of it.")


def require_shape(path: Path, rows: int, columns: int) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            hint = ", or transpose it if it lies on its side" * (what == "columns")
            raise ValueError(
                f"{path} has over {limit:,} {what}, the limit. Take a part of it{hint}."
            )
