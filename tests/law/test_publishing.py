"""Intervals, derived values, comparisons and backward readings, against SciPy and R."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

from lawsmith import FormRegressor, load

T = np.arange(1.0, 9)
PLAIN = "--noise", "absolute"


def by_name(entries):
    return {
        (each["name"], each["group"]) if each["group"] else each["name"]: each for each in entries
    }


@pytest.fixture
def rising(rng):
    return pd.DataFrame({"t": T, "y": 20 * (1 - np.exp(-0.45 * T)) + rng.normal(0, 1.5, len(T))})


@pytest.fixture
def doses(rng):
    dose = np.tile(np.repeat([0, 0.3, 1, 3, 10, 30, 100], 3), 2)
    ec50, drug = np.repeat([2.0, 9.0], 21), np.repeat(["A", "B b"], 21)
    y = 5 + 90 / (1 + (dose / ec50) ** 1.4) + rng.normal(0, 3, 42)
    return pd.DataFrame({"drug": drug, "dose (nM)": dose, "y": y})


def test_a_profile_ends_where_the_f_test_does(fitted, rising):
    def squares(k):
        shape = 1 - np.exp(-k * T)
        return rising.y @ rising.y - (shape @ rising.y) ** 2 / (shape @ shape)

    best = optimize.minimize_scalar(squares, bounds=(0.05, 3))
    limit = best.fun * (1 + stats.f.ppf(0.95, 1, 6) / 6)
    ends = [optimize.brentq(lambda k: squares(k) - limit, best.x, end) for end in (1e-3, 9)]
    law = fitted(rising, "--form", "A*(1 - exp(-k*t))", "--derive", "half = log(2)/k", *PLAIN)
    k, (half,) = by_name(law["constants"])["k"], law["derived"]
    assert (k["interval"], k["interval_kind"]) == (pytest.approx(ends, rel=1e-3), "profile")
    assert half["interval"] == pytest.approx(np.log(2) / np.array(ends[::-1]), rel=1e-3)
    assert half["stderr"] == pytest.approx(np.log(2) / k["value"] ** 2 * k["stderr"], rel=1e-4)


def test_an_end_that_the_rows_do_not_fix_is_open(lawsmith, fitted):
    frame = pd.DataFrame({"x": T, "y": 10 * T / (40 + T) + 0.08 * (-1) ** T})
    law = fitted(frame, "--form", "V*x/(K + x)", *PLAIN)

    def squares(K):
        return np.linalg.lstsq((T / (K + T))[:, None], frame.y)[1][0]

    K = by_name(law["constants"])["K"]
    allowed = squares(K["value"]) * (1 + stats.f.ppf(0.95, 1, 6) / 6)
    lower = optimize.brentq(lambda own: squares(own) - allowed, 1, K["value"])
    assert K["interval"] == [pytest.approx(lower, rel=2e-3), None]
    assert " to open)" in lawsmith("fit", "table.csv", "--target", "y", "--form", "V*x/(K + x)").out


def test_large_fits_get_profiles_on_request(fitted, rng):
    x = rng.uniform(0, 5, 12_000)
    frame = pd.DataFrame({"x": x, "y": 3 * np.exp(-x) + rng.normal(0, 0.1, len(x))})
    wald, profile = (
        fitted(frame, "--form", "decay(x)", *own)["constants"][1] for own in ([], ["--profile"])
    )
    assert (wald["interval_kind"], profile["interval_kind"]) == ("wald", "profile")
    assert profile["interval"] == pytest.approx(wald["interval"], abs=0.05 * wald["stderr"])


def test_a_ratio_between_groups_has_the_delta_methods_error(fitted, doses):
    def curve(x, bottom, top, a, b, slope):
        return bottom + (top - bottom) / (1 + (x / np.where(doses.drug == "A", a, b)) ** slope)

    at, covariance = optimize.curve_fit(curve, doses["dose (nM)"], doses.y, [5, 95, 2, 9, 1.4])
    slopes = np.array([0, 0, -at[3] / at[2] ** 2, 1 / at[2], 0])
    text = "ratio = ec50['B b']/ec50['A']"
    options = "--by", "drug", "--shared", "top,bottom,slope", "--derive", text, "--out", "m"
    law = fitted(
        doses, "--form", "hill(`dose (nM)`)", "--derive", "twice = 2*ec50", *options, *PLAIN
    )
    found = by_name(law["derived"])
    expected = at[3] / at[2], np.sqrt(slopes @ covariance @ slopes)
    assert (found["ratio"]["value"], found["ratio"]["stderr"]) == pytest.approx(expected, rel=1e-3)
    assert (found["twice", "A"]["value"], found["twice", "A"]["unit"]) == (
        pytest.approx(2 * at[2], rel=1e-4),
        "nM",
    )
    assert load("m").derive(text)["stderr"][0] == pytest.approx(expected[1], rel=1e-3)
    assert law["group_differences"]["ec50"] < 1e-6 < 0.01 < law["group_differences"]["top"]


@pytest.mark.parametrize("peak", ["gaussian", "lorentzian", "voigt"])
def test_a_peak_has_its_width_and_area(rng, peak):
    X = pd.DataFrame({"x": np.linspace(-6, 10, 90)})
    y = 9 * np.exp(-((X.x - 2) ** 2)) + 3 / (1 + (X.x - 2) ** 2) + rng.normal(0, 0.05, 90)
    law = FormRegressor(f"{peak}(x)", noise="absolute").fit(X, y).law_

    def at(x):
        return law.predict({"x": np.array([x])})[0]

    found = {each.name: each.value for each in law.derived}
    centre = found["peak_centre"]
    assert at(centre + found["fwhm"] / 2) == pytest.approx(at(centre) / 2, rel=1e-3)
    assert found["area"] == pytest.approx(2 * integrate.quad(at, centre, np.inf)[0], rel=1e-4)


def test_named_forms_add_up_and_come_in_order(rng):
    X = pd.DataFrame({"x": np.linspace(400, 700, 120)})
    peaks = (h * np.exp(-(((X.x - c) / w) ** 2)) for h, c, w in ((2, 610, 18), (5, 480, 12)))
    y = sum(peaks) + 1 + rng.normal(0, 0.05, 120)
    law = FormRegressor("gaussian(x) + gaussian(x) + level").fit(X, y).law_
    assert [law.free["centre1"], law.free["centre2"]] == pytest.approx([480, 610], abs=1)
    assert {"fwhm1", "area2"} <= {each.name for each in law.derived}


def test_equal_bounds_hold_a_constant(fitted, doses):
    one, held = doses[doses.drug == "A"], ("--bounds", "top=95:95,bottom=0:0")
    named = fitted(one, "--form", "hill(`dose (nM)`)", *held, *PLAIN)
    typed = fitted(one, "--form", "95/(1 + (`dose (nM)`/ec50)**n)", *PLAIN)
    assert [each["name"] for each in named["constants"]] == ["ec50", "slope"]
    assert named["constants"][0]["interval"] == pytest.approx(
        typed["constants"][0]["interval"], rel=1e-3
    )


def test_deaths_among_controls_are_named_and_change_nothing(fitted, rng):
    dose = np.array([0, 1, 2, 4, 8, 16, 32.0])
    dead = rng.binomial(60, 0.04 + 0.96 * dose**2 / (36 + dose**2)) + (dose == 0)
    frame, options = pd.DataFrame({"dose": dose, "n": 60, "dead": dead}), ("--trials", "n")
    whole, dosed = (
        fitted(own, "--form", "1/(1 + (lc50/dose)**s)", *options) for own in (frame, frame[1:])
    )
    assert whole["equation"] == dosed["equation"]
    assert any(note.startswith("Line 2 is left out") for note in whole["notes"])
    named = by_name(fitted(frame, "--form", "hill(dose)", *options)["constants"])
    assert 0 < named["bottom"]["value"] < named["top"]["value"] <= 1


def test_forms_are_compared_by_likelihood_and_the_f_test(fitted, rng):
    x = rng.uniform(1, 9, 30)
    y = 2 + x + 0.09 * x**2 + rng.normal(0, 1, 30)
    forms = ["a + b*x", "p + q*x + r*x**2", "a*exp(b*x)"]
    law = fitted(pd.DataFrame({"x": x, "y": y}), *(f"--form={own}" for own in forms), *PLAIN)
    squares = [np.polyfit(x, y, degree, full=True)[1][0] for degree in (1, 2)]
    likelihoods = [-15 * (np.log(2 * np.pi * own / 30) + 1) for own in squares]
    table = pd.DataFrame(law["comparison"])
    assert table["form"].tolist() == forms
    assert table["log_likelihood"][:2].tolist() == pytest.approx(likelihoods)
    assert table["aicc"][0] == pytest.approx(6 + 24 / 26 - 2 * likelihoods[0])
    assert table["p_value"][1] == pytest.approx(
        stats.f.sf((squares[0] / squares[1] - 1) * 27, 1, 27)
    )
    assert table["p_value"].isna().tolist() == [True, False, True]
    assert (table["weight"].sum(), law["probability"]) == (pytest.approx(1), None)
    assert law["form"].replace(" ", "") == forms[table["weight"].argmax()].replace(" ", "")


def test_counts_are_compared_by_their_likelihood_ratio(fitted, rng):
    x = np.linspace(0, 3, 25)
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(2 + 0.15 * x))})
    forms = "--form", "exp(a + b*x)", "--form", "exp(a + b*x + c*x**2)"
    table = fitted(frame, *forms, "--noise", "poisson")["comparison"]

    def best(degree):
        def nats(p):
            return -stats.poisson.logpmf(frame.y, np.exp(np.polyval(p, x))).sum()

        return -optimize.minimize(nats, np.append(np.zeros(degree), 2)).fun

    assert [each["log_likelihood"] for each in table] == pytest.approx([best(1), best(2)])
    assert table[1]["p_value"] == pytest.approx(stats.chi2.sf(2 * (best(2) - best(1)), 1), 1e-3)


@pytest.fixture
def standard(fitted, rng):
    """A line's half-widths for the curve and for a new row, by the textbook."""
    y = 0.1 + 0.5 * T + rng.normal(0, 0.05, len(T))
    fitted(pd.DataFrame({"x": T, "y": y}), "--form", "line(x)", "--out", "m", *PLAIN)
    line, (squares,), *_ = np.polyfit(T, y, 1, full=True)

    def reach(x, own):
        leverage = 1 / 8 + (x - T.mean()) ** 2 / (8 * T.var())
        return stats.t.ppf(0.975, 6) * np.sqrt(squares / 6 * (own + leverage))

    return line, reach


