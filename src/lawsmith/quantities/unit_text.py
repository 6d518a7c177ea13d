"""Read a unit as scientists write it. Pint sees only single words, so no text can make it hang."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

from lawsmith.quantities.unit_names import pint_name

MAX_LENGTH, MAX_EXPONENT = 60, 12
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_LENGTH = r"(?:[kdcmµun]?m|ft|in|mi|Å)"
# In order. The first ones part the products that people run together.
_REWRITES = (
    (r"(?i)\bdeg(?:rees?)?\.? ?([CF])(?:elsius|ahrenheit)?\b|° ([CF])", r"°\1\2"),
    (r"\b([kMm]?N)([cm]?m|s)(?![^\W\d])|\b([kmµ]?Pa)(s)\b", r"\1\3 \2\4"),
    (r"\b([kMmµ]?(?:Ω|ohm))([cm]?m)\b|\b(k?g)(c?m)(?=\^?-?\d)", r"\1\3 \2\4"),
    (r"((?:J|W|cal) ?/ ?\(?(?:k?g|k?mol|c?m(?:\^?\d)?))[ *]?(K|°C)\b", r"\1 \2"),
    (r"((?:J|W|cal) ?/ ?\(?(?:k?g|k?mol|c?m(?:\^?\d)?))[ */]?C\b", r"\1 °C"),
    (r"\bms(?=\^?-2)", "m s"),
    (r"^per ", "1/"),
    (r" per ", "/"),
)
_DOUBTFUL = re.compile(
    r"""
    \bms\^?-1  # A speed, or a rate.
    | ^(?:[kmµunM]?g|[mµun]?mol|t)\ (?:[CNSK]|Mg)(?![\w^-])  # Of an element, as in kg N/ha.
    | (?:g|mol)/\w+\ [CNS]$ | \w\ ?%  # Likewise mg/L N, and mol%.
    | /.*\bmK\b | ^[CF]/(?:s|min|h|W|km)\b  # Perhaps m·K, and perhaps degrees.
    | ^(?!{length}\d$)[^\W\d]+(?:\d|-[3-9])$(?<!m-3)  # A label, as d7 is for day 7.
    """.replace("{length}", _LENGTH),
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""
    \s*(?: (?P<word>Δ?°[CFKR]?|[%‰]|[^\W\d]+|1(?=\s*/)) | (?P<sign>[()/]) | \*(?!\*) | \.(?=\w) )
    (?: (?<![(/])(?P<bare>-?[1-4](?!\d)) | \s*(?:\*\*|\^)\s*
        (?: (?P<power>-?\d\d?(?:\.\d+)?) | [({](?P<ratio>-?\d\d?(?:\.\d+|/[1-9])?)[)}] ) )?
    """,
    re.VERBOSE,
)

Powers = dict[str, float]


def unit_powers(text: str) -> Powers | None:
    """The exponent of each of Pint's units; None if the text is no unit, or could be several."""
    if len(text) > MAX_LENGTH:
        return None
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda raised: "^" + raised[0].translate(_RAISED), text)
    text = unicodedata.normalize("NFKC", text.replace("º", "°").replace("˚", "°"))
    text = text.strip().translate(str.maketrans("−–·⋅×•μ", "--****µ"))
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    tokens = list(_TOKEN.finditer(text))
    if _DOUBTFUL.search(text) or "".join(token[0] for token in tokens) != text:
        return None
    try:
        powers = _product(iter(tokens), is_bracketed=False)
    except ValueError:
        return None
    return powers if all(abs(w) <= MAX_EXPONENT for w in powers.values()) else None


def _product(tokens: Iterator[re.Match[str]], is_bracketed: bool) -> Powers:
    """All that follows a slash divides, as in J/kg·K."""
    powers: Powers = {}
    sign, is_complete = 1, False
    for token in tokens:
        exponent = float(Fraction(token["bare"] or token["power"] or token["ratio"] or 1))
        if token["sign"] == ")" and is_bracketed and is_complete:
            return {name: w * exponent for name, w in powers.items()}
        if token["sign"] == "(":
            factor = _product(tokens, is_bracketed=True)
        elif token["word"] == "1":
            factor = {}
        elif token["word"] and (name := pint_name(token["word"])):
            factor = {name: exponent}
        elif token["word"] or token["sign"] == ")" or token[0].strip() not in "/*.":
            raise ValueError(token[0])
        else:
            sign, is_complete = -1 if token["sign"] else sign, False
            continue
        for name, w in factor.items():
            powers[name] = powers.get(name, 0) + sign * w
        is_complete = True
    if is_bracketed or not is_complete:
        raise ValueError("It is cut short.")
    return powers
