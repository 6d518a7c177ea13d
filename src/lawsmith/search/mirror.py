"""A search sees each column with its longer side positive, so that no sign changes its course."""

from dataclasses import replace
from typing import NamedTuple

from lawsmith.expression.structure import Factor, Sum, Term, power
from lawsmith.expression.tidy import tidy
from lawsmith.fitting.columns import leans_negative
from lawsmith.fitting.constraints import ANY_SHAPE, Constraints
from lawsmith.fitting.objective import Objective


class Mirror(NamedTuple):
    """It negates these columns, and undoes that."""

    columns: tuple[int, ...] = ()
    target: bool = False

    @classmethod
    def of(cls, rows: Objective, constraints: Constraints = ANY_SHAPE) -> "Mirror":
        """A temperature's sign means something, and so does a target's that must stay positive."""
        columns = (j for j in rows.own if j not in dict(rows.absolute_zeros))
        return cls(
            tuple(j for j in columns if rows.signed[j] and leans_negative(rows.x[j])),
            leans_negative(rows.target()) and not constraints.positive,
        )

    def __bool__(self) -> bool:
        return bool(self.columns or self.target)

    def rows(self, rows: Objective) -> Objective:
        return rows.negated(self.columns, self.target) if self else rows

    def equation(self, equation: Sum, rows: Objective) -> Sum:
        """As an equation of `rows`, which are on the other side."""

        def mirrored(total: Sum, is_negated: bool) -> Sum:
            terms = []
            for coefficient, powers, factors in total:
                own = [p for p in powers if rows.column_of(p.feature) in self.columns]
                new = {p: power(p.feature, p.exponent, p.odd, rows.signed[p.feature]) for p in own}
                turns = is_negated + sum(p.odd for p in own)
                terms.append(
                    Term(
                        -coefficient if turns % 2 else coefficient,
                        tuple(new.get(p, p) for p in powers),
                        tuple(Factor(f, mirrored(u, False), v) for f, u, v in factors),
                    )
                )
            return tuple(terms)

        return tidy(mirrored(equation, self.target)) or equation if self else equation

    def constraints(self, shape: Constraints) -> Constraints:
        if not (self and shape):
            return shape
        ends = [
            (-high, -low) if j in self.columns else (low, high)
            for j, (low, high) in enumerate(zip(shape.low, shape.high, strict=True))
        ]
        low, high = zip(*ends, strict=True)
        turned = [j for j, _ in shape.trends if (j in self.columns) != self.target]
        return replace(shape, low=low, high=high, reversed_trends=tuple(turned))