def test_the_band_of_the_curve_lacks_the_noise(lawsmith, standard):
    for band, own in (("curve", 0), ("row", 1)):
        table = pd.read_csv(io.StringIO(lawsmith("predict", "m", "table.csv", "--band", band).out))
        assert (table.y_upper - table.y_predicted).tolist() == pytest.approx(standard[1](T, own))


def test_a_curve_is_read_backwards(lawsmith, standard):
    line, reach = standard
    pd.DataFrame({"well": ["a", "b"], "y": [2.0, 90]}).to_csv("new.csv", index=False)
    result = lawsmith("predict", "m", "new.csv", "--solve", "x")
    found = pd.read_csv(io.StringIO(result.out))[["x_lower", "x_predicted", "x_upper"]]
    ends = [
        optimize.brentq(lambda x, side=side: np.polyval(line, x) - side * reach(x, 1) - 2, 0, 9)
        for side in (-1, 0, 1)
    ]
    assert found.iloc[0].tolist() == pytest.approx(ends)
    assert found.iloc[1].isna().all() and "No solution" in result.err


def test_two_solutions_are_said(rng):
    X = pd.DataFrame({"x": np.linspace(-3, 3, 30)})
    law = FormRegressor("quadratic(x)").fit(X, rng.normal(X.x**2, 0.001)).law_
    with pytest.warns(UserWarning, match=r"Two or more solutions.*-(2|1\.99).* and (2|1\.99)"):
        assert law.solve({"y": [4.0]}, "x").isna().all(axis=None)


