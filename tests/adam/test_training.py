import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import parametrize_with_checks

from lawsmith import GINNLP, Ensemble, NestedGINN

torch = pytest.importorskip("torch")

from lawsmith.adam import epochs, training  # noqa: E402
from lawsmith.adam.network import PowerTermNetwork  # noqa: E402
from lawsmith.adam.readout import equation_of  # noqa: E402
from lawsmith.adam.recipe import Recipe  # noqa: E402
from lawsmith.estimators.ginnlp import fit_together  # noqa: E402
from lawsmith.expression.symbolic import to_sympy  # noqa: E402
from lawsmith.expression.wording import to_formula  # noqa: E402

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")


def adam(**settings):
    return GINNLP(solver="adam", **{"random_state": 0} | settings)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.uniform(1, 5, (7500, 3)), columns=list("abc"))


@pytest.mark.parametrize(
    ("engine", "device"),
    [
        (epochs.CompiledEpochs, "cpu"),
        (epochs.TorchEpochs, "cpu"),
        pytest.param(epochs.GraphedEpochs, "cuda", marks=needs_gpu),
    ],
)
def test_each_engine_takes_the_steps_of_torchs_own_adam(rng, engine, device):
    def drawn(*shape):
        return torch.tensor(rng.uniform(0.1, 1, shape), dtype=torch.float32, device=device)

    network = PowerTermNetwork(drawn(2, 3, 2, 4) - 0.5, drawn(2, 3, 2), drawn(2, 3))
    rows, reference = (
        epochs.Rows(drawn(2, 70, 4), drawn(2, 70), drawn(2, 70)),
        copy.deepcopy(network),
    )
    recipe = Recipe.of(adam(epochs=4, l1=0.02, l2=0.05, decay=0.5, decay_steps=5))
    optimiser = torch.optim.Adam(reference.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, 5, 0.5)
    ours = engine(network, rows, 32, np.ones((2, 3), bool))
    for epoch in range(4):
        order = rng.permutation(70)
        ours.run(order, recipe.step_sizes(3 * epoch, 3), recipe.penalties(epoch))
        for batch in (order[:32], order[32:64], order[64:]):
            logs, y, weights = (part[:, None, batch] for part in rows)
            powers = logs.exp()[:, :, :, None] ** reference.exponents[:, :, None]
            output = (powers.prod(-1) * reference.coefficients[:, :, None]).sum(-1)
            loss = (weights * (output + reference.bias[..., None] - y) ** 2).mean(-1).sum()
            for w in (reference.exponents, reference.coefficients) * (epoch < 2):
                loss = loss + 0.02 * w.abs().sum() + 0.05 * (w**2).sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    for found, expected in zip(network.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(found, expected, rtol=0, atol=2e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_it_grows_to_a_two_term_law_and_keeps_the_network(X, device):
    y = X.a * X.b / 2 + 3 / X.c
    model = adam(device=device).fit(X, y)
    assert str(model.sympy()) == "0.5*a*b + 3/c"
    assert model.is_laurent_
    assert isinstance(model.network_, torch.nn.Module)
    output = model.network_(torch.tensor(X.to_numpy(), device=device)).detach().cpu().numpy()
    assert output == pytest.approx(y.to_numpy(), rel=1e-3)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()


def test_a_fit_is_the_same_alone_and_in_a_batch(X):
    tables = [(X[["a"]], X.a**2, None), (X, np.sin(X.b), None), (X[:500], X.c[:500], None)]
    models = [adam(epochs=10, random_state=seed) for seed in range(3)]
    fit_together(models, tables)
    for seed, (model, table) in enumerate(zip(models, tables, strict=True)):
        assert model.sympy() == adam(epochs=10, random_state=seed).fit(*table).sympy()


def test_the_whole_recipe_runs_on_torchs_steps_too(X, monkeypatch):
    compiled = adam(epochs=3, max_blocks=2).fit(X[:200], X.a[:200]).network_
    monkeypatch.setattr(training, "epochs_for", lambda _: epochs.TorchEpochs)
    plain = adam(epochs=3, max_blocks=2).fit(X[:200], X.a[:200]).network_
    torch.testing.assert_close(plain.state_dict(), compiled.state_dict(), rtol=0, atol=2e-3)


def test_the_authors_rule_grows_on_where_the_papers_stops(X, rng):
    y = X.a * X.b + rng.normal(0, 1, len(X))
    blocks = [
        len(adam(epochs=60, stopping=s).fit(X, y).network_.exponents) for s in ("paper", "authors")
    ]
    assert blocks == [1, 4]


def test_blocks_that_round_alike_are_one_term():
    exponents = np.array([[1.0004, -2], [0.9996, -2], [0.3, 1], [0.0002, 0]])
    equation = equation_of(exponents, np.array([0.2503, 0.25, 0.0004, 2]), 1.0, 0.001)
    assert to_sympy(to_formula(equation, ["a", "b"])) == sympy.sympify("0.5*a/b**2 + 3")


def test_the_papers_gate_passes_on_only_exponents_that_are_not_whole(X):
    ensemble = Ensemble(NestedGINN(), first=adam(), gate="exponents", random_state=0)
    assert ensemble.fit(X, X.a / X.b).secondary_ is None
    assert str(ensemble.fit(X, X.a * np.sin(X.b)).sympy()) == "a*sin(b)"
    assert not ensemble.laurent_.is_laurent_


@pytest.mark.parametrize(
    ("settings", "shift", "scale", "message"),
    [
        ({}, -2, 1, "a is not always positive"),
        ({"epochs": 0}, 0, 1, "epochs"),
        ({"device": "cuda:99"}, 0, 1, "no such GPU"),
        ({"epochs": 1}, 0, 1e30, "overflowed"),
    ],
)
def test_what_it_cannot_fit_gets_a_reason(X, settings, shift, scale, message):
    with pytest.raises(ValueError, match=message):
        adam(**settings).fit(X + shift, scale * X.a)


AGAINST_THE_RECIPE = {
    "check_fit_score_takes_y": "its rows hold a zero, where a negative power has no value",
    "check_sample_weight_equivalence_on_dense_data": "repeated rows make other mini-batches",
}


@pytest.mark.filterwarnings("ignore:The equation is undefined", "ignore:.*rows with a zero")
@parametrize_with_checks(
    [GINNLP(solver="adam", epochs=3, n_instances=1)],
    expected_failed_checks=lambda _: AGAINST_THE_RECIPE,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
