"""Read a formula from text without executing it."""

import ast
import math
import re
from collections.abc import Callable, Collection, Mapping

from lawsmith.expression.formula import PI, UNITY, Formula, call, name, number
from lawsmith.expression.operators import FUNCTIONS

# Far above any formula that a person reads; they keep parsing quick.
MAX_LENGTH = 20_000
MAX_DEPTH = 200

_CONSTANTS = {"pi": PI, "E": call("exp", UNITY), "oo": number(math.inf)}
_CONSTANTS |= dict.fromkeys(("nan", "zoo"), number(math.nan))
_SPELLINGS = {word: op for op in FUNCTIONS[1:] for word in (op.sympy, *op.aliases) if word}
_SPELLINGS |= {op.name: op for op in FUNCTIONS[1:]}
_CHAINS = {ast.Add: "sum", ast.Sub: "sum", ast.Mult: "product", ast.Div: "product"}
_INVERTING = {ast.Sub: "minus", ast.Div: "over"}
# A name that is not the tail of a number such as 1e5.
_NAME = re.compile(r"Symbol\('(?P<quoted>[^\W\d]\w*)'\)|(?<![\w.])[^\W\d]\w*")


def read(
    text: str,
    variables: Collection[str] = (),
    max_depth: int = MAX_DEPTH,
    max_length: int = MAX_LENGTH,
    defined: Mapping[str, Formula] = {},
    named: Callable[[str, list[Formula]], Formula | None] = lambda *_: None,
) -> Formula:
    """The formula that `text` spells, with `^` or `**` for powers.

    Every name is a plain symbol, also `I`, `gamma` and `lambda`. The exceptions are `pi` and
    `E`, which are the constants unless they are listed in `variables` or written Symbol('E').
    A call of a `defined` function becomes its body, which has one name. `named` gives the
    formula for a call of any other that it knows.
    """
    if len(text) > max_length:
        raise ValueError(f"A formula may have {max_length:,} characters; this has {len(text):,}.")
    # Python's parser refuses keywords and folds µ into μ, so it sees stand-ins for the names.
    words: list[re.Match[str]] = []

    def stand_in(match: re.Match[str]) -> str:
        words.append(match)
        return f"_{len(words) - 1}"

    def build(node: ast.expr, depth: int, in_list: bool = False) -> Formula:
        if depth > max_depth:
            raise ValueError(f"it is nested more than {max_depth} deep")
        match node:
            case ast.Constant(int(value) | float(value)):
                return number(value if value < 1e308 else float(value))
            case ast.Name(index):
                word = words[int(index[1:])]
                is_constant = word[0] in _CONSTANTS and word[0] not in variables
                return _CONSTANTS[word[0]] if is_constant else name(word["quoted"] or word[0])
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                inner = build(operand, depth + 1)
                return call("minus", inner) if isinstance(sign, ast.USub) else inner
            case ast.BinOp(left, ast.Pow(), right):
                return call("pow", build(left, depth + 1), build(right, depth + 1))
            case ast.BinOp(op=operator) if kind := _CHAINS.get(type(operator)):
                parts = []  # A long sum is a chain of left operands, which is not nesting.
                while isinstance(node, ast.BinOp) and _CHAINS.get(type(node.op)) == kind:
                    part, inverting = build(node.right, depth + 1), _INVERTING.get(type(node.op))
                    parts.append(call(inverting, part) if inverting else part)
                    node = node.left
                return call(kind, build(node, depth), *reversed(parts))
            case ast.Tuple(items) if in_list:
                return call("list", *(build(item, depth + 1, True) for item in items))
            case ast.Call(ast.Name(index), arguments, []):
                spelling = words[int(index[1:])][0]
                parts = [build(part, depth + 1, spelling == "meijerg") for part in arguments]
                if (body := defined.get(spelling)) is None:
                    return named(spelling, parts) or function(spelling, parts)
                if len(parts) != 1:
                    raise ValueError(f"{spelling} takes 1 argument")
                if len(list(body.walk())) * len(list(parts[0].walk())) > MAX_LENGTH:
                    raise ValueError(f"it is too long once {spelling} is written out")
                return body.substituted(dict.fromkeys(body.names, parts[0]))
        raise ValueError("only numbers, names, + - * / ** and functions may appear")

    try:
        source = _NAME.sub(stand_in, " ".join(text.split())).replace("^", "**")
        return build(ast.parse(source, mode="eval").body, 0)
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else str(error)
        raise ValueError(f"Cannot read the formula {text[:80]!r}: {reason}.") from None


def is_function(word: str) -> bool:
    return word in _SPELLINGS or word == "cbrt"


def function(spelling: str, parts: list[Formula]) -> Formula:
    """A call of an operator, by any of its names."""
    for op in FUNCTIONS:
        if op.sympy == spelling and parts[op.arity :] == [*map(number, op.sympy_extra)] != []:
            return call(op.name, *parts[: op.arity])
    if spelling == "cbrt" and len(parts) == 1:
        return call("pow", parts[0], call("product", UNITY, call("over", number(3))))
    if spelling not in _SPELLINGS:
        known = ", ".join(sorted(op.name for op in FUNCTIONS[1:]))
        raise ValueError(f"{spelling} is not one of {known}")
    op = _SPELLINGS[spelling]
    if op.name in ("max", "min") and len(parts) > 2:
        parts = [parts[0], function(spelling, parts[1:])]
    if len(parts) != op.arity:
        raise ValueError(f"{spelling} takes {op.arity} argument{'s' * (op.arity > 1)}")
    if op.name == "meijerg" and [_depth(part) for part in parts] != [2, 2, 0]:
        raise ValueError("meijerg takes two pairs of lists, and then its argument")
    return Formula(op.name, tuple(parts), op.name if spelling == op.sympy else spelling)


def _depth(formula: Formula) -> int:
    return (formula.kind == "list") and 1 + max(map(_depth, formula.parts), default=0)
