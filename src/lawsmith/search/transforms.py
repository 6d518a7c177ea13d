"""A table seen in other terms: y = level + scale · F(quantities), with F still to find.

The search is strongest on functions of monomials. A law in 1 − x, in a few groups, or beside
known terms becomes one of those once the rows are put in its own terms.
"""

from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ONE, derived
from lawsmith.expression.structure import ID, Factor, Power, Sum, Term, power, times
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.objective import Objective

UNIT = Term(ONE)


class Transform(NamedTuple):
    quantities: tuple[Sum, ...] | None = None  # None keeps the features.
    scale: Term = UNIT
    level: Sum = ()

    def on(self, rows: Objective) -> Objective | None:
        """None unless every quantity is defined on every row."""
        if self == Transform():
            return rows
        size = values_of((self.scale,), rows)
        target = (rows.target() - values_of(self.level, rows)) / size
        if self.quantities is None:
            return rows.with_target(target, size) if np.isfinite(target).all() else None
        columns = np.array([values_of(quantity, rows) for quantity in self.quantities])
        is_defined = np.isfinite(columns).all() and np.isfinite(target).all()
        return rows.with_table(columns, target, size) if is_defined else None

    def expanded(self, equation: Sum, rows: Objective) -> Sum:
        """From F to an equation of y and the features."""
        own = equation if self.quantities is None else self._substituted(equation, rows)
        level = (times(term, 1.0) for term in self.level)
        return normalise((*level, *(product(term, self.scale, rows) for term in own)), rows)

    def _substituted(self, equation: Sum, rows: Objective) -> Sum:
        terms = []
        for coefficient, powers, factors in equation:
            inner = tuple(Factor(f, self._substituted(u, rows), v) for f, u, v in factors)
            term = Term(coefficient, (), inner)
            for own in powers:
                match self.quantities[own.feature]:  # type: ignore[index]
                    case (Term(1, (Power(j, 1, _),), ()),):
                        part = Term(ONE, (power(j, own.exponent, own.odd, rows.signed[j]),))
                    case quantity:
                        part = Term(ONE, (), (Factor(ID, quantity, own.exponent),))
                term = product(term, part, rows)
            terms.append(term)
        return tuple(terms)


def of_groups(groups: Matrix, monomial: Vector) -> Transform:
    """From exponents [group, feature], and those of the scale."""
    return Transform(tuple((monomial_of(group),) for group in groups), monomial_of(monomial))


def monomial_of(exponents: Vector) -> Term:
    return Term(ONE, tuple(Power(j, derived(w)) for j, w in enumerate(exponents.tolist()) if w))


def column(feature: int) -> Term:
    return Term(ONE, (Power(feature, ONE),))


def values_of(equation: Sum, rows: Objective) -> Vector:
    """In its own units."""
    return predictions(equation, rows) * rows.scales[-1]
