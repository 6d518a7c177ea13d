"""The points on which two formulas are compared."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import sympy

from lawsmith.arrays import Vector
from lawsmith.expression.symbolic import evaluate

POINTS = 2000


@dataclass(frozen=True)
class Domain:
    """Seeded points of a box at which the truth is defined, and its values there."""

    truth: sympy.Expr
    columns: dict[str, Vector]
    values: Vector

    def of(self, expression: sympy.Expr, constants: Mapping[str, float] | None = None) -> Vector:
        return evaluate(expression, {**self.columns, **(constants or {})}, len(self.values))

    def error(self, expression: sympy.Expr) -> float:
        """RMS error relative to the truth's RMS; NaN if undefined anywhere."""
        miss = np.hypot.reduce(self.of(expression) - self.values, initial=0.0)
        return 0.0 if miss == 0 else float(miss / np.hypot.reduce(self.values, initial=0.0))

    @property
    def row_sizes(self) -> Vector:
        """Divisors that give every point a say, however many decades the truth spans."""
        sizes = np.abs(self.values) + np.median(np.abs(self.values))
        return np.where(sizes > 0, sizes, 1.0)


def make_domain(truth: sympy.Expr, ranges: Mapping[str, tuple[float, float]]) -> Domain:
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(*ranges[name], POINTS) for name in sorted(ranges)}
    values = evaluate(truth, columns, POINTS)
    defined = np.isfinite(values)
    if defined.sum() < POINTS / 50:
        raise ValueError(f"The truth {truth} is undefined on nearly all of the given ranges.")
    return Domain(truth, {name: x[defined] for name, x in columns.items()}, values[defined])
