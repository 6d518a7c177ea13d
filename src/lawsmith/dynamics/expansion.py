"""A rate multiplied out into its terms, and with its like terms added up."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from lawsmith.expression.formula import UNITY, Formula, constant, number, quotient, total

MOST_TERMS = 40  # A product that would have more stays whole.


class Product(NamedTuple):
    sign: int
    factors: tuple[Formula, ...]  # A divisor is of the kind "over".


def expanded(formula: Formula) -> list[Product]:
    if formula.kind == "sum":
        return [term for part in formula.parts for term in expanded(part)]
    if formula.kind == "minus":
        return [Product(-sign, factors) for sign, factors in expanded(formula.parts[0])]
    if formula.kind == "product":
        terms = [Product(1, ())]
        for part in formula.parts:
            pairs = product(terms, expanded(part))
            terms = [Product(a.sign * b.sign, a.factors + b.factors) for a, b in pairs]
            if len(terms) > MOST_TERMS:
                break
        else:
            return terms
    return [Product(1, (formula,))]


def collected(rate: Formula) -> Formula:
    """Two reactions that use up one species are one term, once their constants are numbers."""
    terms, sizes = expanded(rate), defaultdict[tuple, float](float)
    for sign, factors in terms:
        numbers = [factor for factor in factors if not factor.names]
        sizes[tuple(f for f in factors if f.names)] += sign * constant(quotient([UNITY, *numbers]))
    if len(sizes) == len(terms) or len(terms) > len(rate.parts):
        return rate
    return total(quotient([number(size), *rest]) for rest, size in sizes.items())
