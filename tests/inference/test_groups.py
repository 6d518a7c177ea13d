import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from lawsmith import Ensemble, FormRegressor, load

SATURATION = "top*x/(half + x)"
LABELS = ['a "b"', "Δ*/", "=1+1", "7", "none"]


def saturating(rng, labels=LABELS, rows=12, noise=0.1):
    codes, tops = np.repeat(range(len(labels)), rows), rng.uniform(5, 15, len(labels))
    x = rng.uniform(0.1, 12, len(codes))
    y = tops[codes] * x / (2.3 + x) + rng.normal(0, noise, len(x))
    return pd.DataFrame({"run": np.array(labels)[codes], "x": x, "y": y})


def by_form(frame, form=SATURATION, **options):
    return FormRegressor(form, **options).fit(frame[["run", "x"]], frame.y, by="run")


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(2, 6), st.booleans())
def test_constants_and_errors_are_those_of_one_large_least_squares(seed, count, shares):
    frame = saturating(np.random.default_rng(seed), list(range(count)))
    codes, halves = frame.run.to_numpy(), 1 if shares else count

    def whole(x, *p):
        return np.array(p[halves:])[codes] * x / (np.array(p[:halves])[codes % halves] + x)

    values, covariance = curve_fit(whole, frame.x, frame.y, [2] * halves + [10] * count, xtol=1e-14)
    found = by_form(frame, shared="half" if shares else None).constants_
    assert found.value.tolist() == pytest.approx(values, rel=1e-5)
    assert found.stderr.tolist() == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-3)


def test_the_rows_decide_the_form_and_what_is_shared(fitted, rng):
    frame = saturating(rng)
    frame.loc[30, "y"] += 6
    result = fitted(frame, "--by", "RUN", "--out", "out")
    shared = {c["name"]: c["value"] for c in result["constants"] if c["group"] is None}
    assert shared == {"half_saturation": pytest.approx(2.3, rel=0.05)}
    assert [(c["name"], c["group"]) for c in result["constants"][1:]] == [
        ("maximum", label) for label in LABELS
    ]
    assert (result["verdict"], result["outliers"]) == ("consistent", [32])
    page = Path("out/report.html").read_text("utf-8")
    assert "Each group" in page and "a &#34;b&#34;" in page


def test_groups_too_small_to_search_alone_still_give_the_law(rng):
    frame = saturating(rng, list(range(30)), rows=3, noise=0.03)
    model = Ensemble(random_state=0).fit(frame[["x"]], frame.y, by=frame.run)
    assert model.law_.free == {"half_saturation": pytest.approx(2.3, rel=0.05)}
    assert list(model.law_.by_group) == ["maximum"]
    assert model.predict(frame[["x"]], by=frame.run) == pytest.approx(frame.y, abs=0.15)


def test_a_thin_group_is_kept_and_leans_on_the_others(rng):
    frame = saturating(rng)
    frame.loc[len(frame)] = "thin", 6.0, 7.0
    law = by_form(frame).law_
    assert law.group("thin").free["half"] == pytest.approx(2.3, abs=0.3)
    assert law.group("thin").predict({"x": [6.0]}) == pytest.approx(7.0, abs=0.1)
    assert any('"thin"' in note and "leans" in note for note in law.notes)


def test_a_new_group_is_named_and_gets_a_wider_interval(lawsmith, fitted, rng):
    fitted(saturating(rng), "--by", "run", "--form", SATURATION, "--shared", "half", "--out", "out")
    Path("new.csv").write_text("x,run\n5,NONE\n5,7.0\n5,other\n5,\n")
    result = lawsmith("predict", "out", "new.csv")
    frame = pd.read_csv(io.StringIO(result.out))
    widths = frame.y_upper - frame.y_lower
    assert widths[2] > 10 * max(widths[:2]) and np.isnan(widths[3])
    assert '1 of 3 rows are of a new group: "other"' in result.err
    with pytest.warns(UserWarning, match="new group"):
        mean = load("out").predict({"x": [5], "run": ["other"]})
    assert mean == pytest.approx(load("out").predict({"x": [5] * 5, "run": LABELS}).mean())


