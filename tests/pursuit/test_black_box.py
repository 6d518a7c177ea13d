import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from lawsmith import SymbolicPursuit, mixup
from lawsmith.pursuit.black_box import query


@pytest.fixture
def X(rng):
    return rng.uniform(-1, 1, (150, 2))


def test_mixup_draws_its_shares_from_the_beta_distribution():
    shares = mixup([[0.0], [1.0]], 20_000, random_state=0)[:, 0]
    blended = shares[(shares > 1e-9) & (shares < 1 - 1e-9)]
    assert len(blended) == pytest.approx(10_000, rel=0.05)  # The others paired a row with itself.
    assert stats.kstest(blended, stats.beta(0.2, 0.2).cdf).statistic < 0.025


def test_mixup_is_seeded_and_keeps_to_the_segments_between_rows():
    frame = pd.DataFrame({"a": [0, 1, 2], "b": [1, 3, 5]})
    points = mixup(frame, 50, random_state=1)
    assert points.equals(mixup(frame, 50, random_state=1))
    assert np.allclose(points["b"], 2 * points["a"] + 1)
    assert points["a"].between(0, 2).all()


@pytest.mark.parametrize("as_method", [False, True])
def test_a_classifier_s_probability_is_explained(X, as_method):
    classifier = LogisticRegression().fit(X, np.where(X[:, 0] > X[:, 1], "yes", "no"))
    black_box = classifier.predict_proba if as_method else classifier
    found = SymbolicPursuit(n_points=500, random_state=0).explain(black_box, X)
    assert found.predict(X) == pytest.approx(classifier.predict_proba(X)[:, 1], abs=1e-8)


def test_one_of_several_classes_must_be_chosen(X):
    classifier = LogisticRegression().fit(
        X, np.array(["a", "b", "c"])[np.digitize(X[:, 0], [-0.3, 0.3])]
    )
    with pytest.raises(ValueError, match=r"output=, out of \['a', 'b', 'c'\]"):
        query(classifier, X)
    assert query(classifier, X, "b") == pytest.approx(classifier.predict_proba(X)[:, 1])


def test_a_torch_module_is_asked_in_evaluation_mode_and_left_as_it_was(X):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.Dropout(0.5))
    found = SymbolicPursuit(n_points=500, random_state=0).explain(module, torch.tensor(X))
    assert [term.name for term in found.terms_] == ["linear"]
    assert list(found.importances([0, 0])) == pytest.approx(module[0].weight[0].tolist(), abs=1e-6)
    assert module.training


def test_a_black_box_that_works_in_place_does_no_harm(X):
    def doubling(rows):
        rows *= 2
        return rows[:, 0]

    assert str(SymbolicPursuit(random_state=0).explain(doubling, X).sympy()) == "2*x0"


@pytest.mark.parametrize(
    ("black_box", "message"),
    [
        (lambda X: 1 / 0, "raised ZeroDivisionError"),
        (lambda X: np.where(X[:, 0] > 0, np.nan, 1), "NaN or infinity"),
        (lambda X: X[:-1, 0], r"shape \(2999,\)"),
        (lambda X: X, r"shape \(3000, 2\)"),
        (lambda X: 1.0, r"shape \(\)"),
        (lambda X: None, "real numbers"),
        (lambda X: ["cat"] * len(X), "real numbers"),
    ],
)
def test_a_faulty_black_box_gets_an_error_that_says_how(X, black_box, message):
    with pytest.raises(ValueError, match=message):
        SymbolicPursuit().explain(black_box, X)
