"""A search's constants as people write them."""

from typing import TypeAlias

from lawsmith.expression.constants import Exact, ratio
from lawsmith.expression.formula import PI, Formula, Stated, call, negated, number, quotient

Powers: TypeAlias = list[tuple[Formula, float]]  # Bases and exponents, to be multiplied.
LARGEST_NUMERATOR = 4  # Of an improper fraction that could be a decimal: 3/2, but 2.5.


def numeral(constant: float, as_fraction: bool = False) -> Formula:
    size = multiplied(size_of(constant, as_fraction))
    return negated(size) if constant < 0 else size


def stated(value: float) -> Formula:
    """A number that is known, and not fitted."""
    return number(int(value) if value % 1 == 0 and abs(value) < 2**53 else Stated(value))


def size_of(constant: float, as_fraction: bool = False) -> Powers:
    """Exact constants become integers, short decimals, ratios and π; free ones keep every bit."""
    if type(constant) is not Exact:
        return [(number(abs(float(constant))), ratio(1))]
    p, q, k = abs(constant.numerator), constant.denominator, constant.pi_power
    is_decimal = 1000 % q == 0 and (q % 5 == 0 or p > max(q, LARGEST_NUMERATOR))
    if is_decimal and not (k or constant.root or as_fraction):
        return [(stated(p / q), ratio(1))]
    parts = [(number(p), 1)] * (p != 1) + [(number(q), -1)] * (q != 1) + [(PI, k)] * (k != 0)
    if not constant.root:
        return [(base, ratio(w)) for base, w in parts]
    above, below = ([base for base, w in parts if sign * w > 0] for sign in (1, -1))
    return [(quotient(above, below), ratio(1, 2)) if above else (quotient(below), ratio(-1, 2))]


def raised(base: Formula, exponent: float) -> Formula:
    if type(exponent) is Exact and exponent in (1, 0.5):
        return base if exponent == 1 else call("sqrt", base)
    return call("pow", base, numeral(exponent, as_fraction=True))


def multiplied(powers: Powers) -> Formula:
    # A fitted exponent keeps its sign, which is part of what was measured.
    below = [(base, -w) for base, w in powers if w < 0 and type(w) is Exact]
    above = [(base, w) for base, w in powers if w > 0 or type(w) is not Exact]
    return quotient([raised(*each) for each in above], [raised(*each) for each in below])
