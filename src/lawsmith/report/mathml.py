"""An equation as MathML, which browsers typeset with no script and no download."""

from collections.abc import Mapping
from typing import Any

import sympy
from sympy.printing.mathml import MathMLPresentationPrinter

from lawsmith.equation.names import is_plain, printable


def as_mathml(expression: sympy.Expr, labels: Mapping[str, str], digits: int = 6) -> str:
    text = str(_Printer(labels, digits).doprint(expression))
    return text.replace("&ExponentialE;", "e").replace("<mo>-</mo>", "<mo>−</mo>")


class _Printer(MathMLPresentationPrinter):
    """SymPy writes its text nodes unescaped, so names are escaped here."""

    def __init__(self, labels: Mapping[str, str], digits: int) -> None:
        super().__init__({"ln_notation": True, "mul_symbol": "dot"})
        self.labels, self.digits = labels, digits

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> Any:
        name = printable(self.labels.get(symbol.name, symbol.name))
        escaped = "".join(f"&#{ord(letter)};" if letter in "&<>" else letter for letter in name)
        return self._element("mi" if is_plain(name) else "mtext", escaped)

    def _print_Float(self, number: sympy.Float) -> Any:
        mantissa, _, exponent = f"{float(number):.{self.digits}g}".replace("-", "−").partition("e")
        if not exponent:
            return self._element("mn", mantissa)
        power = str(int(exponent.replace("−", "-"))).replace("-", "−")
        scale = self._element("msup", self._element("mn", "10"), self._element("mn", power))
        return self._element("mrow", self._element("mn", mantissa), self._element("mo", "×"), scale)

    def _element(self, tag: str, *children: Any) -> Any:
        element = self.dom.createElement(tag)
        for child in children:
            element.appendChild(self.dom.createTextNode(child) if isinstance(child, str) else child)
        return element