@pytest.mark.parametrize("labels", [LABELS, [3, 1, 20]])
def test_exports_look_up_each_groups_constants(labels, rng):
    frame = saturating(rng, labels)
    law = by_form(frame).law_
    expected = law.predict(frame)
    exec(law.export("numpy"), scope := {})
    assert scope["predict"](frame.x, frame.run) == pytest.approx(expected, rel=1e-12)
    assert np.isnan(scope["predict"](1.0, 99))
    assert law.export("latex").count(r"\\") == len(labels)


def test_counts_in_groups_have_the_maximum_likelihood(rng):
    frame = pd.DataFrame({"run": np.repeat([1, 2, 3], 15), "x": rng.uniform(1, 5, 45)})
    frame["y"] = rng.poisson(frame.run * frame.x)
    sums = frame.groupby("run").sum()
    found = by_form(frame, "rate*x", noise="poisson").constants_
    assert found.value.tolist() == pytest.approx((sums.y / sums.x).tolist())
    assert found.stderr.tolist() == pytest.approx((sums.y**0.5 / sums.x).tolist(), rel=1e-4)


def test_a_bound_holds_in_each_group(rng):
    frame = saturating(rng)
    free = by_form(frame).law_.by_group["half"]
    edge = float(np.sort(free)[1:3].mean())
    law = by_form(frame, bounds={"half": (edge, None)}).law_
    assert law.by_group["half"] == pytest.approx(np.maximum(free, edge), rel=1e-5)
    assert sum(constant.bound == "lower" for constant in law.constants) == 2


def test_a_saved_model_whose_groups_were_edited_is_refused(rng, tmp_path):
    stored = by_form(saturating(rng)).law_.to_dict()
    stored["groups"]["labels"].reverse()
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match="groups and their constants disagree"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("column", "is_label"),
    [
        ({"Run": [5, 9] * 10}, True),
        ({"k": np.repeat([1, 2, 3, 4], 5)}, True),
        ({"state": ["on", "off"] * 10}, True),
        ({"dose": [5, 10] * 10}, False),
        ({"id": range(20)}, False),
    ],
)
def test_a_column_that_looks_like_a_label_is_pointed_out(fitted, column, is_label):
    frame = pd.DataFrame({**column, "x": np.arange(20.0) + 0.5, "y": np.arange(20.0) ** 2})
    notes = fitted(frame, "--form", "a*x")["notes"]
    assert any("--by" in note or "--subject" in note for note in notes) == is_label


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "same"], "1 different label"),
        (["--by", "x", "--features", "run"], "a label of its own"),
        (["--by", "y"], "only one of"),
        (["--by", "run", "--form", "a*x", "--shared", "b"], "constants are a"),
        (["--form", "a*x", "--shared", "a"], "needs --by"),
        (["--by", "run", "--form", "a*x", "--resume", "--out", "out"], "no ? to search"),
    ],
)
def test_bad_groups_get_one_line(lawsmith, rng, options, message):
    saturating(rng, [1, 2]).assign(same=1).to_csv("table.csv", index=False)
    result = lawsmith("fit", "table.csv", "--target", "y", *options)
    assert result.status and message in result.err and result.err.count("\n") == 1


def test_puromycin_gives_michaelis_and_menten(lawsmith, reference_data):
    file = reference_data / "groups" / "puromycin.csv"
    result = json.loads(lawsmith("fit", file, "--target", "rate", "--by", "state", "--json").out)
    assert {c["group"]: c["value"] for c in result["constants"]} == pytest.approx(
        {None: 0.05797, "treated": 208.63, "untreated": 166.60}, rel=1e-3
    )


def test_labels_that_look_the_same_are_one_group(rng):
    labels = [
        "wild type",
        "wild\xa0type ",
        "e\u0301",
        "é",
        "2024-05-01",
        pd.Timestamp("2024-05-01"),
    ]
    frame = saturating(rng, np.array(labels, object))
    assert by_form(frame).law_.groups.labels == ("wild type", "é", "2024-05-01")


def test_a_group_at_the_forms_limit_leans_and_does_not_run_off(rng):
    frame = saturating(rng, list(range(8)))
    straight = frame.run == 3
    frame.loc[straight, "y"] = 0.02 * frame.x[straight] ** 1.2
    law = by_form(frame).law_
    assert law.by_group["half"].max() < 100
    assert any('"3"' in note and "leans" in note for note in law.notes)
