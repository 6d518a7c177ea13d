"""The models that `lawsmith explain` can train."""

from typing import Any

import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from lawsmith.arrays import Vector

NAMES = {"mlp": "an MLP", "svr": "an SVR", "boosting": "boosted trees", "forest": "a random forest"}
# An SVR's cost grows with the square of its rows, and trees gain little from more.
TRAINING_ROWS = {"mlp": 20_000, "svr": 5_000, "boosting": 10_000, "forest": 10_000}
MLP_ROW_PASSES = 1_000_000


def trained(kind: str, X: pd.DataFrame, y: Vector, seed: int) -> Any:
    """On standardised columns, so that it does well in any units."""
    epochs = min(MLP_ROW_PASSES // len(y), 2000)
    model = {
        "mlp": MLPRegressor(
            hidden_layer_sizes=(64, 64), activation="tanh", alpha=0.1, learning_rate_init=3e-3,
            max_iter=epochs, tol=1e-5, n_iter_no_change=30, early_stopping=len(y) >= 300,
            random_state=seed,
        ),
        "svr": SVR(C=3, epsilon=0.05),
        "boosting": GradientBoostingRegressor(n_estimators=200, random_state=seed),
        "forest": RandomForestRegressor(min_samples_leaf=2, random_state=seed),
    }[kind]  # fmt: skip
    scaled = make_pipeline(StandardScaler(), model)
    return TransformedTargetRegressor(scaled, transformer=StandardScaler()).fit(X, y)
