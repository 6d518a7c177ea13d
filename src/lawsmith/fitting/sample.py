"""Training rows, laid out for the kernels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector

SELECTION_ROWS = 10_000  # Rivals are compared on this many; only the winner sees every row.
# Stands in for log 0: exp(w · LOG_ZERO) is 0 for positive w and infinite for negative w.
LOG_ZERO = -1e6


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in which every column is divided by its typical size."""

    x: Matrix  # [feature, row]
    logs: Matrix  # log |x|
    y: Vector
    weights: Vector  # Multiply residuals; scaled so that weights · y has a mean square of 1.
    scales: Vector  # One for each feature, then the target's.
    signed: tuple[bool, ...]  # Whether a feature has negative values.
    has_zero: tuple[bool, ...]
    varying: tuple[int, ...]  # The features that are not constant.
    # None if errors are of one size. Otherwise they grow with the target, beyond this size of it.
    noise_floor: float | None = None
    noise_is_given: bool = False  # Then no other noise model is tried.

    @property
    def rows(self) -> int:
        return len(self.y)

    @cached_property
    def log_scales(self) -> list[float]:
        return np.log(self.scales).tolist()

    def take(self, rows: Indices) -> "Sample":
        x, logs = self.x.take(rows, axis=1), self.logs.take(rows, axis=1)
        return replace(self, x=x, logs=logs, y=self.y[rows]).weighted(self.weights[rows])

    def draw(self, count: int, rng: np.random.Generator) -> "Sample":
        """At most `count` of the rows, at random."""
        if self.rows <= count:
            return self
        return self.take(rng.choice(self.rows, count, replace=False))

    def weighted(self, weights: Vector) -> "Sample":
        return replace(self, weights=weights / root_mean_square(weights * self.y))


def make_sample(X: Matrix, y: Vector, sample_weight: Vector) -> Sample:
    """Scale the table. Repeated rows count once, with their weights added, in a fixed order."""
    rows, weight = _distinct_rows(X, y, sample_weight)
    x = np.empty((X.shape[1], len(rows)))
    for feature in range(X.shape[1]):
        x[feature] = X[rows, feature]
    varying = tuple(np.flatnonzero(x.min(axis=1) < x.max(axis=1)).tolist())
    logs, scales = np.empty_like(x), np.ones(len(x) + 1)
    for feature, column in enumerate(x):
        nonzero = column != 0
        if nonzero.any():
            scales[feature] = np.exp(np.log(np.abs(column[nonzero])).mean())
        column /= scales[feature]
        logs[feature] = LOG_ZERO
        np.log(np.abs(column), out=logs[feature], where=nonzero)
    scales[-1] = root_mean_square(y[rows])
    signed, has_zero = [bool((c < 0).any()) for c in x], [bool((c == 0).any()) for c in x]
    sample = Sample(
        x, logs, y[rows] / scales[-1], weight, scales, tuple(signed), tuple(has_zero), varying
    )
    return sample.weighted(np.sqrt(weight))


def root_mean_square(values: Vector) -> float:
    """Safe from overflow at any scale; 1 for all zeros, so that it can divide."""
    largest = np.abs(values).max()
    return float(largest * np.sqrt(np.mean((values / largest) ** 2))) if largest > 0 else 1.0


def _distinct_rows(X: Matrix, y: Vector, weight: Vector) -> tuple[Indices, Vector]:
    kept = np.flatnonzero(weight > 0)
    rows = kept[np.argsort(y[kept])]
    if (np.diff(y[rows]) != 0).all():
        return rows, weight[rows]
    rows = np.lexsort((*X.T, y))
    rows = rows[weight[rows] > 0]
    differs = np.diff(y[rows]) != 0
    for column in X.T:
        differs |= np.diff(column[rows]) != 0
    first = np.flatnonzero(np.concatenate([[True], differs]))
    return rows[first], np.add.reduceat(weight[rows], first)
