import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from lawsmith.dynamics.forms import system_form
from lawsmith.dynamics.series import Names, series_of
from lawsmith.dynamics.subsets import Subsets
from lawsmith.dynamics.windows import Field, Windows
from lawsmith.quantities.times import TimeError, as_times


@given(st.lists(st.floats(-2, 2), min_size=4, max_size=4), st.integers(0, 99))
def test_the_integrator_follows_the_matrix_exponential(entries, seed):
    times = np.cumsum(np.random.default_rng(seed).uniform(0.01, 0.1, 20))
    names = Names("t", ("x", "y"))
    series = series_of(pd.DataFrame({"t": times, "x": times, "y": times}), names)
    field = Field.of(system_form("x' = a*x + b*y; y' = c*x + d*y", names).rates, names, "abcd")
    windows = Windows(series, np.ones((20, 2)), 20, 0.005)
    path = windows.simulate(field, np.array([entries]), np.array([[[1.0, -0.5]]]))[0, 0]
    truth = [expm(np.reshape(entries, (2, 2)) * (t - times[0])) @ [1, -0.5] for t in times]
    assert path == pytest.approx(np.array(truth), rel=1e-6, abs=1e-7)


@given(st.integers(0, 999))
def test_the_beam_finds_a_planted_sum_among_correlated_columns(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(60, 40)) + 2 * rng.normal(size=40)
    planted = tuple(sorted(rng.choice(60, 3, replace=False).tolist()))
    target = [1, -2, 1.5] @ design[list(planted)]
    sums = Subsets(design, target, np.full(60, 3.0), np.arange(60), 40, np.zeros(60, bool))
    assert min(sums.best(), key=lambda found: found[1])[0] == planted


@pytest.mark.parametrize(
    ("texts", "unit", "times"),
    [
        (["2024-02-28", "2024-03-01", None], "day", [0, 2, np.nan]),
        (["28.02.2023", "01.03.2023"], "day", [0, 1]),
        (["02/28/2023", "03/01/2023"], "day", [0, 1]),
        (["28/02/2023 10:00", "28/02/2023 12:30"], "hour", [0, 2.5]),
        (["5 Mar 2021", "12 Mar 2021"], "day", [0, 7]),
        (["2025-03-30T01:00+01:00", "2025-03-30T03:00+02:00"], "hour", [0, 1]),
        (["23:58", "23:59", "00:01"], "minute", [0, 1, 3]),
        (["11:30 am", "12:30 PM", "1:30 pm"], "hour", [0, 1, 2]),
        (["0:59.5", "1:00,0", "1:01.5"], "second", [0, 0.5, 2]),
    ],
)
def test_dates_and_clock_times(texts, unit, times):
    found, clock = as_times(pd.Series(texts))
    assert (found.tolist(), clock.unit) == (pytest.approx(times, nan_ok=True), unit)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["01/02/2024", "01/03/2024"], "day or the month first"),
        (["13/02/2024", "02/14/2024"], "do not agree"),
        (["2024-01-01", "soon"], "not a number, a date"),
        (["10:00", "10:75"], "not a clock time"),
    ],
)
def test_doubtful_times_are_refused(texts, cause):
    with pytest.raises(TimeError, match=cause):
        as_times(pd.Series(texts))
