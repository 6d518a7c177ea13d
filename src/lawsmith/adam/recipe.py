"""The settings of Algorithm 1."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from lawsmith.arrays import Vector

# Adam's own constants, at the defaults of Keras, which the authors use.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7
AUTHORS_SMALL_ERROR = 1e-4  # Their code stops growing only below this validation MSE.


@dataclass(frozen=True)
class Recipe:
    """`GINNLP` documents each setting, and has the paper's values as its defaults."""

    n_instances: int
    max_blocks: int
    epochs: int
    batch_size: int
    decay_steps: int
    learning_rate: float
    decay: float
    l1: float
    l2: float
    regularised_share: float
    precision: float
    min_improvement: float
    complexity_weight: float
    validation_share: float
    stopping: str

    @classmethod
    def of(cls, estimator: Any) -> "Recipe":
        values = {field.name: getattr(estimator, field.name) for field in fields(cls)}
        for name in ("n_instances", "max_blocks", "epochs", "batch_size", "decay_steps"):
            check_scalar(values[name], name, Integral, min_val=1)
        for name in ("l1", "l2", "complexity_weight", "regularised_share", "min_improvement"):
            check_scalar(values[name], name, Real, min_val=0, max_val=1)
        for name in ("learning_rate", "decay", "precision", "validation_share"):
            check_scalar(values[name], name, Real, min_val=0, max_val=1, include_boundaries="right")
        if values["stopping"] not in ("paper", "authors"):
            raise ValueError(f'stopping must be "paper" or "authors", not {values["stopping"]!r}.')
        return cls(**values | {"max_blocks": min(values["max_blocks"], estimator.max_terms)})

    def step_sizes(self, first_step: int, count: int) -> Vector:
        """The decayed rate of each step of a stage, with Adam's bias correction folded in."""
        steps = np.arange(first_step, first_step + count)
        correction = np.sqrt(1 - BETA_2 ** (steps + 1)) / (1 - BETA_1 ** (steps + 1))
        return self.learning_rate * self.decay ** (steps // self.decay_steps) * correction

    def penalties(self, epoch: int) -> tuple[float, float]:
        return (self.l1, self.l2) if epoch < self.regularised_share * self.epochs else (0.0, 0.0)
