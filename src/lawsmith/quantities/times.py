"""Dates and clock times as numbers, which count from the first."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.quantities import zones
from lawsmith.quantities.stamps import stamped_dates
from lawsmith.quantities.time_text import TimeError, read_dates, split_times
from lawsmith.quantities.units import unit_in_name

UNITS = {"day": 86400.0, "hour": 3600.0, "minute": 60.0, "second": 1.0}
DAY, EPOCH = UNITS["day"], datetime(1970, 1, 1)
MIDNIGHT_STEP = 6 * UNITS["hour"]  # A clock that goes back by less has its rows out of order.
MINUTES = "%M:%S"
_MINUTES = re.compile(r"(?i)\bm+(in)?:s+(ec)?\b|[(\[](min|s|sec)[)\]]")


class Clock(NamedTuple):
    """Times count in a `unit` from an `origin`, which is in seconds since 1970 or midnight."""

    unit: str
    origin: float
    is_dated: bool = True
    zone: str | None = None  # With one, the origin is in UTC.
    written: str | None = None  # MINUTES, or one of `stamps.FORMATS` if the dates were numbers.

    @property
    def start(self) -> datetime:
        """The origin, as the table's own clock showed it."""
        moment = pd.Timestamp(EPOCH + timedelta(seconds=self.origin), tz="UTC")
        return moment.tz_convert(self.zone or "UTC").tz_localize(None).to_pydatetime()

    def at(self, count: float) -> str:
        """The date or the time that a number stands for."""
        if not self.is_dated:
            return str(timedelta(seconds=self.origin + count * UNITS[self.unit]))
        moment = str(self._replace(origin=self.origin + count * UNITS[self.unit]).start)
        return moment.removesuffix(" 00:00:00") + (
            "" if self.zone in (None, "UTC") else f" {self.zone}"
        )

    def __str__(self) -> str:
        return f"in {self.unit}s, from {self.at(0)}"


class DateStyle(NamedTuple):
    """What a user says of dates that leave it open."""

    order: str | None = None  # "dmy", "mdy" or "ymd".
    zone: str | None = None


class Times(NamedTuple):
    values: Vector  # NaN where one is missing.
    clock: Clock | None  # None for plain numbers.
    notes: tuple[str, ...] = ()


def as_times(
    column: pd.Series,
    clock: Clock | None = None,
    style: DateStyle = DateStyle(),  # noqa: B008
    runs: np.ndarray | None = None,
    is_log: bool = True,
) -> Times:
    """On the given `clock`, or on one that suits the steps. The index is for messages.

    The rows of a log are in the order of time within each run, so its clock may pass midnight.
    """
    column, is_given = in_plain_type(column), column.notna().to_numpy()
    given, values, written = column[is_given], np.full(len(column), np.nan), None
    if pd.api.types.is_numeric_dtype(column) or not len(given):
        if not (stamps := _stamps(given, clock, style.order)):
            return Times(pd.to_numeric(column).to_numpy(float, na_value=np.nan), None)
        given, written = stamps
    codes = np.zeros(len(given)) if runs is None else pd.factorize(runs[is_given])[0]
    try:
        seconds, own, notes = _seconds(
            given.reset_index(drop=True), clock, style, pd.Series(codes), is_log
        )
    except TimeError as error:
        error.line = given.index[error.line]
        raise
    own = own._replace(unit=_unit_for(seconds, str(column.name)), written=written or own.written)
    # Outside a log, a clock time may be a duration, and its zero matters.
    clock = clock or (own if own.is_dated or is_log else own._replace(origin=0.0))
    values[is_given] = (seconds - clock.origin) / UNITS[clock.unit]
    return Times(values, clock, notes)


def in_plain_type(column: pd.Series) -> pd.Series:
    """Without categories, or Arrow's own types."""
    is_wrapped = isinstance(column.dtype, pd.CategoricalDtype | pd.ArrowDtype)
    return (column.astype(object) if is_wrapped else column).infer_objects()


def _stamps(
    numbers: pd.Series, clock: Clock | None, order: str | None
) -> tuple[pd.Series, str] | None:
    if clock is None:
        return stamped_dates(numbers, order)
    return (
        stamped_dates(numbers, order, clock.written or "", clock.start.year)
        if clock.is_dated
        else None
    )


