import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import special
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from lawsmith import SymbolicPursuit
from lawsmith.expression.symbolic import parse, to_text
from lawsmith.pursuit.g_shapes import FAMILIES
from lawsmith.pursuit.training import train_black_box

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")

NAMES = ["T (K)", "I", "z1"]


def pursuit(**settings):
    return SymbolicPursuit(**{"n_points": 800, "random_state": 0} | settings)


def by_mpmath(expression, frame):
    symbols = [sympy.Symbol(name) for name in frame]
    function = sympy.lambdify(symbols, expression, "mpmath", dummify=True)
    return [float(function(*row).real) for row in frame.to_numpy().tolist()]


def bumpy(X):
    a, b, c = ((X[name] - low) / span for name, low, span in zip(NAMES, LOW, SPAN, strict=True))
    return 1e6 * (np.sqrt(1 + 4 * (a - b) ** 2) + c * np.exp(-3 * c) * (1 + a))


LOW, SPAN = np.array([280, -2e-6, 1e9]), np.array([80, 5e-6, 4e9])


@pytest.fixture
def unit_rows(rng):
    return rng.uniform(0, 1, (200, 3))


@pytest.fixture(scope="module")
def frame():
    return pd.DataFrame(LOW + SPAN * np.random.default_rng(1).random((300, 3)), columns=NAMES)


@pytest.fixture(scope="module")
def model(frame):
    return pursuit(max_terms=3, named_functions=False).explain(bumpy, frame)


@pytest.mark.filterwarnings("ignore:Low fidelity")
@parametrize_with_checks([SymbolicPursuit(max_terms=1, families=[(1, 0, 0, 2)], random_state=0)])
def test_it_is_a_scikit_learn_regressor(estimator, check):
    check(estimator)


def test_a_linear_black_box_comes_out_linear(unit_rows):
    found = pursuit().explain(lambda X: 2 * X[:, 0] - 0.5 * X[:, 2] + 7, unit_rows).sympy()
    assert str(found) == "2*x0 - 0.5*x2 + 7"


IMPERFECTIONS = {
    "single precision": lambda y, rng: y.astype(np.float32) + np.float32(0.3),
    "half precision": lambda y, rng: y.astype(np.float16) + np.float16(0.3),
    "four decimals": lambda y, rng: y.round(4),
    "slight noise": lambda y, rng: y + rng.normal(0, 1e-3, len(y)),
    "heavy noise": lambda y, rng: y + rng.normal(0, 0.3, len(y)),
}


@pytest.mark.filterwarnings("ignore:.*[Ff]idelity")
@pytest.mark.parametrize("spoil", IMPERFECTIONS.values(), ids=IMPERFECTIONS)
def test_rounding_and_noise_do_not_bend_a_plane(spoil):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(100, 1 + seed % 3))
        y = spoil(X @ rng.uniform(0.5, 1, X.shape[1]), rng)
        assert [term.name for term in pursuit().fit(X, y).terms_] == ["linear"], seed


def test_a_slight_curve_is_not_taken_for_rounding(unit_rows):
    found = pursuit().explain(lambda X: np.exp(X[:, 0] / 20).astype(np.float32), unit_rows)
    assert [term.name for term in found.terms_] == ["exp"]


@pytest.mark.parametrize("phase", [0.3, 0.5, 0.7, 0.9])
def test_rounding_does_not_turn_a_sine_into_a_bessel_function(unit_rows, phase):
    def black_box(X):
        return np.sin(6 * X[:, 0].astype(np.float32) + np.float32(phase)) + np.float32(0.3)

    assert [term.name for term in pursuit().explain(black_box, unit_rows).terms_] == ["sin"]


@pytest.mark.parametrize(
    ("black_box", "curve"),
    [
        (lambda u: np.exp(-2 * u), "exp(z1)"),
        (lambda u: np.sin(5 * u + 1), "sin(z1)"),
        (lambda u: np.log(1 + u), "log(z1)"),
        (lambda u: (1 + u) ** 1.7, "z1**1.7"),
        (lambda u: np.sqrt(1 + u), "sqrt(z1)"),
        (lambda u: special.j0(4 * u + 2), "besselj(0, z1)"),
    ],
)
def test_a_named_function_is_shown_as_that(unit_rows, black_box, curve):
    found = pursuit().explain(lambda X: black_box(X @ [1, 0.5, -0.3]), unit_rows)
    assert f"+ {curve}\n" in found.summary()
    assert len(found.terms_) == 1
    assert found.fidelity_ > 1 - 1e-12


def test_a_sum_over_single_features_is_untangled(unit_rows):
    found = pursuit().explain(
        lambda X: np.exp(X[:, 0]) + X[:, 1] ** 2 + np.sin(3 * X[:, 2]), unit_rows
    )
    assert found.sympy() == sympy.sympify("exp(x0) + x1**2 + sin(3*x2)")


@pytest.mark.parametrize("projection", ["affine", "clipped"])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_fits_and_its_formula_is_its_model(frame, family, projection):
    settings = {"named_functions": False, "cancel_poles": False, "projection": projection}
    found = pursuit(max_terms=2, families=[family], n_points=400, **settings)
    found.explain(lambda X: np.log(2 + (X["T (K)"] / 100 + X["I"] * 1e5) ** 4), frame)
    assert {term.family for term in found.terms_} == {family}
    assert found.fidelity_ > max(0.9999, found.linear_fidelity_)
    assert found.predict(frame[:3]) == pytest.approx(by_mpmath(found.sympy(), frame[:3]), rel=1e-9)


