"""Write an expression in a programming language, bracketed so that no precedence can differ."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy

RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh"}
ELEMENTARY = (
    "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh",
    "acosh", "atanh", "sqrt",
)  # fmt: skip


@dataclass(frozen=True)
class Language:
    name: str
    functions: Mapping[str, str]  # Templates of the arguments.
    power: str  # A template of base and exponent.
    power_is_infix: bool
    pi: str
    whole_numbers: str = "{}"

    def write(self, expression: sympy.Expr, names: Mapping[str, str]) -> str:
        def operand(part: sympy.Expr) -> str:
            plain = part.is_Symbol or part is sympy.pi or (part.is_Function and self._is_call(part))
            number = (part.is_Integer or part.is_Float) and part >= 0
            return text(part) if plain or number else f"({text(part)})"

        def factor(part: sympy.Expr) -> str:
            return text(part) if part.is_Pow and not _divides(part) else operand(part)

        def text(node: sympy.Expr) -> str:
            if isinstance(node, sympy.Tuple):
                return f"[{', '.join(map(text, node))}]"
            if node.is_Symbol:
                return names[node.name]
            if node.is_Add:
                return " + ".join(map(text, node.as_ordered_terms())).replace("+ -", "- ")
            if node.is_Mul or _divides(node):
                negative = (
                    node.could_extract_minus_sign() and node.is_Mul and node.args[0].is_Number
                )
                parts = sympy.Mul.make_args(node)
                parts = (-parts[0], *parts[1:]) if negative else parts
                above = [factor(p) for p in parts if not _divides(p) and p != 1]
                below = [factor(p.base**-p.exp) for p in parts if _divides(p)]
                # In a spreadsheet, -x^2 is (-x)^2.
                if negative and above and "^" in above[0] and not above[0].startswith("("):
                    above[0] = f"({above[0]})"
                return "-" * negative + "/".join(["*".join(above) or text(sympy.S.One), *below])
            if node.is_Pow:
                if node.exp is sympy.S.Half:
                    return self.functions["sqrt"].format(text(node.base))
                return self.power.format(*map(operand if self.power_is_infix else text, node.args))
            if node.is_Atom:
                return self._number(node)
            if (name := node.func.__name__) in RECIPROCALS:
                return text(sympy.S.One) + "/" + self._call(RECIPROCALS[name], text(node.args[0]))
            if isinstance(node, sympy.besselj) and f"j{node.args[0]}" in self.functions:
                return self._call(f"j{node.args[0]}", text(node.args[1]))
            return self._call(name, *map(text, node.args))

        return text(expression)

    def _call(self, function: str, *arguments: str) -> str:
        if function not in self.functions:
            raise ValueError(
                f"{self.name} has no function {function}. Export it as numpy or latex."
            )
        return self.functions[function].format(*arguments)

    def _is_call(self, node: sympy.Expr) -> bool:
        return node.func.__name__ not in RECIPROCALS

    def _number(self, number: sympy.Expr) -> str:
        if number is sympy.pi:
            return self.pi
        if number.is_Rational and max(abs(number.p), number.q) < 2**53:
            parts = (number.p,) if number.is_Integer else (number.p, number.q)
            return "/".join(map(self.whole_numbers.format, parts))
        return repr(float(number))


def _divides(node: sympy.Expr) -> bool:
    return bool(node.is_Pow and node.exp.is_Number and node.exp < 0)
