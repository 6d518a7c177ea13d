"""Every option with every other, and one answer by every way in."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lawsmith import Ensemble, FormRegressor, NestedGINN, load
from lawsmith.research.pipeline import samples
from lawsmith.search.state import load_state

EFFORT = 0.03
NOISES = {
    "auto": [],
    **{kind: ["--noise", kind] for kind in ("absolute", "relative", "robust", "lognormal")},
    "poisson": ["--noise", "poisson"],
    "binomial": ["--trials", "n"],
    "sigma": ["--sigma", "s"],
}


def saturating(rng, noise="auto", heights=(60, 60, 60), rows=14):
    """The table, and the true mean of its target."""
    x, height = rng.uniform(0.3, 12, rows * len(heights)), np.repeat(heights, rows)
    mean = height * x / (2.7 + x)
    table = pd.DataFrame({"run": np.repeat(list("cab")[: len(heights)], rows), "x": x})
    if noise == "binomial":
        return table.assign(n=400, y=rng.binomial(400, mean / 100)), mean / 100
    if noise in ("relative", "lognormal"):
        return table.assign(y=mean * rng.normal(1, 0.02, len(x))), mean
    y = rng.poisson(mean) if noise == "poisson" else rng.normal(mean, 0.8)
    return table.assign(**{"s": 0.8} if noise == "sigma" else {}, y=y), mean


@pytest.mark.parametrize("seed", range(12))
def test_drawn_options_go_together(lawsmith, seed):
    rng, noise = np.random.default_rng(seed), list(NOISES)[seed % len(NOISES)]
    by, hole, bounds, uncertain, shape, limit = (
        rng.random(6) < [0.6, 0.5, 0.6, 0.4, 0.4, 0.3]
    ).tolist()
    table, mean = saturating(rng, noise, (60, 40, 85) if by else (60, 60, 60))
    table.assign(sx=0.02).to_csv("t.csv", index=False)
    words = ["fit", "t.csv", "--target", "y", "--features", "x", "--effort", EFFORT, "--json"]
    words += [*NOISES[noise], *["--by", "run"] * by, *["--sigma-of", "x=sx"] * uncertain]
    words += ["--form", "V*?(x)", *["--bounds", "V=0:"] * bounds] * hole
    words += ["--increasing", "x", "--positive"] * shape + ["--time-limit", 600] * limit

    def law(*more):
        result = lawsmith(*words, "--jobs", 1, "--out", "m", *more)
        assert result.status == 0, result.err
        return load("m")

    first, state = law(), load_state(Path("m/search.json"))
    assert first.predict(table) == pytest.approx(mean, abs=0.12 * mean.max())
    assert bool(first.by_group) == by
    if shape:
        along = first.predict({"x": np.linspace(*table.x.agg(["min", "max"])), "run": ["a"] * 50})
        assert np.diff(along).min() >= 0 <= along.min()
    last = first.alternatives[-1]
    picked = law("--pick", last.number)
    assert picked.complexity == last.complexity
    assert sorted(each.number for each in picked.alternatives) == list(range(last.number))
    assert law("--resume").predict(table) == pytest.approx(mean, abs=0.12 * mean.max())
    longer = load_state(Path("m/search.json"))
    assert longer.turns[: len(state.turns)] == state.turns
    assert len(longer.turns + longer.outcomes) > len(state.turns + state.outcomes)


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("lawsmith.report.page.render", lambda *_: "")


@pytest.mark.parametrize(
    "options", ["--by run", "--form V*?(x) --sigma-of x=sx", "--sigma-of x=sx"]
)
def test_searches_merge_whatever_is_known(options, rng, tmp_path):
    table, mean = saturating(rng)
    table.assign(sx=0.02).to_csv(file := tmp_path / "t.csv", index=False)
    job = str(file), "y", f"{options} --features x --effort {EFFORT}"
    parts = [str(tmp_path / f"{part}/search.json") for part in range(2)]
    for part, output in enumerate(parts):
        samples.fit([output], *job, part=part)
    samples.fit([str(tmp_path / "model.json")], *job, inputs=parts)
    whole, *own = (load_state(Path(path)) for path in (tmp_path / "search.json", *parts))
    assert (whole.turns, whole.outcomes) == (
        own[0].turns + own[1].turns,
        own[0].outcomes + own[1].outcomes,
    )
    assert load(tmp_path).predict(table) == pytest.approx(mean, abs=2)


def said(model):
    keys = ("equation", "verdict", "r2", "constants", "alternatives", "noise")
    return json.loads(json.dumps({key: model[key] for key in keys}))


@pytest.mark.parametrize("kind", ["relative", "bad row", "noise"])
def test_the_command_and_the_estimators_give_one_law(fitted, rng, kind):
    table = saturating(rng, kind)[0].drop(columns="run").round(4)
    table.loc[5, "y"] *= 1 + 4 * (kind == "bad row")
    table["y"] = rng.normal(size=len(table)).round(4) if kind == "noise" else table.y
    command = said(fitted(table, "--effort", 0.1))
    for estimator in (Ensemble, NestedGINN):
        model = estimator(effort=0.1, random_state=0).fit(table[["x"]], table.y)
        assert said(model.law_.to_dict()) == command
        assert model.predict(table[["x"]]) == pytest.approx(model.law_.predict(table), rel=1e-12)


def test_a_form_with_a_hole_is_the_commands(fitted, rng):
    table = saturating(rng, "relative")[0].drop(columns="run").round(4)
    model = FormRegressor("V*?(x)", effort=EFFORT).fit(table[["x"]], table.y)
    assert said(model.law_.to_dict()) == said(fitted(table, "--form", "V*?(x)", "--effort", EFFORT))


@pytest.mark.parametrize(
    "options", [["--features", "x"], ["--by", "run"], ["--by", "run", "--form", "V*?(x)"]]
)
def test_the_order_of_rows_and_groups_changes_nothing(fitted, rng, options):
    table = saturating(rng, heights=(60, 40, 85))[0]
    first, second = (fitted(own, *options, "--effort", EFFORT) for own in (table, table[::-1]))
    assert (first["equation"], first["r2"]) == (second["equation"], second["r2"])
    assert sorted(map(str, first["constants"])) == sorted(map(str, second["constants"]))
    if first["groups"]:
        assert (first["groups"]["labels"], second["groups"]["labels"]) == ([*"cab"], [*"bac"])


@pytest.mark.parametrize(("across", "up"), [(-1, 1), (1, -1), (1000, 1), (-0.3048, -2.54e-3)])
@pytest.mark.parametrize(
    "law", [lambda x: 3 * x**0.7, lambda x: 9 * x / (2 + x), lambda x: 2.37 * np.exp(0.83 * x)]
)
def test_no_unit_or_sign_changes_the_curve(rng, law, across, up):
    x = rng.uniform(0.2, 6, (25, 1))
    y = law(x[:, 0]) * rng.normal(1, 0.06, len(x))
    plain, other = (
        Ensemble(effort=0.1, random_state=0).fit(a * x, b * y).predict(a * x) / b
        for a, b in ((1, 1), (across, up))
    )
    assert other == pytest.approx(plain, rel=1e-4)


def test_groups_that_mean_nothing_never_fit_worse(rng):
    X = pd.DataFrame(rng.normal(size=(150, 6))).add_prefix("x")
    y = X @ rng.normal(0, 0.3, 6) + rng.normal(size=len(X))
    pooled = Ensemble(effort=EFFORT, random_state=0).fit(X, y).law_
    grouped = Ensemble(effort=EFFORT, random_state=0).fit(X, y, by=np.arange(150) % 3).law_
    assert grouped.r2 >= pooled.r2 > 0.1
    assert grouped.groups.labels == ("0", "1", "2")


def test_bad_rows_are_set_aside_inside_a_form(fitted, rng):
    table = pd.DataFrame(rng.uniform(1, 4, (40, 2)), columns=["x", "z"])
    table["y"] = 2 * table.x + 3 / table.z**2 + rng.normal(0, 0.03, 40)
    table.loc[[3, 20, 31], "y"] += 3
    result = fitted(table, "--form", "a*x + ?(z)", "--effort", 0.2)
    assert (result["form"], result["outliers"]) == ("a*x + c1/z**2", [5, 22, 33])


@pytest.mark.parametrize(
    "other", [["--form", "V*?(x) + 1"], ["--form", "V*?(x)", "--by", "run"], ["--functions", "exp"]]
)
def test_the_state_of_another_model_is_refused(lawsmith, rng, other):
    saturating(rng)[0].to_csv("t.csv", index=False)
    words = ["fit", "t.csv", "--target", "y", "--features", "x", "--effort", 0.001, "--out", "m"]
    lawsmith(*words, "--form", "V*?(x)")
    assert "The earlier search had other" in lawsmith(*words, *other, "--resume").err


@pytest.mark.parametrize(("version", "options"), [(1, []), (2, ["--by", "run"])])
def test_a_stored_search_goes_on(lawsmith, root, version, options):
    stored = root / f"tests/stored/resumable_v{version}"
    shutil.copytree(stored, "m")
    words = ["fit", "m/table.csv", "--target", "y", "--features", "x", "--effort", EFFORT]
    assert lawsmith(*words, *options, "--out", "m", "--resume").status == 0
    before, after = (load_state(Path(folder, "search.json")) for folder in (stored, "m"))
    assert after.outcomes[: len(before.outcomes)] == before.outcomes
    assert after.turns[: len(before.turns)] == before.turns
    assert load("m").r2 > 0.99
