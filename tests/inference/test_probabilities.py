"""How sure a form is, and what follows for the bands and the held-out error."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith import Ensemble, FormRegressor, load
from lawsmith.fitting.columns import rises_by_factors
from lawsmith.inference.probabilities import chances_of, optimism


def searched(x, y):
    return Ensemble(random_state=0).fit(pd.DataFrame({"x": x}), y).law_


@given(st.lists(st.floats(0, 80), min_size=1, max_size=30), st.floats(0, 14))
def test_chances_keep_their_order_and_leave_something(scores, signal):
    chances = chances_of(np.array(scores), {"level": 1, "log signal over noise": signal})
    assert 0 < chances.sum() < 1
    assert (np.diff(chances[np.argsort(scores, kind="stable")]) <= 1e-15).all()


def test_an_exact_law_is_nearly_sure_and_a_given_form_has_no_probability(fitted):
    frame = pd.DataFrame({"x": (x := np.linspace(1, 5, 40)), "y": 3 * np.exp(-x / 1.7)})
    assert fitted(frame)["probability"] > 0.99
    assert fitted(frame, "--form", "decay(x)")["probability"] is None


def test_rows_that_fix_no_form_say_so_and_what_they_do_fix(lawsmith, fitted, rng):
    x = np.linspace(1, 1.6, 20)
    frame = pd.DataFrame({"x": x, "y": 2.3 + np.log(x) + rng.normal(0, 0.02, 20)})
    law = fitted(frame, "--out", "m")
    chances = [law["probability"], *(each["probability"] for each in law["alternatives"])]
    assert law["probability"] < 0.6
    assert sum(chances) + law["unmet_probability"] == pytest.approx(1)
    assert "these rows do not fix the form" in str(load("m")).split("Held out")[0]
    assert any('"x"' in line for line in law["agreement"])
    equations = [each["equation"] for each in law["alternatives"]]
    assert len(set(equations)) == len(equations) > 5


def test_more_and_finer_rows_make_a_form_surer(rng):
    def chance(rows, noise):
        x = np.linspace(0.2, 12, rows)
        return searched(x, 5 * x / (2 + x) + rng.normal(0, noise, rows)).probability

    assert chance(10, 0.3) < 0.5 < 0.7 < chance(200, 0.02)


def test_a_band_widens_beyond_the_rows_more_than_the_forms_own(rng):
    x = np.linspace(1, 3, 20)
    y = 4 * x / (3 + x) + rng.normal(0, 0.03, 20)
    law, far = searched(x, y), {"x": np.array([2.0, 9.0])}
    alone = FormRegressor(law.to_dict()["form"]).fit(pd.DataFrame({"x": x}), y).law_
    bands = [own.predict_interval(far) for own in (law, alone)]
    within, beyond = (bands[0].upper - bands[0].lower) / (bands[1].upper - bands[1].lower)
    assert within < 1.3 < beyond
    assert bands[0].lower[1] < 3 < bands[0].upper[1]


def test_a_band_spans_both_levels_across_a_steps_gap(rng):
    x = np.r_[0:12, 25:37.0]
    law = searched(x, 3 * (x > 20) + rng.normal(0, 0.1, len(x)))
    band = law.predict_interval({"x": np.array([11.5, 18, 24.5, 30])})
    assert (band.lower[:3] < 0).all() and (band.upper[:3] > 3).all() and band.lower[3] > 2.5


def test_forecasts_of_a_wandering_trend_hold(rng):
    X, inside = pd.DataFrame({"t": np.arange(200.0)}), []
    for steps in rng.normal(size=(20, 200)):
        y = 0.2 * X.t + 0.01 * steps.cumsum().cumsum() + rng.normal(0, 0.3, 200)
        law = FormRegressor("a + b*t + c*t**2").fit(X[:150], y[:150]).law_
        band = law.predict_interval(X[150:])
        inside.append(((band.lower < y[150:]) & (y[150:] < band.upper)).mean())
    assert np.mean(inside) > 0.9


def test_a_choice_that_one_row_can_turn_raises_the_held_out_error(rng):
    residuals, leverages = rng.normal(size=(30, 15)), np.full((30, 15), 0.1)
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True)
    assert optimism(np.zeros(30), residuals, leverages) > 1.3
    assert optimism(np.arange(30) * 50.0, residuals, leverages) == 1


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([0, 1, 3, 10, 30, 100], True),
        ([0.5, 1, 2, 4, 8], True),
        (range(12), False),
        ([*range(10), *range(20, 30)], False),
    ],
)
def test_doses_are_told_by_their_steps(settings, expected):
    assert rises_by_factors(np.array(settings, float)) == expected


def test_doses_that_rise_by_factors_get_a_hill_curve(rng):
    dose = np.repeat([0, 0.5, 1, 2, 4, 8, 16, 32], 3)
    law = searched(dose, 1 + 8 / (1 + (dose / 3.7) ** 2.4) + rng.normal(0, 0.25, len(dose)))
    assert law.free["half_saturation"] == pytest.approx(3.7, rel=0.15)


def test_an_agreed_exponent_has_the_range_that_its_error_allows(fitted, rng):
    x = rng.uniform(2, 4, 120)
    y = 4 * x + rng.normal(0, 1.4, 120)
    (said,) = fitted(pd.DataFrame({"x": x, "y": y}))["agreement"]
    low, high = map(float, said.rstrip(".").split("power of ")[1].split(" to "))
    error = np.polyfit(np.log(x), np.log(y), 1, cov=True)[1][0, 0] ** 0.5
    assert low < 1 < high and 3 * error < high - low < 7 * error
