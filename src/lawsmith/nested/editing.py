"""Ways to take an equation apart and put it together again."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from lawsmith.equation.constants import Exact
from lawsmith.equation.structure import (
    COS,
    EXP,
    ID,
    LOG,
    SIN,
    Factor,
    Power,
    Sum,
    Term,
    features,
    power,
)
from lawsmith.fitting.gauge import typical_size
from lawsmith.fitting.sample import Sample
from lawsmith.nested.shapes import times

MAX_FREED_FEATURES = 10  # In wider tables a term learns only the features already in use.


class Site(NamedTuple):
    """A term, and its place in an equation."""

    term: Term
    number: int
    parent: int  # The number of the factor whose sum holds it; -1 for the top sum.
    siblings: Sum  # That sum.
    position: int  # In it.
    with_sum: Callable[[Sum], Sum]  # The equation with another sum in that one's place.

    def becomes(self, *terms: Term) -> Sum:
        return self.with_sum(
            self.siblings[: self.position] + terms + self.siblings[self.position + 1 :]
        )

    def times(self, *factors: Factor) -> Sum:
        return self.becomes(self.term._replace(factors=self.term.factors + factors))


def sites(equation: Sum) -> list[Site]:
    found: list[Site] = []
    numbers = count()

    def visit(terms: Sum, parent: int, with_sum: Callable[[Sum], Sum]) -> None:
        for index, term in enumerate(terms):
            site = Site(term, next(numbers), parent, terms, index, with_sum)
            found.append(site)
            for _ in term.powers:
                next(numbers)
            for k, factor in enumerate(term.factors):
                visit(factor.argument, next(numbers), _with_argument(site, k))

    visit(equation, -1, lambda terms: terms)
    return found


def _with_argument(site: Site, k: int) -> Callable[[Sum], Sum]:
    def rebuild(argument: Sum) -> Sum:
        return site.becomes(
            with_factor(site.term, k, site.term.factors[k]._replace(argument=argument))
        )

    return rebuild


def with_factor(term: Term, k: int, *factors: Factor) -> Term:
    """The term with `factors` in the place of its factor k."""
    return term._replace(factors=term.factors[:k] + factors + term.factors[k + 1 :])


def unit_monomial(powers: tuple[Power, ...], sample: Sample, size: float = 1.0) -> Term:
    """The monomial with the coefficient that gives it `size` at the centre of the data."""
    return Term(size / typical_size(powers, sample), powers)


def scaled(terms: Sum, multiple: float) -> Sum:
    return tuple([times(term, multiple) for term in terms])


def release(equation: Sum, sample: Sample, every_feature: bool = True) -> Sum:
    """Free the exponents of the inputs, apart from those that fix the gauge.

    With `every_feature`, each term may also take up the features that it lacks.
    """
    wide = len(sample.varying) > MAX_FREED_FEATURES
    offered = (features(equation) if wide else sample.varying) if every_feature else ()
    absent = {j: power(j, 0.0, False, sample.signed[j]) for j in offered if not sample.has_zero[j]}

    def free(term: Term, held: bool, in_sine: bool) -> Term:
        factors = []
        for function, argument, exponent in term.factors:
            terms = tuple(
                [
                    free(t, function == ID and type(t.coefficient) is Exact, function in (SIN, COS))
                    for t in argument
                ]
            )
            if function == LOG and len(terms) == 1 and argument[0].powers:
                first = max(argument[0].powers, key=lambda p: abs(p.exponent))
                kept = [first if p.feature == first.feature else p for p in terms[0].powers]
                terms = (terms[0]._replace(powers=tuple(kept)),)
            factors.append(Factor(function, terms, exponent))
        if held or (in_sine and not term.powers):  # A phase stays a phase.
            return Term(term.coefficient, term.powers, tuple(factors))
        powers = absent | {
            p.feature: power(p.feature, float(p.exponent), p.odd, sample.signed[p.feature])
            for p in term.powers
        }
        return Term(float(term.coefficient), tuple(powers.values()), tuple(factors))

    return tuple([free(term, False, False) for term in equation])


def with_small_phases(equation: Sum, functions: frozenset[int]) -> Sum:
    """Trade sines for cosines and signs, until each phase is near 0 and can be dropped."""
    quarters = 1 if functions >= {SIN, COS} else 2
    terms = []
    for coefficient, powers, old_factors in equation:
        factors = []
        for function, argument, exponent in old_factors:
            argument = with_small_phases(argument, functions)
            phases = [t for t in argument if not (t.powers or t.factors)]
            if function in (SIN, COS) and phases and exponent % 1 == 0:
                turns = quarters * round(phases[0].coefficient / (quarters * math.pi / 2))
                rest = Term(phases[0].coefficient - turns * math.pi / 2)
                argument = tuple([rest if t is phases[0] else t for t in argument])
                turns += function == COS
                function = COS if turns % 2 else SIN
                coefficient = -coefficient if turns % 4 >= 2 and exponent % 2 else coefficient
            factors.append(Factor(function, argument, exponent))
        terms.append(Term(coefficient, powers, tuple(factors)))
    return tuple(terms)


def all_factors(equation: Sum) -> Iterator[Factor]:
    for term in equation:
        for factor in term.factors:
            yield factor
            yield from all_factors(factor.argument)


def skeleton(equation: Sum) -> tuple[tuple, ...]:
    """Which functions nest in which, without the monomials and their number."""

    def kind(factor: Factor) -> tuple[int, bool, tuple]:
        inverse = factor.exponent < 0 and factor.function != EXP
        return factor.function, inverse, skeleton(factor.argument)

    return tuple(sorted([tuple(sorted(map(kind, t.factors))) for t in equation if t.factors]))
