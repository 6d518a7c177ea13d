import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lawsmith import load
from lawsmith.law.saving import FORMAT_VERSION

STORED = Path(__file__).parents[1] / "stored"
RELEASED, LATER = (sorted(STORED.glob(f"models_v{which}/*.json")) for which in ("1", "[2-9]"))


def holds(now, then):
    """Whether all that was stored is there still."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], own) for key, own in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def opens_whole(path):
    then, now = json.loads(path.read_text("utf-8")), load(path).to_dict()
    return holds(now, then | {"format_version": FORMAT_VERSION})


@pytest.fixture
def model(fitted, rng):
    frame = pd.DataFrame({"flow rate": rng.uniform(1, 9, 50), "b": rng.uniform(1, 2, 50)})
    frame["y"] = 2.5 * frame.b * np.log(frame["flow rate"]) + rng.normal(0, 0.01, 50)
    fitted(frame, "--form", 'k*b*log("flow rate")', "--out", "first")
    return shutil.move("first", "moved")


def test_predict_matches_columns_by_name_and_keeps_every_row(lawsmith, model):
    Path("new.csv").write_text("B;note;flow rate\n1,5;=1+1;2\n2;gap;\n1;outside;-1\n1;also;-2\n")
    result = lawsmith("predict", model, "new.csv")
    frame = pd.read_csv(io.StringIO(result.out))
    assert list(frame) == ["B", "note", "flow rate", "y_predicted", "y_lower", "y_upper"]
    assert (frame.B[0], frame.note[0]) == (1.5, "'=1+1")
    assert frame.y_predicted[0] == pytest.approx(2.5 * 1.5 * np.log(2), rel=1e-3)
    assert frame.y_upper[0] - frame.y_lower[0] == pytest.approx(4 * 0.01, rel=0.25)
    assert frame.y_predicted[1:].isna().all()
    assert result.err.count("undefined on 2 of 3 rows") == 1


def test_a_constant_model_predicts_for_every_row(lawsmith, fitted):
    fitted(pd.DataFrame({"x": [1, 2, 3, 4], "y": 5}), "--out", "m")
    assert lawsmith("predict", "m", "table.csv").out.splitlines()[1:] == [
        f"{x},5,5.0,5.0,5.0" for x in range(1, 5)
    ]


def test_predict_names_a_missing_column(lawsmith, model):
    Path("new.csv").write_text("b\n1\n")
    assert '"flow rate" is not among the columns' in lawsmith("predict", model, "new.csv").err


def test_the_spreadsheet_formula_points_at_the_files_columns(lawsmith, model):
    assert lawsmith("export", model, "--format", "spreadsheet").out.endswith("*B2*LN(A2)\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"equation": "__import__('os').mkdir('ran')"}, "is damaged"),
        ({"format_version": 99}, "Upgrade Lawsmith"),
        ({"format": None}, "not a Lawsmith model"),
        ({"features": 3}, "is damaged"),
        ({"rows": float("inf")}, '"rows" cannot be inf'),
        ({"rows": -4}, '"rows" cannot be -4'),
        ({"noise": {"kind": "absolute", "scale": -1, "floor": 0}}, "its noise"),
        ({"equation": "2.6*b*log(flow_rate)"}, "equation and its form disagree"),
        ({"form": "k*b*flow_rate"}, "equation and its form disagree"),
        ({"left": "log(y)"}, "equation and its form disagree"),
    ],
)
def test_a_doctored_model_is_refused(lawsmith, model, change, message):
    Path("m.json").write_text(json.dumps(load(model).to_dict() | change))
    result = lawsmith("export", "m.json")
    assert (result.status, message in result.err, Path("ran").exists()) == (1, True, False)


@pytest.mark.parametrize("name", ["decay", "surrogate"])
def test_models_of_format_1_open_whole(root, name):
    path = root / f"tests/stored/{name}_v1.json"
    assert opens_whole(path)


@pytest.mark.parametrize("path", LATER, ids=lambda path: path.stem)
def test_a_model_of_a_later_format_opens_whole_and_gives_its_intervals(lawsmith, path):
    assert opens_whole(path)
    then = pd.read_csv(path.with_suffix(".csv"))
    then.iloc[:, :-3].to_csv("new.csv", index=False)
    assert lawsmith("predict", path, "new.csv", "--out", "now.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), then, rtol=1e-8)


def test_a_stored_model_predicts_as_it_did(root):
    band = load(root / "tests/stored/decay_v1.json").predict_interval({"t": [10.0]})
    assert band.iloc[0].tolist() == pytest.approx([50.0, 49.2, 50.8], abs=0.2)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_model_of_the_first_release_gives_the_intervals_that_it_gave_then(path):
    law, then = load(path), pd.read_csv(path.with_suffix(".csv"))
    now = law.predict_interval(then)
    pd.testing.assert_frame_equal(now, then[list(now)], rtol=1e-10, atol=0)
    assert opens_whole(path)


@pytest.mark.parametrize("option", ["--target", "--predictions"])
def test_explain_gives_a_faithful_formula_and_a_report(lawsmith, rng, option):
    frame = pd.DataFrame(rng.uniform(0, 1, (250, 2)), columns=["T (K)", "E"])
    frame["y"] = 1e6 * np.exp(frame["T (K)"] - 2 * frame.E)
    frame.to_csv("t.csv", index=False)
    result = lawsmith("explain", "t.csv", option, "y", "--max-terms", 2, "--out", "out")
    assert "Fidelity" in result.out
    assert '"T (K)"' in result.out
    law = load("out")
    assert law.surrogate.fidelity > 0.99 > law.surrogate.linear_fidelity
    assert np.corrcoef(law.predict(frame), frame.y)[0, 1] > 0.99
    assert "Terms" in Path("out/report.html").read_text("utf-8")


def test_explain_gives_the_law_behind_a_models_predictions(lawsmith, rng):
    frame = pd.DataFrame(rng.uniform(1, 3, (100, 2)), columns=["a", "b"])
    frame.assign(y=frame.a**2 / frame.b).to_csv("t.csv", index=False)
    result = lawsmith("explain", "t.csv", "--predictions", "y", "--max-terms", 1)
    assert result.out.startswith("y = a**2/b\n")


@pytest.mark.parametrize("kind", ["boosting", "forest"])
def test_explain_takes_a_short_formula_from_the_front_or_the_picked_one(lawsmith, rng, kind):
    frame = pd.DataFrame(rng.uniform(1, 3, (200, 2)), columns=["a", "b"])
    frame.assign(y=frame.a * frame.b + rng.normal(0, 0.2, 200)).to_csv("t.csv", index=False)
    options = "--black-box", kind, "--max-terms", 1, "--time-limit", 1.5, "--json"
    options += ("--pick", 1) * (kind == "forest")
    law = json.loads(lawsmith("explain", "t.csv", "--target", "y", *options).out)
    front = sorted(law["alternatives"], key=lambda each: each["complexity"])
    assert [each["r2"] for each in front] == sorted(each["r2"] for each in front)
    if kind == "forest":
        (chosen,) = (each for each in front if each["number"] == 0)
        assert chosen["r2"] > 0.9 > law["surrogate"]["fidelity"]
    else:
        assert law["complexity"] < 10
        assert law["surrogate"]["fidelity"] > 0.95
