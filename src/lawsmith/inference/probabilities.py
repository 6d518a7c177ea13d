"""From the scores of forms to the chance that each is the one that made the rows."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from scipy.special import entr, expit, logsumexp, softmax

from lawsmith.arrays import Matrix, Vector, root_mean_square
from lawsmith.fitting.leaderboard import Scored
from lawsmith.fitting.score import EXACT_LOSS
from lawsmith.fitting.traits import Traits, learnt, weighed

EXACT_MET = 0.999  # Another form may agree with an exact one to rounding, on so short a range.
PATTERN_MET = 0.05  # A form that leaves a pattern seldom made the rows.
# The costs were learnt up to here.
MOST_ROWS, MOST_INPUTS, MOST_CONSTANTS, FINEST_SHARE = 1000, 4, 6, 1e-6
REACH = 6.0  # Nats.
WORST_MISS = 2.0  # Held-out errors, by which another form may miss a row more.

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

    def factor(self, verdict: str) -> float:
        """What its probabilities are multiplied by, once the chosen form has this verdict."""
        return {"exact": EXACT_MET / (self.met or 1), "approximate": PATTERN_MET}.get(verdict, 1.0)

    def of(self, convert: Callable[[F], Any]) -> "Standing[Any]":
        return self._replace(others=[own._replace(form=convert(own.form)) for own in self.others])


def plain_score(length: float) -> float:
    """Of a model whose traits are not known."""
    return learnt("form")["errors and digits"] * length


def table_traits(
    first: Scored, constants: int, scores: Vector, variance: float, inputs: int
) -> Traits:
    """What says whether the likeliest form, which has so many constants, made the rows."""
    shares = softmax(-scores)
    left = max(max(first.loss, EXACT_LOSS) / (variance or 1), FINEST_SHARE)
    return {
        "level": 1.0,
        "log odds": math.log(shares.max() / (1.001 - shares.max())),
        "entropy": float(entr(shares).sum()),
        "log forms within reach": float(logsumexp((scores.min() - scores) / REACH)),
        "constants": min(constants, MOST_CONSTANTS),
        "scarcity of rows": 1 / max(first.rows - constants, 1),
        "log rows": math.log(min(first.rows, MOST_ROWS)),
        "log signal over noise": -math.log(min(left, 1)) / 2,
        "inputs": min(inputs, MOST_INPUTS),
    }


def chances_of(scores: Vector, traits: Traits) -> Vector:
    """They leave the rest to the forms that were not met, and no other exceeds its odds."""
    first, other = (float(expit(weighed(traits, table))) for table in ("first", "other"))
    odds = np.exp(scores.min() - scores)
    chances = odds * min(first, (1 - first) * other / (odds.sum() - 1 + 1e-300))
    chances[scores.argmin()] = first
    return chances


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
    # Without an edge row a rival may fly off there, which says nothing of rows within the range.
    limit = np.abs(errors[0]) + WORST_MISS * root_mean_square(errors[0])
    own = np.minimum(np.abs(errors[picks, np.arange(len(picks))]), limit)
    return max(float(np.sqrt((own @ own + 1e-300) / (errors[0] @ errors[0] + 1e-300))), 1.0)
