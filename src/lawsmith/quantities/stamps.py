"""Dates that are written as one number, such as 20260315."""

import re

import pandas as pd

from lawsmith.quantities.time_text import TimeError, in_century, order_in_doubt
from lawsmith.quantities.units import unit_in_name

# With the order of their fields, if that could be another.
FORMATS = {
    "%Y%m": "", "%Y%m%d": "", "%Y%m%d%H": "", "%Y%m%d%H%M": "", "%Y%m%d%H%M%S": "",
    "%y%m%d": "ymd", "%d%m%y": "dmy", "%m%d%y": "mdy", "%d%m%Y": "dmy", "%m%d%Y": "mdy",
}  # fmt: skip
YEARS = 1800, 2200
SCREENED = 200  # Rows. Most columns of large numbers are told from dates by these.
_DATED_NAME = re.compile(r"(?i)dat[eu]|day|month|yy")


def digits_in(written: str) -> int:
    return len(written) + 2 * ("%Y" in written)


def stamped_dates(
    numbers: pd.Series, order: str | None, fitted: str | None = None, near: int | None = None
) -> tuple[pd.Series, str] | None:
    """The dates and their format; None if they are just numbers.

    For a model's column of dates, `fitted` is the format that it had, or empty.
    """
    name = str(numbers.name)
    if not (len(numbers) and numbers.min() > 1e4 and 1e5 < numbers.max() < 1e14):
        return None
    if (numbers % 1).any() or unit_in_name(name):
        return None
    digits = len(str(int(numbers.max())))
    digits, is_expected = digits + digits % 2, fitted is not None or bool(_DATED_NAME.search(name))

    def read(rows: pd.Series, written: str) -> pd.Series:
        texts = rows.astype("int64").astype(str).str.zfill(digits)
        dates = pd.to_datetime(texts, format=written, errors="coerce")
        # pandas would also take one digit for a month or a day.
        return dates.where(dates.dt.year.between(*YEARS) & (dates.dt.strftime(written) == texts))

    readings = {
        written: read(numbers, written)
        for written, own in FORMATS.items()
        if digits_in(written) == digits
        and (not own or (is_expected and order in (None, own)))
        and read(numbers.iloc[:SCREENED], written).notna().mean() > 0.8
    }
    whole = [written for written, dates in readings.items() if dates.notna().all()]
    if not whole:
        if is_expected and (usual := [w for w in readings if not FORMATS[w]]):
            wrong = numbers[readings[usual[0]].isna()].astype("int64")
            raise TimeError(wrong, "is no date, as the others are.")
        return None
    written = fitted if fitted in whole and not order else whole[-1 if order and digits == 6 else 0]
    if FORMATS[written] and whole[1:] and not (order or written == fitted):
        raise order_in_doubt(numbers.astype("int64"), *(FORMATS[each] for each in whole))
    dates = in_century(readings[written], near) if "%y" in written else readings[written]
    # Any twelve numbers in a row may pass for months, but not across a new year.
    is_shown = dates.nunique() > 2 if digits > 6 else dates.dt.year.nunique() > 1
    return (dates, written) if is_expected or is_shown else None
