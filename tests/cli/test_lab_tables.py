from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from lawsmith import Ensemble, FormRegressor, load
from lawsmith.expression.formula import values
from lawsmith.expression.parse import read
from lawsmith.expression.text import short_text

X = np.linspace(0, 10, 30)


def curve(text, x=X, noise=0.0, rng=None):
    y = values(read(text), {"x": x}, len(x))
    return pd.DataFrame({"x": x, "y": y + rng.normal(0, noise, len(x)) if noise else y})


def constants(result):
    return {each["name"]: each["value"] for each in result["constants"]}


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("4.7*x**0.43", 1, 5),
        ("exp(-2.3*x)", 0, 3),
        ("8.128*x**0.67", 100, 500),
        ("exp(-((x - 656.28)/0.31)**2)", 655, 657.5),
        ("84000000.0/(1 + exp(-(x - 2009.3)/2.85))", 1980, 2039),
        ("1/(1 + (12.96/x)**20)", 9, 18),
        ("2.5*x/(1.7 + x)", 0.2, 9),
        ("1.8*abs(x - 0.7) + 0.4", 0, 3),
    ],
)
def test_a_clean_curve_comes_back_as_it_was_written(fitted, text, low, high):
    result = fitted(curve(text, np.linspace(low, high, 30 if low > 600 else 12)))
    assert (result["equation"].replace("Abs", "abs"), result["verdict"]) == (text, "exact")


def test_constants_are_listed_by_what_they_mean(fitted, rng):
    peaks = "2 + 30*exp(-((x - 4858.7)/0.6)**2) + 12*exp(-((x - 4860.9)/0.45)**2)"
    found = constants(fitted(curve(peaks, np.linspace(4855, 4865, 90), 0.1, rng), "--out", "out"))
    assert list(found) == [
        "height1",
        "centre1",
        "width1",
        "height2",
        "centre2",
        "width2",
        "baseline",
    ]
    assert [found["centre1"], found["centre2"]] == pytest.approx([4858.7, 4860.9], abs=0.01)
    assert "Each term" in Path("out/report.html").read_text("utf-8")


def test_a_shape_multiplies_another_column(fitted, rng):
    frame = pd.DataFrame(rng.uniform(0.1, 2, (120, 2)), columns=["drive", "gain"])
    result = fitted(frame.assign(y=frame.gain * np.where(frame.drive > 0.8, 2.5, -0.5)))
    assert constants(result)["threshold"] == pytest.approx(0.8, abs=0.02)
    assert result["verdict"] == "exact"


@pytest.fixture
def misprinted(rng):
    frame = curve("3*x + 2", X + 0.5, 0.1, rng)
    frame.loc[7, "y"] *= 10
    return frame


def test_a_misprint_is_named_by_its_line(lawsmith, fitted, misprinted):
    result = fitted(misprinted, "--out", "out")
    assert (result["outliers"], result["verdict"], result["rows"]) == ([9], "consistent", 29)
    assert list(constants(result).values()) == pytest.approx([3, 2], abs=0.1)
    assert "Set aside:  line 9," in str(load("out"))
    assert fitted(misprinted, "--form", "a*x + b")["outliers"] == [9]
    assert Ensemble(random_state=0).fit(misprinted[["x"]], misprinted.y).law_.outliers == (7,)


def test_where_every_row_is_kept_a_misprint_is_no_pole(fitted, misprinted):
    result = fitted(misprinted, "--noise", "absolute", "--effort", 0.2, "--out", "out")
    between = load("out").predict({"x": np.linspace(0.5, 10.5, 20001)})
    assert (result["outliers"], between.min() > 0, between.max() < 45) == ([], True, True)


def test_a_narrow_peak_is_not_set_aside(fitted, rng):
    result = fitted(curve("1 + 4*exp(-((x - 3.3)/0.12)**2)", np.linspace(0, 10, 120), 0.05, rng))
    assert (result["outliers"], constants(result)["centre"]) == ([], pytest.approx(3.3, abs=0.01))


def test_noise_and_a_spike_give_no_law_but_candidates(lawsmith, rng):
    frame = curve("0*x", noise=1, rng=rng)
    frame.loc[29, "y"] = 40
    frame.to_csv("t.csv", index=False)
    printed = lawsmith("fit", "t.csv", "--target", "y").out
    assert printed.startswith("No law found")
    assert "richer" in printed.partition("Best candidates")[2]


def test_yes_and_no_give_the_curve_of_their_counts(fitted, rng):
    trials = rng.integers(8, 16, len(X))
    counts = pd.DataFrame({"x": X, "n": trials, "k": rng.binomial(trials, expit((X - 6) / 0.8))})
    each = [(row.x, int(k < row.k)) for row in counts.itertuples() for k in range(row.n)]
    by_row = fitted(pd.DataFrame(each, columns=["x", "y"]), "--out", "out")
    by_count = fitted(counts, "--trials", "n")
    assert by_row["noise"]["kind"] == by_count["noise"]["kind"] == "binomial"
    for found in map(constants, (by_row, by_count)):
        assert [found["centre"], found["width"]] == pytest.approx([6, 0.8], abs=0.2)
    band = load("out").predict_interval({"x": np.linspace(-1e3, 1e3, 2001)})
    assert (band.min().min(), band.max().max()) == (pytest.approx(0), 1)


