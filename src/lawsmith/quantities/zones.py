"""Time zones, and the hour that summer time skips or repeats."""

import re
import zoneinfo
from collections import Counter
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd

from lawsmith.quantities.time_text import TimeError

HOUR = 3600.0
LONGEST_STEP = 6 * HOUR  # Between rows further apart, an hour more or less is no sign of anything.
CHANGES_PER_YEAR = 9  # The hours in which a clock changes, somewhere.
CHANCE = 0.1  # Above it, rows are so often missing that one at such an hour says nothing.
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(\d\d??):?(\d\d)?")


def require_zone(name: str) -> None:
    if not re.fullmatch(r"UTC|[-+](0\d|1[0-4]):[0-5]\d", name) and name not in zone_names():
        raise ValueError(f'"{name}" is no time zone, as Europe/Berlin, UTC and +01:00 are.')


@cache
def zone_names() -> frozenset[str]:
    return frozenset(zoneinfo.available_timezones())


def offset_name(seconds: float) -> str:
    hours, minutes = divmod(round(abs(seconds) / 60), 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}" if seconds else "UTC"


def offsets(zones: pd.Series, cells: pd.Series, year: int) -> pd.Series | None:
    """In seconds east of UTC, from such as +01:00, Z or CEST.

    None for a lone name such as IST, which several zones have.
    """
    if (zones == "").any():
        raise TimeError(cells[zones == ""], "has no time zone, and other rows have one. Add it.")
    known = dict.fromkeys(["Z", "UTC", "GMT"], 0.0)
    for zone in zones.unique():
        if found := _OFFSET.fullmatch(zone):
            known[zone] = int(f"{found[1]}1") * (HOUR * int(found[2]) + 60 * int(found[3] or 0))
    if names := set(zones) - set(known):
        meanings = _abbreviated(names, year)
        if len(meanings) > 1 and zones.nunique() == 1:
            return None
        known |= meanings[0] if meanings else {}
    if (unknown := ~zones.isin(known)).any():
        raise TimeError(
            cells[unknown], "has a time zone that is unknown or in doubt. Write +01:00."
        )
    return zones.map(known)


def _abbreviated(names: set[str], year: int) -> list[dict[str, float]]:
    """By the places that use them all, the commonest first. China has CST, but no CDT."""
    found: Counter[tuple[float, ...]] = Counter()
    for zone in _zones():
        seasons = (datetime(year, month, 15, tzinfo=zone) for month in (1, 7))
        own = {moment.tzname(): _offset(moment) for moment in seasons}
        if names <= set(own):
            found[tuple(own[name] for name in sorted(names))] += 1
    return [dict(zip(sorted(names), own, strict=True)) for own, _ in found.most_common()]


def in_utc(local: pd.Series, cells: pd.Series, zone: str, runs: pd.Series) -> pd.Series:
    """An hour that comes twice is told by the order of each run's rows."""
    placed = local.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    for run in runs[placed.isna()].unique():
        try:
            placed[runs == run] = local[runs == run].dt.tz_localize(zone, ambiguous="infer")
        except Exception:  # pandas 2 raises pytz's own errors, and pandas 3 a ValueError.
            raise TimeError(
                cells[placed.isna() & (runs == run)],
                f"is skipped or repeated by a change of clock in {zone}. Write each time with its "
                "offset, such as +01:00.",
            ) from None
    return placed.dt.tz_convert(None)


def require_steady_clock(local: pd.Series, cells: pd.Series, runs: pd.Series) -> None:
    """Regular rows that jump by an hour just when some clock changes may have lost none."""
    before = local.groupby(runs).shift()
    steps = (local - before).dt.total_seconds()
    usual = steps.median() if steps.count() else 0
    slack = min(0.1 * abs(usual), 600)
    if not 0 < abs(usual) <= LONGEST_STEP or ((steps - usual).abs() <= slack).mean() < 0.5:
        return
    odd = np.flatnonzero(((steps - usual).abs() - HOUR).abs() <= slack)
    hours = 1 + CHANGES_PER_YEAR * (local.max() - local.min()).days / 365
    if (len(odd) - hours) * hours > CHANCE * len(steps):
        return
    for row in odd[:1000]:
        first, last = (moments.iloc[row].to_pydatetime() for moments in (before, local))
        first, last = (first, last) if usual > 0 else (last, first)
        jump = HOUR if np.sign(usual) * (steps.iloc[row] - usual) > 0 else -HOUR
        if any(_change(zone, first, last) == jump for zone in _zones()):
            hour = first.replace(minute=0, second=0) + timedelta(hours=jump > 0)
            what = f"{hour:%H:%M} is missing" if jump > 0 else f"{hour:%H:%M} comes twice"
            raise TimeError(
                cells.iloc[row:],
                f"follows a change of clock for summer time, it seems: the hour from {what}. Name "
                "the zone, as in --zone Europe/Berlin, or --zone UTC if the clock did not change.",
            )


def _change(zone: zoneinfo.ZoneInfo, first: datetime, last: datetime) -> float:
    """By how much the clock was moved between two times that it showed."""
    (a, a_again), (b, b_again) = (
        [_offset(moment.replace(tzinfo=zone, fold=fold)) for fold in (0, 1)]
        for moment in (first, last)
    )
    return b_again - a if a >= a_again and b >= b_again else 0.0


def _offset(moment: datetime) -> float:
    return (moment.utcoffset() or timedelta()).total_seconds()


@cache
def _zones() -> list[zoneinfo.ZoneInfo]:
    return [zoneinfo.ZoneInfo(name) for name in sorted(zone_names())]