def _seconds(
    given: pd.Series, clock: Clock | None, style: DateStyle, runs: pd.Series, is_log: bool
) -> tuple[Vector, Clock, tuple[str, ...]]:
    """Since 1970 or midnight; with the clock that they suggest, and notes."""
    local, east, zone, notes = None, None, style.zone or (clock and clock.zone), tuple[str, ...]()
    are_minutes = False
    if isinstance(given.dtype, pd.PeriodDtype):
        given = given.dt.start_time
    if pd.api.types.is_timedelta64_dtype(given):
        seconds = given.dt.total_seconds()
    elif pd.api.types.is_datetime64_any_dtype(given):
        local = given.dt.tz_localize(None)
        if given.dt.tz is not None:
            east = (local - given.dt.tz_convert(None)).dt.total_seconds()
            zone = zone or (str(given.dt.tz) if str(given.dt.tz) in zones.zone_names() else None)
    else:
        texts = given.astype(str).str.strip()
        is_said = _MINUTES.search(str(given.name)) or (clock and clock.written == MINUTES)
        dates, seconds, named, are_minutes = split_times(texts, bool(is_said))
        if (dates == "").mean() >= 0.5:
            if (is_other := (dates != "") | (named != named[0])).any():
                raise TimeError(texts[is_other], "is not a clock time, as the others are.")
            seconds, notes = _past_midnight(seconds, texts, runs, is_log)
        else:
            local = read_dates(dates, texts, style.order, clock and clock.start.year)
            local += pd.to_timedelta(
                (1e6 * seconds.fillna(0)).round().astype("int64"), "us"
            ).astype("m8[us]")
            if (named != "").any():
                east = zones.offsets(named, texts, local[0].year)
    if clock and clock.is_dated != (local is not None):
        kind = "dates" if clock.is_dated else "clock times without dates"
        raise TimeError(given, f"cannot be placed: the model was fitted to {kind}. Give those.")
    if local is None:
        own = Clock("second", float(seconds.min()), False, None, MINUTES if are_minutes else None)
        return seconds.to_numpy(), own, notes
    if east is None and zone:
        local = zones.in_utc(local, given, zone, runs)
    elif east is None and (is_log or not pd.api.types.is_datetime64_any_dtype(given)):
        zones.require_steady_clock(local, given, runs)
    seconds = (local - EPOCH).dt.total_seconds()
    if east is not None:
        first = east[(seconds - east).idxmin()]
        # A model of times without a zone has the wall clock of the table's first row.
        seconds += first * bool(clock and not clock.zone) - east
        zone = zone or zones.offset_name(first)
    return seconds.to_numpy(), Clock("second", float(seconds.min()), True, zone), notes


def _past_midnight(
    seconds: pd.Series, cells: pd.Series, runs: pd.Series, is_log: bool
) -> tuple[pd.Series, tuple[str, ...]]:
    """A clock that mostly runs one way, and now and then leaps the other, has passed midnight."""
    steps = seconds.groupby(runs).diff()
    direction = 1 if (steps > 0).sum() >= (steps < 0).sum() else -1
    is_back, is_leap = direction * steps < 0, direction * steps <= -MIDNIGHT_STEP
    if seconds.max() >= DAY or not is_leap.any() or 3 * is_back.sum() > steps.count() + 1:
        return seconds, ()
    may_be_afternoon = seconds.between(UNITS["hour"], 13 * UNITS["hour"], "left").all()
    if not is_log or may_be_afternoon or (is_back != is_leap).any():
        raise TimeError(
            cells[is_leap],
            "comes after a later time, so it may be on the next day. Write the times as "
            "2026-03-04 19:00, or sort them.",
        )
    days = direction * is_leap.groupby(runs).cumsum()
    days -= days.groupby(runs).transform("min")
    return seconds + DAY * days, ("Where the clock goes back, it is taken to pass midnight.",)


def _unit_for(seconds: Vector, name: str) -> str:
    """The one in the column's name, or else the one that suits the typical step."""
    stated = unit_in_name(name)
    if stated and (unit := next((u for u in UNITS if stated.powers == ((u, 1),)), None)):
        return unit
    steps = np.diff(np.unique(seconds))
    step = float(np.median(steps)) if len(steps) else 1.0
    return next((unit for unit, size in UNITS.items() if step >= 0.9 * size), "second")
