"""The unit that a column's name states, through Pint."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lawsmith.arrays import Matrix

BASES = ("length", "mass", "time", "current", "temperature", "substance", "luminosity")
ABSOLUTE_ZEROS = {"°C": -273.15, "°F": -459.67}
MAX_LENGTH = 60
_BRACKETED = re.compile(
    r"(?P<stem>[^(\[]{0,200}?\S)(?P<gap>\s*)(?:\((?P<round>.+)\)|\[(?P<square>.+)\])\s*"
)
_TEMPERATURE = re.compile(r"T(_?\w{0,4})?|.*(?i:temp).*")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−º·⋅", "0123456789--°**")
_EXPONENT = r"\*\*\(?-?\d{1,2}(?:\.\d+|/\d)?\)?(?!\s*\*\*)"
# Pint knows these, but after a name they are likelier a label.
_LABELS = {"a", "b", "c", "e", "k", "B", "am", "pt", "ct"}
_SYMBOLS = {"a": "year", "l": "L", "ml": "mL", "dl": "dL", "µl": "µL"}  # As people write them.
_NO_UNITS = {"a.u.", "a.u", "au", "ph", "db"}  # Arbitrary units, and logarithms.


class Unit(NamedTuple):
    parts: tuple[tuple[str, float], ...]  # Symbols as they were written, with their exponents.
    vector: tuple[float, ...]  # The exponents of BASES, and then the logarithm of its size in SI.

    def __str__(self) -> str:
        return written(dict(self.parts))


PURE = Unit((), (0.0,) * (len(BASES) + 1))


def stated_unit(name: str, others: Sequence[str]) -> str | None:
    """What stands in brackets at the end of a name, unless it is an argument, as in y(t)."""
    if not (found := _BRACKETED.fullmatch(name)):
        return None
    text = (found["round"] or found["square"]).strip()
    stems = {other.split("(")[0].split("[")[0].strip() for other in others}
    if found["round"] and (text in _LABELS or (not found["gap"] and text in stems)):
        return None
    # Beside "flow (out)", "flow (in)" is not in inches.
    twins = (each for other in others if (each := _BRACKETED.fullmatch(other)))
    if any(t["stem"] == found["stem"] and not unit_of(t["round"] or t["square"]) for t in twins):
        return None
    return f"°{text}" if text in ("C", "F") and _TEMPERATURE.fullmatch(found["stem"]) else text


@cache
def unit_of(text: str) -> Unit | None:
    """None if it is no unit."""
    if text.strip().lower() in ("", "-", "–", "1", "dimensionless", "unitless"):
        return PURE
    if text.lower() in _NO_UNITS:
        return None
    text = re.sub(
        r"(?i)\bdeg(rees?)?\.? ?([CF])\b|° ([CF])", r"°\2\3", text.translate(_SUPERSCRIPTS)
    )
    text = re.sub(r"(?<=[^\W\d_])(-?\d)(?![\w.])", r"**\1", text.replace("^", "**"))  # m s-2
    text = re.sub(r"/\s*([^\s/()*]+(?: +[^\s/()*]+)+)$", r"/(\1)", text)  # J/mol K
    # Pint would work out any arithmetic, however long that takes.
    if len(text) > MAX_LENGTH or re.search(
        r"\b\d|\*\*|[-+,;=]", re.sub(rf"{_EXPONENT}|^1/", "", text)
    ):
        return None
    registry = _registry()
    try:
        names = dict((1 * registry.parse_units(text, as_delta=True)).unit_items())
        size, base = registry.get_base_units(registry.parse_units(text, as_delta=True))
    except Exception:  # Its parser raises whatever its tokeniser does.
        return None
    dimensions = [base.dimensionality.get(f"[{word}]", 0) for word in BASES]
    parts = tuple(
        (_SYMBOLS.get(symbol := registry.get_symbol(name), symbol), float(w))
        for name, w in names.items()
        if name != "radian"
    )
    return Unit(parts, (*map(float, dimensions), float(np.log(size or 1.0))))


def dimensions_of(units: Sequence[Unit | None]) -> Matrix:
    return np.array([unit.vector[:-1] if unit else [np.nan] * len(BASES) for unit in units])


def written(parts: Mapping[str, float]) -> str:
    """Text that Pint reads back. In a product, a degree is a difference of temperature."""
    parts = {symbol: w for symbol, w in parts.items() if abs(w) > 1e-9}
    if list(parts.values()) != [1] or "Δ°C" in parts:
        merged: dict[str, float] = {}
        for symbol, w in parts.items():
            symbol = {"°C": "K", "Δ°C": "K", "°F": "Δ°F"}.get(symbol, symbol)
            merged[symbol] = merged.get(symbol, 0) + w
        parts = {symbol: w for symbol, w in merged.items() if abs(w) > 1e-9}

    def side(sign: int) -> list[str]:
        powers = [(s, round(sign * w, 4)) for s, w in parts.items() if sign * w > 0]
        return [s if w == 1 else f"{s}**{w:g}" for s, w in powers]

    above, below = "*".join(side(1)), side(-1)
    if not below:
        return above or "dimensionless"
    return f"{above or 1}/{below[0] if len(below) == 1 else '(' + '*'.join(below) + ')'}"


@cache
def _registry() -> Any:
    import pint  # It takes half a second, which a table without units is spared.

    return pint.UnitRegistry()
