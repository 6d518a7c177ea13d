"""The black boxes that the paper explains, each as a model of the user's own units."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import SVR

from lawsmith.arrays import Matrix, Vector
from lawsmith.pursuit.black_box import query

WIDTH, EPOCHS, BATCH, LEARNING_RATE = 64, 100, 128, 5e-3


class TorchMLP(RegressorMixin, BaseEstimator):
    """Two hidden layers of tanh units, trained with Adam."""

    def __init__(self, random_state: int = 0, device: str = "cpu") -> None:
        self.random_state, self.device = random_state, device

    def fit(self, X: Matrix, y: Vector) -> Self:
        import torch
        from torch import nn

        x, target = (torch.tensor(a, dtype=torch.float32, device=self.device) for a in (X, y))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            layers = nn.Linear(X.shape[1], WIDTH), nn.Tanh(), nn.Linear(WIDTH, WIDTH), nn.Tanh()
            module = nn.Sequential(*layers, nn.Linear(WIDTH, 1)).to(self.device)
            optimiser = torch.optim.Adam(module.parameters(), LEARNING_RATE)
            schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
            for _ in range(EPOCHS):
                for rows in torch.randperm(len(x)).to(self.device).split(BATCH):
                    optimiser.zero_grad()
                    nn.functional.mse_loss(module(x[rows])[:, 0], target[rows]).backward()
                    optimiser.step()
                schedule.step()
        self.module_ = module.cpu()  # So that a job on a node without a GPU can load it.
        return self

    def predict(self, X: Matrix) -> Vector:
        import torch  # noqa: F401  `query` knows a module only once torch is imported.

        return query(self.module_, X)


def train_black_box(kind: str, X: Matrix, y: Vector, seed: int, device: str = "cpu") -> Any:
    """As the authors do: default settings, inputs in [0, 1], and y over its mean absolute value."""
    model = {
        "mlp": MLPRegressor(random_state=seed),
        "svr": SVR(),
        "torch_mlp": TorchMLP(seed, device),
    }[kind]
    size = {"size": float(np.abs(y).mean()) or 1.0}
    scaling = FunctionTransformer(
        _divided, _multiplied, check_inverse=False, kw_args=size, inv_kw_args=size
    )
    scaled = TransformedTargetRegressor(make_pipeline(MinMaxScaler(), model), transformer=scaling)
    return scaled.fit(X, y)


def _divided(y: Vector, size: float) -> Vector:
    return y / size


def _multiplied(y: Vector, size: float) -> Vector:
    return y * size
