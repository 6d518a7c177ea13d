import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from lawsmith import Ensemble, FormRegressor, load
from lawsmith.law.groups import NewGroupWarning

TIMES = np.arange(10.0, 16)


@pytest.fixture
def growth(rng):
    """A subject's level and slope correlate, as they do where time starts far from zero."""
    who, t = np.repeat(np.arange(30), 6), np.tile(TIMES, 30)
    y = 20 + rng.normal(0, 2, 30)[who] + (1 + rng.normal(0, 0.4, 30)[who]) * (t - 12)
    return pd.DataFrame({"who": [f"p{k}" for k in who], "t": t, "y": y + rng.normal(0, 0.3, 180)})


def test_a_mixed_model_has_the_maximum_likelihood(fitted, growth):
    law = fitted(growth, "--form", "a + b*t", "--subject", "who", "--random", "a,b")
    design, curves = np.c_[TIMES**0, TIMES], growth.y.to_numpy().reshape(30, 6)

    def covariances(p):
        root = np.array([[p[2], 0], [p[3], p[4]]])
        return root @ root.T, design @ root @ root.T @ design.T + p[5] ** 2 * np.eye(6)

    def nats(p):
        return -multivariate_normal.logpdf(curves, design @ p[:2], covariances(p)[1]).sum()

    best = minimize(nats, [8, 1, 5, -0.3, 0.1, 0.3]).x
    spreads, whole = covariances(best)
    errors = np.linalg.inv(30 * design.T @ np.linalg.solve(whole, design)).diagonal() ** 0.5
    table = pd.DataFrame(law["constants"])
    assert table["value"].tolist() == pytest.approx(best[:2], rel=1e-4)
    assert table["spread"].tolist() == pytest.approx(spreads.diagonal() ** 0.5, rel=0.02)
    assert (table["stderr"] / errors).tolist() == pytest.approx([1.04, 1.04], abs=0.03)


def test_the_rows_decide_what_varies(fitted, rng):
    who, t = np.repeat(np.arange(25), 8), np.tile(np.linspace(0, 5, 8), 25)
    y = rng.normal(10, 2, 25)[who] * np.exp(-0.6 * t) + rng.normal(0, 0.1, 200)
    frame = pd.DataFrame({"who": who, "t": t, "y": y})
    for options in (["--form", "a*exp(-k*t)"], ["--effort", "0.1"]):
        size, rate = fitted(frame, "--subject", "who", *options)["constants"]
        assert size["spread"] == pytest.approx(2, rel=0.3) and rate["spread"] is None
        assert size["stderr"] == pytest.approx(size["spread"] / 5, rel=0.1)


def test_a_known_subject_gets_its_own_curve_and_a_new_one_the_populations(fitted, growth):
    fitted(growth, "--form", "a + b*t", "--subject", "who", "--out", "m")
    law = load("m")
    own = law.predict_interval(growth)
    assert np.std(own.predicted - growth.y) < 0.3
    assert np.mean((own.lower < growth.y) & (growth.y < own.upper)) > 0.95
    with pytest.warns(NewGroupWarning, match='new subject: "q"'):
        new = law.predict_interval(growth.assign(who="q"))
    assert new.equals(law.predict_interval(growth[["t"]]))
    assert new.predicted.tolist() == pytest.approx(
        np.polyval(np.polyfit(growth.t, growth.y, 1), growth.t)
    )
    assert np.mean((new.lower < growth.y) & (growth.y < new.upper)) == pytest.approx(0.96, abs=0.04)
    assert law.subject("p3").predict(growth[18:24]) == pytest.approx(own.predicted[18:24])


def test_subjects_go_with_groups_and_python_agrees(fitted, growth):
    frame = growth.assign(arm=np.repeat(["drug", "none"], 90))[["who", "arm", "t", "y"]]
    law = fitted(
        frame, "--form", "a + b*t", "--subject", "who", "--by", "arm", "--shared", "b", "--out", "m"
    )
    model = FormRegressor("a + b*t", shared="b").fit(
        frame.iloc[:, :-1], frame.y, by="arm", subject="who"
    )
    assert model.constants_["stderr"].tolist() == pytest.approx(
        [c["stderr"] for c in law["constants"]]
    )
    assert model.predict(frame.iloc[:, :-1]) == pytest.approx(load("m").predict(frame))
    assert model.score(frame.iloc[:, :-1], frame.y) > 0.98


def test_a_search_in_python_takes_subjects(growth):
    model = Ensemble(effort=0.1, random_state=0).fit(growth[["t"]], growth.y, subject=growth.who)
    assert model.constants_["spread"].notna().any() and model.law_.noise.scale < 0.4


def test_without_the_option_clusters_widen_the_errors(fitted, growth):
    plain, named = (
        fitted(growth, "--form", "a + b*t", *more) for more in ([], ["--subject", "who"])
    )
    assert any('--subject "who"' in note for note in plain["notes"])
    assert plain["constants"][1]["stderr"] == pytest.approx(
        named["constants"][1]["stderr"], rel=0.3
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--subject", "same"], "1 different label; there may be 2 to 20,000 subjects"),
        (["--subject", "who", "--random", "z"], "random ones name z"),
        (["--random", "a"], "--random needs --subject"),
        (["--subject", "who", "--by", "who"], "only one of"),
    ],
)
def test_bad_subjects_get_one_line(lawsmith, growth, options, message):
    growth.assign(same="x").to_csv("t.csv", index=False)
    result = lawsmith("fit", "t.csv", "--target", "y", "--form", "a + b*t", *options)
    assert result.status and message in result.err and result.err.count("\n") == 1


def test_a_saved_law_with_subjects_is_saved_again_as_it_was(fitted, growth):
    law = fitted(growth, "--form", "a + b*t", "--subject", "who", "--out", "m")
    assert json.loads(json.dumps(load("m").to_dict())) == law


@pytest.fixture
def trial(rng):
    """Eight of twenty subjects are treated, and their levels scatter more."""
    who, t = np.repeat(np.arange(20), 6), np.tile(np.arange(6.0), 20)
    level = (rng.normal(size=20) * np.where(np.arange(20) < 8, 1.6, 1))[who]
    y = 10 + 5 * (who < 8) + level + 2 * t + rng.normal(0, 0.3, 120)
    return pd.DataFrame({"who": who, "arm": np.where(who < 8, "drug", "control"), "t": t, "y": y})


def test_a_treatment_has_the_error_of_a_mixed_model_and_no_spread(fitted, trial):
    law = fitted(trial, "--form", "a + b*t + c*(arm == 'drug')", "--subject", "who")
    means = trial.groupby(["arm", "who"]).y.mean()
    pooled = ((means - means.groupby("arm").transform("mean")) ** 2).sum() / 18
    effect = next(each for each in law["constants"] if each["name"] == "c")
    assert effect["spread"] is None
    assert effect["stderr"] == pytest.approx(np.sqrt(pooled * (1 / 8 + 1 / 12)), rel=0.1)


def test_a_search_finds_a_treatment_that_each_subject_has_one_of(fitted, trial):
    law = fitted(trial, "--subject", "who", "--effort", "0.1")
    means = trial.groupby("arm").y.mean()
    effect = next(each for each in law["constants"] if "arm" in each["name"])
    assert abs(effect["value"]) == pytest.approx(means["drug"] - means["control"], rel=0.01)
    assert len(law["constants"]) == 3
