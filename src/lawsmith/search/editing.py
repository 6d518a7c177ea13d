"""Ways to take an equation apart and put it together again."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from lawsmith.arrays import Indices
from lawsmith.expression.constants import Exact, ratio
from lawsmith.expression.program import INDEX, KIND, POWER, Program
from lawsmith.expression.structure import COS, ID, KINKS, LOG, SIN, Factor, Power, Sum, Term, times
from lawsmith.fitting.gauge import typical_size
from lawsmith.fitting.kernels.structure import OFFERED, SIGNED, released
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning

Monomial: TypeAlias = tuple[Power, ...]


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
        coefficient, powers, own = self.term
        return self.becomes(Term(coefficient, powers, own + factors))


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
        function, _, exponent = site.term.factors[k]
        return site.becomes(with_factor(site.term, k, Factor(function, argument, exponent)))

    return rebuild


def with_factor(term: Term, k: int, *factors: Factor) -> Term:
    """The term with `factors` in the place of its factor k."""
    return Term(term.coefficient, term.powers, term.factors[:k] + factors + term.factors[k + 1 :])


def unit_monomial(powers: Monomial, objective: Objective, size: float = 1.0) -> Term:
    """The monomial with the coefficient that gives it `size` at the centre of the data."""
    return Term(size / typical_size(powers, objective), powers)


def scaled(terms: Sum, multiple: float) -> Sum:
    return tuple([times(term, multiple) for term in terms])


def raised(monomial: Monomial, multiple: int) -> Monomial:
    return tuple([Power(p.feature, ratio(round(2 * multiple * p.exponent), 2)) for p in monomial])


def freed(program: Program, objective: Objective, every_feature: bool = True) -> Program:
    """Free the exponents of the inputs, apart from those that fix the gauge.

    With `every_feature`, each term may also take up the features that it lacks, if the rows allow.
    """
    nodes = program.nodes
    plain, offering = _flags(objective.signed, objective.has_zero, objective.varying)
    if every_feature and len(objective.varying) > tuning.MAX_FREED_FEATURES:
        in_use = np.isin(np.arange(len(plain)), nodes[nodes[:, KIND] == POWER, INDEX])
        offering = np.where(in_use, offering, plain)
    if every_feature and 2 * len(wider := released(nodes, offering)) < objective.rows:
        return Program(wider)
    return Program(released(nodes, plain))


@lru_cache(maxsize=8)
def _flags(
    signed: tuple[bool, ...], has_zero: tuple[bool, ...], varying: tuple[int, ...]
) -> tuple[Indices, Indices]:
    plain = SIGNED * np.array(signed, np.int64)
    return plain, plain + OFFERED * (np.isin(np.arange(len(signed)), varying) & ~np.array(has_zero))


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


def loosened(equation: Sum, rows: Objective) -> Sum:
    """As `with_free_scales`; but a chance has no unit, and may well reach exactly 1."""
    return with_free_scales(equation, ID if rows.family.high == 1 else None)


def with_free_scales(equation: Sum, function: int | None = None) -> Sum:
    """With the coefficients free, which depend on the units. `function` is the one around it.

    The first ±1 under a power, a logarithm or a kink stays, since it only sets the scale.
    """
    ones = (term for term in equation if type(term[0]) is Exact and abs(term[0]) == 1)
    held = next(ones, None) if function in (ID, LOG, *KINKS) else None
    return tuple(
        Term(
            term.coefficient if term is held else float(term.coefficient),
            term.powers,
            tuple(Factor(f, with_free_scales(u, f), v) for f, u, v in term.factors),
        )
        for term in equation
    )
