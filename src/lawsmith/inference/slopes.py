"""An expression's value, and its derivatives in chosen symbols, in one pass each way."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.evaluate import evaluate, evaluate_function

# Passes the derivative of the whole in one node on to the symbols below that node.
Backward: TypeAlias = Callable[[Any], None]


def value_and_slopes(
    expression: sympy.Expr, values: Mapping[str, Any], wanted: Sequence[str], rows: int
) -> tuple[Vector, Matrix]:
    """The slopes are [symbol, row]. An exponent's slope treats a negative base by its size."""
    slopes, row_of = np.zeros((len(wanted), rows)), {name: k for k, name in enumerate(wanted)}

    def forward(node: sympy.Expr) -> tuple[Any, Backward | None]:
        if node.is_Symbol:
            if node.name not in row_of:
                return values[node.name], None
            row = slopes[row_of[node.name]]
            return values[node.name], lambda slope: row.__iadd__(slope)
        if node.is_Atom:
            return np.float64(float(node) if node.is_extended_real else np.nan), None
        parts, backwards = zip(*map(forward, node.args), strict=True)
        value = _value(node, parts)

        def backward(slope: Any) -> None:
            for k, onward in enumerate(backwards):
                if onward:
                    onward(slope * _partial(node, parts, value, k))

        return value, backward if any(backwards) else None

    with np.errstate(all="ignore"):
        value, backward = forward(expression)
        if backward:
            backward(1.0)
    slopes[~np.isfinite(slopes)] = 0  # Such as 0 · log 0, or 0 · ∞ where an exponential underflows.
    return np.full(rows, value, dtype=float), slopes


def _value(node: sympy.Expr, parts: Sequence[Any]) -> Any:
    if node.is_Add:
        return sum(parts)
    if node.is_Mul:
        return math.prod(parts)
    return np.power(*parts) if node.is_Pow else evaluate_function(node.func.__name__, parts)


def _partial(node: sympy.Expr, parts: Sequence[Any], value: Any, k: int) -> Any:
    if node.is_Add:
        return 1.0
    if node.is_Mul:
        return math.prod(part for j, part in enumerate(parts) if j != k)
    if node.is_Pow:
        base, exponent = parts
        return value * np.log(np.abs(base)) if k else exponent * np.power(base, exponent - 1)
    if isinstance(node, sympy.Min | sympy.Max):
        return parts[k] == value
    if isinstance(node, sympy.exp):
        return value
    if len(parts) == 1:
        return evaluate(_derivative(node.func), {"u": parts[0]}, np.size(value)).reshape(
            np.shape(value)
        )
    step = 1e-6 * np.abs(parts[k]) + 1e-12  # A Bessel function has no formula for one in its order.
    above, below = ([*parts[:k], parts[k] + h, *parts[k + 1 :]] for h in (step, -step))
    return (_value(node, above) - _value(node, below)) / (2 * step)


@cache
def _derivative(function: Any) -> sympy.Expr:
    u = sympy.Symbol("u", real=True)
    return sympy.S.Zero if function is sympy.sign else function(u).diff(u)
