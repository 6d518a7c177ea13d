"""Functions that begin like their argument, and bend within the data."""

import math
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import (
    ASIN,
    ATAN,
    EXP,
    ID,
    LOG,
    SIN,
    SINH,
    TAN,
    TANH,
    Factor,
    Term,
    times,
)

UNIT = Term(ONE)
BENDS = (
    "sin", "sin, past its peak", "tan", "asin", "tanh", "atan", "sinh", "exp − 1", "1 − exp",
    "log 1 +", "raised", "lowered", "centred",
)  # fmt: skip


class Quantity(NamedTuple):
    """A term, with the facts of its values that set a function's scale."""

    term: Term
    low: float
    # Of its absolute value. The last two are never zero, so that they can divide.
    nearest: float
    typical: float
    largest: float

    @classmethod
    def of(cls, term: Term, values: Vector) -> "Quantity":
        nearest, typical, largest = np.sort(np.abs(values))[[0, len(values) // 2, -1]].tolist()
        return cls(term, float(values.min()), nearest, typical or 1.0, largest or 1.0)


def bent(name: str, quantity: Quantity) -> tuple[Factor, float]:
    """A function that begins like u, at a scale where it bends within the data; and its slope."""
    u, reach = quantity.term, 1 / quantity.largest
    typical = min(1 / quantity.typical, 30 * reach)
    odd = {
        "sin": (SIN, 1.5 * reach),
        "sin, past its peak": (SIN, 3 * reach),
        "tan": (TAN, reach),
        "asin": (ASIN, 0.7 * reach),
        "tanh": (TANH, typical),
        "atan": (ATAN, typical),
        "sinh": (SINH, 1.5 * reach),
    }
    if name in odd:
        function, rate = odd[name]
        return Factor(function, (times(u, rate),)), rate
    if name in ("exp − 1", "1 − exp"):
        rate = min(typical, 3 * reach) if name == "exp − 1" else -typical
        growth = Term(math.copysign(1, rate), (), (Factor(EXP, (times(u, rate),)),))
        return Factor(ID, (growth, Term(-ONE if rate > 0 else ONE))), abs(rate)
    if name == "log 1 +":
        rate = typical if quantity.low >= 0 else 0.5 * reach
        return Factor(LOG, (UNIT, times(u, rate))), rate
    shift = {"raised": 0.3 / typical, "lowered": -0.3 * quantity.nearest, "centred": -1 / typical}[
        name
    ]
    return Factor(ID, (Term(ONE, u.powers), Term(shift / u.coefficient))), 1 / u.coefficient
