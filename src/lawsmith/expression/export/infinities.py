"""A spreadsheet has no infinity: EXP(900) and 1/0 are errors, though 1/(1 + EXP(900)) is just 0.

So wherever an infinite part would leave the whole finite, the formula tests for it first.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from lawsmith.expression.formula import UNITY, Formula, call, constant, name, negated, number

LEAST_LOG, LARGEST_LOG = -708, 709.7827  # Of a double.
HUGE = "1E+300"
STEEP = 10  # A lower power overflows only for a base beyond any measurement.
_LEVELLING = ("tanh", "coth", "atan", "erf", "sign", "step")


class Infinity(NamedTuple):
    condition: str  # It can be worked out once the conditions before it have failed.
    sign: Formula = UNITY


Guarded = tuple[Formula, list[Infinity]]


@dataclass(frozen=True)
class Guard:
    write: Callable[[Formula], str]  # It must write an unknown name as it is.
    columns: Collection[str]  # The other names are constants.

    def __call__(self, node: Formula, room: float = LARGEST_LOG) -> Guarded:
        """The node with its tests, and when it is infinite. Beyond exp(`room`) counts as that."""
        kind, parts = node.kind, node.parts
        if not (parts and node.names & set(self.columns)):
            return node, []
        if kind in ("product", "over"):
            return self._product(parts if kind == "product" else (UNITY, node), room)
        if kind == "pow":
            return self._power(parts[0], parts[1], room)
        if kind == "sech":
            return self._product((UNITY, call("over", call("cosh", *parts))), room)
        if kind in ("exp", "cosh", "sinh"):
            u = _saturated(*self(parts[0]), self.write)
            size = self.write(u if kind == "exp" else call("abs", u))
            return call(kind, u), [Infinity(f"{size}>{room:.7g}", u if kind == "sinh" else UNITY)]
        inner = [
            self(part, room if kind in ("sum", "minus", "abs") else LARGEST_LOG) for part in parts
        ]
        plain, found = [own for own, _ in inner], [each for _, own in inner for each in own]
        if kind in _LEVELLING:
            return call(kind, _saturated(*inner[0], self.write)), []
        if kind in ("max", "min"):
            wins = UNITY if kind == "max" else negated(UNITY)
            losing = [(own, [e for e in ends if e.sign != wins]) for own, ends in inner]
            held = (_saturated(*each, self.write) for each in losing)
            return call(kind, *held), [each for each in found if each.sign == wins]
        if kind == "minus":
            found = [Infinity(each.condition, negated(each.sign)) for each in found]
        elif kind in ("abs", "sqrt", "log", "log10", "asinh"):
            found = [each if kind == "asinh" else Infinity(each.condition) for each in found]
            if kind.startswith("log") and self._may_vanish(parts[0]):
                found.append(Infinity(f"{self.write(plain[0])}=0", negated(UNITY)))
        elif kind != "sum":
            found = []
        return node._replace(parts=tuple(plain)), found

    def _product(self, factors: tuple[Formula, ...], room: float) -> Guarded:
        sizes = [abs(constant(factor)) for factor in factors if not factor.names]
        room -= math.log(max(math.prod(sizes), 1))
        plain, above, below = [], list[tuple[int, Infinity]](), list[Infinity]()
        for k, factor in enumerate(factors):
            if factor.kind != "over":
                own, found = self(factor, room)
            else:
                divisor, ends = self(factor.parts[0])
                own, found, below = call("over", divisor), [], below + ends
                if self._may_vanish(factor.parts[0]):
                    found = [Infinity(f"{self.write(_saturated(divisor, ends, self.write))}=0")]
            plain.append(own)
            above += [(k, each) for each in found]
        zero = "0"
        if overflowing := [plain[k] for k, _ in above if plain[k].kind != "over"]:
            zero = self.write(call("product", number(0), *overflowing))  # ∞/∞ stays an error.
        whole = _tested(call("product", *plain), [(e.condition, zero) for e in below], self.write)
        return whole, [
            Infinity(each.condition, _sign([each.sign, *plain[:k], *plain[k + 1 :]]))
            for k, each in above
        ]

    def _power(self, base: Formula, exponent: Formula, room: float) -> Guarded:
        """LibreOffice takes a power that underflows for an error too."""
        write = self.write
        if exponent.names:
            b, p = (_saturated(*self(part), write) for part in (base, exponent))
            size = write(call("product", p, call("log", call("abs", b))))
            huge, tiny = f"{size}>{room:.7g}", f"{size}<{LEAST_LOG}"
            if self._may_vanish(base):
                huge = f"IF({write(b)}=0,{write(p)}<0,{huge})"
                tiny = f"IF({write(b)}=0,FALSE,{tiny})"
            return _tested(call("pow", b, p), [(tiny, "0")], write), [Infinity(huge)]
        height = constant(exponent)
        own, found = self(base, room / max(height, 1))
        size, sign = write(call("abs", own)), own if height % 2 == 1 else UNITY
        is_wild = abs(height) > STEEP or (
            abs(height) > 1 and "exp" in (n.kind for n in base.walk())
        )
        tiny = (
            f"{size}{'<' if height > 0 else '>'}{math.exp(LEAST_LOG / height)!r}" if is_wild else ""
        )
        zeros = [*(each.condition for each in found if height < 0), *filter(None, [tiny])]
        whole = _tested(call("pow", own, exponent), [(each, "0") for each in zeros], write)
        if height < 0:
            size = write(call("abs", _saturated(own, found, write)))
            least = math.exp(room / height) if height < -STEEP else 0
            return whole, [Infinity(f"{size}<={least!r}", sign)] if self._may_vanish(base) else []
        found = [each if height % 2 == 1 else Infinity(each.condition) for each in found]
        if height > STEEP:
            found.append(Infinity(f"{size}>{math.exp(room / height)!r}", sign))
        return whole, found

    def _may_vanish(self, node: Formula) -> bool:
        """No row hits the root of a sum with a fitted number in it."""
        is_fitted = node.kind == "sum" and any(
            type(part.value) is float or (part.kind == "name" and part.value not in self.columns)
            for part in node.walk()
        )
        return bool(node.names & set(self.columns)) and not (is_fitted or _is_positive(node))


def _tested(
    node: Formula, cases: list[tuple[str, str]], write: Callable[[Formula], str]
) -> Formula:
    """Each case is a condition, and the value under it."""
    for condition, value in reversed(cases):
        node = name(f"IF({condition},{value},{write(node)})")
    return node


def _saturated(node: Formula, ends: list[Infinity], write: Callable[[Formula], str]) -> Formula:
    """With a huge number where it is infinite."""

    def huge(sign: Formula) -> str:
        if sign.names:
            return f"SIGN({write(sign)})*{HUGE}"
        return HUGE if constant(sign) > 0 else f"-{HUGE}"

    return _tested(node, [(each.condition, huge(each.sign)) for each in ends], write)


def _sign(factors: list[Formula]) -> Formula:
    """A short formula with the sign of their product."""
    bare = [each.parts[0] if each.kind == "over" else each for each in factors]
    varying = [each for each in bare if each.names and not _is_positive(each)]
    sign = call("product", *varying) if varying else UNITY
    return negated(sign) if sum(constant(each) < 0 for each in bare if not each.names) % 2 else sign


def _is_positive(node: Formula) -> bool:
    if not node.names:
        return constant(node) > 0
    is_built = node.kind in ("sum", "product", "over") and all(map(_is_positive, node.parts))
    return is_built or node.kind in ("exp", "cosh")
