"""The paper's pipeline: GINN-LP first and, unless that settles it, a secondary method."""

import math
import time
from typing import Any, Self

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from lawsmith.arrays import Vector
from lawsmith.equation.symbolic import complexity
from lawsmith.fitting.regressor import checked_table, target_name
from lawsmith.fitting.sample import root_mean_square
from lawsmith.fitting.score import description_length
from lawsmith.fitting.watching import watched
from lawsmith.ginn.estimator import GINNLP
from lawsmith.inference.face import Explained
from lawsmith.nested.estimator import NestedGINN

FIRST_STAGE_SHARE = 0.3  # Of the time limit. A Laurent law takes far less.
NATS_PER_NODE = 1.5  # For an equation from elsewhere, of which only the formula is known.


class Ensemble(RegressorMixin, Explained):
    """Fit `GINNLP` and, unless that settles it, a secondary method; keep the better equation.

    The paper trusts any fit with whole exponents. Under noise a few Laurent terms imitate many
    other laws, so here the first stage settles it only when it is exact, or a single term that
    leaves only noise.

    Parameters
    ----------
    secondary : regressor with a `sympy()` method, default=None
        None means `NestedGINN()`. It is copied, and given this estimator's seed and remaining
        time if it has the parameters `random_state` and `time_limit`.
    noise : {"auto", "absolute", "relative"}, default="auto"
        Whether errors are of one size or grow with the target. "auto" tells from the residuals.
    time_limit : float, default=None
        A cap in seconds on both stages together.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    laurent_ : GINNLP
        The first stage.
    secondary_ : regressor or None
        The second stage; None if it was not needed.
    selected_ : regressor
        Whichever of the two `sympy` and `predict` answer from.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 3, (200, 2))
    >>> Ensemble(random_state=0).fit(X, X[:, 0] * np.sin(X[:, 1])).sympy()
    x0*sin(x1)
    """

    def __init__(
        self,
        secondary: Any = None,
        *,
        noise: str = "auto",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.secondary = secondary
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the equation. A row's `sample_weight` multiplies its squared error."""
        with watched():
            return self._fit(X, y, sample_weight)

    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        started = time.monotonic()
        self._law, self._target = None, target_name(y)
        inputs, target, weights = checked_table(self, X, y, sample_weight)
        if not (self.secondary is None or hasattr(self.secondary, "sympy")):
            raise TypeError(f"The secondary, {self.secondary!r}, has no sympy() method.")
        table = X if hasattr(self, "feature_names_in_") else inputs
        seed = check_random_state(self.random_state).randint(2**31)
        first_limit = self.time_limit and FIRST_STAGE_SHARE * self.time_limit
        self.laurent_ = GINNLP(noise=self.noise, time_limit=first_limit, random_state=seed).fit(
            table, target, weights
        )
        self.secondary_, self.selected_ = None, self.laurent_
        if self.laurent_._is_settled:
            return self

        left = self.time_limit and max(started + self.time_limit - time.monotonic(), 1e-3)
        secondary = self._prepared_secondary(seed, left)
        secondary.fit(
            table, target, **({} if sample_weight is None else {"sample_weight": weights})
        )
        self.secondary_ = secondary
        vars(secondary).pop("_starts", None)  # They belong to this table only.
        # NestedGINN has had the first stage's equation among its own candidates.
        if isinstance(secondary, NestedGINN) or _length(
            secondary, table, target, weights
        ) < _length(self.laurent_, table, target, weights):
            self.selected_ = secondary
        return self

    def sympy(self) -> sympy.Expr:
        """The equation, in the frame's column names, or in x0, x1, … for an array."""
        check_is_fitted(self, "selected_")
        return self.selected_.sympy()

    def predict(self, X: ArrayLike) -> Vector:
        """The value of `sympy()` on each row."""
        check_is_fitted(self, "selected_")
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return self.selected_.predict(X if hasattr(self, "feature_names_in_") else inputs)

    def _prepared_secondary(self, seed: int, seconds: float | None) -> Any:
        secondary = NestedGINN() if self.secondary is None else clone(self.secondary, safe=False)
        own = secondary.get_params() if hasattr(secondary, "get_params") else {}
        if own.get("random_state", 0) is None:
            secondary.set_params(random_state=seed)
        if own.get("noise") == "auto":
            secondary.set_params(noise=self.noise)
        if "time_limit" in own and seconds is not None:
            secondary.set_params(time_limit=min(seconds, own["time_limit"] or math.inf))
        if isinstance(secondary, NestedGINN):
            secondary._starts = (self.laurent_._equation,)
        return secondary


def _length(model: Any, X: ArrayLike, y: Vector, weights: Vector) -> float:
    """The description length of any regressor's equation; infinite if it is undefined on a row."""
    expression, root = model.sympy(), np.sqrt(weights)
    with np.errstate(all="ignore"):
        misses = root * (y - np.ravel(model.predict(X)))
        if not np.isfinite(misses).all():
            return math.inf
        loss = (root_mean_square(misses) / root_mean_square(root * y)) ** 2 if misses.any() else 0.0
    free = len(expression.atoms(sympy.Float))
    return description_length(loss, len(y), free, NATS_PER_NODE * complexity(expression))
