"""Read a formula from text without executing it."""

import ast
import math
import re
from collections.abc import Callable, Collection
from functools import partial

import sympy

from lawsmith.equation.evaluate import KNOWN_FUNCTIONS

# Far above any formula that a person reads; they keep parsing quick.
MAX_LENGTH = 20_000
MAX_DEPTH = 200
MAX_POWER_DIGITS = 10_000

_CONSTANTS = {"pi": sympy.pi, "E": sympy.E, "nan": sympy.nan, "oo": sympy.oo, "zoo": sympy.zoo}
_FUNCTIONS: dict[str, Callable[[sympy.Expr], sympy.Expr]] = {
    **{name: getattr(sympy, name) for name in KNOWN_FUNCTIONS},
    "sqrt": sympy.sqrt,
    "cbrt": sympy.cbrt,
    "abs": sympy.Abs,
    "ln": sympy.log,
    "log10": lambda x: sympy.log(x, 10),
    "arcsin": sympy.asin,
    "arccos": sympy.acos,
    "arctan": sympy.atan,
}
# Unevaluated, or SymPy would spend seconds on trying to order the arguments.
_OF_TWO: dict[str, Callable[[sympy.Expr, sympy.Expr], sympy.Expr]] = {
    "Min": partial(sympy.Min, evaluate=False),
    "Max": partial(sympy.Max, evaluate=False),
    "besselj": sympy.besselj,
    "besseli": sympy.besseli,
}
# A name that is not the tail of a number such as 1e5.
_NAME = re.compile(r"Symbol\('(?P<quoted>[^\W\d]\w*)'\)|(?<![\w.])[^\W\d]\w*")


def parse(text: str, variables: Collection[str] = (), max_depth: int = MAX_DEPTH) -> sympy.Expr:
    """The expression that `text` spells, with `^` or `**` for powers.

    Every name is a plain symbol, also `I`, `gamma` and `lambda`. The exceptions are `pi` and
    `E`, which are the constants unless they are listed in `variables` or written Symbol('E').
    """
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A formula may have {MAX_LENGTH:,} characters; this has {len(text):,}.")
    # Python's parser refuses keywords and folds µ into μ, so it sees stand-ins for the names.
    names: list[str] = []
    quoted: set[int] = set()

    def stand_in(match: re.Match[str]) -> str:
        names.append(match["quoted"] or match.group())
        if match["quoted"]:
            quoted.add(len(names) - 1)
        return f"_{len(names) - 1}"

    def build(node: ast.expr, depth: int) -> sympy.Expr:
        if depth > max_depth:
            raise ValueError(f"it is nested more than {max_depth} deep")
        match node:
            case ast.Constant(int(value)):
                return sympy.Integer(value)
            case ast.Constant(float(value)):
                return sympy.Float(value)
            case ast.Name(index):
                name = names[int(index[1:])]
                is_constant = (
                    name in _CONSTANTS and name not in variables and int(index[1:]) not in quoted
                )
                return _CONSTANTS[name] if is_constant else sympy.Symbol(name)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return (-1 if isinstance(sign, ast.USub) else 1) * build(operand, depth + 1)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                # A long sum is a chain of left operands, which is not nesting.
                return _OPERATORS[type(operator)](build(left, depth), build(right, depth + 1))
            case ast.Call(ast.Name(index), [argument], []):
                name = names[int(index[1:])]
                if name not in _FUNCTIONS:
                    raise ValueError(f"{name} is not one of {', '.join(sorted(_FUNCTIONS))}")
                return _FUNCTIONS[name](build(argument, depth + 1))
            case ast.Call(ast.Name(index), [x, y], []) if names[int(index[1:])] in _OF_TWO:
                return _OF_TWO[names[int(index[1:])]](build(x, depth + 1), build(y, depth + 1))
            case ast.Call(
                ast.Name(index),
                [
                    ast.Tuple([ast.Tuple(a), ast.Tuple(b)]),
                    ast.Tuple([ast.Tuple(c), ast.Tuple(d)]),
                    z,
                ],
                [],
            ) if names[int(index[1:])] == "meijerg":
                groups = ([build(part, depth + 1) for part in group] for group in (a, b, c, d))
                return sympy.meijerg(*groups, build(z, depth + 1))
        raise ValueError("only numbers, names, + - * / ** and functions of one argument may appear")

    try:
        source = _NAME.sub(stand_in, " ".join(text.split())).replace("^", "**")
        return build(ast.parse(source, mode="eval").body, 0)
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else str(error)
        raise ValueError(f"Cannot read the formula {text[:80]!r}: {reason}.") from None


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    # SymPy would work out 9**9**9 in full, in one step that nothing can interrupt.
    if exponent.is_Number and exponent.is_finite:
        sizes = [max(abs(n.p), n.q) for n in base.atoms(sympy.Rational)]
        if abs(exponent) * math.log10(max([*sizes, 1])) > MAX_POWER_DIGITS:
            raise ValueError("an exponent is too large")
    return base**exponent


_OPERATORS: dict[type, Callable[[sympy.Expr, sympy.Expr], sympy.Expr]] = {
    ast.Add: lambda a, b: a + b,
    ast.Sub: lambda a, b: a - b,
    ast.Mult: lambda a, b: a * b,
    ast.Div: lambda a, b: a / b,
    ast.Pow: _power,
}
