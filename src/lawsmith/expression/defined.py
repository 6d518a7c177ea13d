"""Shapes that a user defines, such as f(u) = u/(1 + u**2). They follow the table's operators."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lawsmith.expression.export.code import numpy_text
from lawsmith.expression.formula import Formula, name, values
from lawsmith.expression.operators import OPERATORS, Operator
from lawsmith.expression.parse import is_function, read
from lawsmith.expression.text import full_text

MAX_LENGTH, MAX_DEPTH = 500, 20
ARGUMENT = "u"
_HEAD = re.compile(r"\s*([^\W\d]\w*)\s*\(\s*([^\W\d]\w*)\s*\)\s*")
# Each shape gets its code when it is first met, and keeps it for the life of the process.
_operators: list[Operator] = list(OPERATORS)
_codes: list[int] = list(range(len(OPERATORS)))
operator_of: Callable[[int], Operator] = _operators.__getitem__
code_at: Callable[[int], int] = _codes.__getitem__


class Defined(int):
    """The code of a user's shape. Another process may have given that shape another."""

    body: Formula  # In ARGUMENT.

    def __reduce__(self) -> tuple[Callable[[str], "Defined"], tuple[str]]:
        return code_for, (full_text(self.body),)


class Definition(NamedTuple):
    name: str
    body: Formula

    @property
    def code(self) -> Defined:
        return code_for(full_text(self.body))


def read_definition(text: str) -> Definition:
    head, _, rest = text.partition("=")
    if not (found := _HEAD.fullmatch(head)) or not rest.strip():
        raise ValueError(f'A definition has one argument, as in "f(u) = u/(1 + u)"; not {text!r}.')
    if is_function(found[1]):
        raise ValueError(f"{found[1]} is a function already. Give the definition another name.")
    body = read(rest, [found[2], "E"], MAX_DEPTH, MAX_LENGTH)
    if others := body.names - {found[2]}:
        raise ValueError(
            f"The definition of {found[1]} may use only {found[2]} and numbers, not {min(others)}. "
            "The search fits its scale and shift; for other constants, give a form."
        )
    body = body.substituted({found[2]: name(ARGUMENT)})
    u = np.geomspace(1e-3, 1e3, 200)
    probed = values(body, {ARGUMENT: np.append(-u, u)}, 2 * len(u)) if _is_plain(body) else u[:0]
    if len(np.unique(probed[np.isfinite(probed)])) < 2:
        raise ValueError(f"{found[1]} is not a real function that changes with {found[2]}.")
    return Definition(found[1], body)


def code_for(text: str) -> Defined:
    """`text` is a body in ARGUMENT."""
    for code, known in zip(_codes, _operators, strict=True):
        if known.name == text and isinstance(code, Defined):
            return code
    body = read(text)

    def at(u: str) -> str:
        return f"({numpy_text(body, lambda _: u)})"

    step = "(1e-6*abs({u}) + 1e-9)"
    slope = f"({at(f'({{u}} + {step})')} - {at(f'({{u}} - {step})')})/(2*{step})"
    code = Defined(len(_codes))
    code.body = body
    _operators.append(Operator(text, at("{u}"), (slope,)))
    _codes.append(code)
    return code


def _is_plain(body: Formula) -> bool:
    return all(node.kind != "list" for node in body.walk())
