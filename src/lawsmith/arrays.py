"""Names for the array types, so that signatures show shapes; and their sizes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.floating[Any]]
Matrix: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def quantile_of(values: Vector, share: float) -> float:
    """One of the values, many times sooner than NumPy would interpolate."""
    rank = round(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def norm(values: Vector) -> float:
    """Safe from overflow at any scale; infinite if a value is undefined."""
    largest = float(np.abs(values).max(initial=0))
    if not np.isfinite(largest):
        return np.inf
    return largest and largest * float(np.linalg.norm(values / largest))


def root_mean_square(values: Vector) -> float:
    """1 for all zeros, so that it can divide."""
    return norm(values) / len(values) ** 0.5 or 1.0
