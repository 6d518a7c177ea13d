"""Dates and clock times from text. One of pandas' formats must read the whole column."""

import calendar
import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

# By the order of their fields, the usual reading first. Separators have become spaces.
_FORMATS = {
    "%Y %m %d": "", "%d %m %Y": "dmy", "%m %d %Y": "mdy",
    "%d %m %y": "dmy", "%m %d %y": "mdy", "%y %m %d": "ymd",
    "%d %b %Y": "", "%b %d %Y": "", "%Y %b %d": "",
    "%d %b %y": "dmy", "%b %d %y": "", "%y %b %d": "ymd",
    "%Y %m": "", "%m %Y": "", "%b %Y": "", "%Y %b": "", "%b %y": "", "%m %y": "",
}  # fmt: skip
_MONTHS = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
_MONTH = rf"(?<![A-Z])({_MONTHS})(?:[A-Z]*(?:ARY|BER)|CH|IL|E|Y|UST|T)?(?![A-Z])"
_WEEKDAY = r"\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)(?:[A-Z]*DAY)?\b|(?<=\d)(?:ST|ND|RD|TH)\b"
_CLOCK = (
    r"(?P<first>\d+):(?P<second>\d\d)(?::(?P<third>\d\d))?(?:[.,](?P<fraction>\d+))?"
    r"(?: ?(?P<half>[AP])\.?M\b\.?)?"
)
_ZONE = rf"(?:(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?\b|(?!{_MONTHS})[A-Z]{{1,5}}\b)"
_TIMED = rf"^(?P<before>.*?)T?{_CLOCK}(?: ?(?P<zone>{_ZONE}))?(?P<after>.*)$"
_TIME_SPELLINGS = (
    (r"^(\d{8})[T ](\d\d)(\d\d)(\d\d)\b", r"\1 \2:\3:\4"),
    (r"^(\d{8})[T ](\d\d)(\d\d)Z?$", r"\1 \2:\3"),
    (r"^(\d{8})T(\d\d)(\d\d)(\d\d)Z$", r"\1 \2:\3:\4Z"),
    (r"^(\d{4}-\d\d-\d\d[T ]\d\d)$", r"\1:00"),
    (r"(^|[ T])(\d\d?)H(\d\d)\b", r"\1\2:\3"),
    (r"(^| )(\d\d?) ?([AP]M)$", r"\1\2:00 \3"),
    (r" AT | \([A-Z ]+\)$", " "),
)
_LOOKS_TIMED = re.compile(
    rf"\d:\d\d|^\d{{1,4}}([-/.])\d\d?\1\d{{2,4}}(\b|T)|^\d{{4}}([-/]\d\d?){{1,2}}$|^\d\d?/\d{{4}}$"
    rf"|\d\W*{_MONTH}|{_MONTH}\W*\d|^\d{{4}}\W?Q[1-4]$|^Q[1-4]\W\d{{4}}$|^\d{{8}}[T ]\d{{4}}"
)
_WRITE_OUT = "Write the dates as 2026-03-04"


class TimeError(ValueError):
    def __init__(self, cells: pd.Series, cause: str) -> None:
        super().__init__(f'"{str(cells.iloc[0])[:60]}" {cause}')
        self.line = cells.index[0]


def looks_timed(cell: str) -> bool:
    return len(cell) < 60 and bool(_LOOKS_TIMED.search(cell.strip().upper()))


class Parts(NamedTuple):
    """Of each cell; empty or NaN where it has none."""

    dates: pd.Series  # As text.
    seconds: pd.Series  # On the clock.
    zones: pd.Series
    are_minutes: bool


def split_times(texts: pd.Series, are_minutes: bool) -> Parts:
    """`are_minutes` says that 1:05 is minutes and seconds. Otherwise only a fraction shows that."""
    upper = texts.str.upper().str.replace(r"\s+", " ", regex=True)
    for pattern, replacement in _TIME_SPELLINGS:
        upper = upper.str.replace(pattern, replacement, regex=True)
    parts = upper.str.extract(_TIMED)
    dates = (parts.before + " " + parts.after).fillna(upper).str.strip()
    first, second, third = (parts[key].astype(float) for key in ("first", "second", "third"))
    fraction = ("0." + parts.fraction).astype(float).fillna(0)
    is_short = third.isna() & (dates == "") & parts.half.isna()
    is_short &= are_minutes or parts.fraction[is_short].notna().any()
    is_wrong = (second >= 60) | (third >= 61) | (parts.half.notna() & (first > 12))
    if (is_wrong := is_wrong | ((dates != "") & (first > 24))).any():
        raise TimeError(texts[is_wrong], "is not a clock time.")
    first = first.where(parts.half.isna(), first % 12 + 12 * (parts.half == "P"))
    seconds = (3600 * first + 60 * second + third.fillna(0)).mask(is_short, 60 * first + second)
    return Parts(dates, seconds + fraction, parts.zone.fillna(""), bool(is_short.any()))


