"""The units that a formula's constants must have, given those of its columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.formula import Formula, Stated, constant, without_sign
from lawsmith.expression.text import short_text
from lawsmith.fitting.dimensions import pure_groups
from lawsmith.quantities.units import ABSOLUTE_ZEROS, PURE, Unit, dimensions_of, unit_of, written

TOLERANCE = 1e-6
KEEPING = ("minus", "abs")  # Their value has their argument's unit.
ANY_UNIT = ("sign", "step")


def balanced(
    left: Formula, right: Formula, columns: Mapping[str, Unit | None], values: Mapping[str, float]
) -> tuple[dict[str, str | None], Formula | None]:
    """Each constant's unit, or None if it is not fixed; and the first part that cannot balance.

    Units are products of the names' own, so each demand is a linear equation in their exponents.
    """
    known = {symbol: unit for symbol, unit in columns.items() if unit}
    unknown = [*values, *(symbol for symbol in columns if symbol not in known)]
    basis = dict(zip([*unknown, *known], np.eye(len(unknown) + len(known)), strict=True))
    pure, demands = np.zeros(len(basis)), list[tuple[Vector, Formula]]()

    def visit(node: Formula) -> Vector:
        kind, parts = node.kind, node.parts
        if not node.names:
            return pure
        if kind == "name":
            return basis[node.value]
        if kind in ("sum", "max", "min"):
            if zero := _absolute_zero(node, known):
                known.update(zero)
            first, *others = (visit(part) for part in parts if not _takes_any_unit(part, parts))
            demands.extend((other - first, node) for other in others)
            return first
        inner = [visit(part) for part in parts]
        if kind in ("product", "over", "sqrt", *KEEPING):
            return sum(inner, pure) * {"over": -1, "sqrt": 0.5}.get(kind, 1)
        if kind == "pow" and parts[1].names <= set(values):
            demands.append((inner[1], node))
            return inner[0] * constant(parts[1].at(values))
        # People take the logarithm of a number in its unit, and mean no more than that.
        if kind not in ANY_UNIT and not (kind.startswith("log") and parts[0].names <= set(columns)):
            demands.extend((each, node) for each in inner)
        return pure

    if right.names:
        demands.append((visit(right) - visit(left), right))
    vectors = np.reshape([unit.vector for unit in known.values()], (-1, len(PURE.vector)))
    kept, fault, count = np.zeros((0, len(basis))), None, len(unknown)
    for demand, node in demands:
        rest = demand - np.linalg.lstsq(kept[:, :count].T, demand[:count])[0] @ kept
        if np.abs(rest[:count]).max(initial=0) > TOLERANCE:
            kept = np.vstack([kept, demand])
        elif np.abs(rest[count:] @ vectors).max() > TOLERANCE:
            fault = fault or node
    inverse = np.linalg.pinv(kept[:, :count])
    is_fixed = np.abs((inverse @ kept[:, :count]).diagonal() - 1) < TOLERANCE
    found: dict[str, str | None] = {}
    for word, exponents, fixed in zip(values, -inverse @ kept[:, count:], is_fixed, strict=False):
        parts: dict[str, float] = {}
        for unit, w in zip(known.values(), exponents, strict=True):
            for symbol, own in unit.parts if np.abs(exponents @ vectors).max() > TOLERANCE else ():
                parts[symbol] = parts.get(symbol, 0) + w * own
        found[word] = written({s: round(w, 6) for s, w in parts.items()}) if fixed else None
    return found, fault


def can_balance(units: Sequence[Unit | None]) -> bool:
    """Whether a product of the others has the dimension of the last."""
    return pure_groups(dimensions_of(units), list(range(len(units) - 1)))[1] is not None


def imbalance(fault: Formula, right: Formula, labels: Mapping[str, str], searched: bool) -> str:
    where = (
        "between the two sides"
        if fault is right and fault.kind != "sum"
        else f"in {short_text(fault, names=labels)}"
    )
    cause = (
        "a snapped number has a unit" if searched else "a factor may be missing, or a unit wrong"
    )
    return f"The units do not balance {where}: {cause}."


def _takes_any_unit(part: Formula, siblings: tuple[Formula, ...]) -> bool:
    """A zero does, and so does an origin: a number beside a bare column."""
    if part.names:
        return False
    bare = [without_sign(other) or other for other in siblings if other.names]
    is_origin = [each.kind for each in bare] == ["name"] and abs(constant(part)) != 1
    return is_origin or constant(part) == 0 or type(part.value) is Stated


def _absolute_zero(total: Formula, known: Mapping[str, Unit]) -> dict[str, Unit]:
    """T + 273.15 is in kelvin."""
    first, *rest = total.parts
    if first.kind != "name" or first.value not in known or len(rest) != 1 or rest[0].names:
        return {}
    symbol = str(known[first.value])
    is_shifted = ABSOLUTE_ZEROS.get(symbol) == -constant(rest[0])
    absolute = unit_of("K" if symbol == "°C" else "degR") if is_shifted else None
    return {first.value: absolute} if absolute else {}
