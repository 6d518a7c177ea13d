import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.quantities.time_text import TimeError
from lawsmith.quantities.times import DateStyle, as_times


def read(cells, name="t", **options):
    return as_times(pd.Series(cells, name=name), **options)


@pytest.mark.parametrize(
    ("texts", "clock", "times"),
    [
        (["2024-02-28", "2024-03-01", None], "days, from 2024-02-28", [0, 2, np.nan]),
        (["03.02.2023", "01.03.2023"], "days, from 2023-02-03", [0, 26]),
        (["02/28/2023", "03/01/2023"], "days, from 2023-02-28", [0, 1]),
        (["28/02/2023 10:00", "28/02/2023 12:30"], "hours, from 2023-02-28 10:00:00", [0, 2.5]),
        (["15-Jun-68", "15-Jun-69"], "days, from 1968-06-15", [0, 365]),
        (["31 Dec 99", "1 Jan 00"], "days, from 1999-12-31", [0, 1]),
        (["Nov-24", "Dec-24", "Jan-25"], "days, from 2024-11-01", [0, 30, 61]),
        (["2024 Q4", "2025 Q1"], "days, from 2024-10-01", [0, 92]),
        ([20260330, 20260331, 20260401], "days, from 2026-03-30", [0, 1, 2]),
        ([202511, 202512, 202601], "days, from 2025-11-01", [0, 30, 61]),
        (["2025-03-30T01:00+01:00", "2025-03-30T03:00+02:00"],
         "hours, from 2025-03-30 01:00:00 +01:00", [0, 1]),
        (["2025-11-02 01:00 EDT", "2025-11-02 01:00 EST"],
         "hours, from 2025-11-02 01:00:00 -04:00", [0, 1]),
        (["2024-01-05 00", "2024-01-05T06"], "hours, from 2024-01-05", [0, 6]),
        (["20240105 000000", "20240105T0030"], "minutes, from 2024-01-05", [0, 30]),
        (["5 Jan 2024 at 12 AM", "5 Jan 2024 at 01h30"], "hours, from 2024-01-05", [0, 1.5]),
        (["2024-01-05 00:00 IST", "2024-01-05 02:00 IST"], "hours, from 2024-01-05", [0, 2]),
        (["23:58", "23:59", "00:01"], "minutes, from 23:58:00", [0, 1, 3]),
        (["15:00", "16:00", "17:00", "08:00", "09:00"], "hours, from 15:00:00", [0, 1, 2, 17, 18]),
        (["11:00", "09:00", "12:00", "10:00"], "hours, from 9:00:00", [2, 0, 3, 1]),
        (["11:30 am", "12:30 PM", "1:30 pm"], "hours, from 11:30:00", [0, 1, 2]),
        (["0:55.0", "1:00,0", "1:05.0"], "seconds, from 0:00:55", [0, 5, 10]),
    ],
)  # fmt: skip
def test_dates_and_clock_times(texts, clock, times):
    found = read(texts)
    assert found.values.tolist() == pytest.approx(times, nan_ok=True)
    assert str(found.clock) == f"in {clock}"


FORMATS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d/%m/%y", "%m/%d/%y", "%y-%m-%d"]
FORMATS += ["%d %b %Y", "%A, %B %d, %Y", "%d-%b-%y", "%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y"]


@pytest.mark.parametrize("written", FORMATS)
@given(st.integers(0, 20_000), st.sampled_from([1, 2, 7, 30]), st.integers(10, 60))
def test_a_series_of_dates_is_read_rightly_or_asked_about(written, first, step, count):
    dates = pd.Timestamp("1965") + pd.to_timedelta(first + step * np.arange(count), "D")
    try:
        found = read(dates.strftime(written))
    except TimeError as error:
        order = "".join(letter for letter in written.lower().replace("b", "m") if letter in "dmy")
        assert f"--dates {order}" in str(error) or "--dates dmy or --dates mdy" in str(error)
        found = read(dates.strftime(written), style=DateStyle(order))
    assert found.values.tolist() == (step * np.arange(count)).tolist()
    assert found.clock.start == dates[0]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["01/02/2024", "01/03/2024"], "day or the month first"),
        (["26-03-01", "26-03-02", "26-03-03"], "day or the year first"),
        (["13/02/2024", "02/14/2024"], "written as the others are"),
        (["24-Jan-05", "24-Jan-08", "24-Jan-11"], "day or the year first"),
        (["2001-02", "2002-03"], "a week or a season"),
        ([f"{k % 12 + 1:02}.01.{2022 + k // 12}" for k in range(24)], "day or the month first"),
        (["Mar-01", "Mar-02"], "a day with no year"),
        (["2024-01-01", "soon"], "not a number, a date"),
        (["10:00", "10:75"], "not a clock time"),
        (["10:00", "11:00", "12:00", "1:00", "2:00"], "may be on the next day"),
        (["2024-01-01 10:00 CET", "2024-01-01 11:00"], "has no time zone"),
    ],
)
def test_doubtful_times_are_refused(texts, cause):
    with pytest.raises(TimeError, match=cause):
        read(texts)


@pytest.mark.parametrize("numbers", [200_001 + np.arange(12), 20_000_000 + 777 * np.arange(30)])
def test_other_large_numbers_stay_numbers(numbers):
    assert read(numbers).clock is None


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2026-03-28"),
        ("Europe/London", "2025-10-25"),
        ("US/Eastern", "2024-03-09"),
    ],
)
@pytest.mark.parametrize("step", ["10min", "1h", "3h"])
def test_a_change_of_clock_is_named_and_a_zone_settles_it(zone, start, step):
    moments = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta("3D"), freq=step, tz=zone)
    texts = moments.strftime("%Y-%m-%d %H:%M")
    with pytest.raises(TimeError, match="change of clock"):
        read(texts)
    assert np.diff(read(texts, style=DateStyle(zone=zone)).values).std() < 1e-9


def test_an_hour_that_is_missing_on_another_day_is_just_missing():
    moments = pd.date_range("2026-06-10", periods=30, freq="h").delete(2)
    assert read(moments.astype(str)).values[:3].tolist() == [0, 1, 3]


def test_each_run_has_its_own_midnight():
    runs = np.repeat(["a", "b"], 4)
    found = read(["22:00", "23:00", "00:00", "01:00"] * 2, runs=runs)
    assert found.values.tolist() == [0, 1, 2, 3] * 2


def test_the_name_can_say_minutes_and_seconds():
    assert read(["0:30", "1:00"], "t (mm:ss)").values.tolist() == [0, 30]


def test_a_new_table_is_read_on_the_fitted_clock():
    clock = read(["2026-03-28 12:00 CET", "2026-03-28 13:00 CET"]).clock
    for same in ("2026-03-28 15:00", "2026-03-28T14:00Z", "28.03.26 16:00 +02:00"):
        assert read([same], clock=clock).values.tolist() == [3]
    with pytest.raises(TimeError, match="fitted to dates"):
        read(["15:00"], clock=clock)


def test_a_number_of_six_digits_is_a_date_only_under_such_a_name():
    numbers = [260301, 260302, 260305]
    assert read(numbers, "time_ms").clock is None
    with pytest.raises(TimeError, match="--dates ymd or --dates dmy"):
        read(numbers, "date")
    assert read(numbers, "date", style=DateStyle("ymd")).values.tolist() == [0, 1, 4]


def test_outside_a_log_a_clock_time_counts_from_zero():
    clock = (found := read(["5:00.0", "5:30.5"], is_log=False)).clock
    assert found.values.tolist() == [300, 330.5]
    assert read(["1:00"], clock=clock).values.tolist() == [60]
