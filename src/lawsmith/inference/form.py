"""Read a form of the user's own, such as log(y) = b1 - b2*x."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy

from lawsmith.equation.parse import parse
from lawsmith.inference.sides import solved_for

MAX_LENGTH, MAX_DEPTH, MAX_CONSTANTS = 2000, 40, 50


@dataclass(frozen=True)
class Form:
    left: sympy.Expr
    right: sympy.Expr
    constants: tuple[str, ...]


def read_form(text: str, names: Sequence[str], symbols: Sequence[str]) -> Form:
    """`names` and `symbols` end with the target's. Any other name in the text is a constant."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A form may have {MAX_LENGTH:,} characters; this has {len(text):,}.")
    *sides, last = with_symbols(text, dict(zip(names, symbols, strict=True))).split("=")
    if len(sides) > 1:
        raise ValueError(f"The form {text!r} has more than one = sign.")
    target = symbols[-1]
    # E is far likelier an energy than Euler's number.
    left, right = (parse(side, [*symbols, "E"], MAX_DEPTH) for side in [*(sides or [target]), last])
    if right.has(sympy.I, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.meijerg):
        raise ValueError(f"The form {text!r} is not a real, finite formula of known functions.")
    in_left, in_right = ({symbol.name for symbol in side.free_symbols} for side in (left, right))
    if target in in_right:
        raise ValueError(f"The target {target} may only stand on the left of the form {text!r}.")
    if unknown := in_left - set(symbols):
        raise ValueError(
            f"The left-hand side may hold the target {target} and columns, but not {min(unknown)}."
        )
    solved_for(left, target, right)
    constants = sorted(in_right - set(symbols), key=_naturally)
    if len(constants) > MAX_CONSTANTS:
        raise ValueError(f"A form may have {MAX_CONSTANTS} constants; this has {len(constants)}.")
    if len(constants) > 1 and not (in_right | in_left) & set(symbols[:-1]):
        raise ValueError(
            f"The form {text!r} uses no column. The columns are {', '.join(symbols[:-1])}."
        )
    return Form(left, right, tuple(constants))


def with_symbols(text: str, symbol_of: Mapping[str, str]) -> str:
    """A column whose name is no identifier is written in quotes or backticks."""
    for name in sorted(symbol_of, key=len, reverse=True):
        for quote in "\"'`":
            text = text.replace(f"{quote}{name}{quote}", f" {symbol_of[name]} ")
    return text


def _naturally(name: str) -> list[tuple[str, int]]:
    return [(word, int(number or -1)) for word, number in re.findall(r"(\D+)(\d*)", name)]
