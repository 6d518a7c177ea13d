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
from lawsmith.equation.structure import is_laurent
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
    first : GINNLP, default=None
        The first stage; None means `GINNLP()`. It is copied and seeded as the secondary is.
    gate : {"evidence", "exponents"}, default="evidence"
        "exponents" is the paper's test: the first stage's equation if its exponents are all
        whole, and otherwise the secondary's, which then works alone.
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
        first: GINNLP | None = None,
        gate: str = "evidence",
        noise: str = "auto",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.secondary = secondary
        self.first = first
        self.gate = gate
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the equation. A row's `sample_weight` multiplies its squared error."""
        with watched():
            return self._fit(X, y, sample_weight)

    def _first_stage(self) -> tuple[GINNLP, int]:
        """Not yet fitted; and the seed of both stages."""
        if not (self.first is None or isinstance(self.first, GINNLP)):
            raise TypeError(f"The first stage must be a GINNLP, not {self.first!r}.")
        seed = check_random_state(self.random_state).randint(2**31)
        seconds = self.time_limit and FIRST_STAGE_SHARE * self.time_limit
        return self._prepared(GINNLP() if self.first is None else self.first, seed, seconds), seed

    def _fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        fitted: tuple[GINNLP, int] | None = None,
    ) -> Self:
        """`fitted` is what `_first_stage` gave, if it was since fitted in a batch with others."""
        started = time.monotonic()
        self._law, self._target = None, target_name(y)
        inputs, target, weights = checked_table(self, X, y, sample_weight)
        if not (self.secondary is None or hasattr(self.secondary, "sympy")):
            raise TypeError(f"The secondary, {self.secondary!r}, has no sympy() method.")
        if self.gate not in ("evidence", "exponents"):
            raise ValueError(f'gate must be "evidence" or "exponents", not {self.gate!r}.')
        table = X if hasattr(self, "feature_names_in_") else inputs
        by_exponents = self.gate == "exponents"
        first, seed = fitted or self._first_stage()
        self.laurent_ = first if fitted else first.fit(table, target, weights)
        self.secondary_, self.selected_ = None, first
        if is_laurent(first._equation) if by_exponents else first._is_settled:
            return self

        left = self.time_limit and max(started + self.time_limit - time.monotonic(), 1e-3)
        given = NestedGINN() if self.secondary is None else self.secondary
        secondary = self._prepared(given, seed, left)
        if isinstance(secondary, NestedGINN) and not by_exponents:
            secondary._starts = (first._equation,)
        secondary.fit(
            table, target, **({} if sample_weight is None else {"sample_weight": weights})
        )
        self.secondary_ = secondary
        vars(secondary).pop("_starts", None)  # They belong to this table only.
        # NestedGINN has had the first stage's equation among its own candidates.
        rows, wins = (table, target, weights), by_exponents or isinstance(secondary, NestedGINN)
        if wins or _length(secondary, *rows) < _length(first, *rows):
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

    def _prepared(self, given: Any, seed: int, seconds: float | None) -> Any:
        stage = clone(given, safe=False)
        own = stage.get_params() if hasattr(stage, "get_params") else {}
        if own.get("random_state", 0) is None:
            stage.set_params(random_state=seed)
        if own.get("noise") == "auto" and self.noise != "auto":
            stage.set_params(noise=self.noise)
        if "time_limit" in own and seconds is not None:
            stage.set_params(time_limit=min(seconds, own["time_limit"] or math.inf))
        return stage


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
