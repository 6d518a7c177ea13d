"""Text columns as inputs, several columns of groups, and replicates."""

import ctypes
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lawsmith import Ensemble, FormRegressor, load
from lawsmith.law.groups import NewGroupWarning

FORM = "(a + b*(soil == 'sand') + c*(soil == \"peat, wet\"))*x + d*(fed != 'no')"


@pytest.fixture
def plots(rng):
    soil, fed = rng.choice(["clay", "sand", "peat, wet"], 90), rng.choice(["yes", "no"], 90)
    x = rng.uniform(1, 9, 90)
    y = (2 + (soil == "sand") - 0.7 * (soil == "peat, wet")) * x + 3 * (fed == "yes")
    return pd.DataFrame({"soil": soil, "fed": fed, "x": x, "y": y + rng.normal(0, 0.2, 90)})


def test_a_form_compares_with_labels(fitted, plots):
    soil, fed, x, y = plots.to_numpy().T
    design = np.array([x, x * (soil == "sand"), x * (soil == "peat, wet"), fed == "yes"], float)
    best = np.linalg.lstsq(design.T, y.astype(float))[0]
    assert [c["value"] for c in fitted(plots, "--form", FORM)["constants"]] == pytest.approx(best)
    X = plots.iloc[:, :-1].astype({"soil": "category"})
    model = FormRegressor(FORM).fit(X, plots.y)
    assert model.predict(X) == pytest.approx(best @ design)


def test_a_search_lets_labels_shift_and_scale_and_keeps_identifiers_out(fitted, plots, rng):
    frame = plots.assign(code=[f"k{k}" for k in range(90)], shift=rng.choice(["early", "late"], 90))
    frame = frame[["code", "shift", *plots]]
    law = fitted(frame, "--effort", "0.1", "--out", "m")
    assert law["noise"]["scale"] < 0.25 and len(law["constants"]) == 4
    assert "k17" not in Path("m/model.json").read_text() and "shift_late" not in law["equation"]
    model = Ensemble(effort=0.1, random_state=0).fit(frame.iloc[:, :-1], frame.y)
    assert model.predict(frame.iloc[:, :-1]) == pytest.approx(load("m").predict(frame))


def test_labels_alone_are_enough(fitted, plots):
    frame = plots.assign(y=plots.y / plots.x - 3 * (plots.fed == "yes") / plots.x)[["soil", "y"]]
    assert fitted(frame, "--out", "m")["r2"] > 0.9
    assert load("m").predict({"soil": ["clay", "SAND"]}) == pytest.approx([2, 3], abs=0.05)
    model = Ensemble(random_state=0).fit(frame[["soil"]], frame.y)
    assert model.score(frame[["soil"]], frame.y) > 0.9


def test_an_unknown_level_is_named_and_gets_no_prediction(fitted, lawsmith, plots):
    fitted(plots, "--form", FORM, "--out", "m")
    new = plots[:2].assign(soil=["clay", "chalk"])
    new.to_csv("new.csv", index=False)
    assert '"chalk"' in lawsmith("predict", "m", "new.csv", "--out", "p.csv").err
    assert pd.read_csv("p.csv").y_predicted.isna().tolist() == [False, True]
    with pytest.warns(NewGroupWarning, match="chalk"), pytest.warns(RuntimeWarning):
        load("m").predict(new)
    assert set(load("m").suggest().inputs) == {"soil", "fed", "x"}


@pytest.mark.parametrize(
    "options", [["--form", FORM], ["--form", "a*x + b", "--by", "soil", "--by", "fed"]]
)
def test_every_export_takes_the_labels(fitted, plots, compiled, spreadsheet, options):
    fitted(plots, *options, "--out", "m")
    law, rows, scope = load("m"), plots.iloc[:8, :-1], {}
    expected = pytest.approx(law.predict(rows))
    exec(law.export("numpy"), scope)
    assert scope["predict"](rows.soil, rows.fed, rows.x) == expected
    assert np.isnan(scope["predict"]("chalk", "no", 1.0))
    (in_c,) = compiled([law.export("c")])
    assert [
        in_c(s.encode(), f.encode(), ctypes.c_double(x)) for s, f, x in rows.to_numpy()
    ] == expected
    assert (
        spreadsheet([(law.export("spreadsheet"), list(row)) for row in rows.to_numpy()]) == expected
    )


