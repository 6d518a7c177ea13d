import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit
from scipy.special import erf, j0
from sklearn.utils.estimator_checks import parametrize_with_checks

from lawsmith import FormRegressor, load


@parametrize_with_checks([FormRegressor("a + b*x0", time_limit=0.01)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


CURVES = {
    "a*erf((x - c)/w)": (lambda x, a, c, w: a * erf((x - c) / w), [2.0, 4.0, 1.5]),
    "a + b*abs(x - c)": (lambda x, a, b, c: a + b * abs(x - c), [0.4, 1.8, 6.1]),
    "a + b*max(x - c, 0)": (lambda x, a, b, c: a + b * np.maximum(x - c, 0), [1.0, 2.2, 3.3]),
    "min(a*x, b)": (lambda x, a, b: np.minimum(a * x, b), [1.7, 9.0]),
    "a*besselj(0, b*x)": (lambda x, a, b: a * j0(b * x), [3.0, 0.8]),
    "a*x**b/(c**b + x**b)": (lambda x, a, b, c: a * x**b / (c**b + x**b), [7.0, 2.5, 3.0]),
}


@pytest.mark.parametrize("form", CURVES)
def test_constants_and_errors_agree_with_scipy_without_a_start(form, rng, tmp_path):
    function, truth = CURVES[form]
    X = pd.DataFrame({"x": np.linspace(0, 10, 80)})
    y = function(X.x, *truth) + rng.normal(0, 0.05, 80)
    model, (best, covariance) = FormRegressor(form).fit(X, y), curve_fit(function, X.x, y, truth)
    assert model.constants_["value"].abs().tolist() == pytest.approx(best, rel=1e-5)
    assert model.constants_["stderr"].tolist() == pytest.approx(
        np.diag(covariance) ** 0.5, rel=1e-3
    )
    model.law_.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").predict_interval(X).equals(model.law_.predict_interval(X))


def test_a_steps_place_is_found_between_two_rows(rng):
    year = np.arange(1871.0, 1971)
    y = 1100 - 250 * (year > 1898) + rng.normal(0, 20, 100)
    law = FormRegressor("a + b*step(year - c)").fit(pd.DataFrame({"year": year}), y).law_
    assert law.free["c"] == pytest.approx(1898.5, abs=0.2)
    assert law.notes == (
        "A step can lie anywhere between two rows. The bands span all that c can be.",
    )
    assert law.predict({"year": [1898, 1899]}) == pytest.approx([y[:28].mean(), y[28:].mean()])


@pytest.mark.parametrize("seed", range(3))
def test_a_long_form_with_several_corners_is_fitted_without_a_start(seed, rng):
    x = np.linspace(-2, 5, 140)
    y = 2 * erf(x / 0.7) + 0.7 * abs(x - 1) + 3 * np.maximum(x - 3, 0) + 4 * (x > 2.05)
    form = "a*erf(x0/w) + b*abs(x0 - p) + c*max(x0 - q, 0) + d*step(x0 - s)"
    model = FormRegressor(form, random_state=seed).fit(x[:, None], y + rng.normal(0, 0.05, 140))
    assert [model.law_.free[place] for place in "pqs"] == pytest.approx([1, 3, 2.05], abs=0.1)


@pytest.mark.parametrize(("centre", "width"), [(1.7002e9, 3e4), (2009.3, 2.8), (1.7e9 + 37, 5)])
def test_a_form_far_from_the_origin_is_fitted_printed_and_saved_as_typed(
    centre, width, rng, tmp_path
):
    t = centre + width * np.linspace(-6, 7, 90)
    y = 42 / (1 + np.exp(-(t - centre) / width)) + rng.normal(0, 0.3, 90)
    model = FormRegressor("L/(1+exp(-(t-t0)/w))").fit(X := pd.DataFrame({"t": t}), y)
    found = model.law_.free
    assert [found["L"], (found["t0"] - centre) / width + 1, found["w"]] == pytest.approx(
        [42, 1, width], 0.03
    )
    model.law_.save(tmp_path / "m.json")
    shown = str(load(tmp_path / "m.json"))
    assert "in y = L/(1 + exp(-(t - t0)/w))" in shown
    printed = eval(shown.splitlines()[0].removeprefix("y = "), {"exp": np.exp, "t": t})
    assert printed == pytest.approx(model.predict(X), abs=0.1)
    assert sympy.lambdify("t", model.sympy())(t) == pytest.approx(model.predict(X), rel=1e-6)


@pytest.mark.parametrize(
    "left", ["log(y)", "1/y", "y**2", "sqrt(y)", "log10(y)", "2**y", "3 - y*x0/2", "-tanh(y/9)"]
)
def test_a_left_side_is_undone(left, rng):
    X, y = rng.uniform(1, 2, (20, 2)), rng.uniform(1, 2, 20)
    X[:, 1] = sympy.lambdify(
        ["y", "x0"], sympy.sympify(left, {"log10": lambda y: sympy.log(y, 10)})
    )(y, X[:, 0])
    assert FormRegressor(f"{left} = a*x1").fit(X, y).predict(X) == pytest.approx(y)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("a*x0/0", None),
        ("a*log(-1)", "not a real"),
        ("max(x0)", "takes 2"),
        ("cos(y) + y = a*x0", "once"),
    ],
)
def test_a_senseless_form_is_refused(form, message):
    with pytest.raises(ValueError, match=message or "not a real|undefined"):
        FormRegressor(form).fit([[1], [2], [3]], [1, 2, 4])
