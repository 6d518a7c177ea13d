import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit
from scipy.stats import t
from sklearn.base import clone

from lawsmith import GINNLP, Ensemble, FormRegressor, load


@pytest.fixture
def noisy(rng):
    X = pd.DataFrame(rng.uniform(1, 5, (80, 2)), columns=["u", "v"])
    return X, (3.71 * X.u**2 / X.v + rng.normal(0, 0.2, 80)).rename("F")


def test_a_snapped_exponent_is_listed_with_its_free_value(noisy):
    X, y = noisy
    values, covariance = curve_fit(lambda X, c, w: c * X.u**w / X.v, X, y)
    row = Ensemble(random_state=0).fit(X, y).constants_.set_index("name").loc["exponent of u"]
    error = np.sqrt(covariance[1, 1])
    assert row.snapped_to == "2"
    assert row.value == pytest.approx(values[1], abs=0.05 * error)
    assert row.stderr == pytest.approx(error, rel=0.02)


def test_a_lines_intervals_and_held_out_error_are_the_textbook_ones(rng):
    x = rng.uniform(0, 5, 12)
    y, design = 1 + 2 * x + rng.normal(0, 0.5, 12), np.vander(x, 2)
    law = FormRegressor("a*x0 + b").fit(x[:, None], y).law_
    hat = design @ np.linalg.pinv(design)
    misses, leverage = y - hat @ y, np.diag(hat)
    reach = t.ppf(0.95, 10) * np.sqrt(misses @ misses / 10 * (1 + leverage))
    assert law.predict_interval(x[:, None], 0.9).upper.to_numpy() == pytest.approx(hat @ y + reach)
    assert law.rmse == pytest.approx(np.sqrt(np.mean((misses / (1 - leverage)) ** 2)))


def test_a_wrong_form_is_approximate_and_a_redundant_one_says_so(noisy):
    assert FormRegressor("a*u + b*v").fit(*noisy).verdict_ == "approximate"
    law = FormRegressor("a*b*u**2/v").fit(*noisy).law_
    assert (law.verdict, law.constants[0].stderr) == ("consistent", np.inf)
    assert "do not fix a, b" in law.notes[0]


def test_rival_forms_are_shown(rng):
    x = np.linspace(1, 1.6, 25)[:, None]
    law = Ensemble(random_state=0).fit(x, 2.3 + np.log(x[:, 0]) + rng.normal(0, 0.01, 25)).law_
    assert "others fit as well" in str(law)
    assert any(each.kind == "rival" and each.rmse < 1.3 * law.rmse for each in law.alternatives)


def test_saved_pickled_and_cloned_models_predict_the_same(noisy, tmp_path):
    X, y = noisy
    model = Ensemble(random_state=0).fit(X, y)
    model.law_.save(tmp_path / "m.json")
    for other in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        assert (other.predict(X) == model.predict(X)).all()
    assert load(tmp_path / "m.json").predict(X[["v", "u"]]) == pytest.approx(
        model.predict(X), 1e-15
    )
    with pytest.raises(FileExistsError):
        model.law_.save(tmp_path / "m.json")


def test_a_notebook_shows_mathematics_once_there_is_an_equation(noisy):
    assert "text/latex" not in GINNLP()._repr_mimebundle_()
    assert r"\frac{" in GINNLP(random_state=0).fit(*noisy)._repr_mimebundle_()["text/latex"]


@pytest.mark.parametrize("name", ["MGH10", "BoxBOD", "Nelson", "Thurber"])
def test_nists_certified_values_come_from_the_far_start(reference_data, name):
    folder = reference_data / "nist"
    problem = pd.read_csv(folder / "models.csv", index_col="name").loc[name]
    truth = pd.read_csv(folder / "certified.csv", index_col="name").loc[name]
    start = dict(zip(truth.parameter, map(float, problem.start1.split(";")), strict=True))
    frame = pd.read_csv(folder / problem.file)
    model = FormRegressor(f"{problem.response} = {problem.formula}", start=start, noise="absolute")
    constants = model.fit(frame.drop(columns="y"), frame.y).constants_
    assert list(constants["value"]) == pytest.approx(list(truth["value"]), rel=1e-6, abs=0)
    assert list(constants["stderr"]) == pytest.approx(list(truth["std_dev"]), rel=1e-4, abs=0)
    assert isinstance(model.sympy(), sympy.Expr)


def test_a_rate_that_is_roughly_one_keeps_its_error():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"u": rng.uniform(1, 5, 60)})
    law = (
        Ensemble(random_state=0, noise="poisson")
        .fit(X, rng.poisson(150 * np.exp(-X.u / 1.06)))
        .law_
    )
    assert any(abs(c.value - 1.06) < 2 * c.stderr < 0.2 for c in law.constants if not c.snapped_to)
