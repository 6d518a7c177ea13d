import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from lawsmith import GINNLP, compare
from lawsmith.expression.symbolic import parse
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.random_laurent import random_laurent
from lawsmith.research.benchmark.sampling import add_noise, generate

x0, x1, x2 = sympy.symbols("x0:3")


def fitted(X, y, **parameters):
    return GINNLP(random_state=0, **parameters).fit(X, y)


def fit_problem(problem, rows, noise=0.0):
    rng = np.random.default_rng(1)
    table = generate(problem, rows, rng)
    return fitted(pd.DataFrame(table.X, columns=table.columns), add_noise(table.y, noise, rng))


@parametrize_with_checks([GINNLP(n_instances=1, max_terms=4)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", suites()["feynman_laurent"])
def test_a_clean_laurent_law_comes_back_with_exact_constants(name):
    problem = problems()[name]
    model = fit_problem(problem, 1000)
    assert sympy.expand(model.sympy() - parse(problem.formula)) == 0
    assert model.is_laurent_


@pytest.mark.parametrize("name", suites()["feynman_laurent"][::6])
def test_the_form_survives_noise(name):
    problem = problems()[name]
    model = fit_problem(problem, 3000, noise=0.01)
    assert compare(problem.formula, model.sympy(), problem.ranges).form
    assert model.is_laurent_


@pytest.mark.parametrize("name", ["feynman_I_10_7", "feynman_II_11_28", "feynman_test_1"])
def test_a_close_approximation_is_not_called_laurent(name):
    assert not fit_problem(problems()[name], 3000).is_laurent_


@given(st.integers(1000, 10**6))
def test_random_polynomials_with_signs_and_units_are_recovered(seed):
    problem = random_laurent(seed)
    assert compare(problem.formula, fit_problem(problem, 2000).sympy(), problem.ranges).exact


@given(st.lists(st.floats(-30, 30), min_size=3, max_size=3))
def test_units_change_the_coefficients_only(decades):
    X = np.random.default_rng(0).uniform(1, 3, (200, 2))
    units = 10.0 ** np.array(decades)
    model = fitted(X * units[:2], (0.37 * X[:, 0] ** 2 / X[:, 1] - 1.9 * X[:, 1]) * units[2])
    terms = {term.as_independent(x0, x1)[1] for term in model.sympy().args}
    assert terms == {x0**2 / x1, x1}


def test_eight_terms_and_a_constant_among_them(rng):
    X = rng.uniform(-2, 2, (1000, 3))
    law = 7 + x0 - 2 * x1**2 + 3 * x0 * x1 * x2 + x2**3 / 2 - x0**2 * x2 + 5 * x1 * x2 + x0**3 * x1
    assert fitted(X, sympy.lambdify([x0, x1, x2], law)(*X.T)).sympy() == law


def test_max_terms_is_kept(rng):
    X = rng.uniform(1, 3, (300, 4))
    model = fitted(X, X.sum(axis=1), max_terms=2)
    assert len(sympy.Add.make_args(model.sympy())) <= 2
    assert not model.is_laurent_


def test_five_rows_with_a_zero_and_negatives():
    x = np.arange(-2.0, 3)
    assert fitted(x[:, None], x**2).sympy() == x0**2


def test_a_column_that_is_mostly_zero(rng):
    X = rng.uniform(1, 3, (300, 2)) * np.tile([[1, 0], [1, 0], [1, 1]], (100, 1))
    assert fitted(X, 3 / X[:, 0] + X[:, 1] ** 2).sympy() == 3 / x0 + x1**2


@pytest.mark.parametrize("value", [5, 0])
def test_a_constant_target(value, rng):
    assert fitted(rng.normal(size=(50, 2)), np.full(50, value)).sympy() == value


def test_pure_noise_gives_the_mean(rng):
    y = rng.normal(3, 1, 500)
    assert float(fitted(rng.uniform(1, 5, (500, 3)), y).sympy()) == pytest.approx(y.mean())


def test_of_dependent_and_constant_columns_one_is_used(rng):
    x = rng.uniform(1, 5, 200)
    model = fitted(np.column_stack([x, 2 * x, np.full(200, 7.0)]), 8 * x**2)
    assert model.sympy() in (8 * x0**2, 2 * x1**2, 4 * x0 * x1)


def test_a_wide_table_with_few_relevant_columns(rng):
    X = rng.uniform(1, 3, (1000, 30))
    assert fitted(X, X[:, 0] / X[:, 1] + 2 * X[:, 2] ** 2).sympy() == x0 / x1 + 2 * x2**2


def test_real_exponents_are_found_and_are_not_laurent(rng):
    X = rng.uniform(1, 5, (300, 2))
    model = fitted(X, 0.6215 * X[:, 0] ** 0.16 * np.sqrt(X[:, 1]))
    assert compare("0.6215*x0**0.16*sqrt(x1)", model.sympy(), {"x0": (1, 5), "x1": (1, 5)}).exact
    assert not model.is_laurent_


def test_a_measured_constant_is_not_snapped_to_a_nearby_fraction(rng):
    x = rng.uniform(1, 5, 2000)
    coefficient = fitted(x[:, None], add_noise(0.6215 * x, 0.01, rng)).sympy().coeff(x0)
    assert coefficient.is_Float
    assert float(coefficient) == pytest.approx(0.6215, rel=1e-3)


def test_relative_noise_over_many_decades(rng):
    x = 10 ** rng.uniform(-3, 3, 500)
    model = fitted(x[:, None], 3 * x**4 * rng.normal(1, 0.02, 500))
    assert float(model.sympy() / x0**4) == pytest.approx(3, rel=0.01)


def test_single_precision_data_gains_no_spurious_term(rng):
    X = rng.uniform(0.1, 5, (2000, 2))
    model = fitted(X.astype(np.float32), (X[:, 0] / X[:, 1] ** 3 + 2).astype(np.float32))
    assert model.sympy() == x0 / x1**3 + 2
    assert model.is_laurent_


def test_weights_discount_bad_rows(rng):
    x = rng.uniform(1, 5, 100)
    y, weights = 2 * x, np.ones(100)
    y[:10], weights[:10] = 50, 0
    assert GINNLP().fit(x[:, None], y, sample_weight=weights).sympy() == 2 * x0


def test_the_formula_is_the_model_in_the_frames_own_names(rng):
    frame = pd.DataFrame(rng.uniform(1, 3, (300, 3)), columns=["I", "T (K)", "lambda"])
    model = fitted(frame, np.sin(frame["I"]) * frame["T (K)"] / frame["lambda"])
    symbols = [sympy.Symbol(name) for name in frame]
    expected = [
        model.sympy().subs(dict(zip(symbols, row, strict=True))) for row in frame.values[:5]
    ]
    np.testing.assert_allclose(model.predict(frame[:5]), np.array(expected, float), rtol=1e-9)
    assert pickle.loads(pickle.dumps(model)).sympy() == model.sympy()
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[frame.columns[::-1]])


def test_one_seed_gives_one_answer(rng):
    X = rng.uniform(1, 3, (600, 2))
    y = np.exp(X[:, 0] / X[:, 1])
    assert fitted(X, y).sympy() == fitted(X, y).sympy()


def test_outside_the_domain_is_nan_with_one_warning(rng):
    x = rng.uniform(1, 5, (50, 1))
    with pytest.warns(RuntimeWarning, match="undefined on 2 of 3 rows") as caught:
        values = fitted(x, x[:, 0] ** -0.5).predict([[4.0], [0.0], [-1.0]])
    np.testing.assert_array_equal(values, [0.5, np.nan, np.nan])
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [np.nan], [3]], [1, 2, 3], "NaN"),
        ([[1], [2], [3]], [1, np.inf, 3], "infinity"),
        ([[1], [2], [3]], ["1", "nan", "3"], "NaN"),
        ([[1], [2]], [1, 2], "minimum of 3"),
        ([[1], [2], [3]], [1, 2, 3, 4], "inconsistent numbers of samples"),
        (np.ones((5, 501)), np.ones(5), "limit is 500"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        fitted(X, y)


@pytest.mark.parametrize("parameter", [{"max_terms": 0}, {"n_instances": 0}, {"solver": "sgd"}])
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        fitted([[1], [2], [3]], [1, 2, 3], **parameter)
