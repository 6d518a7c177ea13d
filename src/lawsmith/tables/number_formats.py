"""A workbook's number, as its cell's format shows it. No digit is rounded away."""

import re
from datetime import timedelta
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from lawsmith.tables.notation import SECONDS, UNIT

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]')


class Shown(NamedTuple):
    number: float
    text: str
    unit: str = ""

    def __str__(self) -> str:
        return self.text


def shown(value: Any, number_format: str | None) -> Any:
    """The value itself, unless its format adds to what it means."""
    if type(value) is timedelta:
        return Shown(value.total_seconds(), f"{value.total_seconds()} {SECONDS}", SECONDS)
    if type(value) not in (int, float) or number_format in (None, "General"):
        return value
    digits, unit = _parts(number_format)
    if unit == "%":
        return Shown(value, percent_text(value), unit)
    if unit:
        return Shown(value, f"{value} {unit}", unit)
    if padded := re.fullmatch(r"0+(?:\.(0+))?", digits):  # It may be a label, as 007 or 1.10 is.
        text = f"{value:0{len(digits)}.{len(padded[1] or '')}f}"
        return Shown(value, text) if float(text) == value else value
    return value


def percent_text(fraction: float) -> str:
    return f"{Decimal(str(fraction)).scaleb(2):f}%"


@cache
def _parts(number_format: str) -> tuple[str, str]:
    """The pattern of the digits, and the unit. A % in quotes scales nothing, and is none."""
    section = number_format.split(";")[0]
    digits = _LITERAL.sub("", section).strip()
    words = "".join(found[1] or found[2] or "" for found in _LITERAL.finditer(section)).strip()
    # A comma at the end shows thousands, so the words are not the unit of the number.
    is_unit = re.fullmatch(rf"°[CF]|(?:{UNIT})(?:/(?:{UNIT}))*", words) and digits[-1:] != ","
    return digits, "%" if "%" in digits else words if is_unit else ""
