"""Dates, groups and pickles, for every estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from pytest import approx
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score

from lawsmith import GINNLP, Dynamics, Ensemble, FormRegressor, NestedGINN, SymbolicPursuit

MODELS = [
    GINNLP(random_state=0),
    NestedGINN(effort=0.02, random_state=0),
    Ensemble(effort=0.02, random_state=0),
    FormRegressor("a*x + b"),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
DAYS = pd.date_range("2026-03-02", periods=30)


@each_model
@pytest.mark.parametrize(
    "column",
    [
        DAYS.as_unit("ns"),
        DAYS.as_unit("s"),
        DAYS.date,
        DAYS.to_period(),
        DAYS.tz_localize("UTC"),
        pd.Categorical(DAYS),
        pd.array(DAYS.date, "date32[pyarrow]"),
    ],
    ids=["ns", "s", "dates", "periods", "zoned", "categories", "arrow"],
)
def test_a_date_counts_days_from_the_first(model, column):
    X = pd.DataFrame({"x": column})
    model = clone(model).fit(X[:20], 5 + 2 * np.arange(20))
    assert model.predict(X[20:]) == approx(5 + 2 * np.arange(20, 30))
    assert model.law_.predict(X[20:]) == approx(model.predict(X[20:]))
    assert float(model.sympy().diff("x")) == approx(2)
    assert "in days, from 2026-03-02" in str(model.law_)


@each_model
def test_durations_are_seconds_and_dates_never_pass_for_numbers(model):
    X = pd.DataFrame({"x": pd.to_timedelta(np.arange(1, 20), "min")})
    model = clone(model).fit(X, 5 + 120 * np.arange(1, 20))
    assert model.predict(X.astype("m8[ns]")[:1]) == approx([125])
    with pytest.raises(ValueError, match="fitted to numbers"):
        model.predict(pd.DataFrame({"x": DAYS}))


def test_an_array_of_dates_counts_days_too():
    X = DAYS.to_numpy()[:, None]
    assert Ensemble(random_state=0).fit(X, 3 * np.arange(30)).predict(X[-1:]) == approx([87])


def leaked(model, columns):
    """How many of the training values its pickle has. The ends of a range are kept."""
    stored = pickle.dumps(model)
    inner = np.concatenate([np.sort(column)[1:-1] for column in columns])
    return sum(x.tobytes() in stored or x.tobytes()[::-1] in stored for x in inner)


@pytest.fixture
def noisy(rng):
    X = pd.DataFrame({"x": rng.uniform(1, 5, 60)})
    return X, 4 * X.x / (2 + X.x) + rng.normal(0, 0.05, 60)


@each_model
def test_a_pickle_holds_no_rows_and_answers_as_the_model_does(model, noisy):
    X, y = noisy
    model = clone(model).fit(X, y)
    assert leaked(model, [X.x, y]) == 0
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.predict(X) == model.predict(X)).all()
    assert copy.law_.to_dict() == model.law_.to_dict()
    for each in model.law_.alternatives:
        assert copy.pick(each.number).to_dict() == model.pick(each.number).to_dict()
    assert str(getattr(copy, "front_", "")) == str(getattr(model, "front_", ""))


def test_the_other_pickles_hold_no_rows_either(noisy, rng):
    X, y = noisy
    sigma, t = rng.uniform(0.04, 0.06, 60), np.sort(X.x)
    grouped = FormRegressor("a*x").fit(
        X, y, by=np.arange(60) % 3, sigma=sigma, sigma_of={"x": sigma}
    )
    assert leaked(grouped, [X.x, y, 1 / sigma, sigma]) == 0
    assert leaked(SymbolicPursuit(max_terms=1, random_state=0).fit(X, y), [X.x, y]) == 0
    assert leaked(Dynamics(form="-k*c").fit({"t": t, "c": np.exp(-t)}, "t"), [t, np.exp(-t)]) == 0


def test_a_pickled_search_goes_on_with_the_same_rows_only(noisy):
    X, y = noisy
    model = Ensemble(effort=0.01, warm_start=True, random_state=0).fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.fit(X, y).sympy() == model.fit(X, y).sympy()
    with pytest.raises(ValueError, match="other rows"):
        pickle.loads(pickle.dumps(model)).fit(X, 2 * y)


def test_groups_go_through_cross_validation(noisy):
    (X, _), labels = noisy, np.arange(60) % 3
    y, model, folds = (
        X.x * (2 + labels),
        FormRegressor("a*x"),
        KFold(3, shuffle=True, random_state=0),
    )
    options = {"cv": folds, "params": {"by": labels}}
    with sklearn.config_context(enable_metadata_routing=True):
        assert cross_val_score(model, X, y, **options) == approx(1)
    with pytest.warns(UserWarning, match="mean of the fitted groups"):
        assert cross_val_predict(model, X, y, **options) == approx(3 * X.x)
    assert cross_val_score(model, X.assign(g=labels), y, cv=folds, params={"by": "g"}) == approx(1)


def test_a_column_that_the_form_does_not_use_never_blocks_it(noisy):
    X, _ = noisy
    wide = X.assign(note="text", gaps=np.nan, day=pd.Timestamp("2026"), spare=1.0)
    model = FormRegressor("a*x").fit(wide, 2 * X.x)
    assert model.predict(wide.assign(spare=np.nan)) == approx(2 * X.x)


def test_lists_of_dates_and_durations_with_a_unit_are_not_ticks():
    model = FormRegressor("a*x0").fit([[day] for day in DAYS.to_numpy()], 3 * np.arange(30))
    assert model.law_.predict({"x0": DAYS[2]}) == approx([6])
    X = pd.DataFrame({"t (h)": pd.to_timedelta(np.arange(9), "h")})
    assert FormRegressor("a*t_h").fit(X, 2 * np.arange(9)).law_.free == {"a": approx(2)}
