import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from lawsmith import Ensemble, FormRegressor, load

GRID = pd.DataFrame({"x": np.linspace(0, 4, 5001)})
X = GRID.iloc[::250]


def test_an_unknown_part_is_filled_while_the_constants_around_it_are_fitted(fitted, rng):
    frame = pd.DataFrame(rng.uniform(1, 4, (120, 3)), columns=["u", "v w", "z"])
    frame["y"] = 0.83 * frame.u + frame.z / (1.3 * frame["v w"] ** 2 + 0.7 * frame.u)
    result = fitted(frame, "--form", 'a*u + z/?(u, "v w")')
    assert result["verdict"] == "exact"
    assert sorted(c["value"] for c in result["constants"]) == pytest.approx([0.7, 0.83, 1.3])


def test_two_unknown_parts_and_a_scale_that_they_repeat(rng):
    frame = pd.DataFrame(rng.uniform(1, 4, (150, 3)), columns=["u", "v", "z"])
    y = 1.7 * frame.z * np.exp(-0.6 * frame.u) + 2.2 / frame.v + rng.normal(0, 0.003, 150)
    found = FormRegressor("a*z*?(u) + ?(v)").fit(frame, y).constants_
    assert sorted(found.value) == pytest.approx([1 / 0.6, 1.7, 2.2], rel=0.01)
    assert np.isfinite(found.stderr).all()


def test_an_unknown_part_is_one_for_all_groups(rng):
    frame = pd.DataFrame({"run": np.repeat(range(5), 15), "x": rng.uniform(0.2, 5, 75)})
    y = (2 + frame.run) * np.exp(-frame.x / 1.9) + rng.normal(0, 0.01, 75)
    law = FormRegressor("a*?(x)").fit(frame, y, by="run").law_
    assert list(law.free.values()) == pytest.approx([1.9], rel=0.01)
    assert law.by_group["a"] == pytest.approx([2, 3, 4, 5, 6], rel=0.02)


@settings(max_examples=6)
@given(st.integers(0, 999))
def test_bounded_constants_are_scipys(seed):
    rng = np.random.default_rng(seed)
    A, y = rng.normal(size=(15, 1)) + rng.normal(size=(15, 3)), rng.normal(size=15)
    bounds = {"a": (0, 0.2), "b": (0.1, np.inf), "c": (-np.inf, -0.05)}
    expected = optimize.lsq_linear(A, y, np.transpose(list(bounds.values())), "bvls")
    law = FormRegressor("a*x0 + b*x1 + c*x2", bounds=bounds).fit(A, y).law_
    assert list(law.free.values()) == pytest.approx(expected.x, abs=1e-7)
    sides = {-1: "lower", 0: None, 1: "upper"}
    assert [c.bound for c in law.constants] == [sides[side] for side in expected.active_mask]


def test_a_constant_on_its_bound_has_a_one_sided_interval(lawsmith, fitted, rng):
    frame = X.assign(y=3 * np.exp(-X.x) - 0.2 + rng.normal(0, 0.05, len(X)))
    options = "--form", "a*exp(-k*x) + b", "--bounds", "b=0:,k=0:5", "--out", "out"
    b = fitted(frame, *options)["constants"][1]
    assert (b["value"], b["bound"]) == (0, "lower")
    assert b["interval"] == pytest.approx([0, 1.645 * b["stderr"]])
    assert "on its lower bound; at most" in str(load("out"))


@settings(max_examples=6)
@given(st.integers(0, 999))
def test_a_rising_parabola_is_the_best_one_that_rises(seed):
    y = np.sin(X.x * 0.6) + np.random.default_rng(seed).normal(0, 0.1, len(X))
    # Its slope is a straight line, so it rises if it does at both ends.
    basis = np.column_stack([X.x**0, X.x - X.x**2 / 8, X.x**2 / 8])
    best = optimize.lsq_linear(basis, y, ([-np.inf, 0, 0], np.inf), "bvls").x
    model = FormRegressor("a + b*x + c*x**2", increasing="x").fit(X, y)
    assert model.predict(X) == pytest.approx(basis @ best, abs=1e-3)


