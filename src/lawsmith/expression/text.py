"""A formula on one line: for a person, for a saved model, and in programming languages."""

import builtins
import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from lawsmith.expression.formula import Formula, without_sign
from lawsmith.expression.operators import BY_NAME

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)  # How tightly each binds.


@dataclass(frozen=True)
class Language:
    function: Callable[[Formula, list[str]], str]  # Of a call and its arguments' texts.
    name: Callable[[str], str] = str
    number: Callable[[float], str] = repr
    pi: str = "pi"
    power: str | None = "**"  # None if it is a function.
    sign_binds_first: bool = False  # In a spreadsheet, -x^2 is (-x)^2.

    def write(self, formula: Formula, at_least: int = SUM) -> str:
        """In brackets if it binds less tightly than `at_least`."""
        text, binding = self._bare(formula)
        return text if binding >= at_least else f"({text})"

    def _bare(self, formula: Formula) -> tuple[str, int]:
        kind, parts = formula.kind, formula.parts
        if kind == "number":
            return self.number(formula.value), ATOM
        if kind in ("name", "pi"):
            return self.pi if kind == "pi" else self.name(formula.value), ATOM
        if kind == "sum":
            text = self.write(parts[0])
            for part in parts[1:]:
                rest = without_sign(part)
                text += f" {'-' if rest else '+'} {self._after_sign(rest or part)}"
            return text, SUM
        if kind == "product":
            text = self.write(parts[0], PRODUCT)
            for part in parts[1:]:
                sign, operand = ("/", part.parts[0]) if part.kind == "over" else ("*", part)
                text += sign + self.write(operand, POWER)
            return text, PRODUCT
        if kind == "over":
            return f"{self.number(1)}/{self.write(parts[0], POWER)}", PRODUCT
        if kind == "minus":
            (inner,) = parts
            first = inner
            while first.kind == "product":
                first = first.parts[0]
            if self.sign_binds_first and first.kind == "pow":
                return f"-({self.write(inner)})", SIGN
            return "-" + self._after_sign(inner), PRODUCT
        if kind == "pow" and self.power:
            return self.power.join(self.write(part, ATOM) for part in parts), POWER
        texts = [self.write(part) for part in parts]
        if kind == "list":
            return f"({', '.join(texts)}{',' * (len(texts) == 1)})", ATOM
        return self.function(formula, texts), ATOM

    def _after_sign(self, formula: Formula) -> str:
        return self.write(formula, ATOM if without_sign(formula) else PRODUCT)


def _as_typed(node: Formula, texts: list[str]) -> str:
    return f"{node.value or node.kind}({', '.join(texts)})"


def _for_sympy(node: Formula, texts: list[str]) -> str:
    op = BY_NAME[node.kind]
    return f"{op.sympy or op.name}({', '.join([*texts, *map(str, op.sympy_extra)])})"


def short_text(formula: Formula, digits: int = 4, names: Mapping[str, str] | None = None) -> str:
    """For a person to read."""

    def number(value: float) -> str:
        return f"{value:.{digits}g}" if type(value) is float else str(value)

    return Language(_as_typed, lambda name: (names or {}).get(name, name), number).write(formula)


def full_text(formula: Formula) -> str:
    """It reads back to the last bit of each constant."""
    return _FULL.write(formula)


def portable_text(formula: Formula) -> str:
    """`full_text` for SymPy's own parser, where a name such as I must be written Symbol('I')."""

    def name(word: str) -> str:
        owned = word in _sympys_names() or keyword.iskeyword(word) or hasattr(builtins, word)
        return f"Symbol('{word}')" if owned else word

    return replace(_FULL, name=name).write(formula)


_FULL = Language(_for_sympy)


@cache
def _sympys_names() -> frozenset[str]:
    """`sympy.__all__`, without the import, which would be a quarter of a small command's time."""
    source = Path(find_spec("sympy").origin).read_text("utf-8")  # type: ignore[union-attr, arg-type]
    return frozenset(re.findall(r"""['"](\w+)['"],""", source.partition("__all__ = [")[2]))
