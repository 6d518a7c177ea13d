import time

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import parametrize_with_checks

from lawsmith import NestedGINN, compare
from lawsmith.expression.symbolic import complexity, parse

x0, x1 = sympy.symbols("x0:2")


def table(law, ranges, rows=1000, noise=0.0):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.uniform(*bounds, rows) for name, bounds in ranges.items()})
    y = sympy.lambdify(list(map(sympy.Symbol, ranges)), parse(law, ranges))(*X.to_numpy().T)
    return X, y + noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(rows)


def fitted(X, y, **parameters):
    return NestedGINN(random_state=0, **parameters).fit(X, y)


@parametrize_with_checks([NestedGINN(effort=0.002, functions=["exp"])])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


POSITIVE, SIGNED = {"a": (0.5, 3), "b": (0.5, 3)}, {"a": (-2, 2), "b": (-2, 2)}
LAWS = [
    ("2.7*a/(0.83 + a*b)", POSITIVE),
    ("sqrt(a**2 + 1.7*b**2)", SIGNED),
    ("a*(1 + 0.4*b)**-1.37", POSITIVE),
    ("a*exp(-0.6215*b**2)", SIGNED),
    ("a*log(1 + 2.2*b)", POSITIVE),
    ("a**b", POSITIVE),
    ("1.9*a*sin(3.3*b + 0.4)", SIGNED),
    ("a*tan(b/3)", POSITIVE),
    ("b*asin(a/2.1)", SIGNED),
    ("atan(a/b)", POSITIVE),
    ("a*tanh(1.3*b)", SIGNED),
    ("a/cosh(1.1*b)", SIGNED),
    ("4.1e7*c*exp(-5120/T)", {"c": (1e-6, 1e-5), "T": (280, 330)}),
    ("m*1e-30/sqrt(1 - v**2/9e16)", {"m": (1e24, 5e24), "v": (1e7, 2e8)}),
]


@pytest.mark.parametrize(("law", "ranges"), LAWS, ids=[law for law, _ in LAWS])
def test_a_clean_law_is_recovered_exactly(law, ranges):
    assert compare(law, fitted(*table(law, ranges)).sympy(), ranges).exact


@pytest.mark.parametrize(("law", "ranges"), LAWS[:1] + LAWS[3:4])
def test_the_form_survives_noise(law, ranges):
    model = fitted(*table(law, ranges, noise=0.01), effort=0.2)
    assert compare(law, model.sympy(), ranges).form


def test_simple_constants_are_exact_and_others_are_not():
    equation = fitted(*table("exp(-a**2/2)/sqrt(2*pi)", POSITIVE)).sympy()
    assert equation == parse("exp(-a**2/2)/sqrt(2*pi)")
    (constant,) = fitted(*table("a*exp(0.6215*b)", POSITIVE)).sympy().atoms(sympy.Float)
    assert float(constant) == pytest.approx(0.6215, rel=1e-12)


@pytest.fixture(scope="module")
def bessel():
    from scipy.special import j0

    X = np.random.default_rng(0).uniform(0, 6, (400, 2))
    return X, X[:, 0] * j0(X[:, 1])


def test_without_a_law_the_budget_ends_it_and_one_seed_gives_one_answer(bessel):
    first, second = fitted(*bessel, effort=0.05), fitted(*bessel, effort=0.05)
    assert first.sympy() == second.sympy()
    assert first.score(*bessel) > 0.99


def test_the_front_holds_the_selected_equation_and_simpler_ones(bessel):
    model = fitted(*bessel, effort=0.05)
    front = model.front_
    assert list(front["equation"][front["selected"]]) == [model.sympy()]
    assert list(front["complexity"]) == sorted(set(map(complexity, front["equation"])))
    assert len(front) > 3
    assert front["error"][~front["selected"]].is_monotonic_decreasing


def test_functions_and_size_can_be_restricted():
    X, y = table("a*sin(b) + cos(a)", POSITIVE)
    equation = fitted(X, y, functions=["exp"], max_complexity=12, effort=0.05).sympy()
    assert {call.func for call in equation.atoms(sympy.Function)} <= {sympy.exp}
    assert 3 < complexity(equation) <= 12


def test_the_time_limit_stops_the_search(bessel, monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 100)  # Each look takes 10 ms.
    model = fitted(*bessel, effort=1e6, time_limit=5)
    assert next(ticks) / 100 < 6
    assert model.score(*bessel) > 0.5


def test_pure_noise_gives_a_constant(rng):
    y = rng.normal(2, 1, 300)
    equation = fitted(rng.uniform(-3, 3, (300, 3)), y).sympy()
    assert float(equation) == pytest.approx(y.mean())


def test_weights_decide_between_two_laws(rng):
    x = rng.uniform(0, 3, 400)
    y, weights = np.exp(-x), np.tile([1.0, 1e-40], 200)
    y[1::2] = np.sin(x[1::2])
    assert NestedGINN(random_state=0).fit(x[:, None], y, weights).sympy() == sympy.exp(-x0)


def test_the_equation_is_defined_on_a_training_row_that_the_law_is_not(rng):
    x = np.append(rng.uniform(0.1, 3, 12_000), [0.0, -1.0])
    y = np.append(np.log(x[:-2]), [0.0, 0.0])
    assert np.isfinite(fitted(x[:, None], y, effort=0.05).predict(x[:, None])).all()


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_extreme_values_give_no_warning_or_crash(scale, rng):
    X = np.column_stack([rng.normal(size=60) * scale, rng.integers(0, 2, 60), np.zeros(60)])
    y = rng.standard_cauchy(60) / scale
    assert np.isfinite(fitted(X, y, effort=0.05).predict(X)).all()


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ({"functions": ["sine"]}, "'sine'. Choose from"),
        ({"max_complexity": 0}, "max_complexity"),
        ({"effort": 0}, "effort"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_a_bad_parameter_is_named(parameter, message):
    with pytest.raises(ValueError, match=message):
        fitted([[1], [2], [3]], [1, 2, 3], **parameter)
