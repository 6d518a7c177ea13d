"""From a user's table to Symbolic Pursuit's formula: what `lawsmith explain` does."""

import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from lawsmith.arrays import Vector
from lawsmith.expression.formula import name as symbol
from lawsmith.expression.symbolic import complexity, from_sympy
from lawsmith.fitting.objective import norm, root_mean_square
from lawsmith.fitting.score import r_squared
from lawsmith.inference.data import Data
from lawsmith.law.faithful import checked
from lawsmith.law.law import Law, Noise, Surrogate, columns_of
from lawsmith.pursuit.estimator import LOW_FIDELITY, SymbolicPursuit
from lawsmith.pursuit.linear import linear_surrogate

MIN_ROWS = 20
HELD_OUT_SHARE, HELD_OUT_ROWS = 0.2, 20_000
TRAINING_ROWS = {"mlp": 20_000, "svr": 5_000}  # An SVR's cost grows with their square.
MLP_ROW_PASSES = 1_000_000


def explain_table(
    data: Data, black_box: str | None, max_terms: int, deadline: float | None, seed: int
) -> tuple[Law, SymbolicPursuit]:
    """Without a kind of `black_box`, the target is itself a model's predictions."""
    y, notes = data.y, []
    if len(y) < MIN_ROWS:
        raise ValueError(f"{len(y)} rows are too few to explain; it takes {MIN_ROWS}. Try `fit`.")
    if y.min() == y.max():
        raise ValueError(f'"{data.target}" is the same in every row, so nothing explains it.')
    *features, target = columns_of(data)
    X = pd.DataFrame(data.X, columns=[column.symbol for column in features])
    order = np.random.default_rng(seed).permutation(len(y))
    test, train = np.split(order, [min(round(HELD_OUT_SHARE * len(y)), HELD_OUT_ROWS)])
    with warnings.catch_warnings(action="ignore"):  # What they say is among the notes.
        if black_box:
            train = train[: TRAINING_ROWS[black_box]]
            model = _trained(black_box, X.iloc[train], y[train], seed)
            taught, asked = (model.predict(X.iloc[rows]) for rows in (train, test))
            name = (
                f"an {black_box.upper()} trained on {len(train):,} rows, with held-out "
                f"R² = {r_squared(y[test], asked):.4f}"
            )
        else:
            taught, asked, name = y[train], y[test], "the model that made the predictions"
        seconds = deadline and max(deadline - time.monotonic(), 0.3)
        pursuit = SymbolicPursuit(max_terms=max_terms, time_limit=seconds, random_state=seed)
        if black_box:
            pursuit.explain(model, X.iloc[train])
        else:
            pursuit.fit(X.iloc[train], taught)
        predicted = pursuit.predict(X.iloc[test])
    plane = linear_surrogate(data.X[train], taught)(data.X[test])
    compact, variables = pursuit.compact()
    surrogate = Surrogate(
        name,
        r_squared(asked, predicted),
        r_squared(asked, plane),
        from_sympy(compact),
        {z.name: from_sympy(meaning) for z, meaning in variables.items()},
    )
    if not surrogate.fidelity >= LOW_FIDELITY:
        notes.append("Low fidelity: do not read the formula as an account of the black box.")
    notes.append("The formula mimics a model. It is no law, and its constants have no error bars.")
    r2, misses = r_squared(y[test], predicted), y[test] - predicted
    rmse = root_mean_square(misses) if misses.any() else 0.0
    verdict = "exact" if r2 > 1 - 1e-20 else "approximate" if r2 > 0 and variables else "none"
    equation = from_sympy(pursuit.sympy())
    law = Law(
        equation, verdict, r2, rmse, complexity(pursuit.sympy()), (), (), tuple(notes),
        Noise("absolute", rmse), len(y), target, tuple(features), symbol(target.symbol), equation,
        np.zeros((0, 0)), surrogate,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):
        fitted = pursuit.predict(X.iloc[train])
    seen = replace(data, X=data.X[train], y=y[train], weights=data.weights[train])
    return checked(law, seen, fitted, norm(y[train] - fitted)), pursuit


def _trained(kind: str, X: pd.DataFrame, y: Vector, seed: int) -> Any:
    """On standardised columns, so that it does well in any units."""
    epochs = min(MLP_ROW_PASSES // len(y), 2000)
    network = MLPRegressor(
        hidden_layer_sizes=(64, 64), activation="tanh", alpha=0.1, learning_rate_init=3e-3,
        max_iter=epochs, tol=1e-5, n_iter_no_change=30, early_stopping=len(y) >= 300,
        random_state=seed,
    )  # fmt: skip
    model = make_pipeline(StandardScaler(), network if kind == "mlp" else SVR(C=3, epsilon=0.05))
    return TransformedTargetRegressor(model, transformer=StandardScaler()).fit(X, y)
