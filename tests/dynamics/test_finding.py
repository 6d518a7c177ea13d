import numpy as np
import pandas as pd
import pytest
import sympy
from pytest import approx
from scipy.optimize import curve_fit
from sklearn.base import clone

from lawsmith import Dynamics, compare

SPRING = {"x": approx({"v": 1}, rel=0.02), "v": approx({"x": -4.5, "v": -0.4}, rel=0.04)}


def fit(frame, by=None, **options):
    return clone(Dynamics(random_state=0, **options)).fit(frame, time="t", by=by)


def epidemic(_, x):
    return [-3e-4 * x[0] * x[1], 3e-4 * x[0] * x[1] - 0.09 * x[1], 0.09 * x[1]]


def test_a_shared_term_has_one_constant(solved, terms):
    starts = {"S": 950, "I": 12, "R": 5}, {"S": 600, "I": 40, "R": 50}
    times = np.linspace(0, 90, 60)
    runs = [solved(epidemic, s, times, 0.02, k).assign(run=k) for k, s in enumerate(starts)]
    model = fit(pd.concat(runs), "run")
    assert model.verdict_ == "consistent"
    assert [c.value for c in model.constants_] == approx([3e-4, 0.09], rel=0.01)
    assert terms(model)["I"] == {"I*S": -terms(model)["S"]["I*S"], "I": -terms(model)["R"]["I"]}
    third = solved(epidemic, start := {"S": 1200, "I": 3, "R": 0}, times)
    assert model.simulate(start, times).to_numpy() == approx(third[["S", "I", "R"]], abs=15)


@pytest.mark.parametrize(
    ("rate", "start"),
    [("-1.4*x/(2.5 + x)", 9.0), ("0.7*x*log(40/x)", 0.5), ("1.5 - sqrt(1 + x**2)", 7.0)],
)
def test_rational_and_nested_rates(solved, rate, start):
    slope = sympy.lambdify(sympy.symbols("t x"), rate)
    model = fit(frame := solved(slope, {"x": start}, np.linspace(0, 10, 100)))
    assert model.verdict_ == "exact"
    assert compare(rate, model.sympy()["x"], {"x": (frame.x.min(), frame.x.max())}).form


def test_chaos_that_is_too_fast_to_smooth(solved, terms):
    def rossler(_, x):
        return [-4 * x[1] - 4 * x[2], 4 * x[0] + 0.8 * x[1], 0.8 + 4 * x[2] * (x[0] - 5.7)]

    model = fit(solved(rossler, {"x": 2, "y": 1, "z": 1}, np.linspace(0, 12, 150)))
    assert terms(model)["z"] == approx({"1": 0.8, "x*z": 4, "z": -22.8}, rel=1e-4)


def test_rows_as_they_come(spring, terms, rng):
    times = np.sort(rng.uniform(0, 12, 170))
    frame = spring(times[(times < 4) | (times > 5.5)], noise=0.01).assign(remark="ok")
    frame.loc[10:70:6, "v"] = np.nan
    frame.loc[[30, 100], "x"] += 1.5
    model = fit(shuffled := frame.sample(frac=1, random_state=0))
    assert terms(model) == SPRING
    assert sorted(shuffled.index[list(model.system_.outliers)]) == [30, 100]
    assert 'Sorted the rows by "t".' in model.system_.notes


@pytest.mark.parametrize(("time", "size", "origin"), [(1e-6, 1e9, 0), (3e4, 1e-7, 1.7e9)])
def test_units_and_the_origin_of_time_do_not_matter(spring, terms, time, size, origin):
    frame = spring(noise=0.01) * [size, size, time] + [0, 0, origin]
    found = terms(fit(frame))
    assert {s: {k: c * time for k, c in own.items()} for s, own in found.items()} == SPRING


def test_an_acceleration_from_positions_alone(solved, terms):
    def pendulum(_, x):
        return [x[1], -9.8 * np.sin(x[0]) - 0.3 * x[1]]

    frame = solved(pendulum, {"a": 2.2, "w": 0}, times := np.linspace(0, 10, 200), 0.005)
    model = fit(frame[["t", "a"]], order=2)
    assert terms(model) == {"a": approx({"sin(a)": -9.8, "a_dot": -0.3}, rel=0.01)}
    assert model.simulate([2.2, 0], times).a_dot.to_numpy() == approx(frame.w, abs=0.1)


def test_an_input_drives_the_system_and_gets_no_equation(solved, terms):
    def heater(t):
        return 2 + np.sin(1.3 * t) + np.sin(0.37 * t**1.5)

    times = np.linspace(0, 20, 150)
    frame = solved(lambda t, x: 3 * heater(t) - 0.5 * x, {"T": 1}, times, 0.01)
    model = fit(frame.assign(power=heater(times)), inputs="power")
    assert terms(model) == {"T": approx({"power": 3, "T": -0.5}, rel=0.02)}
    assert model.simulate([0], [0, 99], {"power": 1})["T"].iloc[-1] == approx(6, rel=0.01)
    with pytest.raises(ValueError, match='driven by "power"'):
        model.simulate([0], [0, 1])


def test_time_may_be_an_input(solved):
    frame = solved(lambda t, x: 2 * np.sin(2.3 * t) - 0.7 * x, {"x": 3}, np.arange(150) / 9, 0.01)
    rate = fit(frame, inputs=["t"]).sympy()["x"]
    assert compare("2*sin(2.3*t) - 0.7*x", rate, {"x": (-1, 3), "t": (0, 16)}).form


