"""An equation as LaTeX, in which a column's name is always text."""

import re
from collections.abc import Mapping

import sympy
from sympy.printing.latex import LatexPrinter, greek_letters_set

from lawsmith.equation.names import printable

_ESCAPES = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def as_latex(
    equation: sympy.Expr, labels: Mapping[str, str], target: str = "", digits: int | None = None
) -> str:
    """Constants keep every digit unless `digits` is given."""
    printer = _Printer(labels, digits)
    left = f"{printer.doprint(sympy.Symbol(target))} = " if target else ""
    return left + printer.doprint(equation)


class _Printer(LatexPrinter):
    def __init__(self, labels: Mapping[str, str], digits: int | None) -> None:
        super().__init__({"mul_symbol": r"\,", "ln_notation": True})
        self._settings["mul_symbol_latex_numbers"] = r" \cdot "
        self.labels, self.digits = labels, digits

    def _print_Float(self, number: sympy.Float) -> str:
        text = f"{float(number):.{self.digits}g}" if self.digits else repr(float(number))
        mantissa, _, exponent = text.partition("e")
        return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        name = self.labels.get(symbol.name, symbol.name)
        parts = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))?", name)
        if parts and (len(parts[1]) == 1 or parts[1] in greek_letters_set - {"omicron", "pi"}):
            letter, index = parts[1], parts[2] or parts[3]
            return "\\" * (len(letter) > 1) + letter + (f"_{{{index}}}" if index else "")
        return rf"\text{{{''.join(_ESCAPES.get(c, c) for c in printable(name))}}}"
