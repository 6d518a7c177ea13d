"""Restate a named term as a person would write it: sin(3x), not −sin(2.76 (1.087x − 1.138))."""

import math
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.pursuit.shapes import Named
from lawsmith.pursuit.terms import Term, values_at

SIGNIFICANT_DIGITS = 11  # Of an exact fit, whose later digits are rounding.
_SCALE_FREE = ("linear", "square", "cube", "power", "log")


def restated(term: Term, spans: Vector) -> tuple[Term, float]:
    """The same term in a plainer z, and the constant that it has shed.

    `spans` are the features' ranges, which show the feature that matters most to z.
    """
    ridge = term._ridge
    if not isinstance(ridge.shape, Named):
        return term, 0.0
    parameters = ridge.parameters.copy()
    leading = float(term.direction.iloc[np.abs(term.direction * spans).argmax()])
    if term.name in _SCALE_FREE:
        stretch = 1 / (abs(leading) if ridge.shape.positive else leading)
    else:
        stretch = math.sqrt(parameters[0]) if term.name == "gaussian" else parameters[0]
        stretch *= 1 if term.name == "exp" else np.sign(leading)
        parameters[0] = 1
    offset = stretch * term.offset
    if term.name == "sin":
        offset = math.remainder(offset, math.pi)
    elif term.name == "linear" or (term.name == "exp" and abs(offset) < 10):
        offset = 0.0
    move = offset - stretch * term.offset
    low, high = sorted(stretch * end + move for end in (term.low, term.high))
    seen = stretch * term._seen + move
    unit = Term(
        1.0,
        stretch * term.direction,
        offset,
        low,
        high,
        replace(ridge, parameters=parameters),
        seen,
    )
    with np.errstate(all="ignore"):
        old, new = values_at(term, term._seen), values_at(unit, seen)
        ends = [new.argmin(), new.argmax()]
        weight = float(np.diff(old[ends])[0] / np.diff(new[ends])[0])
        shed = float(old[ends[0]] - weight * new[ends[0]])
        # In extreme units the plainer z can overflow.
        if not np.abs(weight * new + shed - old).max() <= 1e-10 * np.ptp(old):
            return term, 0.0
    return replace(unit, weight=weight, _seen=np.sort(seen)), shed


def rounded(term: Term) -> Term:
    return replace(
        term,
        weight=round_off(term.weight),
        direction=term.direction.map(round_off),
        offset=round_off(term.offset, float(np.ptp(term._seen))),
    )


def round_off(value: float, scale: float = 0.0) -> float:
    negligible = abs(value) < scale * 10.0**-SIGNIFICANT_DIGITS
    return 0.0 if negligible else float(f"{value:.{SIGNIFICANT_DIGITS}g}")
