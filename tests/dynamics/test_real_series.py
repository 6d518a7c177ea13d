"""Hidden states, stiffness, delays, maps and constants by run, against SciPy."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.integrate import solve_ivp
from scipy.optimize import brentq, curve_fit

from lawsmith import Dynamics, load

SIR = "S' = -b*S*I/900; I' = b*S*I/900 - g*I; S(0) = 898; I(0) = 2; ill = I"
DAYS = np.arange(1.0, 19)


def fit(frame, by=None, subject=None, sigma=None, **options):
    return (
        Dynamics(random_state=0, **options)
        .fit(frame, "t", by, subject=subject, sigma=sigma)
        .system_
    )


def values(system):
    return {own.name: own.value for own in system.constants}


def ill(days, b, g):
    def rates(_, x):
        return [-b * x[0] * x[1] / 900, b * x[0] * x[1] / 900 - g * x[1]]

    return solve_ivp(rates, (0, days[-1]), [898, 2], t_eval=days, rtol=1e-10, atol=1e-10).y[1]


@pytest.fixture
def outbreak(rng):
    return pd.DataFrame({"t": DAYS, "ill": ill(DAYS, 1.3, 0.4) + rng.normal(0, 6, len(DAYS))})


@pytest.fixture
def runs(rng):
    t, rates = np.tile(np.linspace(0, 6, 12), 6), np.repeat([0.3, 0.36, 0.42, 0.5, 0.33, 0.47], 12)
    c = 8 * np.exp(-rates * t) + rng.normal(0, 0.04, 72)
    return pd.DataFrame({"run": np.repeat([*"abcdef"], 12), "t": t, "c": c})


def test_hidden_states_get_the_least_squares_of_scipy(outbreak):
    system = fit(outbreak, form=SIR, noise="absolute", derive="R0 = b/g")
    at, covariance = curve_fit(ill, DAYS, outbreak.ill, [1.3, 0.4], diff_step=1e-5, method="trf")
    found = np.array([[own.value, own.stderr] for own in system.constants]).T
    assert (found[0], found[1]) == (
        approx(at, rel=2e-4),
        approx(covariance.diagonal() ** 0.5, rel=0.01),
    )
    slopes = np.array([1 / at[1], -at[0] / at[1] ** 2])
    assert system.derived[0].stderr == approx(np.sqrt(slopes @ covariance @ slopes), rel=0.01)
    assert system.simulate(None, DAYS)["ill"].tolist() == approx(ill(DAYS, *found[0]), rel=1e-5)
    assert "S + I → 2 I" in str(system)


def test_a_saved_system_with_hidden_states_predicts_and_is_drawn(lawsmith, outbreak, tmp_path):
    outbreak.to_csv("a.csv", index=False)
    said = lawsmith("dynamics", "a.csv", "--time", "t", "--form", SIR, "--out", "m", "--json").out
    assert load("m").to_dict() == json.loads(said)
    table = pd.read_csv(io.StringIO(lawsmith("predict", "m", "a.csv").out))
    assert table.ill_predicted.tolist() == approx(ill(DAYS, *load("m").free.values()), rel=1e-5)
    assert ((table.ill_lower < table.ill) & (table.ill < table.ill_upper)).mean() > 0.85
    assert lawsmith("plot", "m", "a.csv", "--out", "f.svg").status == 0
    assert "95% band" in (tmp_path / "f.svg").read_text()
    namespace = {}
    exec(load("m").export("numpy"), namespace)
    path = solve_ivp(namespace["rates"], (0, 18), [898, 2], t_eval=DAYS, rtol=1e-9).y[1]
    assert path == approx(table.ill_predicted, rel=1e-4)


def test_what_the_observations_cannot_fix_is_named(outbreak):
    system = fit(outbreak.rename(columns={"ill": "I"}), form="S' = -b*S*I/N; I' = b*S*I/N - g*I")
    assert any("do not fix b, N; they do fix b/N" in note for note in system.notes)
    assert values(system)["S_0"] == approx(898, rel=0.15)


def test_the_search_tries_a_hidden_state(rng):
    t = np.linspace(0, 12, 40)
    x = 9 * (np.exp(-0.25 * t) - np.exp(-1.4 * t)) + rng.normal(0, 0.04, 40)
    system = fit(pd.DataFrame({"t": t, "x": x}))
    rates = sorted(own for word, own in values(system).items() if word.startswith("c"))
    assert (system.names.hidden, system.verdict) == (("hidden",), "consistent")
    assert rates == approx([0.25, 1.4], rel=0.05)


def test_a_stiff_form_on_times_that_span_decades(rng):
    def rates(_, x):
        fast = 3e3 * x[1] * x[2]
        return [-0.3 * x[0] + fast, 0.3 * x[0] - fast - 4e5 * x[1] ** 2, 4e5 * x[1] ** 2]

    t = np.geomspace(1e-4, 1e3, 40)
    path = solve_ivp(rates, (0, 1e3), [1, 0, 0], "Radau", t, rtol=1e-9, atol=1e-14).y.T
    frame = pd.DataFrame(path * rng.normal(1, 0.01, path.shape), columns=[*"ABC"]).assign(t=t)
    system = fit(frame, form="A' = -a*A + c*B*C; B' = a*A - c*B*C - b*B**2; C' = b*B**2")
    assert values(system) == approx({"a": 0.3, "c": 3e3, "b": 4e5}, rel=0.03)


@pytest.mark.parametrize("form", ["x' = (g*u(t - delay) - x)/tau", None])
def test_a_delay_between_two_rows(rng, form, tmp_path):
    t, switches, steps = np.arange(120.0), [10, 40, 65, 90], [3, -2, 4, -5]
    u = sum(step * (t >= at) for at, step in zip(switches, steps, strict=True))
    x = sum(
        -2 * s * np.expm1(-np.maximum(t - at - 4.4, 0) / 9)
        for at, s in zip(switches, steps, strict=True)
    )
    system = fit(
        pd.DataFrame({"t": t, "u": u, "x": x + rng.normal(0, 0.03, 120)}), form=form, inputs="u"
    )
    assert values(system)["delay"] == approx(4.4, abs=0.08)
    system.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").simulate([0], t, {"u": u})["x"].tolist() == approx(x, abs=0.06)


@pytest.mark.parametrize("form", ["x[n+1] = r*x[n]*(1 - x[n])", None])
def test_a_chaotic_map(form):
    x = [0.3]
    for _ in range(79):
        x.append(3.8 * x[-1] * (1 - x[-1]))
    system = fit(pd.DataFrame({"t": 5 * np.arange(80), "x": x}).drop(17), map=True, form=form)
    assert system.simulate([0.3], [0, 5, 20])["x"].tolist() == approx([x[0], x[1], x[4]], rel=1e-4)
    assert str(system).startswith("x[n+1] = ") and system.verdict == "exact"


@pytest.mark.parametrize("options", [{}, {"form": "c' = -k*c", "varies": "k"}])
def test_constants_by_run_are_each_runs_own(runs, options, tmp_path):
    system = fit(runs, "run", **options)
    alone = [
        curve_fit(lambda t, a, k: a * np.exp(-k * t), own.t, own.c)[0][1]
        for _, own in runs.groupby("run")
    ]
    assert [own.group for own in system.constants] == [*"abcdef"]
    assert [own.value for own in system.constants] == approx(alone, rel=1e-3)
    system.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").group("d").simulate([1], [0, 2])["c"][2] == approx(
        np.exp(-2 * alone[3]), rel=1e-3
    )
    assert not fit(runs, "run", form="c' = -k*c", varies=[]).by_group


def test_subjects_give_their_populations_constant(runs):
    (k,), own = (
        fit(runs, subject="run", form="c' = -k*c").constants,
        fit(runs, "run").by_group["c1"],
    )
    assert (k.value, k.spread, k.stderr) == approx(
        (own.mean(), own.std(ddof=1), stats.sem(own)), rel=0.02
    )


def test_stated_errors_and_a_profile(rng):
    t = np.linspace(0, 3, 9)
    frame = pd.DataFrame({"t": t, "x": 5 * np.exp(-t) + rng.normal(0, 0.4, 9), "s": 0.4})
    (k,) = fit(frame, sigma="s", form="x' = -k*x").constants

    def chi(rate):
        shape = np.exp(-rate * t)
        return (frame.x @ frame.x - (shape @ frame.x) ** 2 / (shape @ shape)) / 0.16

    ends = [brentq(lambda own: chi(own) - chi(k.value) - 3.8415, k.value, end) for end in (0, 9)]
    assert (k.interval, k.interval_kind) == (approx(ends, rel=0.01), "profile")


def test_forms_are_compared_by_the_f_test(runs):
    one = runs[runs.run == "a"].drop(columns="run")
    table = fit(one, form=["c' = -k*c", "c' = a - k*c"], noise="absolute").comparison
    curves = (lambda t, a, k: a * np.exp(-k * t), lambda t, a, k, b: a * np.exp(-k * t) + b)
    small, large = (
        np.sum((f(one.t, *curve_fit(f, one.t, one.c, [8, 0.3, 0][: 2 + k])[0]) - one.c) ** 2)
        for k, f in enumerate(curves)
    )
    assert table[0].log_likelihood == approx(-6 * (np.log(2 * np.pi * small / 12) + 1), abs=0.02)
    assert table[1].p_value == approx(stats.f.sf((small / large - 1) * 9, 1, 9), abs=0.02)


def test_nine_rows_give_a_chain_of_reactions(solved):
    def rates(_, x):
        return [-0.7 * x[0], 0.7 * x[0] - 0.25 * x[1], 0.25 * x[1]]

    frame = solved(
        rates, {"A": 10, "B": 0, "C": 0}, np.array([0, 0.5, 1, 2, 3, 5, 7, 10, 14]), 0.02
    )
    assert [own["reaction"] for own in fit(frame).to_dict()["reactions"]] == ["A → B", "B → C"]


def test_a_search_resumes_only_on_its_own_rows(lawsmith, spring):
    spring(noise=0.02).to_csv("a.csv", index=False)
    words = "dynamics", "a.csv", "--time", "t", "--out", "m", "--json"
    first, second = (json.loads(lawsmith(*words, *own).out) for own in ([], ["--resume"]))
    assert second["complexity"] == first["complexity"]
    spring(noise=0.02, seed=1).to_csv("a.csv", index=False)
    assert "cannot go on" in lawsmith(*words, "--resume").err


def test_uncertainties_come_from_a_column_or_from_the_cells(lawsmith, runs):
    one = runs[runs.run == "a"][["t", "c"]].round(3)
    one.assign(s=0.04).to_csv("a.csv", index=False)
    one.assign(c=one.c.astype(str) + " ± 0.04").to_csv("b.csv", index=False)
    words = "--time", "t", "--form", "c' = -k*c", "--json"
    found = [
        json.loads(lawsmith("dynamics", *own, *words).out)
        for own in (["a.csv", "--sigma", "s"], ["a.csv", "--sigma", "c=s"], ["b.csv"])
    ]
    assert found[0]["constants"] == found[1]["constants"] == found[2]["constants"]
    assert found[0]["states"]["c"]["noise"] == {"kind": "sigma", "scale": 0.04, "floor": 0}


def test_subjects_that_differ_in_two_ways_get_both_spreads(rng):
    """Either alone leaves errors in runs; and the last subject absorbs too fast for its rows."""
    t = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])
    rates, volumes = np.append(rng.lognormal(0.3, 0.5, 11), 40), rng.normal(0.5, 0.08, 12)
    curves = [
        5 * k / (v * (k - 0.08)) * (np.exp(-0.08 * t) - np.exp(-k * t))
        for k, v in zip(rates, volumes, strict=True)
    ]
    frame = pd.DataFrame({"who": np.repeat(range(12), 11), "t": np.tile(t, 12)})
    frame["c"] = np.concatenate(curves) + rng.normal(0, 0.6, 132)
    form = "G' = -ka*G; A' = ka*G - ke*A; c = A/V; G(0) = 5; A(0) = 0"
    found = {own.name: own for own in fit(frame, subject="who", form=form).constants}
    assert found["ke"].value == approx(0.08, rel=0.1) and found["ke"].spread is None
    assert found["V"].spread == approx(volumes.std(), rel=0.4) and found["ka"].spread > 0.4


def test_a_found_system_with_constants_by_run_says_how_sure_it_is(rng):
    t = np.linspace(0, 6, 12)
    frame = pd.DataFrame({"run": np.repeat(range(4), 12), "t": np.tile(t, 4)})
    frame["x"] = 5 * np.exp(-(0.3 + 0.1 * frame.run) * frame.t) + rng.normal(0, 0.05, 48)
    system = fit(frame, by="run", effort=0.1)
    assert system.by_group and 0.05 < system.probability < 1


def test_an_epidemic_that_keeps_its_total_gets_its_reactions(rng):
    def rates(_, x):
        caught, ill, well = 0.9 * x[0] * x[2], 0.5 * x[1], 0.25 * x[2]
        return [-caught, caught - ill, ill - well, well]

    t = np.linspace(0, 30, 60)
    path = solve_ivp(rates, (0, 30), [0.9, 0.05, 0.04, 0.01], t_eval=t, rtol=1e-9).y.T
    frame = pd.DataFrame(path + rng.normal(0, 0.004, path.shape), columns=[*"SEIR"])
    found = fit(frame.assign(t=t)).to_dict()["reactions"]
    assert {own["reaction"] for own in found} == {"S + I → E + I", "E → I", "I → R"}


def test_two_ways_out_of_a_state_are_printed_as_one_term(rng):
    t = np.linspace(0, 8, 20)
    gone = 10 * (1 - np.exp(-0.5 * t))
    frame = pd.DataFrame({"A": 10 - gone, "B": 0.6 * gone, "C": 0.4 * gone})
    system = fit(frame.assign(t=t), form="A' = -j*A - k*A; B' = j*A; C' = k*A")
    assert str(system).startswith("A' = -0.5*A\n")


def test_a_form_names_states_and_inputs_without_their_units():
    t = np.linspace(0, 8, 20)
    frame = pd.DataFrame({"t": t, "B (mg/L)": 6 * (t - 2 + 2 * np.exp(-t / 2)), "feed (mg/h)": t})
    system = fit(frame, form="B' = j*feed - k*B", inputs=["feed (mg/h)"])
    assert values(system) == approx({"j": 3, "k": 0.5}, rel=1e-4)


def test_cultures_that_differ_only_in_speed_share_their_capacity(rng):
    t, rates = np.tile(np.arange(13.0), 4), np.array([0.6, 0.75, 0.9, 1.05])
    n = 10 / (1 + 24 * np.exp(-np.repeat(rates, 13) * t)) + rng.normal(0, 0.08, 52)
    system = fit(pd.DataFrame({"t": t, "n": n, "well": np.repeat([*"abcd"], 13)}), "well")
    assert not system.names.hidden
    assert [c.value for c in system.constants if c.group] == approx(rates, rel=0.06)
    assert [c.value for c in system.constants if not c.group] == approx([0.1], rel=0.02)
