"""The ways in which a number, or the lack of one, is written in a cell."""

import re

MISSING = {
    "", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "<na>", "-", "--",
    "–", "—", "?", ".", "inf", "+inf", "-inf", "infinity", "-infinity", "#n/a", "#na", "#nv",
    "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
}  # fmt: skip
UNCALCULATED = "#UNCALCULATED!"  # Stands for a workbook's formula that has no saved value.
SIGNS = {"point": ".", "comma": ","}
_EXPONENT = r"(?:[eE][-+]?[0-9]+|[dD][-+][0-9]+)?"
_FIRST_GROUP = r"[-+]?[1-9][0-9]{0,2}"
_GAP = "[ \u00a0\u202f\u2009]"
GROUP_GAP = f"{_GAP}|['’]"  # noqa: RUF001
SPACED = rf"{_FIRST_GROUP}(?:(?:{GROUP_GAP})[0-9]{{3}})+(?:[.,][0-9]+)?"
# The first that matches is a cell's kind. "1.234" and "1,234" read either way.
KINDS = {
    "whole": rf"[-+]?[0-9]+{_EXPONENT}",
    "point or thousands": rf"{_FIRST_GROUP}\.[0-9]{{3}}",
    "comma or thousands": rf"{_FIRST_GROUP},[0-9]{{3}}",
    "point": rf"[-+]?(?:[0-9]+\.[0-9]*|\.[0-9]+){_EXPONENT}",
    "comma": rf"[-+]?[0-9]*,[0-9]+{_EXPONENT}",
    "point with thousands": rf"{_FIRST_GROUP}(?:,[0-9]{{3}})+(?:\.[0-9]+)?",
    "comma with thousands": rf"{_FIRST_GROUP}(?:\.[0-9]{{3}})+(?:,[0-9]+)?",
}
_BARE = "|".join([*KINDS.values(), SPACED])
CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|kr\.?|zł"
SECONDS = "seconds"  # The unit of a workbook's and a Parquet file's durations.
UNIT = (
    r"[kMGmcdµμunp]?(?:m|g|s|A|K|V|W|J|N|Pa|Hz|L|l|mol|M|eV|bar|Wh|Ω)|min|hr?|d|deg|rad|hPa|atm"
    rf"|psi|lbs?|oz|ft|in|mi|mph|rpm|ppm|ppb|k?cal|days?|hours?|minutes?|sec|{SECONDS}"
)
FRACTIONS = {"%": 100, "‰": 1000}
# A unit needs a space before it, as 2A is more often a label.
AFFIXED = (
    rf"(?P<sign>[-+(]?)(?P<before>{CURRENCY}|){_GAP}*(?P<bare>{_BARE})"
    rf"(?P<after>{_GAP}*(?:[%‰℃℉]|°[CF]?|{CURRENCY})|{_GAP}+(?:{UNIT})(?:[/·](?:{UNIT}))*[²³]?|)(?P<close>\)?)"
)
PLUS_MINUS = rf"{_GAP}*(?:±|\+/?-){_GAP}*"
_AFFIXED, _USUAL = re.compile(AFFIXED), re.compile(r"-?[0-9]+(\.[0-9]+)?")


def is_number(cell: str) -> bool:
    if _USUAL.fullmatch(cell):
        return True
    value = re.split(PLUS_MINUS, cell.strip().replace("−", "-"), maxsplit=1)[0]
    parts = _AFFIXED.fullmatch(value)
    if parts and (parts["sign"] == "(" or parts["close"]):  # A bookkeeper's minus.
        return bool(parts["sign"] == "(" and parts["close"] and parts["before"] + parts["after"])
    return bool(parts) or cell == UNCALCULATED


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING
