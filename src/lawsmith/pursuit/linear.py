"""The plane that every explanation is set beside."""

from collections.abc import Callable

import numpy as np

from lawsmith.arrays import Matrix, Vector


def linear_surrogate(X: Matrix, y: Vector) -> Callable[[Matrix], Vector]:
    """Least squares, on columns scaled so that their units do not matter."""
    centre, spans = X.mean(axis=0), np.ptp(X, axis=0)
    spans[spans == 0] = np.inf
    slopes = np.linalg.lstsq((X - centre) / spans, y - y.mean(), rcond=1e-9)[0]
    return lambda rows: y.mean() + (rows - centre) / spans @ slopes
