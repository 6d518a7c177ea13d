"""A fitted term in the user's own columns and units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.symbolic import evaluate
from lawsmith.meijer.parameters import Family
from lawsmith.pursuit.backfitting import Ridge
from lawsmith.pursuit.g_shapes import GShape
from lawsmith.pursuit.projection import Affine, Clipped

# Beyond the data, a curve is cut off once it strays this share of its range from that range.
OVERSHOOT = 0.3
EXACT_LOSS = 1e-12  # A model this good is the black box's own law, and may be followed anywhere.


@dataclass(frozen=True, eq=False)
class Term:
    """weight · g(z), where z = direction · x + offset, held between `low` and `high`."""

    weight: float
    direction: pd.Series  # By feature, in the inverse of its units.
    offset: float
    low: float
    high: float
    _ridge: Ridge = field(repr=False)
    _seen: Vector = field(repr=False)  # Percentiles of z over the points.

    @property
    def name(self) -> str:
        """The kind of curve: "linear", "exp", "sin", "bessel", "meijerg" and so on."""
        return self._ridge.shape.name

    @property
    def family(self) -> Family | None:
        """(m, n, p, q), unless the curve is one of the named functions."""
        return self._ridge.shape.family if isinstance(self._ridge.shape, GShape) else None

    def curve(self, z: sympy.Expr) -> sympy.Expr:
        """weight · g(z)"""
        return number(self.weight) * self._ridge.shape.expression(self._ridge.parameters, z)

    def variable(self) -> sympy.Expr:
        """z, in the features."""
        parts = (number(v) * sympy.Symbol(str(name)) for name, v in self.direction.items())
        z = sympy.Add(number(self.offset), *parts)
        if self.low > -math.inf:
            z = sympy.Max(z, self.low, evaluate=False)
        return sympy.Min(z, self.high, evaluate=False) if self.high < math.inf else z

    def __repr__(self) -> str:
        return f"Term({sympy.N(self.curve(sympy.Symbol('z')), 4)})"


def number(value: float) -> sympy.Expr:
    whole = abs(value) < 1000 and float(value).is_integer()
    return sympy.Integer(int(value)) if whole else sympy.Float(value)


def unclipped(term: Term, X: Matrix) -> Any:
    return X @ term.direction.to_numpy() + term.offset


def values_at(term: Term, z: Vector) -> Vector:
    """Where the formula exceeds the range of a float, a huge number stands in for it."""
    huge = np.finfo(float).max / 1e3
    values = evaluate(term.curve(sympy.Symbol("z")), {"z": z.clip(term.low, term.high)}, len(z))
    return values.clip(-huge, huge)


def total(intercept: float, terms: Sequence[Term], X: Matrix) -> Vector:
    return sum((values_at(term, unclipped(term, X)) for term in terms), np.full(len(X), intercept))


def derivatives(term: Term, x0: Vector, order: int) -> list[float]:
    """weight · g⁽ⁿ⁾ at the point, for n from 1 to `order`; zeros where z is held."""
    z, ridge = float(unclipped(term, x0)), term._ridge
    if not term.low <= z <= term.high:
        return [0.0] * order
    return [
        term.weight * ridge.shape.derivative(ridge.parameters, z, n) for n in range(1, order + 1)
    ]


def limits(ridge: Ridge, projection: Affine | Clipped, loss: float) -> tuple[float, float]:
    """How far z may go: as far as the curve is defined and, within the box of inputs, tame."""
    shape, parameters = ridge.shape, ridge.parameters
    (scale, shift), (low, high) = shape.variable(parameters), shape.domain(parameters)
    low = max(low, scale * projection.floor + shift)
    if loss < EXACT_LOSS or shape.name == "linear":
        return low, high
    slopes, offset = projection.line(ridge.direction)
    t = np.maximum(slopes @ projection.extent + offset, projection.floor)
    inside = shape.values(parameters, np.linspace(max(t.min(), 0), t.max(), 200))
    middle, allowed = (inside.max() + inside.min()) / 2, (0.5 + OVERSHOOT) * np.ptp(inside)
    found = []
    corners = offset + slopes.clip(max=0).sum(), offset + slopes.clip(min=0).sum()
    for edge, corner, end in zip((t.min(), t.max()), corners, (low, high), strict=True):
        outward = np.linspace(edge, corner + 0.2 * np.sign(corner - t.mean()), 400)
        z = (scale * outward + shift).clip(low, high)
        wild = ~(np.abs(shape.values(parameters, (z - shift) / scale) - middle) <= allowed)
        found.append(float(z[max(wild.argmax() - 1, 0)]) if wild.any() else end)
    return found[0], found[1]
