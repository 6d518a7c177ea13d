"""To SymPy and back."""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import sympy

from lawsmith.arrays import Vector
from lawsmith.expression import formula as written
from lawsmith.expression.formula import PI, UNITY, Formula, call, negated, number, quotient, total
from lawsmith.expression.operators import BY_NAME
from lawsmith.expression.parse import function, read
from lawsmith.expression.text import full_text

MAX_POWER_DIGITS = 10_000


def to_sympy(formula: Formula) -> sympy.Expr:
    """In SymPy's standard form, except around a shifted exponential or a centre.

    SymPy would turn exp(-0.36*(x - 2009.3)) into 1e314*exp(-0.36*x), which overflows.
    """
    return _build(formula, False)[0]


def parse(text: str, variables: Collection[str] = ()) -> sympy.Expr:
    formula = read(text, variables)
    try:
        return to_sympy(formula)
    except OverflowError as error:
        raise ValueError(f"Cannot read the formula {text[:80]!r}: {error}.") from None


@lru_cache(maxsize=1024)
def from_sympy(expression: sympy.Expr) -> Formula:
    if isinstance(expression, sympy.Tuple):
        return call("list", *map(from_sympy, expression))
    if expression.is_Symbol:
        return written.name(expression.name)
    if expression.is_Integer and abs(expression) < 1e308:
        return number(int(expression))
    if expression in (sympy.pi, sympy.E):
        return PI if expression is sympy.pi else call("exp", UNITY)
    if expression.is_Rational and max(abs(expression.p), expression.q) < 1e308:
        return quotient([number(expression.p)], [number(expression.q)])
    if expression.is_Atom:
        return number(float(expression) if expression.is_extended_real else math.nan)
    if expression.is_Add:
        return total(map(from_sympy, expression.as_ordered_terms()))
    if expression.is_Mul or _divides(expression):
        return _product(expression)
    if expression.is_Pow and expression.exp is sympy.S.Half:
        return call("sqrt", from_sympy(expression.base))
    spelling = "pow" if expression.is_Pow else expression.func.__name__
    return function(spelling, [from_sympy(part) for part in expression.args])


def evaluate(expression: sympy.Expr, columns: Mapping[str, Any], rows: int) -> Vector:
    """One float a row, NaN where the expression is not a real number. No code is generated."""
    return written.values(from_sympy(expression), columns, rows)


def to_text(expression: sympy.Expr) -> str:
    return full_text(from_sympy(expression))


def complexity(expression: sympy.Expr) -> int:
    """Operators, constants and features: equation 6 of the GINN-LP paper."""
    return sum(1 for _ in sympy.preorder_traversal(expression))


def _divides(node: sympy.Expr) -> bool:
    return bool(node.is_Pow and node.exp.is_Rational and node.exp < 0)


def _product(expression: sympy.Expr) -> Formula:
    above, below, negative = [], [], False
    for part in expression.as_ordered_factors():
        if part.is_Number and part.is_extended_negative:
            part, negative = -part, not negative
        if part.is_Rational:
            above += [sympy.Integer(part.p)] * (part.p != 1)
            below += [sympy.Integer(part.q)] * (part.q != 1)
        elif _divides(part):
            below.append(sympy.Pow(part.base, -part.exp, False) if part.exp != -1 else part.base)
        else:
            above.append(part)
    result = quotient(map(from_sympy, above), map(from_sympy, below))
    return negated(result) if negative else result


def _undistributed(parts: list[sympy.Expr]) -> sympy.Expr:
    """One flat product with one number, which is not multiplied into a bracket."""
    factors = [factor for part in parts for factor in sympy.Mul.make_args(part)]
    coefficient = sympy.Mul(*(factor for factor in factors if factor.is_Number))
    others = [factor for factor in factors if not factor.is_Number]
    return sympy.Mul(*[coefficient] * (coefficient is not sympy.S.One), *others, evaluate=False)


def _is_centred(product: Formula) -> bool:
    """Whether it is (x − centre)/width."""
    match product.parts:
        case (Formula("sum", (Formula("name"), centre)), Formula("over", (Formula("number"),))):
            return not centre.names
    return False


def _build(formula: Formula, as_written: bool) -> tuple[Any, bool]:
    """The expression, and whether it had to be left as it is written."""
    kind, value = formula.kind, formula.value
    if kind == "number":
        return sympy.Integer(value) if isinstance(value, int) else sympy.Float(value), False
    if kind in ("name", "pi"):
        return sympy.pi if kind == "pi" else sympy.Symbol(value), False
    built = [_build(part, as_written) for part in formula.parts]
    parts, fragile = [part for part, _ in built], any(flag for _, flag in built)
    if kind == "exp" and parts[0].is_Add and any(term.is_Float for term in parts[0].args):
        parts, fragile = [_build(formula.parts[0], True)[0]], True
    if kind == "product" and _is_centred(formula):
        fragile = True
    if kind == "list":
        return tuple(parts), False
    plain = not (fragile or as_written) or all(part.is_Number for part in parts)
    if kind == "sum":
        return sympy.Add(*parts, evaluate=plain), fragile
    if kind in ("product", "minus"):
        parts = [sympy.S.NegativeOne] * (kind == "minus") + parts
        return sympy.Mul(*parts) if plain else _undistributed(parts), fragile
    if kind == "over":
        return sympy.Pow(parts[0], -1, evaluate=plain), fragile
    if kind == "pow" and parts[1].is_Number and parts[1].is_finite:
        # SymPy would work out 9**9**9 in full, in one step that nothing can interrupt.
        sizes = [max(abs(n.p), n.q) for n in parts[0].atoms(sympy.Rational)]
        if abs(parts[1]) * math.log10(max([*sizes, 1])) > MAX_POWER_DIGITS:
            raise OverflowError("an exponent is too large")
    if kind == "faddeeva":  # SymPy has no name for it.
        points = (parts[1] + sign * sympy.I * parts[0] for sign in (1, -1))
        return sum(sympy.exp(z**2) * sympy.erfc(z) for z in points) / 2, fragile
    op = BY_NAME[kind]
    # SymPy would spend seconds on trying to order the arguments of Max and Min.
    options = {} if plain and kind not in ("max", "min") else {"evaluate": False}
    return getattr(sympy, op.sympy or op.name)(*parts, *op.sympy_extra, **options), fragile
