"""The unit that a column's name states, through Pint."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.quantities.unit_names import registry
from lawsmith.quantities.unit_text import unit_powers

BASES = ("length", "mass", "time", "current", "temperature", "substance", "luminosity")
ABSOLUTE_ZEROS = {"°C": -273.15, "°F": -459.67}
_BRACKETED = re.compile(
    r"(?P<stem>.{0,200}?\S)(?P<gap>\s*)"
    r"(?:[(\uff08](?P<round>(?:[^()]|\([^()]*\)){1,80})[)\uff09]|\[(?P<square>[^\[\]]+)\])\s*"
)
_TEMPERATURE = re.compile(r"[dΔ∆]?T(_?\w{0,4})?|.*(?i:temp|point|air|water|soil|ambient).*")
_ELECTRIC = re.compile(r"[qQC](_?\w{0,2})?|.*(?i:charge|capac).*")
_LABELS = {"a", "y"}  # Either is a year, but after a name it is likelier a label.
_SYMBOLS = {"a": "year", "l": "L", "ml": "mL", "dl": "dL", "µl": "µL"}  # As people write them.


class Unit(NamedTuple):
    parts: tuple[tuple[str, float], ...]  # Symbols as they were written, with their exponents.
    vector: tuple[float, ...]  # The exponents of BASES, and then the logarithm of its size in SI.
    powers: tuple[tuple[str, float], ...] = ()  # As `parts`, in Pint's names and with any radian.

    def __str__(self) -> str:
        return written(dict(self.parts))


PURE = Unit((), (0.0,) * (len(BASES) + 1))


def stated_unit(name: str, others: Sequence[str]) -> str | None:
    """What stands in brackets at the end of a name, unless it is an argument, as in y(t)."""
    if not (found := _BRACKETED.fullmatch(name)):
        return None
    text = (found["round"] or found["square"]).strip()
    stems = {stem_of(other) for other in others}
    is_argument = text in stems and (text == "t" or not found["gap"])
    if found["round"] and (text in _LABELS or is_argument):
        return None
    # Beside "flow (out)", "flow (in)" is not in inches.
    twins = (each for other in others if other != name and (each := _BRACKETED.fullmatch(other)))
    if any(t["stem"] == found["stem"] and not unit_of(t["round"] or t["square"]) for t in twins):
        return None
    if (text := as_meant(text, name)) in ("C", "F") and not _ELECTRIC.fullmatch(found["stem"]):
        return None
    return text


def unit_in_name(name: str, others: Sequence[str] = ()) -> Unit | None:
    text = stated_unit(name, others)
    return None if text is None else unit_of(text)


def as_meant(unit: str, name: str) -> str:
    """Of a temperature, C and F are neither coulombs nor farads."""
    return f"°{unit}" if unit in ("C", "F") and _TEMPERATURE.fullmatch(stem_of(name)) else unit


def stem_of(name: str) -> str:
    """Without the brackets at its end."""
    return found["stem"] if (found := _BRACKETED.fullmatch(name)) else name


@cache
def unit_of(text: str) -> Unit | None:
    """None if it is no unit, or could be several."""
    if text.strip().lower() in ("", "-", "–", "1", "dimensionless", "unitless", "fraction"):
        return PURE
    if (powers := unit_powers(text)) is None:
        return None
    parts, vector = [], np.zeros(len(PURE.vector))
    for name, w in powers.items():
        size, base = registry().get_base_units(name, check_nonmult=False)
        vector += w * np.array([*(base.dimensionality[f"[{b}]"] for b in BASES), np.log(size)])
        if name != "radian":
            parts.append((_SYMBOLS.get(symbol := registry().get_symbol(name), symbol), w))
    return Unit(tuple(parts), tuple(vector.tolist()), tuple(powers.items()))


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