def test_rows_far_outside_give_the_formula_s_finite_values_and_one_warning(model, frame):
    far = frame[:4] * np.array([[1e3], [-1e3], [1e9], [1.5]])
    with pytest.warns(UserWarning, match=r"4 of 4 rows lie outside .* T \(K\)") as caught:
        values = model.predict(far)
    assert len(caught) == 1
    assert values == pytest.approx(by_mpmath(model.sympy(), far), rel=1e-9)


def test_an_exponential_stays_finite_however_far_out(unit_rows):
    found = pursuit().explain(lambda X: np.exp(X[:, 0]), unit_rows)
    assert np.isfinite(found.predict(1e9 * unit_rows)).all()


def test_the_compact_form_is_the_formula_in_variables_that_no_column_has(model, frame):
    formula, variables = model.compact()
    assert {z.name for z in formula.free_symbols} == {"zz1", "zz2", "zz3"}
    assert by_mpmath(formula.xreplace(variables), frame[:2]) == pytest.approx(
        model.predict(frame[:2])
    )


def test_the_formula_survives_as_text(unit_rows):
    found = pursuit(max_terms=2, named_functions=False, families=[(2, 1, 2, 3), (1, 0, 0, 2)])
    formula = found.explain(lambda X: np.hypot(X[:, 0], 1 + X[:, 1]), unit_rows).sympy()
    rows = pd.DataFrame(unit_rows[:3], columns=["x0", "x1", "x2"])
    assert by_mpmath(parse(to_text(formula)), rows) == pytest.approx(found.predict(unit_rows[:3]))


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_a_taylor_polynomial_errs_by_the_next_power_on_either_side(model, frame, order):
    centre = frame.mean()
    polynomial = model.taylor(centre, order)
    for sign in (1, -1):
        near = pd.DataFrame([centre + sign * h * SPAN * [1, -0.7, 0.4] for h in (0.004, 0.002)])
        errors = model.predict(near) - by_mpmath(polynomial, near)
        assert errors[0] / errors[1] == pytest.approx(2 ** (order + 1), rel=0.2)


def test_the_taylor_polynomial_is_the_same_in_the_new_variables(model, frame):
    in_z = model.taylor(frame.mean(), 2, variables="z").xreplace(model.compact()[1])
    near = (frame.mean() + 0.05 * SPAN).to_frame().T
    assert by_mpmath(in_z, near) == pytest.approx(by_mpmath(model.taylor(frame.mean(), 2), near))


def test_importances_and_interactions_are_the_black_box_s_derivatives(unit_rows):
    found = pursuit().explain(lambda X: X[:, 0] * X[:, 1] + 3 * X[:, 2], unit_rows)
    assert list(found.importances([0.2, 0.7, 0.5])) == pytest.approx([0.7, 0.2, 3], abs=1e-3)
    expected = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    assert found.interactions([0.2, 0.7, 0.5]).to_numpy() == pytest.approx(expected, abs=1e-2)


def test_a_point_is_matched_by_name(model, frame):
    point = frame.iloc[5]
    assert model.importances(point[::-1]).equals(model.importances(dict(point)))
    with pytest.raises(ValueError, match="no value for I"):
        model.importances(point.drop("I"))


def test_the_plot_has_a_curve_and_a_direction_for_each_term(model):
    figure = model.plot()
    assert len(figure.axes) == 6
    assert [label.get_text() for label in figure.axes[1].get_yticklabels()] == NAMES


def test_one_seed_gives_one_formula_and_a_pickle_keeps_it(model, frame):
    again = pursuit(max_terms=3, named_functions=False).explain(bumpy, frame)
    assert pickle.loads(pickle.dumps(again)).sympy() == model.sympy()


def test_a_stricter_ratio_stops_sooner(model, frame):
    assert len(pursuit(ratio=0.01, named_functions=False).explain(bumpy, frame).terms_) < 3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["mlp", "svr"])
def test_a_real_black_box_is_followed_on_real_rows_better_than_by_a_plane(kind):
    X, y = load_diabetes(return_X_y=True)
    black_box = train_black_box(kind, X[:350], y[:350], seed=0)
    found = pursuit(n_points=2000, max_terms=4).explain(black_box, X[:350])
    plane = LinearRegression().fit(X[:350], black_box.predict(X[:350]))
    answers = black_box.predict(X[350:])
    assert r2_score(answers, found.predict(X[350:])) > plane.score(X[350:], answers)


def test_low_fidelity_is_said_beside_the_formula(unit_rows, rng):
    with pytest.warns(UserWarning, match="Low fidelity"):
        found = pursuit().explain(lambda X: rng.normal(size=len(X)), unit_rows)
    assert "Low fidelity" in found.summary()


def test_a_constant_column_is_left_out_and_named(frame):
    found = pursuit().explain(lambda X: X["T (K)"] * X["g"], frame.assign(g=9.81))
    assert str(found.sympy()) == "9.81*T (K)"
    assert "left out: g" in found.summary()


def test_a_constant_black_box_gives_its_constant(unit_rows):
    assert pursuit().explain(lambda X: np.full(len(X), 5.0), unit_rows).sympy() == 5


@pytest.mark.parametrize("kind", ["category", "str"])
def test_a_categorical_column_is_named(frame, kind):
    with pytest.raises(ValueError, match="'colour'"):
        pursuit().explain(bumpy, frame.assign(colour=pd.Series(["red"] * 300, dtype=kind)))


@pytest.mark.parametrize(
    "settings", [{"max_terms": 0}, {"families": [(1, 1, 1, 1)]}, {"projection": "x"}, {"ratio": 2}]
)
def test_a_bad_setting_is_named(unit_rows, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        pursuit(**settings).fit(unit_rows, unit_rows[:, 0])