def test_a_switched_input_is_held_between_the_rows():
    setting, level = np.arange(80) // 10 % 2, [0.0]
    for u in setting[:-1]:
        level.append(8 * u + (level[-1] - 8 * u) * np.exp(-0.5 * 0.2))
    model = fit({"t": 0.2 * np.arange(80), "x": level, "u": setting}, inputs="u", form="a*u - b*x")
    assert [c.value for c in model.constants_] == approx([4, 0.5], rel=1e-3)


def test_the_errors_of_a_form_are_those_of_its_solution(solved):
    frame = solved(lambda _, x: 0.8 * x * (1 - x / 50), {"N": 2}, np.linspace(0, 9, 60), 0.02)
    values, covariance = curve_fit(
        lambda t, r, K, N: K / (1 + (K / N - 1) * np.exp(-r * t)), frame.t, frame.N, [1, 50, 2]
    )
    found = {c.name: c for c in fit(frame, form="dN/dt = r*N*(1 - N/K)").constants_}
    assert [found[k].value for k in "rK"] == approx(values[:2], rel=1e-4)
    assert [found[k].stderr for k in "rK"] == approx(covariance.diagonal()[:2] ** 0.5, rel=0.02)


@pytest.mark.parametrize("form", ["x' = v; v' = -k*x + ?(v)", {"x": "v"}, ["v' = ? - c*v"]])
def test_a_search_fills_what_a_form_leaves_open(spring, terms, form):
    assert terms(fit(spring(noise=0.01), form=form)) == SPRING


def test_a_wrong_form_is_approximate(solved):
    frame = solved(lambda _, x: -(x**2), {"x": 2}, np.linspace(0, 4, 80), 0.002)
    assert fit(frame, form="x' = -k*x").verdict_ == "approximate"


def test_one_short_run_leaves_rivals(solved):
    frame = solved(lambda _, x: -0.3 * x, {"x": 0.9}, np.linspace(0, 1.5, 25), 0.08)
    assert fit(frame).system_.rivals


@pytest.mark.parametrize("is_walk", [False, True])
def test_noise_gets_no_law(rng, is_walk):
    steps = rng.normal(size=80)
    model = fit({"t": np.arange(80), "x": steps.cumsum() if is_walk else steps}, effort=0.2)
    assert (model.verdict_, model.sympy()) == ("none", {"x": 0})


def test_a_simulation_that_blows_up_ends_with_a_warning(solved):
    model = fit(solved(lambda _, x: x**2, {"x": 0.1}, np.linspace(0, 8, 40)))
    with pytest.warns(RuntimeWarning, match="blows up"):
        path = model.simulate({"x": 1}, [0, 0.5, 2]).x
    assert path.tolist() == approx([1, 2, np.nan], nan_ok=True)


def test_many_rows_are_all_fitted(spring, terms):
    system = fit(spring(np.linspace(0, 10, 8000), noise=0.05)).system_
    assert (terms(system), system.rows) == (SPRING, 8000)
    assert max(c.stderr / c.value for c in system.constants if not c.snapped_to) < 0.003


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: pd.concat([f, f]), {"map": True}, "one row for each step.*--by"),
        (lambda f: f[:3], {}, "3 rows are too few"),
        (lambda f: f.assign(c=3), {}, '"c" is constant'),
        (lambda f: f.assign(**{f"s{k}": f.x**k for k in range(1, 10)}), {}, "the limit is 10"),
        (lambda f: f.drop(columns="t"), {}, '"t" is not among'),
        (lambda f: f.assign(x=["oops", *f.x[1:]]), {}, "'oops' is not a number"),
        (lambda f: f, {"order": 3}, "order must be 1 or 2"),
        (lambda f: f, {"form": "x + v = a"}, "begins with a state"),
        (lambda f: f, {"form": "y' = a"}, "the column x has no equation"),
        (lambda f: f, {"form": "x' = v; v' = -x; y = 2"}, "y is no column, and has no rate"),
        (lambda f: f, {"form": "x' = v; x(0) = 1; x(0) = 2"}, "two starts for x"),
        (lambda f: f, {"form": "x' = v; y(0) = 1"}, "y has a start, but no rate"),
        (lambda f: f, {"form": "x' = v; x(3) = 1"}, "a run begins at 0"),
        (lambda f: f, {"form": "x' = v(t - 50)", "inputs": "v"}, "the record is 10 long"),
        (lambda f: f, {"form": "x' = v(t - 1)"}, "Only an input can be delayed"),
        (lambda f: f, {"form": "x' = log(-1 - a**2 - x**2); v' = -x"}, "cannot be integrated"),
        (lambda f: f, {"form": "x' = a*v", "varies": "a"}, "2 to 200 runs"),
        (lambda f: f, {"form": "x' = a*t"}, "Name it as an input"),
        (lambda f: f, {"form": "x'' = a"}, "Give --order 2"),
    ],
)
def test_bad_input_names_its_cause(spring, change, options, message):
    with pytest.raises(ValueError, match=message):
        fit(change(spring()), **options)


def test_lynx_and_hare_give_lotka_volterra(reference_data, terms):
    frame = pd.read_csv(reference_data / "dynamics/lynx_hare.csv").rename(columns={"year": "t"})
    assert terms(fit(frame)) == {
        "lynx": approx({"lynx": -0.84, "hare*lynx": 0.026}, rel=0.15),
        "hare": approx({"hare": 0.55, "hare*lynx": -0.028}, rel=0.15),
    }


def test_a_real_pendulum_from_its_angle_alone(reference_data, terms):
    frame = pd.read_csv(reference_data / "dynamics/pendulum_encoder.csv").drop(columns="omega")
    assert terms(fit(frame, "trial", order=2, varies=[]))["theta"] == {
        "sin(theta)": approx(64, rel=0.005),
        "theta_dot": approx(-0.06, abs=0.01),
    }
