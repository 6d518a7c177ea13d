"""A rate multiplied out into its terms."""

from itertools import product
from typing import NamedTuple

from lawsmith.expression.formula import Formula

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
