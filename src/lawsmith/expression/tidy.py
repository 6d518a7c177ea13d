"""Rewrite an equation in a standard order, without what has vanished."""

from lawsmith.expression.constants import ZERO, derived
from lawsmith.expression.structure import PLAIN, Factor, Sum, Term, form, power, term_form


def tidy(equation: Sum) -> Sum:
    """The same function, with zero terms and unit factors dropped and like ones merged.

    Inner sums are taken to be tidy already.
    """
    merged: dict[tuple, float] = {}
    for term in map(_tidy_term, equation):
        known = merged.get(term[1:])
        merged[term[1:]] = (
            term.coefficient
            if known is None
            else derived(known + term.coefficient, known, term.coefficient)
        )
    terms = [Term(coefficient, *rest) for rest, coefficient in merged.items() if coefficient != 0]
    return tuple(sorted(terms, key=term_form))


def _tidy_term(term: Term) -> Term:
    powers = [
        p if p.sign == PLAIN else power(p.feature, p.exponent, p.odd, signed=True)
        for p in term.powers
        if p.exponent != 0 or p.odd
    ]
    exponents: dict[tuple[int, Sum], float] = {}
    for function, argument, exponent in term.factors:
        known = exponents.get((function, argument), ZERO)
        exponents[function, argument] = derived(known + exponent, known, exponent)
    factors = [Factor(*base, exponent) for base, exponent in exponents.items() if exponent != 0]
    factors.sort(key=lambda factor: (factor.function, form(factor.argument)))
    return Term(term.coefficient, tuple(sorted(powers)), tuple(factors))
