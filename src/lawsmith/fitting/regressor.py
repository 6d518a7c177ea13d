"""The scikit-learn face that every equation-finding method shares."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
from sympy import Expr
from threadpoolctl import ThreadpoolController

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.evaluate import evaluate, nan_where_undefined
from lawsmith.equation.structure import Sum
from lawsmith.equation.symbolic import to_sympy
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import tempered
from lawsmith.fitting.sample import Sample, make_sample

NOISE_MODELS = ("auto", "absolute", "relative")
MIN_ROWS = 3  # Any two rows lie on a line, so they are no evidence of a law.
MAX_FEATURES = 500  # Candidate terms grow with the square of this.
# Kept back from a time limit, for the last fit to every row.
CLOSING_SECONDS, CLOSING_SECONDS_PER_ROW = 0.15, 1.5e-6

_thread_pools = cache(ThreadpoolController)


@contextmanager
def quiet_arithmetic() -> Iterator[None]:
    """Candidates overflow and leave their domains all the time; they just lose.

    Their matrices are small, so more BLAS threads would only wait on each other.
    """
    with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
        yield


def column_names(estimator: Any) -> list[str]:
    default = [f"x{feature}" for feature in range(estimator.n_features_in_)]
    return list(getattr(estimator, "feature_names_in_", default))


def checked_table(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    max_features: int = MAX_FEATURES,
) -> tuple[Matrix, Vector, Vector]:
    """Inputs, target and weights as floats, or an error that says what is wrong with them."""
    limit = estimator.time_limit
    if not (limit is None or (isinstance(limit, Real) and float(limit) > 0)):
        raise ValueError(f"time_limit must be a positive number of seconds, not {limit!r}.")
    inputs, target = validate_data(
        estimator, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=MIN_ROWS
    )
    if inputs.shape[1] > max_features:
        raise ValueError(f"X has {inputs.shape[1]} columns; the limit is {max_features}.")
    weights = _check_sample_weight(sample_weight, inputs, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there are no rows to fit.")
    return inputs, check_array(target, ensure_2d=False, dtype=np.float64, input_name="y"), weights


def target_name(y: Any) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else "y"


class EquationRegressor(RegressorMixin, BaseEstimator, ABC):
    """A regressor whose model is one equation. A method fills in `_search`."""

    _expression: Expr | None = None  # For a method that words its equation itself.
    _met: Sequence[Sum] = ()  # The other equations that the search came across.
    noise = "auto"
    time_limit: float | None
    random_state: int | np.random.RandomState | None

    @abstractmethod
    def _search(self, sample: Sample, budget: Budget, rng: np.random.Generator) -> Fit:
        """The equation for the training rows."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the equation. A row's `sample_weight` multiplies its squared error."""
        started = time.monotonic()
        inputs, target, weights = checked_table(self, X, y, sample_weight)
        if self.noise not in NOISE_MODELS:
            raise ValueError(f"noise must be one of {NOISE_MODELS}, not {self.noise!r}.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        with quiet_arithmetic():
            sample = make_sample(inputs, target, weights)
            if self.noise == "relative":
                sample = tempered(sample, sample.y, 0.0)
            sample = replace(sample, noise_is_given=self.noise != "auto")
            fit = self._search(sample, self._budget(started, sample.rows), rng)
        self._equation, self._noise_floor = fit.equation, fit.sample.noise_floor
        if fit.is_exact and self.noise == "absolute":
            self._noise_floor = None
        kept = weights > 0  # Copied, for the standard errors and the verdict.
        self._training = inputs[kept], target[kept], np.sqrt(weights[kept]), target_name(y)
        self._law = None
        return self

    def sympy(self) -> Expr:
        """The equation, in the frame's column names, or in x0, x1, … for an array."""
        check_is_fitted(self)
        if self._expression is not None:
            return self._expression
        return to_sympy(self._equation, column_names(self))

    def predict(self, X: ArrayLike) -> Vector:
        """The value of `sympy()` on each row; NaN, with one warning, where it is undefined."""
        expression = self.sympy()
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        columns = dict(zip(column_names(self), inputs.T, strict=True))
        return nan_where_undefined(evaluate(expression, columns, len(inputs)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_equation")

    def _budget(self, started: float, rows: int) -> Budget:
        if self.time_limit is None:
            return Budget()
        reserve = min(CLOSING_SECONDS + CLOSING_SECONDS_PER_ROW * rows, self.time_limit / 2)
        return Budget(seconds=started + self.time_limit - reserve - time.monotonic())
