"""Dates and clock times as numbers."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector

UNITS = {"day": 86400.0, "hour": 3600.0, "minute": 60.0, "second": 1.0}
_CLOCK = r"\d+:\d\d(:\d\d)?([.,]\d+)?"
_HALF_DAY = UNITS["day"] / 2


class Clock(NamedTuple):
    """Times count in a `unit` from an `origin`, which is in seconds since 1970 or midnight."""

    unit: str
    origin: float

    @property
    def since(self) -> str:
        moment = pd.Timestamp(self.origin, unit="s")
        if 0 <= self.origin < UNITS["day"]:
            return f"from {moment.time()}"
        return f"from {moment}".removesuffix(" 00:00:00")


class TimeError(ValueError):
    def __init__(self, cells: pd.Series, cause: str) -> None:
        super().__init__(f'"{str(cells.iloc[0])[:60]}" {cause}')
        self.line = cells.index[0]


def as_times(
    column: pd.Series, clock: Clock | None = None, may_be_dates: bool = True
) -> tuple[Vector, Clock | None]:
    """NaN where one is missing. Without a `clock`, the unit suits the typical step."""
    if pd.api.types.is_numeric_dtype(column := column.infer_objects()):
        return column.to_numpy(float, na_value=np.nan), clock
    given, seconds = column.dropna(), np.full(len(column), np.nan)
    if len(given) and not may_be_dates:
        raise TimeError(given, "is not a number, as the times were that the system was fitted to.")
    seconds[column.notna().to_numpy()] = _seconds(given) if len(given) else []
    if clock is None:
        steps = np.diff(np.unique(seconds[np.isfinite(seconds)]))
        step = float(np.median(steps)) if len(steps) else 1.0
        unit = next((unit for unit, size in UNITS.items() if step >= 0.9 * size), "second")
        clock = Clock(unit, float(np.nanmin(seconds)) if len(given) else 0.0)
    return (seconds - clock.origin) / UNITS[clock.unit], clock


def _seconds(given: pd.Series) -> pd.Series:
    if pd.api.types.is_timedelta64_dtype(given):
        return given.dt.total_seconds()
    if pd.api.types.is_datetime64_any_dtype(given):
        return _since_1970(pd.to_datetime(given, utc=True))
    texts = given.astype(str).str.strip().str.upper()
    is_clock = texts.str.fullmatch(_CLOCK + r"( ?[AP]M)?")
    if is_clock.mean() < 0.5:
        return _since_1970(_dates(texts))
    if not is_clock.all():
        raise TimeError(given[~is_clock], "is not a clock time, as the others are.")
    parts = texts.str.replace(",", ".").str.extract(r"(\d+):([\d.]+):?([\d.]*) ?([AP]?)")
    first, second, third = (pd.to_numeric(parts[k]).fillna(0) for k in range(3))
    if (wrong := (second >= 60) | (third >= 61)).any():
        raise TimeError(given[wrong], "is not a clock time.")
    first = first.where(parts[3] == "", first % 12 + 12 * (parts[3] == "P"))
    seconds = 3600 * first + 60 * second + third
    if (second % 1).any():  # Only minutes and seconds are written as 1:05.3.
        return seconds / 60
    # A log that runs past midnight: short steps forward, and a few of nearly a day back.
    steps = seconds.diff().fillna(0)
    wrapped = steps % UNITS["day"]
    is_log = first.max() < 24 and wrapped.max() < _HALF_DAY / 2
    return seconds + UNITS["day"] * (steps < 0).cumsum() * is_log


def _dates(texts: pd.Series) -> pd.Series:
    def read(**how: Any) -> pd.Series:
        return pd.to_datetime(texts, errors="coerce", utc=True, **how)

    if not (is_numbered := texts.str.match(r"\d\d?[./-]\d\d?[./-]\d\d")).any():
        dates = read(format="ISO8601")
        dates = dates if dates.notna().all() else read(format="mixed")
        dates = dates.where(texts.str.contains(r"\d{4}|\d\d\W*[A-Z]{3}\W*\d\d"))
    else:
        fields = texts.str.extract(r"(\d+)\D(\d+)").astype(float).max()
        if fields.min() > 12:
            raise TimeError(texts, "and the other dates do not agree on which number is the month.")
        dates, other = (read(format="mixed", dayfirst=first) for first in (True, False))
        is_pointed = bool(re.match(r"\d+\.", texts[is_numbered].iloc[0]))
        if fields.max() <= 12 and not is_pointed and not dates.equals(other):
            cause = "may have the day or the month first. Write the dates as 2026-03-04."
            raise TimeError(texts[dates != other], cause)
        dates = other if fields[1] > 12 else dates
    if dates.isna().any():
        raise TimeError(texts[dates.isna()], "is not a number, a date or a clock time.")
    return dates


def _since_1970(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