@pytest.mark.parametrize(
    ("ending", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_the_figure_is_written_as_its_name_says(lawsmith, fitted, doses, ending, start, tmp_path):
    fitted(doses, "--form", "hill(`dose (nM)`)", "--by", "drug", "--out", "m")
    assert lawsmith("plot", "m", "table.csv", "--out", f"fit.{ending}").status == 0
    assert (tmp_path / f"fit.{ending}").read_bytes().startswith(start)


def test_a_zero_dose_is_drawn_on_a_logarithmic_axis(fitted, doses):
    from matplotlib.figure import Figure

    fitted(doses, "--form", "hill(`dose (nM)`)", "--by", "drug", "--out", "m")
    axes = Figure().subplots()
    assert load("m").plot(doses, ax=axes) is axes
    assert (axes.get_xscale(), axes.get_xlabel()) == ("symlog", "dose (nM)")
    assert axes.get_xlim()[0] < 0 and len(axes.collections) == 2
    assert load("m").plot(doses, Figure().subplots(), "none").get_xscale() == "linear"


def test_a_notebook_shows_the_law_and_keeps_text_as_text(rising):
    X = rising[["t"]].rename(columns={"t": "<b>t"})
    page = FormRegressor("rise(`<b>t`)").fit(X, rising.y).law_._repr_html_()
    assert all(part in page for part in ("<math", "consistent", "amplitude", "half_life"))
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--derive", "z = __import__('os')"], "__import__"),
        (["--derive", "z = 2*q"], "z uses q, but the constants are"),
        (["--derive", "2*ec50"], "NAME = FORMULA"),
        (["--derive", "z = ec50['C']"], 'picks "C", but the groups are "A", "B b"'),
        (["--derive", "top = 2*ec50"], "top is a constant already"),
        (["--form", "log(y) = a"], "different left-hand sides"),
    ],
)
def test_bad_requests_get_one_line(lawsmith, doses, options, message):
    doses.to_csv("t.csv", index=False)
    words = "--target", "y", "--by", "drug", "--form", "hill(`dose (nM)`)"
    result = lawsmith("fit", "t.csv", *words, *options)
    assert result.status and message in result.err and result.err.count("\n") == 1


