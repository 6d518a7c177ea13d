import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.special import j0

from lawsmith import load
from lawsmith.search import workers
from lawsmith.search.state import load_state


def table(rng, law, names="a b", rows=60, low=1, high=5):
    names = names.split() if isinstance(names, str) else names
    X = rng.uniform(low, high, (rows, len(names)))
    return pd.DataFrame(X, columns=names).assign(y=law(*X.T))


def monomial(result):
    """Its coefficient, and the rest as text."""
    coefficient, rest = sympy.sympify(result["equation"]).as_coeff_Mul()
    return float(coefficient), str(rest)


def test_the_example_prints_its_law_errors_and_alternatives(lawsmith, root):
    result = lawsmith("fit", root / "examples/spring.csv", "--target", "PERIOD")
    assert result.out.startswith("period = 6.28102*sqrt(mass/stiffness)\n")
    for part in ("consistent", "snapped to 1/2; when free, 0.50", "simpler", "Skipped 1 line"):
        assert part in result.out
    assert result.out.split("\n\nAlternatives")[0] in (root / "README.md").read_text("utf-8")


def test_extreme_magnitudes_give_the_same_form(fitted, rng):
    frame = table(rng, lambda *_: 0, "m1 m2 r") * [1e24, 1e22, 1e8, 1]
    result = fitted(frame.eval("y = 6.674e-11 * m1 * m2 / r**2"))
    assert monomial(result) == (pytest.approx(6.674e-11, rel=1e-12, abs=0), "m1*m2/r**2")
    assert result["verdict"] == "exact"


def test_other_units_only_rescale_the_constants(fitted, rng):
    frame = table(rng, lambda a, b: 1.37 * a**2 / b + rng.normal(0, 0.05, 60))
    (first, form), (second, same) = (
        monomial(fitted(frame)),
        monomial(fitted(frame * 1e6 ** np.eye(3)[0])),
    )
    assert (form, same, second * 1e12) == ("a**2/b", "a**2/b", pytest.approx(first))


def test_a_target_over_many_decades_gets_relative_noise(fitted, rng):
    x = np.geomspace(1e-3, 1e3, 200)
    frame = pd.DataFrame({"x": x, "y": 3 * x**4 * rng.normal(1, 0.02, 200)})
    result = fitted(frame)
    assert monomial(result) == (pytest.approx(3, rel=0.01), "x**4")
    assert result["noise"] == {
        "kind": "relative",
        "scale": pytest.approx(0.02, rel=0.2),
        "floor": 0,
    }
    assert fitted(frame, "--noise", "absolute", "--time-limit", 1)["noise"]["kind"] == "absolute"


def test_names_that_sympy_owns_are_plain_variables(fitted, rng):
    names = ["E", "I", "S", "N", "gamma", "lambda"]
    result = fitted(table(rng, lambda *x: np.prod(x, axis=0), names))
    assert sympy.sympify(result["equation"]) == sympy.Mul(*map(sympy.Symbol, names))


def test_a_constant_target_is_that_number(fitted, rng):
    assert fitted(table(rng, lambda a, b: 5))["equation"] == "5"


def test_of_dependent_columns_one_is_used_and_the_other_named(fitted, rng):
    frame = table(rng, lambda a: 3 * a**2, "a")
    frame.insert(1, "b", 2 * frame.a)
    result = fitted(frame)
    assert result["equation"] == "3*a**2"
    assert '"b" is 2 times "a"' in result["notes"][0]


def test_pure_noise_gives_no_law_and_the_mean(lawsmith, rng):
    (frame := table(rng, lambda a, b: rng.normal(7, 1, 60))).to_csv("t.csv", index=False)
    first, second, *_ = lawsmith("fit", "t.csv", "--target", "y").out.splitlines()
    assert first.startswith("No law found")
    assert second == f"y = {frame.y.mean():.6g}"


def test_five_rows_give_the_square_and_a_caution(fitted):
    result = fitted(pd.DataFrame({"x": range(-2, 3)}).eval("y = x**2"))
    assert result["equation"] == "x**2"
    assert "too few" in result["notes"][0]


def test_what_is_only_imitated_is_approximate_and_says_where(fitted, rng):
    result = fitted(table(rng, j0, "x", 200, 0.1, 8), "--effort", 0.03)
    assert (result["verdict"], result["outliers"]) == ("approximate", [])
    assert 'the fit where "x" is from' in result["notes"][0]


def test_digits_lost_in_a_file_still_leave_it_exact(fitted, rng):
    assert fitted(table(rng, lambda a, b: 1.37 * a / b).round(5))["verdict"] == "exact"


