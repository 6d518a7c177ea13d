"""Turn a column into numbers, under whichever decimal mark the file shows."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lawsmith.arrays import Indices, Mask, Vector
from lawsmith.tables import notation
from lawsmith.tables.notation import FRACTIONS, KINDS, MISSING, SIGNS, UNCALCULATED

NO_VALUE = "a formula without a saved value"
RECALCULATE = "Open the workbook in a spreadsheet program and save it."
_NAMES = [*KINDS, "missing", "text"]
_OTHER = {"point": "comma", "comma": "point"}


class CellError(ValueError):
    def __init__(self, cells: pd.Series, cause: str, way_out: str = "") -> None:
        cell = cells.iloc[0]
        super().__init__(
            f"this is {NO_VALUE}." if cell == UNCALCULATED else f'"{cell[:60]}" {cause}.'
        )
        self.line = int(cells.index[0])
        self.way_out = RECALCULATE if cell == UNCALCULATED else way_out


def as_series(texts: pa.Array | pa.ChunkedArray, lines: pd.Index) -> pd.Series:
    return pd.Series(pd.arrays.ArrowStringArray(texts), lines, copy=False)


@dataclass(frozen=True, eq=False)
class Cells:
    """A column. Each series is indexed by line."""

    stored: pd.Series  # For every row: its number if that is known already, or else NaN.
    text: pd.Series  # The other cells, as they are written.
    bare: pd.Series  # Those without their unit.
    kinds: Indices  # Of those, in _NAMES.
    unit: str = ""
    uncertainty: "Cells | None" = None  # What follows a ±.
    assumed: str | None = None  # The decimal mark by which a long file's numbers were stored.
    _read: dict[str, Vector] = field(default_factory=dict, init=False)  # By decimal mark.

    @classmethod
    def of(
        cls, stored: pd.Series, text: pd.Series | None = None, assumed: str | None = None
    ) -> "Cells":
        text = (
            as_series(pa.array([], pa.string()), stored.index[:0])
            if text is None
            else text.str.strip()
        )
        bare = text.str.replace("−", "-", regex=False)
        kinds, unit, uncertainty = _kinds(bare), "", None
        if (unread := kinds == _NAMES.index("text")).any():
            pairs = _parts(bare[unread], f"(?P<value>.+?){notation.PLUS_MINUS}(?P<error>.+)")
            if len(pairs):
                uncertainty = cls.of(stored * np.nan, pairs.error)
                bare.loc[pairs.index] = pairs.value
            bare, unit = _without_unit(bare, unread, stored.count())
            kinds = _kinds(bare)
        return cls(stored, text, bare, kinds, unit, uncertainty, assumed)

    def without(self, lines: pd.Index) -> "Cells":
        kept, errors = ~self.text.index.isin(lines), self.uncertainty
        return replace(
            self,
            stored=self.stored.drop(lines),
            text=self.text[kept],
            bare=self.bare[kept],
            kinds=self.kinds[kept],
            uncertainty=errors.without(lines)
            if errors and not errors.text.index.isin(lines).all()
            else None,
        )

    @property
    def kinds_met(self) -> set[str]:
        return {_NAMES[code] for code in np.unique(self.kinds)}

    def where(self, *kinds: str) -> pd.Series:
        return self.text[self._is(*kinds)]

    def count(self, *kinds: str) -> int:
        return int(self._is(*kinds).sum())

    def _is(self, *kinds: str) -> Mask:
        return np.array([name in kinds for name in _NAMES])[self.kinds]

    @cached_property
    def is_numeric(self) -> bool:
        """Half numbers is enough: the other cells are then slips, to be pointed out."""
        return self.count(*KINDS) + self.stored.count() >= max(self.count("text"), 1)

    def mark(self, in_file: Collection[str]) -> str:
        """The likeliest decimal mark. `in_file` has the kinds of all the numeric columns."""
        if self.assumed:
            return self.assumed
        own = {mark: self.count(mark, f"{mark} with thousands") for mark in _OTHER}
        if any(own.values()):
            return max(own, key=own.__getitem__)
        return "comma" if marks_shown(in_file) == ["comma"] else "point"

    def numbers(self, mark: str) -> Vector:
        """NaN where a cell is no number. Only `check` says whether they can be trusted."""
        if mark not in self._read:
            other, numbers = _OTHER[mark], self.stored.to_numpy(float)
            bare = self.bare[~self._is("missing", "text", other, f"{other} with thousands")]
            if len(bare):
                text = pc.replace_substring(pa.array(bare), SIGNS[other], "")
                text = pc.replace_substring(pc.ascii_lower(pc.ascii_ltrim(text, "+")), "d", "e")
                read = np.array(pc.replace_substring(text, ",", ".").cast(pa.float64()))
                numbers = numbers.copy()
                numbers[self.stored.index.searchsorted(bare.index)] = read / FRACTIONS.get(
                    self.unit, 1
                )
            is_infinite = np.isinf(numbers)
            self._read[mark] = (
                np.where(is_infinite, np.nan, numbers) if is_infinite.any() else numbers
            )
        return self._read[mark]

    def check(self, decimal: str | None, in_file: Collection[str], separator: str | None) -> None:
        if self.count("text"):
            unit = f" in {self.unit}, as the others are" * bool(self.unit)
            raise CellError(self.where("text"), f"is not a number{unit}")
        mark = decimal or self.mark(in_file)
        other, shown = _OTHER[mark], marks_shown(in_file)
        # A lone 1,234 among decimal points is as likely a slip as it is a thousand.
        doubtful = [f"{other} or thousands"] * (f"{mark} with thousands" not in in_file)
        if not self.count(mark, f"{mark} with thousands") and (
            len(shown) == 2 or (not shown and self._suggests_thousands(separator))
        ):
            doubtful = ["point or thousands", "comma or thousands"]
        if not decimal and len(cells := self.where(*doubtful)):
            whole = re.sub("[.,]", "", self.bare[cells.index[0]])
            raise CellError(
                cells,
                f"could be {whole} or {int(whole) / 1000}",
                "Say which mark is the decimal one: --decimal point or --decimal comma.",
            )
        if len(wrong := self.where(other, f"{other} with thousands")):
            raise CellError(wrong, f"has a decimal {other}, among numbers with a decimal {mark}")

    def _suggests_thousands(self, separator: str | None) -> bool:
        """In a file that shows no decimal mark. Those who part cells by commas write points."""
        if separator == ";" or not self.count("point or thousands"):
            return separator == ";"
        if not (self.where("whole").str.strip("+-0") != "").any():
            return separator != "," and not self.stored.count()
        # As 600 beside 1.350 does: whoever writes that last zero would also write 600.000.
        sizes = pd.Series(np.abs(self.numbers("point")), self.stored.index)
        whole, pointed = self.where("whole"), self.where("point or thousands")
        whole = whole[~whole.str.fullmatch("-999?")]  # A code for a missing value.
        is_padded = self.bare[pointed.index].str.endswith("0").any()
        least = 0 if is_padded else max(sizes[pointed.index].min() * 20, 99)
        return bool(least < sizes[whole.index].max() < 1000)


def marks_shown(kinds: Collection[str]) -> list[str]:
    return [mark for mark in _OTHER if {mark, f"{mark} with thousands"} & set(kinds)]


def _without_unit(cells: pd.Series, unread: Mask, stored: int) -> tuple[pd.Series, str]:
    """Cells that differ from the column's usual unit come out as no number."""
    parts = _parts(cells[unread], notation.AFFIXED)
    units = (parts.before + parts.after).str.strip()
    # A bookkeeper's minus is a pair of brackets around an amount.
    is_debt = (parts.sign == "(") & (parts.close == ")") & (units != "")
    is_sound = is_debt | ((parts.sign != "(") & (parts.close == ""))
    parts, units = parts[is_sound], units[is_sound]
    unit = units[units != ""].mode().iloc[0] if (units != "").any() else ""
    is_money = bool(re.fullmatch(notation.CURRENCY, unit))
    # Only a currency's sign may be left off. Otherwise the fewer cells are the slips.
    lacking = (_kinds(cells) < len(KINDS)) | cells.index.isin(units.index[units == ""])
    lacking &= bool(unit) and not is_money and ~cells.str.fullmatch(r"[-+0.,]+").to_numpy(bool)
    if lacking.sum() > (units == unit).sum() or (stored and not is_money):
        unit, lacking = "", lacking & False
    parts = parts[units.isin([unit, ""])]
    bare = parts.sign.str.replace("(", "-", regex=False) + parts.bare
    # An exponent keeps 1 234,567 and 1,234% from reading either way.
    spaced = bare.str.fullmatch(notation.SPACED)
    bare = bare.mask(spaced, bare.str.replace("[^-0-9.,]", "", regex=True) + "e0")
    if unit in FRACTIONS:
        bare = bare.mask(bare.str.fullmatch(r"[-+]?[0-9]+[.,][0-9]{3}"), bare + "e0")
    elif unit in ("$", "£"):
        bare = bare.mask(bare.str.fullmatch(KINDS["comma or thousands"]), bare + ".0")
    cells = cells.copy()
    cells.loc[bare.index] = bare
    return cells.mask(lacking, "no unit"), unit


def _parts(cells: pd.Series, pattern: str) -> pd.DataFrame:
    """The named groups of the cells that match."""
    found = pc.extract_regex(pa.chunked_array(pa.array(cells)), f"^{pattern}$")
    lines, found = cells.index[found.is_valid().to_numpy()], found.drop_null()
    groups = zip(found.type, found.flatten(), strict=True)
    return pd.DataFrame({own.name: as_series(group, lines) for own, group in groups})


def _kinds(cells: pd.Series) -> Indices:
    codes = np.full(len(cells), _NAMES.index("text"), np.int8)
    left, array = np.arange(len(cells)), pa.chunked_array(pa.array(cells))
    for code, pattern in enumerate(KINDS.values()):
        if len(left):
            matches = pc.match_substring_regex(array, f"^(?:{pattern})$").to_numpy()
            codes[left[matches]], left, array = code, left[~matches], array.filter(~matches)
    gaps = pc.is_in(pc.utf8_lower(array), pa.array(MISSING, array.type))
    codes[left[gaps.to_numpy()]] = _NAMES.index("missing")
    return codes
