"""Feature importances at a point, by finite differences and by LIME."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

import lawsmith
from lawsmith.arrays import Matrix, Vector

Function: TypeAlias = Callable[[Matrix], Vector]

STEP = 1e-4  # Of a feature's standard deviation.
LINEAR_INPUTS, LINEAR_ROWS = 3, 100  # As in the authors' experiment.


def slopes(function: Function, point: Vector, spreads: Vector) -> Vector:
    """The change in the function for one standard deviation of each feature."""
    steps = np.diag(STEP * spreads)
    return (function(point + steps) - function(point - steps)) / (2 * STEP)


def lime_weights(function: Function, X: Matrix, point: Vector, discretise: bool = False) -> Vector:
    """Slopes per standard deviation; unless LIME's default bins the features, which gives none."""
    from lime.lime_tabular import LimeTabularExplainer

    explainer = LimeTabularExplainer(
        X, mode="regression", discretize_continuous=discretise, random_state=0
    )
    weights = dict(explainer.explain_instance(point, function, num_features=len(point)).as_map()[1])
    return np.array([weights[feature] for feature in range(len(point))])


def on_a_linear_function(rng: np.random.Generator, with_lime: bool) -> dict[str, float]:
    """For each explainer, the squared distance of its unit importance vector from the true one."""
    truth = rng.uniform(-1, 1, LINEAR_INPUTS)
    X, point = rng.uniform(0, 1, (LINEAR_ROWS, LINEAR_INPUTS)), rng.uniform(0.1, 0.9, LINEAR_INPUTS)

    def function(rows: Matrix) -> Vector:
        return rows @ truth

    model = lawsmith.SymbolicPursuit(random_state=int(rng.integers(2**31))).explain(function, X)
    found = {"Symbolic Pursuit": model.importances(point).to_numpy()}
    if with_lime:
        found["LIME, continuous and unscaled"] = lime_weights(function, X, point) / X.std(axis=0)
        found["LIME, default settings"] = lime_weights(function, X, point, discretise=True)
    return {name: float(np.sum((_unit(v) - _unit(truth)) ** 2)) for name, v in found.items()}


def importance_table(
    names: tuple[str, ...],
    formula: Function,
    black_box: Function,
    X: Matrix,
    point: Vector,
    lime: bool,
) -> pd.DataFrame:
    table = {
        "feature": names,
        "pursuit": slopes(formula, point, X.std(axis=0)),
        "slope": slopes(black_box, point, X.std(axis=0)),
        "lime": lime_weights(black_box, X, point) if lime else np.nan,
    }
    return pd.DataFrame(table)


def _unit(vector: Vector) -> Vector:
    return vector / np.linalg.norm(vector)
