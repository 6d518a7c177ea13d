"""A formula as it is written. Nothing is reordered, cancelled or multiplied out."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.operators import BY_NAME, as_function


class Stated(float):
    """A decimal that was not fitted: a snapped 4.7, or the origin of a column."""


class Formula(NamedTuple):
    """`kind` is an operator's name, or one of these:

    number, name   with a `value`. A number is never negative. Only a plain float is fitted.
    pi
    sum, product   of any number of parts
    minus, over    −part and 1/part: in a sum and a product, they subtract and divide
    list           of a Meijer G-function's parameters
    """

    kind: str
    parts: "tuple[Formula, ...]" = ()
    value: Any = None

    def walk(self) -> "Iterator[Formula]":
        """Every node, in the order of reading."""
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def names(self) -> set[str]:
        return {node.value for node in self.walk() if node.kind == "name"}

    def mapped(self, change: "Callable[[Formula], Formula | None]") -> "Formula":
        """With the outermost nodes replaced for which `change` gives a formula."""
        if (changed := change(self)) is not None:
            return changed
        parts = tuple(part.mapped(change) for part in self.parts)
        if self.kind == "sum":
            return total(parts)
        return negated(parts[0]) if self.kind == "minus" else self._replace(parts=parts)

    def substituted(self, formulas: "Mapping[str, Formula]") -> "Formula":
        return self.mapped(lambda node: formulas.get(node.value) if node.kind == "name" else None)

    def at(self, constants: Mapping[str, float]) -> "Formula":
        return self.substituted({key: number(float(value)) for key, value in constants.items()})


PI, UNITY = Formula("pi"), Formula("number", (), 1)


def name(text: str) -> Formula:
    return Formula("name", (), text)


def number(value: float) -> Formula:
    size = Formula("number", (), Stated(abs(value)) if type(value) is Stated else abs(value))
    return Formula("minus", (size,)) if value < 0 else size


def call(kind: str, *parts: Formula) -> Formula:
    return Formula(kind, parts)


def without_sign(formula: Formula) -> Formula | None:
    """−formula, if it is written with a minus in front."""
    if formula.kind == "minus":
        return formula.parts[0]
    if formula.kind == "product" and (first := without_sign(formula.parts[0])):
        return Formula("product", (first, *formula.parts[1:]))
    return None


def negated(formula: Formula) -> Formula:
    return without_sign(formula) or call("minus", formula)


def total(parts: Iterable[Formula]) -> Formula:
    terms = tuple(parts)
    return Formula("sum", terms) if len(terms) > 1 else terms[0] if terms else number(0)


def quotient(above: Iterable[Formula], below: Iterable[Formula] = ()) -> Formula:
    parts, divisors = list(above) or [UNITY], list(below)
    parts += [call("over", quotient(divisors))] if divisors else []
    return Formula("product", tuple(parts)) if len(parts) > 1 else parts[0]


def values(formula: Formula, columns: Mapping[str, Any], rows: int | tuple[int, ...]) -> Vector:
    """What the text means: one float a row, NaN where it is not a real number. Never warns."""

    def apply(kind: str, parts: list[Any]) -> Any:
        if kind != "meijerg":
            return as_function(BY_NAME[kind].numpy)(*parts)
        z = np.asarray(parts[2])
        finite, result = np.isfinite(z), np.full(z.shape, np.nan)
        result[finite] = as_function(BY_NAME[kind].numpy)(*parts[:2], z[finite])
        return result

    def leaf(node: Formula) -> Any:
        return columns[node.value] if node.kind == "name" else np.float64(node.value)

    with np.errstate(all="ignore"):
        return np.full(rows, folded(formula, leaf, apply), dtype=float)


def folded(
    formula: Formula, leaf: Callable[[Formula], Any], apply: Callable[[str, list[Any]], Any]
) -> Any:
    """The formula's value in any kind of array, computed in the order in which it is written."""
    kind, parts = formula.kind, formula.parts
    if not parts and kind != "list":
        return leaf(number(math.pi) if kind == "pi" else formula)
    if kind == "product":
        result = folded(parts[0], leaf, apply)
        for part in parts[1:]:
            other = folded(part.parts[0] if part.kind == "over" else part, leaf, apply)
            result = result / other if part.kind == "over" else result * other
        return result
    if kind == "sum":
        return sum(folded(part, leaf, apply) for part in parts)
    inner = [folded(part, leaf, apply) for part in parts]
    if kind in ("minus", "over"):
        return -inner[0] if kind == "minus" else 1 / inner[0]
    return inner if kind == "list" else apply(kind, inner)


def constant(formula: Formula) -> float:
    """The value of a formula that has no names."""
    return float(values(formula, {}, 1)[0])


def nan_where_undefined(predictions: Vector) -> Vector:
    """With one warning, which points at the caller of `predict`."""
    if (undefined := ~np.isfinite(predictions)).any():
        warnings.warn(
            f"The equation is undefined on {undefined.sum()} of {len(predictions)} rows; "
            "their predictions are NaN.",
            RuntimeWarning,
            stacklevel=3,
        )
    return np.where(undefined, np.nan, predictions)


def powers_of(formula: Formula, exponent: float = 1) -> Iterator[tuple[Formula, float]]:
    """The bases and exponents whose product it is. A sign is the base −1."""
    kind, parts = formula.kind, formula.parts
    if kind == "sqrt" or (kind == "pow" and not parts[1].names):
        height = 0.5 if kind == "sqrt" else constant(parts[1])
        if height % 1 == 0:
            yield from powers_of(parts[0], exponent * height)
        else:
            yield parts[0], exponent * height
    elif kind in ("product", "minus", "over"):
        if kind == "minus":
            yield number(-1), exponent
        for part in parts:
            yield from powers_of(part, -exponent if kind == "over" else exponent)
    else:
        yield formula, exponent


def size(formula: Formula) -> int:
    """Operators, constants and features, counted as in SymPy: the GINN-LP paper's equation 6."""
    if formula.kind == "sum":
        return 1 + sum(size(part) - (part.kind == "sum") for part in formula.parts)
    ratio, has_float, counts = Fraction(1), False, []
    pending = list(powers_of(formula))
    while pending:
        base, exponent = pending.pop()
        whole = exponent % 1 == 0 and abs(exponent) < 100
        if base.kind == "product" and not base.names:  # √(2π) counts as √2·√π.
            pending += powers_of(base, exponent)
        elif base == number(-1) or (type(base.value) is int and whole and base.value):
            ratio *= Fraction(base.value or -1) ** int(exponent)
        elif isinstance(base.value, float):
            has_float = True
        else:
            is_compound = base.kind in ("sum", "product", "minus", "over") or (
                exponent % 1 and base.kind in ("pow", "sqrt")
            )
            own = size(base) if is_compound else 1 + sum(map(size, base.parts))
            counts.append(own + 2 * (exponent != 1))
            ratio /= base.value if base.kind == "number" and exponent < 0 < base.value else 1
    counts += [1] * (has_float or ratio != 1 or not counts)
    return sum(counts) + (len(counts) > 1)
