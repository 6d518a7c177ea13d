"""Values of which only a limit is written down."""

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices

LIMIT = r"^\s*[<>≤≥]=?\s*"  # What stands before one.


def limit_sides(cells: pd.Series) -> Indices:
    """−1 for a cell such as "<2", 1 for ">500", and otherwise 0."""
    is_limit = cells.str.contains(rf"{LIMIT}[-+−]?[.,]?\d").to_numpy(bool, na_value=False)
    return is_limit * np.where(cells.str.contains("[<≤]").to_numpy(bool, na_value=False), -1, 1)