def test_a_search_keeps_its_shape_between_the_rows(rng):
    y = 3 * np.exp(-X.x / 0.7) - 0.06 + rng.normal(0, 0.02, len(X))
    assert Ensemble(random_state=0).fit(X, y).predict(GRID).min() < 0
    model = Ensemble(random_state=0, positive=True, decreasing="x", effort=0.2).fit(X, y)
    predicted = model.predict(GRID)
    assert predicted.min() >= 0 and np.diff(predicted).max() <= 1e-12
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("options", [["--effort", "0.05"], ["--form", "a + b*x"]])
def test_a_shape_that_the_data_contradict_is_said_to_be(fitted, options):
    result = fitted(X.assign(y=1 + 2 * X.x), "--decreasing", "X", *options)
    assert result["verdict"] == "none"
    assert sum("contradict" in note for note in result["notes"]) == 1


def test_a_defined_shape_takes_any_argument_and_is_written_out(rng):
    frame = pd.DataFrame(rng.uniform(1, 5, (200, 3)), columns=["a", "b", "c"])
    y = frame.c * special.erf(0.6 * frame.a / frame.b)
    model = Ensemble(define="g(z) = erf(z)", random_state=0).fit(frame, y)
    assert str(pickle.loads(pickle.dumps(model)).sympy()) == "c*erf(0.6*a/b)"


def test_a_defined_shape_gets_a_centre_and_a_width_and_can_be_resumed(fitted, rng):
    u = ((year := np.linspace(1990, 2020, 40)) - 2004) / 3
    frame = pd.DataFrame({"year": year, "y": 2 + 3 * u / (1 + u**2) + rng.normal(0, 0.03, 40)})
    options = "--define", "f(u) = u/(1 + u**2)", "--out", "out", "--effort", "0.2"
    for result in (fitted(frame, *options), fitted(frame, *options, "--resume")):
        found = {c["name"]: c["value"] for c in result["constants"]}
        assert (found["centre"], found["width"]) == pytest.approx((2004, 3), abs=0.1)
    form = fitted(frame, "--define", "f(u) = u/(1 + u**2)", "--form", "a*f((year - m)/w) + b")
    # Not their held-out errors: a found form's allows for the rivals that were met.
    assert form["noise"]["scale"] == pytest.approx(result["noise"]["scale"], rel=0.05)


def test_uncertain_inputs_give_the_orthogonal_distance_regression(rng):
    true, sx, sy = np.linspace(0.5, 4, 15), rng.uniform(0.02, 0.2, 15), rng.uniform(0.02, 0.2, 15)
    x, y = rng.normal(true, sx), rng.normal(5 * np.exp(-0.7 * true), sy)

    def misses(p):
        return np.append((y - p[0] * np.exp(-p[1] * p[2:])) / sy, (x - p[2:]) / sx)

    best = optimize.least_squares(misses, [5, 0.7, *x], "3-point", xtol=1e-14, ftol=1e-14)
    errors = np.sqrt(np.linalg.inv(best.jac.T @ best.jac).diagonal())
    model = FormRegressor("a*exp(-k*x0)").fit(x[:, None], y, sigma=sy, sigma_of={"x0": sx})
    assert model.constants_.value.tolist() == pytest.approx(best.x[:2], rel=1e-6)
    assert model.constants_.stderr.tolist() == pytest.approx(errors[:2], rel=1e-4)


def test_pearsons_points_give_yorks_line(lawsmith, reference_data):
    file = reference_data / "lab" / "pearson_york.csv"
    result = lawsmith("fit", file, "--target", "y", "--sigma", "sy", "--sigma-of", "x=sx", "--json")
    found = [[c["value"], c["stderr"]] for c in json.loads(result.out)["constants"]]
    assert np.array(found) == pytest.approx(np.array([[5.4799, 0.2950], [-0.4805, 0.0580]]), 1e-3)


@pytest.fixture
def undecided(rng):
    x = np.linspace(0.5, 3, 12)
    return pd.DataFrame({"x": x, "y": 4 * x / (1.5 + x) + rng.normal(0, 0.04, 12)})


