"""A term with the facts of its values that a move needs in order to choose a scale."""

from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.structure import Term


class Quantity(NamedTuple):
    term: Term
    low: float
    centre: float
    high: float
    deviation: float
    # Of its absolute value. The last two are never zero, so that they can divide.
    nearest: float
    typical: float
    largest: float

    @classmethod
    def of(cls, term: Term, values: Vector) -> "Quantity":
        ordered, ranks = np.sort(values), [0, len(values) // 2, -1]
        low, centre, high = nearest, typical, largest = ordered[ranks].tolist()
        if low < 0:
            nearest, typical, largest = np.sort(np.abs(values))[ranks].tolist()
        spread = ordered - ordered.sum() / len(values)
        deviation = (float(spread @ spread) / len(values)) ** 0.5
        return cls(
            term, low, centre, high, deviation or 1.0, nearest, typical or 1.0, largest or 1.0
        )

    @property
    def is_finite(self) -> bool:
        return self.deviation < np.inf

    def keeping_positive(self, slope: float) -> float:
        """`slope`, cut back as far as it takes for 1 + slope · values to stay positive."""
        lowest = min(slope * self.low, slope * self.high)
        return slope * 0.7 / -lowest if lowest < -0.7 else slope
