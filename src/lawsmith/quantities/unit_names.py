"""The words that are taken for units.

Pint joins any prefix to any unit, and so reads `pct` as picocarats and `Nm` as a yarn count. Here a
word is a unit only if it is spelt out, or is a symbol that people use for one unit alone.
"""

import re
from functools import cache
from typing import Any

_SYMBOL = re.compile(
    r"""
    [kmµnpf]?(m|g|s|A|mol|Hz|N|Pa|J|W|C|V|F|Ω|ohm|S|T|L|l|M|eV|Wh|Ah|Bq|Ci|Gy|Sv|bar|rad|Torr)
    | [mµn]?(K|H|Wb|kat) | [kMGT](Hz|Pa|J|W|Wh|Ω|ohm|eV|Bq|g) | M[VN] | [kM]?(Da|pc) | [kMG]?yr
    | [dc]m | [dch][lL] | hPa | dS | cP | cSt | dbar | cmol | cGy | k?cal | cd | lm | k?lx | sr
    | min | h | d | ha | t | lbf? | kgf | oz | in | ft | yd | mi | mph | kph | psi | ksi | atm
    | mmHg | inHg | Å | % | ‰ | ppm | ppb | deg | rpm | Btu | cc | erg | dyn | amu | ly | Δ?°[CF]
    """,
    re.VERBOSE,
)
_SPELLINGS = {
    "percent": "pct percent",
    "degree": "° degs",
    "°C": "degC celsius Celsius",
    "°F": "degF fahrenheit Fahrenheit",
    "Δ°C": "delta_degC",
    "Δ°F": "delta_degF",
    "degree_Rankine": "degR °R",
    "K": "°K degK",
    "second": "sec secs Sec",
    "millisecond": "msec",
    "minute": "mins Min",
    "hour": "hr hrs",
    "week": "wk wks",
    "month": "mo",
    "year": "a y yrs",
    "pound": "lbs",
    "foot": "feet",
    "inch": "inches",
    "metric_ton": "tonne tonnes",
    "ampere": "amp amps",
    "micrometer": "micron microns",
    "microgram": "mcg",
    "kilogram": "Kg",
    "british_thermal_unit": "BTU",
    "revolutions_per_minute": "RPM",
    "turn": "rev",
}
_MEANT = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
# These differ from country to country, or Pint has them in another system than the SI.
_DOUBTFUL = {"ton", "gallon", "pint", "quart", "mil", "gauss", "oersted", "decibel", "pi"}


def pint_name(word: str) -> str | None:
    """None unless the word can be only one unit."""
    from pint import PintError

    symbol = re.sub("Ohms?$|ohms$", "ohm", re.sub("^u", "µ", word))
    try:
        if word in _MEANT or _SYMBOL.fullmatch(symbol):
            return registry().get_name(_MEANT.get(word, symbol))
        spelt = re.sub(r"(met|lit)re", r"\1er", word if "_" in word else word.lower())
        name = registry().get_name(spelt)
    except PintError:
        return None
    if word.startswith("Calorie"):  # In food, that is a kilocalorie.
        return None
    return name if name in (spelt, spelt.removesuffix("s")) and name not in _DOUBTFUL else None


@cache
def registry() -> Any:
    import pint  # It takes half a second, which a table without units is spared.

    units: Any = pint.UnitRegistry(on_redefinition="ignore")
    units.define("ppb = 1e-9")
    return units
