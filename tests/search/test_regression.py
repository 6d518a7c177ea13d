import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from lawsmith import Ensemble
from lawsmith.expression.structure import is_laurent
from lawsmith.expression.wording import printed_size
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import make_objective
from lawsmith.search.problem import Limits
from lawsmith.search.regression import left_out_loss, regression
from lawsmith.search.transforms import values_of


def rows_from(X, y):
    return make_objective(X, y, np.ones(len(y)))


def test_many_slight_effects_are_kept_and_shrunken(rng):
    X = rng.normal(size=(2060, 12))
    y = X @ rng.choice([-0.4, 0.4], 12) + rng.normal(size=2060)
    model = Ensemble(effort=0.02, random_state=0).fit(X[:60], y[:60])
    plane = LinearRegression().fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > plane.score(X[60:], y[60:]) - 0.02
    slopes = model.predict(np.eye(12)) - model.predict(np.zeros((1, 12)))
    assert np.linalg.norm(slopes) < np.linalg.norm(plane.coef_)
    law = model.law_
    assert "regression" in " ".join(law.notes)
    np.testing.assert_allclose(law.predict(X), model.predict(X), atol=1e-9)
    assert law.r2 == pytest.approx(model.score(X[60:], y[60:]), abs=0.25)


def test_the_order_of_category_codes_means_nothing(rng):
    X = np.column_stack([rng.integers(0, 5, 300), rng.integers(0, 4, 300)]).astype(float)
    truth = 10.0 * (X[:, 0] == 3) * (X[:, 1] == 1) - 4 * (X[:, 0] == 1)
    rows = rows_from(X, truth + rng.normal(0, 0.5, 300))
    found = regression(rows, Limits())
    assert r2_score(truth, values_of(found.equation, rows.at_inputs(X.T))) > 0.98


def test_it_keeps_to_the_allowed_size_and_functions(rng):
    X = rng.uniform(0, 1, (300, 5))
    rows = rows_from(X, np.abs(X - 0.5).sum(axis=1) + X[:, 0] + rng.normal(0, 0.05, 300))
    assert printed_size(regression(rows, Limits(max_complexity=30)).equation) <= 30
    assert is_laurent(regression(rows, Limits(frozenset())).equation)


def test_a_simple_law_under_loud_noise_stays_a_law(rng):
    X = rng.uniform(1, 3, (80, 3))
    y = X[:, 0] * X[:, 1] ** 2 + rng.normal(0, 1.5, 80)
    assert len(Ensemble(effort=0.05, random_state=0).fit(X, y).selected_.result_.equation) == 1


def test_the_loss_of_left_out_rows_is_that_of_refits(rows_of, equation):
    rows = rows_of("a + b", rows=30, noise=0.3)
    X, y = (rows.x[:2].T * rows.scales[:2]), rows.target()
    misses = [
        y[k] - LinearRegression().fit(np.delete(X, k, 0), np.delete(y, k)).predict(X[[k]])[0]
        for k in range(30)
    ]
    loss = left_out_loss(Fit(equation("0.1 + 1.1*a + 1.1*b", rows), rows), rows)
    assert loss * rows.unit**2 == pytest.approx(np.mean(np.square(misses)))


def test_a_loose_fit_that_is_wild_just_beyond_its_rows_is_a_surprise(rows_of, equation):
    rows = rows_of("a + 1/(b - 0.96)", noise=2.0)
    assert has_artefact(Fit(equation("1.1*a + 1.1/(b - 0.96)", rows), rows, 0))
    rows = rows_of("a + 1/b", noise=2.0)
    assert not has_artefact(Fit(equation("1.1*a + 1.1/b", rows), rows, 0), spikes=False)


def test_a_loose_fit_does_not_divide_by_a_score_that_may_be_zero(rng, equation):
    X = rng.integers(1, 10, (200, 2)).astype(float)
    rows = rows_from(X, X[:, 0] + 3 / X[:, 1] + rng.normal(0, 2, 200))
    assert has_artefact(Fit(equation("1.1*a + 3.1/b", rows), rows), spikes=False)
    rows = rows_from(X, X[:, 0] + 3 / X[:, 1] + rng.normal(0, 0.6, 200))
    assert not has_artefact(Fit(equation("1.1*a + 3.1/b", rows), rows), spikes=False)
