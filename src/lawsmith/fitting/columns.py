"""Facts of raw columns: their origins, signs and last digits, and their repeated rows."""

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Matrix, Vector

FAR_ORIGIN = 3.5  # A column that lies this many of its ranges from zero gets an origin of its own.
FEWEST_DOSES, MOST_DOSES, DOSE_RANGE = 4, 24, 8.0
LEAST_DOSE_STEP = 0.2  # In e-folds.
FINEST_STEP = 1e-9  # Of a column's size. A finer last digit says nothing of its noise.


def is_far(column: Vector) -> bool:
    low, high = column.min(), column.max()
    return bool(max(low, -high) > FAR_ORIGIN * (high - low) > 1e-11 * abs(low))


def origin_of(column: Vector) -> float:
    """A round number at the start of the column, or just before it."""
    low = float(column.min())
    places = 2 - int(np.floor(np.log10(np.ptp(column))))
    origin = low if low % 1 == 0 else round(low, places)
    return origin if origin <= low else round(low - 10.0**-places, places)


def decimal_step(column: Vector) -> float:
    """The largest power of ten that divides every value."""
    step = 10.0 ** np.floor(np.log10(size := np.abs(column).max() or 1.0))
    while step > FINEST_STEP * size:
        if np.abs(column / step - np.rint(column / step)).max() < 1e-5:
            return float(step)
        step /= 10
    return 0.0


def leans_negative(column: Vector) -> bool:
    """Whether it reaches further below zero than above."""
    return bool((column.min() + column.max() or column.sum()) < 0)


def sorted_rows(y: Vector, *others: Vector) -> Indices:
    """By y, and then by the other columns. No column's unit or sign changes that order."""

    def upright(column: Vector, rows: Indices | slice) -> Vector:
        return -column[rows] if leans_negative(column) else column[rows]

    rows = np.argsort(upright(y, slice(None)))
    if (ties := np.diff(y[rows]) == 0).any():
        tied = np.append(ties, False) | np.append(False, ties)
        rows[tied] = rows[tied][np.lexsort([upright(own, rows[tied]) for own in (*others, y)])]
    return rows


def distinct_rows(X: Matrix, y: Vector, weight: Vector) -> tuple[Indices, Vector]:
    rows = sorted_rows(y, weight, *X.T)
    rows = rows[weight[rows] > 0]
    if not (ties := np.diff(y[rows]) == 0).any():
        return rows, weight[rows]
    pairs = np.flatnonzero(ties)
    ties[pairs] = (X[rows[pairs]] == X[rows[pairs + 1]]).all(axis=1)
    first = np.flatnonzero(np.append(True, ~ties))
    if len(first) < len(rows) and pd.DataFrame(X[rows[first]]).duplicated().any():
        return rows, weight[rows]
    return rows[first], np.add.reduceat(weight[rows], first)


def rises_by_factors(column: Vector) -> bool:
    """Whether it is a dilution series: a few settings, perhaps after 0, even as logarithms."""
    settings = np.unique(column)
    if settings[0] < 0 or not FEWEST_DOSES <= len(doses := settings[settings > 0]) <= MOST_DOSES:
        return False
    steps, factors = np.diff(doses), np.diff(np.log(doses))
    is_even = factors.std() / factors.mean() < steps.std() / steps.mean()
    return bool(
        is_even and np.median(factors) > LEAST_DOSE_STEP and doses[-1] >= DOSE_RANGE * doses[0]
    )
