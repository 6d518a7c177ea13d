"""The structure of the equations that a search builds.

    Sum  = Term + Term + ...
    Term = c · Π x_j^w_j · Π f(Sum)^v

An equation is a `Sum`. A Laurent polynomial is one with no factors f and whole exponents.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from lawsmith.expression.constants import ONE, ZERO, Exact, is_integer
from lawsmith.expression.operators import CODES

# How a power treats the sign of its input: x^w, |x|^w or sign(x)·|x|^w.
PLAIN, EVEN, ODD = range(3)

# The functions that moves refer to, by their place among the operators.
ID, EXP, LOG, SIN, COS, TAN = (CODES[f] for f in ("id", "exp", "log", "sin", "cos", "tan"))
ASIN, ACOS, ATAN = CODES["asin"], CODES["acos"], CODES["atan"]
SINH, COSH, TANH = CODES["sinh"], CODES["cosh"], CODES["tanh"]
GAUSSIAN, LORENTZIAN, LOGISTIC = CODES["gaussian"], CODES["lorentzian"], CODES["logistic"]
SATURATION, RISE = CODES["saturation"], CODES["rise"]
HINGE, JUMP, VEE = CODES["hinge"], CODES["jump"], CODES["vee"]
PEAKS, KINKS = (GAUSSIAN, LORENTZIAN), (HINGE, JUMP, VEE)


class Power(NamedTuple):
    feature: int
    exponent: float
    sign: int = PLAIN

    @property
    def odd(self) -> bool:
        """Whether the power changes sign with its input."""
        return self.sign == ODD or (self.sign == PLAIN and self.exponent % 2 == 1)


class Factor(NamedTuple):
    function: int
    argument: "tuple[Term, ...]"
    exponent: float = ONE


class Term(NamedTuple):
    coefficient: float
    powers: tuple[Power, ...] = ()
    factors: tuple[Factor, ...] = ()


Sum: TypeAlias = tuple[Term, ...]
Node: TypeAlias = Term | Power | Factor


class Line(NamedTuple):
    """slope · x^exponent + offset."""

    feature: int
    slope: float
    offset: float = ZERO
    exponent: float = ONE

    @property
    def is_straight(self) -> bool:
        return type(self.exponent) is Exact and self.exponent == 1

    def as_sum(self) -> Sum:
        offset = () if self.offset is ZERO else (Term(self.offset),)
        return (*offset, Term(self.slope, (Power(self.feature, self.exponent),)))


def as_line(total: Sum) -> Line | None:
    match [term for term in total if not is_number(term)]:
        case [Term(slope, (Power(feature, exponent, sign),), ())] if len(total) < 3 and slope:
            offset = next((term.coefficient for term in total if is_number(term)), ZERO)
            return Line(feature, slope, offset, exponent) if sign == PLAIN else None
    return None


def is_number(term: Term) -> bool:
    return not (term.powers or term.factors)


def power(feature: int, exponent: float, odd: bool, signed: bool) -> Power:
    """|x|^exponent, times sign(x) if `odd`; a plain power wherever that is the same thing."""
    if not signed or (is_integer(exponent) and exponent % 2 == odd):
        return Power(feature, exponent)
    return Power(feature, exponent, ODD if odd else EVEN)


def nodes(equation: Sum) -> Iterator[Node]:
    """Every node, parents first. Each holds one constant, so this also numbers the constants."""
    for term in equation:
        yield term
        yield from term.powers
        for factor in term.factors:
            yield factor
            yield from nodes(factor.argument)


def all_factors(equation: Sum) -> Iterator[Factor]:
    for term in equation:
        for factor in term.factors:
            yield factor
            yield from all_factors(factor.argument)


def times(term: Term, multiple: float) -> Term:
    """With its coefficient free."""
    return Term(term.coefficient * multiple, term.powers, term.factors)


def features(equation: Sum) -> list[int]:
    return sorted({node.feature for node in nodes(equation) if type(node) is Power})


def is_laurent(equation: Sum) -> bool:
    return all(
        not term.factors and all(p.sign == PLAIN and is_integer(p.exponent) for p in term.powers)
        for term in equation
    )


def bounds(equation: Sum) -> tuple[float, float]:
    """Limits that hold for any inputs. They are infinite unless that is plain from the form."""
    low = high = 0.0
    for coefficient, powers, factors in equation:
        kinds = {f.function if f.exponent > 0 else ID for f in factors}
        is_hill = len(equation) == 1 and all(t[0] > 0 for f in factors for t in f.argument)
        sigmoids = {LOGISTIC, SATURATION} if is_hill else {LOGISTIC}  # No dose is negative.
        if powers or not kinds <= {*PEAKS, *KINKS, *sigmoids, EXP}:
            return -math.inf, math.inf
        most = coefficient * (1 if kinds <= {*PEAKS, *sigmoids, JUMP} else math.inf)
        ends = (0.0, most) if factors else (most,)
        low, high = low + min(ends), high + max(ends)
    return low, high


def form(equation: Sum) -> tuple[tuple, ...]:
    """A key that equations share when they differ only in their free constants."""
    return tuple([(_fixed(term.coefficient), *term_form(term)) for term in equation])


def term_form(term: Term) -> tuple[tuple, tuple]:
    """The `form` of a term without its coefficient."""
    return (
        tuple([(p.feature, _fixed(p.exponent), p.sign) for p in term.powers]),
        tuple([(f.function, form(f.argument), _fixed(f.exponent)) for f in term.factors]),
    )


def _fixed(constant: float) -> float:
    return constant if type(constant) is Exact else float("inf")