def test_only_an_input_can_be_solved_for(lawsmith, standard):
    result = lawsmith("predict", "m", "table.csv", "--solve", "z")
    assert result.status and 'cannot be solved for "z": it uses "x"' in result.err


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("oxygen_demand", "demand --form A*(1-exp(-k*Time))", {"A": (19.14, 14.08, 38.48)}),
        ("ryegrass", "rootl --form hill(conc)", {"ec50": (3.058, 2.691, 3.475)}),
    ],
)
def test_public_tables_give_the_intervals_of_r(lawsmith, reference_data, file, options, expected):
    path = reference_data / "lab" / f"{file}.csv"
    law = json.loads(lawsmith("fit", path, "--target", *options.split(), *PLAIN, "--json").out)
    for word, figures in expected.items():
        own = by_name(law["constants"])[word]
        assert (own["value"], *own["interval"]) == pytest.approx(figures, rel=3e-3)


@pytest.mark.parametrize(
    "form", ["michaelis_menten(S)", "vmax*S/(km + S)", "michaelis_menten(S)*batch", "V*?(S)"]
)
def test_a_column_may_be_named_without_its_unit(lawsmith, form):
    frame = pd.DataFrame({"S (mM)": T, "batch": 1 + (T > 4), "rate (1/s)": 7 * T / (2 + T)})
    frame.to_csv("t.csv", index=False)
    result = lawsmith("fit", "t.csv", "--target", "rate", "--form", form, "--json")
    assert "S_mM" in json.loads(result.out)["form"]


@pytest.mark.parametrize("options", [["--by", "diet"], ["--subject", "chick", "--random", "a"]])
def test_nested_forms_are_tested_in_groups_and_with_subjects(lawsmith, root, options):
    forms = "--form", "a + b*day", "--form", "a + b*day + c*day**2"
    path = root / "examples/chicks.csv"
    result = lawsmith("fit", path, "--target", "weight", *forms, *options, "--json")
    assert json.loads(result.out)["comparison"][1]["p_value"] > 0.05


def test_a_value_of_a_form_that_lost_does_not_cost_the_fit(fitted, rising):
    law = fitted(rising, "--form", "rise(t)", "--form", "b*t", "--derive", "twice = 2*b")
    assert "constants of another form" in law["notes"][-1]


def test_a_curve_that_hardly_bends_is_not_fitted_by_rounding_errors(fitted):
    frame = pd.DataFrame({"x": T, "y": 10 * T / (40 + T) + 0.08 * (-1) ** T})
    law = fitted(frame, "--form", "V*(1 - exp(-x/tau))", *PLAIN)
    best = optimize.curve_fit(lambda x, V, tau: -V * np.expm1(-x / tau), T, frame.y, [8, 30])[0]
    assert by_name(law["constants"])["tau"]["value"] == pytest.approx(best[1], rel=1e-3)


def test_a_drop_between_two_doses_has_its_ec50_between_them(fitted):
    dose = np.repeat([0.01, 0.03, 0.1, 0.3, 1, 3, 10], 3)
    y = 100 * (dose < 0.5) + np.tile([-3.0, 0, 3], 7)
    law = fitted(pd.DataFrame({"dose": dose, "y": y}), "--form", "hill(dose)", *PLAIN)
    assert by_name(law["constants"])["ec50"]["interval"] == pytest.approx([0.3, 1], rel=0.05)


def test_a_chance_that_rises_far_from_zero_gets_a_logistic(fitted, rng):
    age = np.linspace(9, 17.5, 25)
    grown = rng.binomial(150, 1 / (1 + np.exp(-(age - 13) / 0.6)))
    law = fitted(pd.DataFrame({"age": age, "n": 150, "y": grown}), "--trials", "n")
    assert by_name(law["constants"])["width"]["value"] == pytest.approx(0.6, rel=0.12)
