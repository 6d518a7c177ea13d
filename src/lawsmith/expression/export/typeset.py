"""A formula in two dimensions. LaTeX and MathML each fill in the templates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lawsmith.expression.formula import UNITY, Formula, without_sign
from lawsmith.expression.operators import BY_NAME


@dataclass(frozen=True)
class Notation:
    name: Callable[[str], str]
    function: Callable[[str], str]
    # row, fraction, power, index, sqrt, abs, brackets, number, and the signs.
    templates: Mapping[str, str]

    def write(self, formula: Formula, labels: Mapping[str, str], digits: int | None) -> str:
        """Constants keep every digit unless `digits` is given."""
        t = self.templates

        def row(*parts: str) -> str:
            return t["row"].format("".join(parts))

        def digits_of(node: Formula) -> str:
            return (
                f"{node.value:.{digits}g}"
                if digits and type(node.value) is float
                else repr(node[2])
            )

        def operand(node: Formula) -> str:
            needs = node.kind == "sum" or without_sign(node)
            return t["brackets"].format(text(node)) if needs else text(node)

        def product(parts: list[Formula]) -> str:
            if len(parts) == 1:
                return text(parts[0])
            texts = [operand(parts[0])]
            for part in parts[1:]:
                first = next(node for node in part.walk() if node.kind not in ("pow", "product"))
                is_numeral = first.kind in ("number", "over") or part.kind == "product"
                texts += t["dot" if is_numeral else "space"], operand(part)
            return row(*texts)

        def called(node: Formula, head: str) -> str:
            parts = node.parts
            if BY_NAME[node.kind].name.startswith("bessel"):
                head, parts = t["index"].format(head, text(parts[0])), parts[1:]
            return row(head, t["brackets"].format(t["comma"].join(map(text, parts))))

        def power(base: Formula, exponent: Formula) -> str:
            if base.kind in ("sin", "cos", "tan", "tanh") and type(exponent.value) is int:
                return called(base, t["power"].format(self.function(base.kind), text(exponent)))
            bare = base.kind in ("name", "pi", "abs") or (
                base.kind == "number" and "e" not in digits_of(base)
            )
            below = text(base) if bare else t["brackets"].format(text(base))
            return t["power"].format(below, text(exponent))

        def text(node: Formula) -> str:
            kind, parts = node.kind, node.parts
            if rest := without_sign(node):
                return row(t["minus"], operand(rest))
            if kind == "number":
                mantissa, _, exponent = digits_of(node).partition("e")
                if not exponent:
                    return t["number"].format(mantissa)
                height = row(t["minus"] * ("-" in exponent), t["number"].format(abs(int(exponent))))
                scale = t["power"].format(t["number"].format(10), height)
                return row(t["number"].format(mantissa), t["dot"], scale)
            if kind in ("name", "pi"):
                return t["pi"] if kind == "pi" else self.name(labels.get(node.value, node.value))
            if kind == "sum":
                later = (text(p) if without_sign(p) else t["plus"] + operand(p) for p in parts[1:])
                return row(text(parts[0]), *later)
            if kind in ("product", "over"):
                factors = parts if kind == "product" else (node,)
                above = product([part for part in factors if part.kind != "over"] or [UNITY])
                below = [part.parts[0] for part in factors if part.kind == "over"]
                return t["fraction"].format(above, product(below)) if below else above
            if kind == "pow":
                return power(*parts)
            if kind == "list":
                return t["brackets"].format(t["comma"].join(map(text, parts)))
            if kind in t:
                return t[kind].format(text(parts[0]))
            return called(node, self.function(BY_NAME[kind].shown or kind))

        return text(formula)
