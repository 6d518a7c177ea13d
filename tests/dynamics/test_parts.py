import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from lawsmith.dynamics.field import Field
from lawsmith.dynamics.names import Names
from lawsmith.dynamics.series import series_of
from lawsmith.dynamics.subsets import Subsets
from lawsmith.dynamics.windows import Windows
from lawsmith.expression.parse import read


@given(st.lists(st.floats(-2, 2), min_size=4, max_size=4), st.integers(0, 99))
@pytest.mark.parametrize(("is_stiff", "step"), [(False, 0.005), (True, 0.001)])
def test_the_integrator_follows_the_matrix_exponential(is_stiff, step, entries, seed):
    times = np.cumsum(np.random.default_rng(seed).uniform(0.01, 0.1, 20))
    names = Names("t", ("x", "y"))
    series = series_of(pd.DataFrame({"t": times, "x": times, "y": times}), names)
    field = Field.of([read("a*x + b*y"), read("c*x + d*y")], names, "abcd")
    windows = Windows(series, np.ones((20, 2)), 20, step, is_stiff)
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


def test_the_implicit_integrator_takes_long_steps_through_a_stiff_system():
    times, names = np.linspace(0, 5, 20), Names("t", ("x", "y"))
    series = series_of(pd.DataFrame({"t": times, "x": times, "y": times}), names)
    field = Field.of([read("a*x + b*y"), read("c*x + d*y")], names, "abcd")
    entries, windows = (
        [-1e6, 2e6, 1e6, -2e6 - 0.5],
        Windows(series, np.ones((20, 2)), 20, 0.1, True),
    )
    path = windows.simulate(field, np.array([entries]), np.array([[[1.0, 0.0]]]))[0, 0]
    truth = [expm(np.reshape(entries, (2, 2)) * t) @ [1, 0] for t in times]
    assert path == pytest.approx(np.array(truth), abs=5e-4)
