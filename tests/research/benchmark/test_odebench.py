import re

import numpy as np
import pandas as pd
import pytest
import sympy

from lawsmith.research.benchmark.forecasts import TIMES, path_of, path_r2, scores, true_rates
from lawsmith.research.benchmark.odebench import systems
from lawsmith.research.pipeline.rates import attempt


def test_the_systems_are_the_published_ones(reference_data):
    published = pd.read_csv(reference_data / "dynamics/odebench.csv")
    for known, row in zip(systems().values(), published.itertuples(), strict=True):
        assert "".join(known.rates).replace(" ", "") == re.sub(
            r"[ _|;]", "", row.equations.lower()
        ).replace("^", "**")


def test_a_path_is_the_analytic_one_and_a_blow_up_fails():
    truth = path_of(true_rates(systems()["odebench_2"]), [4.78])
    assert truth[:, 0] == pytest.approx(4.78 * np.exp(0.23 * TIMES), rel=1e-8)
    assert path_r2(truth, path_of([sympy.sympify("x0**2")], [4.78])) == -np.inf


def test_a_wrong_form_can_pass_from_its_own_start():
    found = scores(systems()["odebench_2"], [sympy.sympify("0.2*x0 + 0.4")], 5)
    assert found["fitted_r2"] > 0.9 > found["unseen_r2"] and not found["right_forms"]


@pytest.mark.parametrize("method", ["pysindy", "pysindy_weak"])
def test_the_peer_finds_a_spring(method):
    pytest.importorskip("pysindy")
    assert attempt("odebench_25", method, 0, 0, 0, 5)["unseen_r2"] > 0.99
