"""Values of which only a limit is written down."""

from typing import Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices

LIMIT = r"^\s*[<>≤≥]=?\s*"  # What stands before one.


def limit_sides(cells: pd.Series) -> Indices:
    """−1 for a cell such as "<2", 1 for ">500", and otherwise 0."""
    is_limit = cells.str.contains(rf"{LIMIT}[-+−]?[.,]?\d").to_numpy(bool, na_value=False)
    return is_limit * np.where(cells.str.contains("[<≤]").to_numpy(bool, na_value=False), -1, 1)


def with_limits(y: Any) -> tuple[Any, Indices | None]:
    """Numbers for the cells such as "<2", and each row's side."""
    if y is None or (cells := np.asarray(y)).ndim != 1 or cells.dtype.kind not in "OU":
        return y, None
    text = pd.Series(cells, name=getattr(y, "name", None)).astype(str)
    if not (sides := limit_sides(text)).any():
        return y, None
    return text.str.replace(LIMIT, "", regex=True).astype(float), sides
