"""The factors through which a monomial u can enter a term."""

from collections.abc import Iterator

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.equation.constants import ONE, ratio
from lawsmith.equation.structure import (
    ASIN,
    ATAN,
    COSH,
    EXP,
    ID,
    LOG,
    SIN,
    SINH,
    TAN,
    TANH,
    Factor,
    Term,
)

UNIT = Term(ONE)


def times(term: Term, multiple: float) -> Term:
    return Term(term.coefficient * multiple, term.powers, term.factors)


def one_plus(term: Term, multiple: float, exponent: float) -> Factor:
    return Factor(ID, (UNIT, times(term, multiple)), exponent)


def keeping_positive(slope: float, values: Vector) -> float:
    """`slope`, cut back as far as it takes for 1 + slope · values to stay positive."""
    lowest = float((slope * values).min())
    return slope * 0.7 / -lowest if lowest < -0.7 else slope


def gentle_shapes(u: Term, values: Vector, slope: float) -> Iterator[Factor]:
    """Factors that begin as 1 + slope · u. To first order they are one, so all are tried."""
    typical = float(np.median(np.abs(values))) or 1.0
    slope = float(np.clip(slope, -1 / typical, 1 / typical))
    yield one_plus(u, keeping_positive(-slope, values), -ONE)
    yield Factor(EXP, (times(u, keeping_positive(slope, values / 5) / 2),))
    yield one_plus(u, keeping_positive(2 * slope, values), 0.5)
    yield one_plus(u, keeping_positive(-2 * slope, values), -0.5)


def bold_shapes(u: Term, values: Vector) -> list[Factor]:
    """Every function of u, and 1 ± exp(u), at scales where it bends within the data."""
    sizes = np.abs(values)
    typical, largest = 1 / (float(np.median(sizes)) or 1.0), 1 / (float(sizes.max()) or 1.0)
    spread = 1 / (float(values.std()) or 1.0)
    bend = min(typical, 20 * largest)

    def of(function: int, multiple: float, exponent: float = ONE) -> Factor:
        return Factor(function, (times(u, multiple),), exponent)

    def exponential(rate: float) -> Term:
        return Term(1.0, (), (of(EXP, rate),))

    shapes = [
        of(TANH, typical),
        of(ATAN, typical),
        of(ASIN, 0.8 * largest),
        of(SIN, 2 * largest),
        of(TAN, largest),
        of(SINH, 2 * largest),
        of(COSH, 2 * largest),
        of(COSH, bend, -ONE),
        of(EXP, -bend),
        Factor(LOG, (UNIT, times(u, keeping_positive(typical, values)))),
        one_plus(u, keeping_positive(typical, values), -ONE),
        one_plus(u, keeping_positive(-typical, values), -ONE),
        one_plus(u, -typical, ONE),
        one_plus(u, -typical, ratio(2)),
    ]
    if values.min() >= 0:  # One level for small u and another for large.
        step = Term(1.0, (), (one_plus(u, typical, -ONE),))
        shapes += [one_plus(step, height, ONE) for height in (-1.5, 2.0)]
    square = Term(1.0, (), (Factor(ID, (u,), ratio(2)),))
    shapes += [
        Factor(EXP, (times(square, -0.5 * bend * bend),)),
        one_plus(square, typical * typical, -ONE),
    ]
    for rate in (-bend, min(bend, 3 * largest)):
        shapes += [one_plus(exponential(rate), -1.0, exponent) for exponent in (ONE, -ONE)]
    centre = float(np.median(values))
    if abs(centre * spread) < 300:
        for rate in (spread, -spread):
            shapes.append(one_plus(exponential(rate), float(np.exp(-rate * centre)), -ONE))
        shapes.append(Factor(TANH, (times(u, spread), Term(-spread * centre))))
        shapes.append(Factor(ATAN, (times(u, spread), Term(-spread * centre))))
    if values.min() > 0:
        shapes += [of(LOG, 3 / float(values.min()), exponent) for exponent in (ONE, -ONE)]
    return shapes
