import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from lawsmith import Ensemble, NestedGINN, compare

a, b = sympy.symbols("a b")


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.uniform(1, 4, (1500, 2)), columns=["a", "b"])


class Given:
    """A secondary that is no scikit-learn estimator, and answers with a fixed formula."""

    def __init__(self, formula):
        self.formula = formula

    def fit(self, X, y):
        return self

    def sympy(self):
        return self.formula

    def predict(self, X):
        return sympy.lambdify([a, b], self.formula, "scipy")(X["a"], X["b"]).to_numpy()


@parametrize_with_checks([Ensemble(NestedGINN(effort=0.002, functions=["exp"]))])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_an_exact_laurent_law_skips_the_secondary(X):
    model = Ensemble(random_state=0).fit(X, X.a**2 - 3 / X.b)
    assert model.sympy() == a**2 - 3 / b
    assert model.secondary_ is None


def test_another_law_goes_to_the_nested_network(X):
    model = Ensemble(random_state=0).fit(X, X.a / (1 + X.b**2))
    assert model.sympy() == a / (1 + b**2)
    np.testing.assert_allclose(model.predict(X), X.a / (1 + X.b**2))


def test_a_laurent_imitation_under_noise_does_not_close_the_gate(X, rng):
    y = X.a * np.sin(X.b) + rng.normal(0, 0.2, len(X))
    model = Ensemble(NestedGINN(effort=0.2), random_state=0).fit(X, y)
    assert model.laurent_.is_laurent_
    assert compare("a*sin(b)", model.sympy(), {"a": (1, 4), "b": (1, 4)}).form


def test_any_regressor_with_sympy_wins_if_it_is_better(X):
    law = a * sympy.besselj(0, b)
    y = Given(law).predict(X)
    model = Ensemble(Given(law), random_state=0).fit(X, y)
    assert model.sympy() == law
    np.testing.assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("formula", [a + b, sympy.log(a - 2)])
def test_a_worse_or_undefined_secondary_loses(formula, X):
    model = Ensemble(Given(formula), random_state=0).fit(X, X.a * np.sin(X.b))
    assert model.selected_ is model.laurent_


def test_the_secondary_is_a_copy_with_the_seed_and_the_time_left(X):
    secondary = NestedGINN()
    model = Ensemble(secondary, time_limit=600, random_state=0).fit(X, np.exp(X.a / X.b))
    assert model.secondary_.time_limit < 600
    assert model.secondary_.random_state is not None
    assert secondary.get_params() == NestedGINN().get_params()


def test_a_warm_start_goes_on_with_the_same_rows_only(X):
    y = Given(a * sympy.besselj(0, 3 * b)).predict(X)
    model = Ensemble(effort=0.01, warm_start=True)
    before, after = (model.fit(X, y).secondary_.result_.state.outcomes for _ in range(2))
    assert after[: len(before)] == before != after
    with pytest.raises(ValueError, match="other rows"):
        model.fit(X[1:], y[1:])


def test_a_secondary_without_a_formula_is_refused(X):
    with pytest.raises(TypeError, match="no sympy"):
        Ensemble(LinearRegression()).fit(X, X.a)


@pytest.mark.parametrize("effort", [0, "much", float("nan")])
def test_a_senseless_effort_is_refused_even_if_the_first_stage_would_do(X, effort):
    with pytest.raises(ValueError, match="effort must be a positive number"):
        Ensemble(effort=effort).fit(X, X.a)