def test_each_combination_is_a_group(fitted, plots):
    law = fitted(
        plots,
        "--form",
        "a*x + b",
        "--by",
        "soil",
        "--by",
        "fed",
        "--noise",
        "absolute",
        "--out",
        "m",
    )
    own = plots[(plots.soil == "peat, wet") & (plots.fed == "no")]
    assert len(law["groups"]["labels"]) == 6
    found = load("m").group(("peat, wet", "no")).free
    assert [*found.values()] == pytest.approx(np.polyfit(own.x, own.y, 1))
    model = FormRegressor("a*x + b", noise="absolute").fit(
        plots.iloc[:, :-1], plots.y, by=["soil", "fed"]
    )
    assert model.predict(plots.iloc[:, :-1]) == pytest.approx(load("m").predict(plots))


def test_replicates_are_the_long_table(fitted, lawsmith, rng):
    x = np.linspace(1, 8, 8)
    wide = pd.DataFrame({"x": x} | {f"r{k}": 3 * x + rng.normal(0, 0.3, 8) for k in (1, 2, 3)})
    wide.loc[2, "r2"] = np.nan
    long = fitted(wide.melt("x", value_name="y").dropna()[["x", "y"]], "--form", "a*x + b")
    assert any("--replicates" in note for note in fitted(wide, "--effort", "0.05")["notes"])
    lawsmith("fit", "table.csv", "--target=y", "--replicates=r1,r2,r3", "--form=a*x + b", "--out=m")
    model = FormRegressor("a*x + b").fit(wide, "y", replicates=["r1", "r2", "r3"])
    for law in (load("m"), model.law_):
        assert (law.target.name, law.rows) == ("y", 23)
        assert [c.stderr for c in law.constants] == pytest.approx(
            [c["stderr"] for c in long["constants"]]
        )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, ["--form", "a*x + b*(soil == 'loam')"], 'has no level "loam"'),
        ({}, ["--form", "a*x + b*soil"], "compare with it"),
        (
            {"soil": ["odd", *["clay", "sand"] * 44, "clay"]},
            ["--features", "soil,x"],
            '"odd" of "soil" has only one row',
        ),
        (
            {"fed": ["no"] * 9 + ["yes"] * 81, "y": ["<1"] * 9 + [*range(81)]},
            ["--by", "fed"],
            'group "no" is a limit',
        ),
        ({"y": ["<1"] * 9 + [*range(81)]}, ["--noise", "poisson"], "cannot take"),
        ({}, ["--replicates", "x,fed"], "is a column already"),
    ],
)
def test_bad_labels_and_limits_get_one_line(lawsmith, plots, change, options, message):
    plots.assign(**change).to_csv("t.csv", index=False)
    result = lawsmith("fit", "t.csv", "--target", "y", *options)
    assert result.status and message in result.err and result.err.count("\n") == 1


def test_a_label_moves_a_dose_curve_and_a_chance_stays_below_one(fitted, rng):
    dose, is_male = np.tile(2.0 ** np.arange(7), 2), np.repeat([True, False], 7)
    dead = rng.binomial(60, 1 / (1 + (np.where(is_male, 4, 12) / dose) ** 1.7))
    frame = pd.DataFrame({"dose": dose, "sex": np.where(is_male, "M", "F"), "n": 60, "dead": dead})
    law = fitted(frame, "--trials", "n", "--effort", "0.2", "--out", "m")
    assert "sex" in law["equation"] and "min(" not in law["equation"].lower()
    new = pd.DataFrame({"dose": [4, 12, 1e9], "sex": ["M", "F", "M"]})
    assert load("m").predict(new) == pytest.approx([0.5, 0.5, 1], abs=0.12)


def test_counts_that_scatter_a_little_more_get_wider_errors(fitted):
    counts = np.tile([8, 21, 10, 19, 10, 19, 11, 18, 7, 22], 7) * np.repeat([1, 0.5], 35)
    frame = pd.DataFrame({"x": np.repeat([0, 1], 35), "y": np.rint(counts)})
    law = fitted(frame, "--form", "exp(a + b*x)", "--noise", "poisson")
    means = frame.groupby("x").y.transform("mean")
    dispersion = ((frame.y - means) ** 2 / means).sum() / 68
    expected = np.sqrt(dispersion * (1 / frame.groupby("x").y.sum()).sum())
    assert 1.2 < dispersion < 1.6
    assert law["constants"][1]["stderr"] == pytest.approx(expected, rel=0.02)


def test_a_column_goes_without_its_unit_beside_a_label(fitted):
    dose, drug = np.tile(np.arange(1.0, 7), 2), np.repeat(["A", "B"], 6)
    frame = pd.DataFrame({"dose (mM)": dose, "drug": drug, "y": 2 * dose + 3 * (drug == "B")})
    law = fitted(frame, "--form", "y = a*dose + b*(drug == 'B')")
    assert {c["name"]: c["value"] for c in law["constants"]} == pytest.approx({"a": 2, "b": 3})