def read_dates(
    dates: pd.Series, cells: pd.Series, order: str | None, near: int | None
) -> pd.Series:
    """`cells` are for messages. Years of two digits go to the century that is `near` a year."""
    codes, distinct = pd.factorize(dates)
    plain = _plain(pd.Series(distinct))
    readings = dict(_readings(plain, order))
    best = max(readings.values(), key=pd.Series.count)
    if (unread := best.isna().to_numpy()[codes]).any():
        cause = "is not a number, a date or a clock time"
        if not unread.all() and looks_timed(cells[unread].iloc[0]):
            cause = "is no date, if it is written as the others are"
        elif plain.str.fullmatch(r"\d\d? [A-Z]{3}|[A-Z]{3} \d\d?").all():
            cause = "has no year"
        raise TimeError(cells[unread], f"{cause}. {_WRITE_OUT}.")
    whole = {
        form: (in_century(read, near) if "%y" in form else read).take(codes).set_axis(cells.index)
        for form, read in readings.items()
        if read.notna().all()
    }
    (form, usual), *others = whole.items()
    if form in ("%b %y", "%m %y") and _rivals(usual, _as_days(plain, form).take(codes)):
        raise TimeError(cells, f"may be a month of a year, or a day with no year. {_WRITE_OUT}.")
    is_season = len(plain) > 1 and ((usual.dt.year + 1) % 100 == usual.dt.month).all()
    if form == "%Y %m" and (is_season or "week" in str(cells.name).lower()):
        raise TimeError(cells, f"may be a week or a season, and no month. {_WRITE_OUT}.")
    for other_form, other in others:
        if _FORMATS[other_form] == "ymd":
            is_open = _rivals(usual, other)
        elif re.match(r"\d+\.", distinct[0]):  # With points the month is seldom first.
            is_open = _unevenness(usual) > 20 * _unevenness(other)
        else:
            is_open = not usual.equals(other)
        if is_open:
            raise order_in_doubt(cells[usual != other], _FORMATS[form], _FORMATS[other_form])
    return usual


def order_in_doubt(cells: pd.Series, *orders: str) -> TimeError:
    first, second = ({"d": "day", "m": "month", "y": "year"}[own[0]] for own in orders[:2])
    return TimeError(
        cells,
        f"may have the {first} or the {second} first. {_WRITE_OUT}, or give "
        f"--dates {' or --dates '.join(orders)}.",
    )


def _unevenness(dates: pd.Series) -> float:
    steps = dates.drop_duplicates().sort_values().diff()
    return steps.max() / steps.median() if len(steps) > 1 else 1.0


def _plain(dates: pd.Series) -> pd.Series:
    """Fields with spaces between; a month's name in three letters, also for a quarter."""
    dates = dates.str.replace(_WEEKDAY, "", regex=True).str.replace(_MONTH, r" \1 ", regex=True)
    dates = dates.str.replace(
        r"Q([1-4])", lambda quarter: f" {calendar.month_abbr[3 * int(quarter[1]) - 2]} ", regex=True
    )
    dates = dates.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    return dates.str.replace(r"[-/.,'\s]+", " ", regex=True).str.strip()


def _readings(plain: pd.Series, order: str | None) -> Iterator[tuple[str, pd.Series]]:
    for form, own in _FORMATS.items():
        if own in ("", order or own):
            yield form, pd.to_datetime(plain, format=form, errors="coerce")


def _as_days(plain: pd.Series, form: str) -> pd.Series:
    return pd.to_datetime("2000 " + plain, format=f"%Y {form[:2]} %d", errors="coerce")


def _rivals(usual: pd.Series, other: pd.Series) -> bool:
    """Whether an unusual reading is as good: 26-03-01 to 26-03-28 may be days, and not years."""
    if other.isna().any() or np.ptp(other.to_numpy()) >= np.ptp(usual.to_numpy()) / 2:
        return False
    turns = [
        min((own.diff().dt.days < 0).sum(), (own.diff().dt.days > 0).sum())
        for own in (usual, other)
    ]
    return not (turns[0] < turns[1] and 4 * turns[0] <= len(usual))


def in_century(dates: pd.Series, near: int | None) -> pd.Series:
    """So that the years lie as close together as they can, and do not begin in the future."""
    years = np.unique(dates.dt.year % 100)
    first = int(years[np.diff(years, prepend=years[-1] - 100).argmax()])
    latest = datetime.date.today().year + 1 if near is None else near + 70
    full = latest - (latest - first) % 100 + (dates.dt.year - first) % 100
    fields = {"year": full, "month": dates.dt.month, "day": dates.dt.day}
    return pd.to_datetime(fields, errors="coerce").fillna(dates)
