"""Turn a column of text into numbers, under whichever decimal mark the file shows."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from lawsmith.arrays import Vector

MISSING = {
    "", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "<na>", "-", "--",
    "–", "—", "?", ".", "inf", "+inf", "-inf", "infinity", "-infinity", "#n/a", "#na", "#nv",
    "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
}  # fmt: skip
_EXPONENT = r"(?:[eE][-+]?[0-9]+|[dD][-+][0-9]+)?%?"
_FIRST_GROUP = r"[-+]?[1-9][0-9]{0,2}"
_SPACED = rf"{_FIRST_GROUP}(?:[ '\u2019\u00a0\u202f\u2009][0-9]{{3}})+(?:[.,][0-9]+)?"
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
_NUMBER = re.compile("|".join([*KINDS.values(), _SPACED]))
_SPACED = _SPACED.encode().decode("unicode_escape")  # Arrow's patterns have no \u.
_OTHER = {"point": "comma", "comma": "point"}
_SIGN = {"point": ".", "comma": ","}


class CellError(ValueError):
    def __init__(self, cells: pd.Series, cause: str, way_out: str = "") -> None:
        super().__init__(f'"{cells.iloc[0][:60]}" {cause}.')
        self.line, self.way_out = int(cells.index[0]), way_out


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip().replace("−", "-")) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


@dataclass(frozen=True, eq=False)
class Cells:
    """A column's text, indexed by line, and the kind of each cell."""

    text: pd.Series
    kinds: pd.Series  # One of KINDS, "missing" or "text".

    @classmethod
    def of(cls, text: pd.Series) -> "Cells":
        text = text.str.strip().str.replace("−", "-", regex=False)
        names = [*KINDS, "missing", "text"]
        codes = np.full(len(text), names.index("text"), np.int8)
        left = np.arange(len(text))
        for attempt in range(2):
            for code, pattern in enumerate(KINDS.values()):
                matches = text.iloc[left].str.fullmatch(pattern).to_numpy(bool)
                codes[left[matches]], left = code, left[~matches]
            if attempt or not (spaced := text.iloc[left].str.fullmatch(_SPACED)).any():
                break
            # The exponent keeps what is left of 1 234,567 from reading either way.
            places = left[spaced.to_numpy(bool)]
            text.iloc[places] = text.iloc[places].str.replace("[^-0-9.,]", "", regex=True) + "e0"
        codes[left[text.iloc[left].str.lower().isin(MISSING).to_numpy(bool)]] = len(KINDS)
        return cls(text, pd.Series(pd.Categorical.from_codes(codes, names), text.index))

    def where(self, *kinds: str) -> pd.Series:
        return self.text[self.kinds.isin(kinds)]

    def count(self, *kinds: str) -> int:
        return int(self.kinds.isin(kinds).sum())

    @property
    def is_numeric(self) -> bool:
        """Half numbers is enough: the other cells are then slips, to be pointed out."""
        return self.count(*KINDS) >= max(self.count("text"), 1)

    def values(self, decimal: str | None, in_file: Collection[str], semicolons: bool) -> Vector:
        """NaN where a cell is missing. `in_file` has the kinds of all the numeric columns."""
        if self.count("text"):
            raise CellError(self.where("text"), "is not a number")
        mark = decimal or self._mark(in_file, semicolons)
        other = _OTHER[mark]
        if len(wrong := self.where(other, f"{other} with thousands")):
            raise CellError(wrong, f"has a decimal {other}, among numbers with a decimal {mark}")
        text = self.text.mask(self.kinds == "missing", "nan")
        if self.count(f"{other} or thousands", f"{mark} with thousands"):
            text = text.str.replace(_SIGN[other], "", regex=False)
        if mark == "comma":
            text = text.str.replace(",", ".", regex=False)
        try:
            return _floats(text)
        except pa.ArrowInvalid:
            hundredths = text.str.endswith("%").to_numpy(bool)
            values = _floats(text.str.strip("+%").str.replace("[dD]", "e", regex=True))
        if hundredths.any() and (bare := ~hundredths & (values != 0) & ~np.isnan(values)).any():
            raise CellError(self.text[bare], "has no % sign, among numbers that have") from None
        return np.where(hundredths, values / 100, values)

    def _mark(self, in_file: Collection[str], semicolons: bool) -> str:
        own = {mark: self.count(mark, f"{mark} with thousands") for mark in _OTHER}
        shown = [mark for mark in _OTHER if {mark, f"{mark} with thousands"} & set(in_file)]
        if any(own.values()):
            mark = max(own, key=own.__getitem__)
        else:
            mark = shown[0] if len(shown) == 1 else "point"
        # A lone 1,234 among decimal points is as likely a slip as it is a thousand.
        doubtful = [f"{_OTHER[mark]} or thousands"] * (f"{mark} with thousands" not in in_file)
        if not any(own.values()) and (len(shown) == 2 or (not shown and semicolons)):
            doubtful = ["point or thousands", "comma or thousands"]
        if len(cells := self.where(*doubtful)):
            whole = re.sub("[.,]", "", cells.iloc[0])
            raise CellError(
                cells,
                f"could be {whole} or {int(whole) / 1000}",
                "Say which mark is the decimal one: --decimal point or --decimal comma.",
            )
        return mark


def _floats(text: pd.Series) -> Vector:
    return np.array(pa.array(text).cast(pa.float64()))