def test_the_interval_of_a_count_covers_new_counts(fitted, rng):
    def drawn(x):
        return pd.DataFrame({"x": x, "y": rng.poisson(8 + 60 * np.exp(-((x - 5) ** 2)))})

    assert fitted(drawn(X), "--noise", "poisson", "--out", "out")["verdict"] == "consistent"
    new = drawn(rng.uniform(0, 10, 4000))
    band = load("out").predict_interval(new)
    assert 0.92 < new.y.between(band.lower, band.upper).mean() < 0.985
    assert band.lower.min() >= 0


def test_many_weak_effects_together_beat_the_mean(rng):
    inputs = rng.normal(size=(300, 8))
    y = 1.0 * (rng.random(300) < expit(0.33 * inputs.sum(axis=1)))
    model = Ensemble(random_state=0, effort=0.05).fit(inputs, y)
    assert model.verdict_ == "consistent"
    assert ((model.predict(50 * inputs) >= 0) & (model.predict(50 * inputs) <= 1)).all()


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([3, -1, 2, 5], ["--noise", "poisson"], 'line 3, column "k": -1 is negative'),
        ([3, 1.5, 2, 5], ["--noise", "poisson"], "1.5 is not a whole number"),
        ([3, 1, 12, 5], ["--trials", "n"], 'line 4, column "k": 12 is more successes'),
        ([0, 0, 0, 0], ["--noise", "poisson"], "zero in every row"),
        ([0, 1, 2, 0], ["--noise", "binomial"], "name its total with --trials"),
        ([0, 1, 2, 0], ["--noise", "poisson", "--trials", "n"], "--trials is for"),
    ],
)
def test_impossible_counts_get_one_line(lawsmith, counts, options, message):
    pd.DataFrame({"x": [1, 2, 3, 5], "n": 10, "k": counts}).to_csv("t.csv", index=False)
    result = lawsmith("fit", "t.csv", "--target", "k", *options)
    assert (result.status > 0, message in result.err, result.err.count("\n")) == (True, True, 1)


def test_the_interval_reaches_the_rivals_outside_the_data(fitted, rng):
    fitted(curve("80 + 100*exp(-x/14)", noise=0.7, rng=rng), "--out", "out")
    law, far = load("out"), {"x": np.array([40.0])}
    band = law.predict_interval(far).iloc[0]
    assert law.rivals
    likely = [each for each in law.rivals if each.probability > 0.06]
    assert all(band.lower < values(each.formula, far, 1)[0] < band.upper for each in likely)
    assert band.lower < 80 + 100 * np.exp(-40 / 14) < band.upper


def test_a_snapped_exponent_is_freed_as_in_the_natural_form(fitted, rng):
    frame = curve("5*x**2/(9.3 + x**2)", noise=0.05, rng=rng)
    (freed,) = (c for c in fitted(frame)["constants"] if c["name"].startswith("exponent"))
    given = fitted(frame, "--form", "a*x**n/(k**n + x**n)")["constants"][-1]
    assert freed["stderr"] == pytest.approx(given["stderr"], rel=0.25)


def test_a_wrong_form_on_a_dozen_rows_is_approximate(fitted):
    result = fitted(curve("x**2", np.linspace(1, 10, 12)), "--form", "a + b*x")
    assert result["verdict"] == "approximate"
    assert 'a trend along "x"' in result["notes"][0]


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (0, 3e7), (0, 2e-9), (1.7e9, 4e5)])
def test_a_form_finds_its_wave_in_any_unit(origin, unit, rng):
    u = np.linspace(0, 1, 200)
    y = 2.4 + 0.8 * np.exp(-u / 0.4) * np.cos(93 * u + 0.6) + rng.normal(0, 0.01, 200)
    model = FormRegressor(f"c + a*exp(-(x0 - {origin})/tau)*cos(w*(x0 - {origin}) + p)")
    found = model.fit((origin + unit * u)[:, None], y).law_.free
    assert [abs(found["w"]) * unit, found["tau"] / unit] == pytest.approx([93, 0.4], rel=0.03)
    assert abs(found["p"]) <= np.pi


def test_constants_that_can_trade_places_are_named(fitted, rng):
    frame = curve("9*exp(-0.2*x) - 9*exp(-1.5*x)", noise=0.05, rng=rng)
    assert (
        "Swapping k1 with k2" in fitted(frame, "--form", "a*(exp(-k1*x) - exp(-k2*x))")["notes"][0]
    )
    assert not fitted(frame, "--form", "a*x*exp(-k*x**n)")["notes"][1:]


@pytest.mark.parametrize(
    ("name", "target", "equation", "outliers"),
    [
        ("animals", "brain", "8.588*body**0.7523", (7, 17, 27)),
        ("nile", "value", "247.8*step(1898 - time) + 850", ()),
    ],
)
def test_classic_tables_give_their_known_laws(
    lawsmith, reference_data, name, target, equation, outliers
):
    lawsmith("fit", reference_data / f"lab/{name}.csv", "--target", target, "--out", "out")
    assert (short_text(load("out").formula), load("out").outliers) == (equation, outliers)
