"""The value of a SymPy expression, found by walking it: no code is generated or run."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from scipy import special

from lawsmith.arrays import Vector
from lawsmith.equation.structure import FUNCTIONS
from lawsmith.meijer.function import meijerg

_SHARED_NAMES = (*FUNCTIONS[1:], "asinh", "acosh", "atanh", "sign")


def _functions(library: Any) -> dict[str, Callable[..., Any]]:
    return {name: getattr(library, name) for name in _SHARED_NAMES} | {
        "Abs": abs,
        "cot": lambda x: 1 / library.tan(x),
        "sec": lambda x: 1 / library.cos(x),
        "csc": lambda x: 1 / library.sin(x),
        "coth": lambda x: 1 / library.tanh(x),
        "sech": lambda x: 1 / library.cosh(x),
    }


def _meijerg_where_finite(a: Any, b: Any, z: Any) -> Vector:
    finite, values = np.isfinite(z), np.full(np.shape(z), np.nan)
    values[finite] = meijerg(a, b, np.asarray(z)[finite])
    return values


KNOWN_FUNCTIONS = frozenset(_functions(np))
# Symbolic Pursuit's formulas also have these, of several arguments.
_NUMPY = _functions(np) | {
    "Min": lambda *values: reduce(np.minimum, values),
    "Max": lambda *values: reduce(np.maximum, values),
    "besselj": special.jv,
    "besseli": special.iv,
    "meijerg": _meijerg_where_finite,
}
_MPMATH = _functions(mpmath) | {
    "Min": min,
    "Max": max,
    "besselj": mpmath.besselj,
    "besseli": mpmath.besseli,
    "meijerg": mpmath.meijerg,
}


def evaluate(expression: sympy.Expr, columns: Mapping[str, Any], rows: int) -> Vector:
    """One float a row, NaN where the expression is not a real number. Never warns."""

    def number(atom: sympy.Expr) -> np.float64:
        return np.float64(float(atom) if atom.is_extended_real else np.nan)

    with np.errstate(all="ignore"):
        return np.full(rows, _walk(expression, columns, number, _NUMPY), dtype=float)


def nan_where_undefined(values: Vector) -> Vector:
    """With one warning, which points at the caller of `predict`."""
    if (undefined := ~np.isfinite(values)).any():
        warnings.warn(
            f"The equation is undefined on {undefined.sum()} of {len(values)} rows; "
            "their predictions are NaN.",
            RuntimeWarning,
            stacklevel=3,
        )
    return np.where(undefined, np.nan, values)


def evaluate_function(name: str, arguments: Sequence[Any]) -> Any:
    return _NUMPY[name](*arguments)


def evaluate_precisely(expression: sympy.Expr, point: Mapping[str, Any]) -> Any:
    """The value at one point, at mpmath's working precision."""
    return _walk(expression, point, lambda atom: atom._to_mpmath(mpmath.mp.prec), _MPMATH)


def _walk(
    expression: sympy.Expr,
    values: Mapping[str, Any],
    number: Callable[[sympy.Expr], Any],
    functions: Mapping[str, Callable[..., Any]],
) -> Any:
    if isinstance(expression, sympy.Tuple):
        return [_walk(part, values, number, functions) for part in expression]
    if expression.is_Symbol:
        return values[expression.name]
    if expression.is_Atom:
        return number(expression)
    arguments = (_walk(part, values, number, functions) for part in expression.args)
    if expression.is_Add:
        return sum(arguments)
    if expression.is_Mul:
        return math.prod(arguments)
    if expression.is_Pow:
        return pow(*arguments)
    name = expression.func.__name__
    if name not in functions:
        raise ValueError(f"Unknown function {name}. Known: {', '.join(sorted(functions))}.")
    return functions[name](*arguments)
