"""Undo the left-hand side of a form such as log(y) = …."""

from collections.abc import Mapping

import sympy

from lawsmith.arrays import Vector
from lawsmith.equation.evaluate import evaluate

_INVERSES = {
    sympy.log: sympy.exp,
    sympy.sinh: sympy.asinh,
    sympy.tanh: sympy.atanh,
    sympy.asin: sympy.sin,
    sympy.atan: sympy.tan,
    sympy.acos: sympy.cos,
}
_INVERSES |= {inverse: function for function, inverse in _INVERSES.items()}


def solved_for(left: sympy.Expr, target: str, right: sympy.Expr) -> sympy.Expr:
    """The target, from left = right. Roots and inverse functions take their principal branch."""
    symbol = sympy.Symbol(target)
    while left != symbol:
        holding = [part for part in left.args if part.has(symbol)]
        if len(holding) != 1:
            raise ValueError(f"The left-hand side must hold {target} exactly once.")
        (inner,) = holding
        others = [part for part in left.args if part is not inner]
        if left.is_Add:
            right -= sympy.Add(*others)
        elif left.is_Mul:
            right /= sympy.Mul(*others)
        elif left.is_Pow:
            as_base = inner is left.base
            right = right ** (1 / left.exp) if as_base else sympy.log(right) / sympy.log(left.base)
        elif left.func in _INVERSES:
            right = _INVERSES[left.func](right)
        else:
            raise ValueError(f"The left-hand side cannot be solved for {target}: {left.func}.")
        left = inner
    return right


def target_values(
    left: sympy.Expr, target: str, sides: Vector, columns: Mapping[str, Vector]
) -> Vector:
    """The target on each row, where the left-hand side has the values `sides`."""
    side = sympy.Symbol("left side")
    return evaluate(solved_for(left, target, side), {**columns, side.name: sides}, len(sides))
