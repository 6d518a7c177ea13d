"""Correlated rows, noise that varies, and limits: against likelihoods that are written out here."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit, minimize
from scipy.stats import multivariate_normal, norm

from lawsmith import FormRegressor
from lawsmith.fitting.correlation import Series


def drift(rng, t, reach):
    return np.linalg.cholesky(np.exp(-np.abs(t[:, None] - t) / reach)) @ rng.normal(size=len(t))


def by_name(law):
    return {each["name"]: each for each in law["constants"]}


@given(st.integers(0, 10**6), st.floats(0.3, 20))
def test_whitening_and_colouring_are_the_dense_matrices(seed, reach):
    rng = np.random.default_rng(seed)
    t, runs, columns = (
        rng.permutation(np.cumsum(rng.uniform(1, 3, 12))),
        rng.integers(2, size=12),
        rng.normal(size=(2, 12)),
    )
    series = Series.along(t, runs, False)._replace(reach=reach)
    places, present = series.places[np.argsort(series.order)], np.ones(12, bool)
    dense = np.exp(-np.abs(places[:, None] - places) / reach) * (runs[:, None] == runs)
    white, coloured = series.whitened(columns, present), series.coloured(columns)
    assert white @ white.T == pytest.approx(columns @ np.linalg.solve(dense, columns.T))
    assert coloured @ coloured.T == pytest.approx(columns @ dense @ columns.T)
    assert series.volume(present) ** 12 == pytest.approx(np.linalg.det(dense))


@pytest.mark.parametrize("is_even", [True, False])
def test_correlated_errors_get_the_maximum_likelihood(fitted, rng, is_even):
    t = np.arange(150.0) if is_even else np.cumsum(rng.uniform(0.1, 3, 150))
    y = 40 * np.exp(-t / 90) + drift(rng, t, 4)
    law = fitted(
        pd.DataFrame({"t": t, "y": y}).sample(frac=1, random_state=0), "--form", "a*exp(-t/b)"
    )

    def covariance(p):
        return np.exp(2 * p[2] - np.abs(t[:, None] - t) / np.exp(p[3]))

    def nats(p):
        return -multivariate_normal.logpdf(y, p[0] * np.exp(-t / p[1]), covariance(p))

    best = minimize(nats, [40, 90, 0, 1.4]).x
    slopes = np.exp(-t / best[1]) * np.array([t**0, best[0] * t / best[1] ** 2])
    errors = np.linalg.inv(slopes @ np.linalg.solve(covariance(best), slopes.T)).diagonal() ** 0.5
    assert np.abs([c["value"] for c in law["constants"]] - best[:2]) / errors == pytest.approx(
        0, abs=0.03
    )
    assert [c["stderr"] for c in law["constants"]] / errors == pytest.approx(1.08, abs=0.08)
    step = np.median(np.diff(t))
    assert law["noise"]["correlation"] == pytest.approx(np.exp(-step / np.exp(best[3])), abs=0.01)
    assert (law["noise"]["along"], law["verdict"]) == ("t", "consistent")


def test_a_drift_in_the_order_of_the_file_is_found_and_a_file_sorted_by_its_target_has_none(
    fitted, rng
):
    x = rng.uniform(0, 2, 200)
    frame = pd.DataFrame({"x": x, "y": 1 + x + drift(rng, np.arange(200.0), 5)})
    noise = fitted(frame, "--form", "a + b*x")["noise"]
    assert noise["correlation"] > 0.7 and "along" not in noise
    assert "correlation" not in fitted(frame.sort_values("y"), "--form", "a + b*x")["noise"]


def test_a_search_explains_no_drift_by_a_wave(fitted, rng):
    t = np.arange(150.0)
    law = fitted(pd.DataFrame({"t": t, "y": 5 + 0.2 * t + drift(rng, t, 9)}), "--effort", "0.2")
    assert law["complexity"] <= 5 and law["noise"]["correlation"] > 0.7


@pytest.mark.parametrize("noise", [1e-3, 0.1, 1.0, 3.0])
def test_a_line_through_a_parabola_never_passes_and_is_the_least_squares_one(fitted, rng, noise):
    x = np.linspace(0, 10, 60)
    y = 0.5 * x**2 + rng.normal(0, noise, 60)
    law = fitted(pd.DataFrame({"x": x, "y": y}), "--form", "a*x + b")
    assert law["verdict"] == "approximate"
    assert [c["value"] for c in law["constants"]] == pytest.approx(np.polyfit(x, y, 1))


def test_absolute_noise_is_least_squares_whatever_the_rows_do(fitted, rng):
    sizes = [30, 2, 3, 25]
    g, x = np.repeat(np.arange(4), sizes), np.hstack([np.linspace(0.2, 4, n) for n in sizes])
    y = (2 + g) + 5 * np.exp(-x) + 0.1 * drift(rng, np.arange(60.0), 5) * (1 + 3 * (g == 3))
    options = "--form", "a + b*exp(-k*x)", "--by", "g", "--shared", "k", "--noise", "absolute"
    law = fitted(pd.DataFrame({"g": g, "x": x, "y": y}), *options)

    def curve(_, k, *own):
        return np.array(own)[g] + np.array(own)[4 + g] * np.exp(-k * x)

    best, covariance = curve_fit(curve, x, y, [1, 2, 3, 4, 5, 5, 5, 5, 5], xtol=1e-13, ftol=1e-13)
    assert [c["value"] for c in law["constants"]] == pytest.approx(best, rel=1e-5)
    assert [c["stderr"] for c in law["constants"]] == pytest.approx(
        covariance.diagonal() ** 0.5, rel=1e-4
    )


@pytest.mark.parametrize("options", [["--form", "a*x"], ["--effort", "0.1"]])
def test_a_noisy_group_keeps_its_rows_and_gets_its_own_noise(fitted, lawsmith, rng, options):
    lab, x = np.repeat(list("PQRS"), 16), np.tile(np.linspace(1, 9, 16), 4)
    y = np.repeat([1, 2, 3, 2.5], 16) * x + rng.normal(size=64) * np.where(lab == "S", 1.5, 0.04)
    law = fitted(pd.DataFrame({"lab": lab, "x": x, "y": y}), "--by", "lab", *options, "--out", "m")
    (slope,), covariance = curve_fit(lambda x, a: a * x, x[48:], y[48:])
    assert law["outliers"] == []
    assert (law["constants"][3]["value"], law["constants"][3]["stderr"]) == pytest.approx(
        (slope, covariance[0, 0] ** 0.5), rel=0.01
    )
    lawsmith("predict", "m", "table.csv", "--out", "p.csv")
    widths = pd.read_csv("p.csv").eval("y_upper - y_lower")
    assert widths[48:].min() > 10 * widths[:48].max()


def test_noise_may_go_as_a_power_of_the_mean(rng):
    x = np.geomspace(1, 1e5, 400)
    y = 30 * x + rng.normal(size=400) * 0.1 * (30 * x) ** 0.5
    law = FormRegressor("a*x0").fit(x[:, None], y).law_
    assert (law.noise.kind, law.outliers) == ("power", ())
    assert law.noise.power == pytest.approx(0.5, abs=0.05)
    band = law.predict_interval(x[:, None])
    assert np.mean((band.lower < y) & (y < band.upper)) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("options", [["--form", "a*exp(-k*x)"], ["--effort", "0.1"]])
def test_only_the_typo_is_set_aside_under_relative_noise(fitted, rng, options):
    x = np.linspace(0, 9, 32)
    y = 7 * np.exp(-0.5 * x) * rng.normal(1, 0.015, 32) * np.where(np.arange(32) == 9, 10, 1)
    assert fitted(pd.DataFrame({"x": x, "y": y}), *options)["outliers"] == [11]


def test_a_run_of_bad_rows_is_named_as_one(fitted, lawsmith, rng):
    x = np.arange(40.0)
    y = np.where((x > 19) & (x < 27), -300 + rng.normal(0, 9, 40), 3 * x + rng.normal(4, 0.5, 40))
    law = fitted(pd.DataFrame({"x": x, "y": y}), "--form", "a*x + b")
    assert law["outliers"] == list(range(22, 29))
    assert (
        "lines 22 to 28, a run" in lawsmith("fit", "table.csv", "--target=y", "--form=a*x + b").out
    )


@pytest.mark.parametrize("noise", ["absolute", "lognormal"])
def test_limits_get_the_tobit_likelihood(fitted, rng, noise):
    x, link = np.linspace(0, 6, 70), np.log if noise == "lognormal" else np.asarray
    y = 900 * np.exp(-0.5 * x)
    y = y * rng.lognormal(0, 0.3, 70) if noise == "lognormal" else y + rng.normal(0, 60, 70)
    cells = np.select([y < 99, y > 700], ["< 99", "≥700"], y.astype(str))
    law = fitted(pd.DataFrame({"x": x, "y": cells}), "--form", "a*exp(-k*x)", "--noise", noise)

    def nats(p):
        rows = norm(link(1000 * p[0] * np.exp(-p[1] * x)), np.exp(p[2]))
        each = rows.logcdf(link(99)), rows.logsf(link(700)), rows.logpdf(link(np.maximum(y, 1)))
        return -np.select([y < 99, y > 700], each[:2], each[2]).sum()

    a, k, log_sigma = minimize(nats, [0.9, 0.5, np.log(law["noise"]["scale"]) + 0.2]).x
    found = [*(c["value"] for c in law["constants"]), law["noise"]["scale"]]
    assert found == pytest.approx([1000 * a, k, np.exp(log_sigma)], rel=1e-3)
    model = FormRegressor("a*exp(-k*x0)", noise=noise).fit(x[:, None], cells)
    assert model.constants_["value"].tolist() == pytest.approx(found[:2])


@pytest.mark.parametrize("word", ["BLQ", "< LOD", "lloq"])
def test_a_limit_without_its_number_is_asked_for(lawsmith, word):
    pd.DataFrame({"x": range(8), "y": [word, *range(1, 8)]}).to_csv("table.csv", index=False)
    assert "such as <0.5" in lawsmith("fit", "table.csv", "--target", "y").err


def test_a_search_sees_through_a_limit(fitted, rng):
    x = np.linspace(0, 10, 60)
    y = 2 * x + 1 + rng.normal(0, 0.8, 60)
    law = fitted(
        pd.DataFrame({"x": x, "y": np.where(y < 8, "<8", y.astype(str))}), "--effort", "0.1"
    )
    assert law["complexity"] <= 5 and law["rows"] == 60


def test_the_published_values_of_r(lawsmith, reference_data):
    def law(name, target, form, *options):
        words = "fit", reference_data / "lab" / name, "--target", target, "--form", form, "--json"
        return json.loads(lawsmith(*words, *options).out)

    def agrees(constant, value, error):
        return (
            abs(constant["value"] - value) < error / 4
            and abs(constant["stderr"] / error - 1) < 0.15
        )

    assert agrees(by_name(law("lake_huron.csv", "value", "a + b*time"))["b"], -0.0204, 0.0106)
    trees = "sitka.csv", "size", "a + b*Time + c*ozone"
    mixed = law(*trees, "--subject", "tree", "--random", "a")
    assert agrees(by_name(mixed)["c"], -0.211, 0.147) and agrees(
        by_name(law(*trees))["c"], -0.211, 0.147
    )
    assert (by_name(mixed)["a"]["spread"], mixed["noise"]["scale"]) == pytest.approx(
        (0.6, 0.198), rel=0.01
    )
    strips = law(
        "muscle.csv", "Length", "a + b*rho**Conc", "--by=Strip", "--shared=rho", "--noise=absolute"
    )
    assert agrees(by_name(strips)["rho"], 0.285, 0.057)
    looms = "exp(a + b*(wool == 'B') + c*(tension == 'M') + d*(tension == 'H'))"
    assert agrees(
        by_name(law("warpbreaks.csv", "breaks", looms, "--noise=poisson"))["b"], -0.206, 0.106
    )


def test_rounded_values_that_repeat_keep_their_correlation(fitted, rng):
    t = np.arange(120.0)
    y = np.round(10 + drift(rng, t, 3) * 1.5)
    assert np.mean(np.diff(y) == 0) > 0.2
    law = fitted(pd.DataFrame({"t": t, "y": y}), "--form", "level")
    lagged = np.corrcoef(y[1:], y[:-1])[0, 1]
    assert law["noise"]["correlation"] == pytest.approx(lagged, abs=0.05)


def test_the_trend_that_a_bound_leaves_is_no_correlation(fitted, rng):
    x = np.linspace(0.5, 8, 50)
    frame = pd.DataFrame({"x": x, "y": 2.3 * x + 4 + rng.normal(0, 0.35, 50)})
    law = fitted(frame, "--form", "a*x + b", "--bounds", "a=2.53:")
    assert law["verdict"] == "approximate"
    assert by_name(law)["b"]["value"] == pytest.approx((frame.y - 2.53 * x).mean())
