"""The factors through which a monomial u can enter a term."""

import math
from collections.abc import Iterator

from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import (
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
    times,
)
from lawsmith.search.editing import raised
from lawsmith.search.quantity import Quantity

UNIT = Term(ONE)
BENDS = (
    "sin", "sin, past its peak", "tan", "asin", "tanh", "atan", "sinh", "exp − 1", "1 − exp",
    "log 1 +", "raised", "lowered", "centred",
)  # fmt: skip


def one_plus(term: Term, multiple: float, exponent: float) -> Factor:
    return Factor(ID, (UNIT, times(term, multiple)), exponent)


def gentle_shapes(u: Quantity, slope: float) -> Iterator[Factor]:
    """Factors that begin as 1 + slope · u. To first order they are one, so all are tried."""
    slope = min(max(slope, -1 / u.typical), 1 / u.typical)
    yield one_plus(u.term, u.keeping_positive(-slope), -ONE)
    yield Factor(EXP, (times(u.term, 2.5 * u.keeping_positive(slope / 5)),))
    yield one_plus(u.term, u.keeping_positive(2 * slope), 0.5)
    yield one_plus(u.term, u.keeping_positive(-2 * slope), -0.5)


def bold_shapes(quantity: Quantity) -> list[Factor]:
    """Every function of u, and 1 ± exp(u), at scales where it bends within the data."""
    u, typical, largest = quantity.term, 1 / quantity.typical, 1 / quantity.largest
    spread, centre, bend = 1 / quantity.deviation, quantity.centre, min(typical, 20 * largest)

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
        Factor(LOG, (UNIT, times(u, quantity.keeping_positive(typical)))),
        one_plus(u, quantity.keeping_positive(typical), -ONE),
        one_plus(u, quantity.keeping_positive(-typical), -ONE),
        one_plus(u, -typical, ONE),
        one_plus(u, -typical, ratio(2)),
    ]
    if quantity.low >= 0:  # One level for small u and another for large.
        step = Term(1.0, (), (one_plus(u, typical, -ONE),))
        shapes += [one_plus(step, height, ONE) for height in (-1.5, 2.0)]
    square = Term(1.0, (), (Factor(ID, (u,), ratio(2)),))
    if not u.factors:
        square = Term(u.coefficient**2, raised(u.powers, 2))
    shapes += [
        Factor(EXP, (times(square, -0.5 * bend * bend),)),
        one_plus(square, typical * typical, -ONE),
    ]
    for rate in (-bend, min(bend, 3 * largest)):
        shapes += [one_plus(exponential(rate), -1.0, exponent) for exponent in (ONE, -ONE)]
    if abs(centre * spread) < 300:
        for rate in (spread, -spread):
            shapes.append(one_plus(exponential(rate), math.exp(-rate * centre), -ONE))
        shapes.append(Factor(TANH, (times(u, spread), Term(-spread * centre))))
        shapes.append(Factor(ATAN, (times(u, spread), Term(-spread * centre))))
    if quantity.low > 0:
        shapes += [of(LOG, 3 / quantity.low, exponent) for exponent in (ONE, -ONE)]
    return shapes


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
