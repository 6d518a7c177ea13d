"""From the scores of forms to the chance that each is the one that made the rows."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from scipy.special import entr, expit, softmax

from lawsmith.arrays import Matrix, Vector
from lawsmith.fitting.leaderboard import Scored
from lawsmith.fitting.score import EXACT_LOSS
from lawsmith.fitting.traits import Traits, learnt, weighed

EXACT_MET = 0.999  # Another form may agree with an exact one to rounding, on so short a range.
PATTERN_MET = 0.05  # A form that leaves a pattern seldom made the rows.
MOST_ROWS, FINEST_SHARE = 1000, 1e-6  # The costs were learnt up to here.


F = TypeVar("F")


class Other(NamedTuple, Generic[F]):
    kind: str
    form: F
    probability: float


class Standing(NamedTuple, Generic[F]):
    """Of a chosen form. Its probabilities are as if it left no pattern."""

    probability: float | None = None
    met: float = 1.0  # That the form which made the rows was met at all.
    optimism: float = 1.0  # What its held-out error must be multiplied by.
    others: Sequence[Other[F]] = ()

    def of(self, convert: Callable[[F], Any]) -> "Standing[Any]":
        return self._replace(others=[own._replace(form=convert(own.form)) for own in self.others])


def shares_of(scores: Sequence[float]) -> Vector:
    """Among the forms that were met."""
    return softmax(-np.array(scores))


def plain_score(length: float) -> float:
    """Of a model whose traits are not known."""
    return learnt("form")["errors and digits"] * length


def met_traits(forms: Sequence[Scored], shares: Vector, variance: float, inputs: int) -> Traits:
    """What says whether the form that made the rows is among these at all."""
    best = forms[int(shares.argmax())]
    left = max(max(best.loss, EXACT_LOSS) / (variance or 1), FINEST_SHARE)
    return {
        "level": 1.0,
        "entropy": float(entr(shares).sum()),
        "size": min(float(shares @ [form.size for form in forms]), 60),
        "log rows": math.log(min(best.rows, MOST_ROWS)),
        "log signal over noise": -math.log(min(left, 1)) / 2,
        "inputs": min(inputs, 4),
    }


def chance_of_met(traits: Traits) -> float:
    return float(expit(weighed(traits, "met")))


def optimism(scores: Vector, residuals: Matrix, leverages: Matrix) -> float:
    """By what factor a held-out error grows if the form too is chosen without the held-out row.

    The arrays are [form, row], with the chosen form first. Each refit is taken as linear.
    """
    errors = residuals / (1 - np.minimum(leverages, 0.95))
    squares = (residuals**2).sum(axis=1, keepdims=True) + 1e-300
    gains = (
        np.log(np.maximum(1 - residuals * errors / squares, 1e-6)) * (residuals.shape[1] - 1) / 2
    )
    picks = (scores[:, None] + plain_score(1.0) * gains).argmin(axis=0)
    own = errors[picks, np.arange(len(picks))]
    return max(float(np.sqrt((own @ own + 1e-300) / (errors[0] @ errors[0] + 1e-300))), 1.0)