def test_seed_and_threads_do_not_change_the_result(fitted, rng):
    frame = table(rng, lambda a, b: a * b + rng.normal(0, 0.1, 60))
    assert fitted(frame, "--seed", 3) == fitted(frame, "--seed", 3, "--jobs", 4)


def test_the_functions_can_be_restricted(fitted, rng):
    frame = table(rng, lambda a, b: a * np.sin(b))
    assert fitted(frame, "--functions", "sin,cos")["equation"] == "a*sin(b)"
    result = fitted(frame, "--functions", "none", "--time-limit", 1)
    assert not sympy.sympify(result["equation"]).atoms(sympy.Function)


@pytest.fixture
def in_the_foreground():
    """A shell starts its background jobs with Ctrl-C ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("in_the_foreground")
def test_ctrl_c_gives_the_best_so_far(fitted, rng, monkeypatch):
    rounds, original = [], workers.play

    def interrupted(*arguments):
        rounds.append(os.kill(os.getpid(), signal.SIGINT))
        return original(*arguments)

    monkeypatch.setattr(workers, "play", interrupted)
    result = fitted(table(rng, j0, "x", 200, 0.1, 8))
    assert len(rounds) == 1
    assert result["r2"] > 0.5
    assert "interrupted" in result["notes"][-1]


def test_stated_uncertainties_give_the_textbook_errors(fitted, rng):
    x, sigma = np.linspace(0, 9, 30), rng.uniform(0.1, 1, 30)
    y = 2 + 0.7 * x + rng.normal(0, sigma)
    frame = pd.DataFrame({"x": x, "s": sigma, "y": y})
    constants = pd.DataFrame(fitted(frame, "--sigma", "s", "--form", "a*x + b")["constants"])
    values, covariance = np.polyfit(x, y, 1, w=1 / sigma, cov="unscaled")
    assert list(constants["value"]) == pytest.approx(values)
    assert list(constants["stderr"]) == pytest.approx(np.sqrt(np.diag(covariance)))


def test_a_form_may_have_a_left_side_and_is_never_snapped(fitted, rng):
    frame = table(rng, lambda x: np.exp(2 - 0.5 * x), ["T (K)"])
    result = fitted(frame, "--form", 'log(y) = b1 - b2*"T (K)"', "--start", "b1=1,b2=1")
    assert [(c["name"], c["value"], c["snapped_to"]) for c in result["constants"]] == [
        ("b1", pytest.approx(2), None),
        ("b2", pytest.approx(0.5), None),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--form", "__import__('os').mkdir('ran')"], "Cannot read the formula"),
        (["--form", "exp(" * 60 + "a" + ")" * 60], "nested more than 40 deep"),
        (["--form", "k*a", "--start", "q=1"], "The start names q"),
        (["--form", "k*a", "--start", "k"], "NAME=NUMBER"),
        (["--functions", "erf"], "erf"),
        (["--sigma", "y"], "only one of"),
        (["--features", "c"], '"c" is not among the columns'),
        (["--time-limit", "0"], "positive"),
        (["--noise", "pink"], "pink"),
        (["--effort", "0"], "positive"),
        (["--resume"], "needs --out"),
        (["--out", "t.csv/inside"], "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(lawsmith, rng, words, message):
    table(rng, lambda a, b: a * b).to_csv("t.csv", index=False)
    result = lawsmith("fit", "t.csv", "--target", "y", *words)
    assert (bool(result.status), result.out, result.err.count("\n")) == (True, "", 1)
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_nothing_is_overwritten_unasked(lawsmith, rng):
    table(rng, lambda a, b: a * b).to_csv("t.csv", index=False)
    Path("m.html").write_text("mine")
    words = ["fit", "t.csv", "--target", "y", "--out", "m.json"]
    assert "--force" in lawsmith(*words).err
    assert (Path("m.html").read_text(), Path("m.json").exists()) == ("mine", False)
    assert lawsmith(*words, "--force").status == 0
    assert str(load("m.json").equation) == "a*b"


@pytest.mark.parametrize(
    ("x", "slope", "noise"),
    [
        (250_001 + 3 * np.arange(25), 0.7, 0.1),
        (1_600_000_000 + np.arange(40), 2.3, 0.4),
        (1_600_000_000 + np.cumsum(np.arange(40) % 7 + 1), 2.3, 0.2),
        (np.arange(400_000, 406_000) / 1000, 3100, 0.2),
    ],
    ids=["settings", "clock seconds", "uneven seconds", "an even grid"],
)
def test_noise_is_not_put_down_to_the_rounding_of_a_setting(fitted, rng, x, slope, noise):
    y = (5000 + slope * (x - x[0]) + rng.normal(0, noise, len(x))).round(3)
    result = fitted(pd.DataFrame({"x": x, "y": y}))
    assert result["verdict"] == "consistent"
    assert float(sympy.sympify(result["equation"]).diff("x")) == pytest.approx(slope, rel=0.02)


def test_resume_goes_on_with_the_same_rows_only(lawsmith, rng):
    (frame := table(rng, j0, "x", 200, 0.1, 8)).to_csv("t.csv", index=False)
    words = ["fit", "t.csv", "--target", "y", "--out", "m", "--effort", 0.01, "--jobs", 1]
    assert "starts afresh" in lawsmith(*words, "--resume").err
    before = load_state(Path("m/search.json")).outcomes
    assert lawsmith(*words, "--resume").status == 0
    after = load_state(Path("m/search.json")).outcomes
    assert after[: len(before)] == before != after

    frame[1:].to_csv("t.csv", index=False)
    kept = Path("m/model.json").read_text()
    assert "other rows" in lawsmith(*words, "--resume").err
    Path("m/search.json").write_text("{")
    assert "is damaged" in lawsmith(*words, "--resume").err
    assert Path("m/model.json").read_text() == kept
    assert lawsmith(*words, "--force").status == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it needs signals and process groups")
@pytest.mark.usefixtures("in_the_foreground")
def test_a_search_ends_the_same_after_ctrl_c_and_a_kill(lawsmith, rng):
    table(rng, lambda x, z: j0(x * z), "x z", 600, 0.1, 4).to_csv("t.csv", index=False)
    words = ["fit", "t.csv", "--target", "y", "--effort", "0.3", "--json"]
    state, rounds = Path("m/search.json"), 0
    for stop, status in ((signal.SIGINT, 0), (signal.SIGKILL, -9)):
        line = [sys.executable, "-c", "from lawsmith.cli.main import main; main()", *words]
        run = subprocess.Popen([*line, "--out=m", "--resume", "--jobs=2"], start_new_session=True)
        while not (state.exists() and len(load_state(state).outcomes) > rounds):
            assert run.poll() is None
            time.sleep(0.01)
        os.killpg(run.pid, stop)
        assert run.wait() == status
        rounds = len(load_state(state).outcomes)
    assert "interrupted" in load("m").notes[-1]
    assert lawsmith(*words, "--out=m", "--resume").out == lawsmith(*words, "--jobs=1").out
    assert len(load_state(state).outcomes) > rounds


def test_a_state_without_its_model_stops_no_fresh_search_and_is_not_lost(lawsmith, rng):
    table(rng, lambda a, b: a * b).to_csv("t.csv", index=False)
    words = ["fit", "t.csv", "--target", "y", "--out", "m"]
    lawsmith(*words, "--seed", 5)
    assert "m/model.json exists. Pass --force" in lawsmith(*words).err
    for name in ("model.json", "report.html"):
        Path("m", name).unlink()
    assert lawsmith(*words).status == 0
    assert [load_state(Path(f"m/search{end}.json")).seed for end in ("", ".earlier")] == [0, 5]


def test_a_file_of_the_users_is_never_replaced_by_a_state(lawsmith, rng):
    table(rng, lambda a, b: a * b).to_csv("t.csv", index=False)
    Path("search.json").write_text('{"mine": 1}')
    result = lawsmith("fit", "t.csv", "--target", "y", "--out", ".", "--force")
    assert (result.status, "is not a search" in result.err) == (0, True)
    assert Path("search.json").read_text() == '{"mine": 1}'


def test_help_imports_no_scientific_library():
    code = "import sys; from lawsmith.cli.main import run; run(['--help']); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "predict" in printed
    assert not {"numpy", "pandas", "sympy", "snakemake"} & set(printed.split())


@pytest.mark.parametrize(
    ("name", "options", "form"),
    [
        ("kepler", ["--target", "P"], "c1*a**(3/2)"),
        ("hubble", ["--target", "v"], "c1*D"),
        ("firas", ["--target", "intensity", "--sigma", "sigma"], "c1*nu**3/(exp(c2*nu) - 1)"),
    ],
)
def test_historical_tables_give_their_laws(lawsmith, reference_data, name, options, form):
    result = lawsmith("fit", reference_data / f"empirical/{name}.csv", "--json", *options)
    assert json.loads(result.out)["form"] == form