def test_a_pick_becomes_the_model_and_the_others_keep_their_numbers(lawsmith, fitted, undecided):
    first = fitted(undecided, "--out", "out")
    assert [a["number"] for a in first["alternatives"]] == [
        *range(1, len(first["alternatives"]) + 1)
    ]
    rival = next(each for each in first["alternatives"] if each["kind"] == "rival")
    second = fitted(undecided, "--out", "out", "--pick", rival["number"])
    assert (second["complexity"], second["rmse"]) == pytest.approx(
        (rival["complexity"], rival["rmse"]), 0.01
    )
    alone = fitted(undecided, "--form", second["form"])
    errors = [
        {c["name"]: c["stderr"] for c in each["constants"] if not c["snapped_to"]}
        for each in (second, alone)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=1e-3)
    kept = {a["number"]: a["equation"] for a in second["alternatives"]}
    assert kept.pop(0) == first["equation"]
    assert kept == {a["number"]: a["equation"] for a in first["alternatives"] if a is not rival}
    assert (
        "no alternative 99"
        in lawsmith("fit", "table.csv", "--target", "y", "--out", "out", "--pick", 99).err
    )


def test_rivals_are_told_apart_where_they_differ(undecided):
    law = Ensemble(random_state=0).fit(undecided[["x"]], undecided.y).law_
    near, far = law.suggest(), law.suggest({"x": (0.5, 30)})
    assert (near.purpose, far.purpose) == ("rivals", "rivals")
    assert near.inputs["x"] <= 3 < far.inputs["x"] and far.strength > 2 * near.strength


def test_without_rivals_a_line_is_best_measured_at_its_lonely_end(lawsmith, fitted, rng):
    x = np.append(rng.uniform(0, 1, 15), 5)
    fitted(pd.DataFrame({"x": x, "y": rng.normal(x, 0.1)}), "--form", "a + b*x", "--out", "out")
    assert "Measure at x = 5." in lawsmith("suggest", "out").out
    found = json.loads(lawsmith("suggest", "out", "--range", "x=-20:", "--json").out)
    assert (found["inputs"], found["purpose"]) == ({"x": -20}, "constants")


def test_each_target_gets_a_model_without_the_others(lawsmith):
    X.assign(a=2 * X.x + 1, **{"b/c": X.x**2}).to_csv("table.csv", index=False)
    result = lawsmith(
        "fit", "table.csv", "--target", "a", "--target", "b/c", "--json", "--out", "o"
    )
    assert [each["equation"] for each in json.loads(result.out)] == ["1 + 2*x", "x**2"]
    assert load("o/b_c").target.name == "b/c" and Path("o/a/report.html").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--form", "a*x", "--bounds", "a=0:1", "--start", "a=2"], "outside its bounds"),
        (["--form", "a*x", "--bounds", "a=1:0"], "must not be above"),
        (["--form", "a*x", "--bounds", "b=0:"], "bounds name b"),
        (["--form", "a*x", "--bounds", "a=0,5:1"], "NAME=LOW:HIGH"),
        (["--bounds", "a=0:1"], "needs --form"),
        (["--form", "a*?(q)"], "names q, which is not among the inputs"),
        (["--form", "?(x)*y = x"], "only stand on the right"),
        (["--form", "?(exp(x))"], "takes the names of columns"),
        (["--form", "-1 - a**2*x", "--positive"], "stay positive"),
        (["--increasing", "x", "--decreasing", "x"], "both"),
        (["--increasing", "y"], "not among its inputs"),
        (["--define", "f(u, v) = u*v"], "one argument"),
        (["--define", "f(u) = k*u"], "not k"),
        (["--define", "f(u) = 9**9**9**9 + 0*u"], "changes with u"),
        (["--define", "exp(u) = u"], "a function already"),
        (["--define", "f(u) = __import__('os')"], "Cannot read"),
        (["--sigma-of", "x"], "INPUT=COLUMN"),
        (["--sigma-of", "x=s"], 'line 2, column "s"'),
        (["--sigma-of", "y=s"], "not an input"),
    ],
)
def test_bad_knowledge_gets_one_line(lawsmith, options, message):
    X.assign(s=-X.x - 1, y=X.x + 1).to_csv("table.csv", index=False)
    result = lawsmith("fit", "table.csv", "--target", "y", *options)
    assert result.status and message in result.err and result.err.count("\n") == 1
