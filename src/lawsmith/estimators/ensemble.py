"""The paper's pipeline: GINN-LP first and, unless that settles it, a secondary method."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import sympy
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from lawsmith.arrays import Vector, root_mean_square
from lawsmith.discovery.discover import adopted, discover
from lawsmith.discovery.findings import Findings
from lawsmith.estimators.base import (
    EquationRegressor,
    Explained,
    checked_data,
    knowledge_of,
    seed_of,
)
from lawsmith.estimators.columns import (
    Column,
    TakesGroups,
    described_data,
    in_column_names,
    needs_description,
    predictions,
)
from lawsmith.estimators.dates import Clocks, checked_inputs, counted
from lawsmith.estimators.ginnlp import GINNLP, PLAIN_NOISES
from lawsmith.estimators.nested import NestedGINN, check_effort
from lawsmith.expression.formula import name
from lawsmith.expression.structure import is_laurent
from lawsmith.expression.symbolic import complexity, from_sympy
from lawsmith.fitting.budget import deadline_in, watched
from lawsmith.fitting.data import Data
from lawsmith.fitting.score import description_length
from lawsmith.search.engine import settles
from lawsmith.search.tuning import FIRST_STAGE_SHARE

NATS_PER_NODE = 1.5  # For an equation from elsewhere, of which only the formula is known.


class Ensemble(TakesGroups, Explained):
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
        The first stage. It is copied and seeded as the secondary is. None means `GINNLP()`, which
        gives up early on a law of another kind if a `NestedGINN` follows.
    gate : {"evidence", "exponents"}, default="evidence"
        "exponents" is the paper's test: the first stage's equation if its exponents are all
        whole, and otherwise the secondary's, which then works alone.
    noise : {"auto", "absolute", "relative", "robust", "lognormal", "poisson", "binomial"}
        The default, "auto", tells from the residuals and sets plainly bad rows aside, which
        `law_.outliers` lists. "robust" expects such rows, and the others keep every row. For
        "binomial", y is the share of successes and `sample_weight` the number of trials.
    time_limit : float, default=None
        A cap in seconds on both stages together.
    random_state : int, RandomState or None, default=None
    effort, n_jobs, warm_start
        As in `NestedGINN`, for a secondary that has them. `effort` multiplies its own.
    increasing, decreasing, positive, define, units
        As in `NestedGINN`, which the secondary must then be.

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

    clocks_: Clocks
    laurent_: Any
    secondary_: Any
    selected_: Any

    def __init__(
        self,
        secondary: Any = None,
        *,
        first: GINNLP | None = None,
        gate: str = "evidence",
        noise: str = "auto",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        effort: float = 1.0,
        n_jobs: int | None = None,
        warm_start: bool = False,
        increasing: str | Sequence[str] | None = None,
        decreasing: str | Sequence[str] | None = None,
        positive: bool = False,
        define: str | Sequence[str] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> None:
        self.secondary = secondary
        self.first = first
        self.gate = gate
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state
        self.effort = effort
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.increasing = increasing
        self.decreasing = decreasing
        self.positive = positive
        self.define = define
        self.units = units

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        by: Column | Sequence[str] | None = None,
        sigma: Column | None = None,
        sigma_of: Mapping[str, Column] | None = None,
        subject: Column | None = None,
        replicates: Sequence[str] | None = None,
    ) -> Self:
        """Find the equation. A row's `sample_weight` multiplies its squared error.

        `by` has each row's group, `subject` its individual, `sigma` the standard uncertainty of y,
        and `sigma_of` those of features. Each is a column's name, or a value for each row; `by` may
        list several columns. `replicates` are columns of X that together are the target, which y
        then only names. With any of these, with text columns, or with a y that holds limits such
        as "<2", the stages are not kept: `law_` is the model, and `selected_` is None.
        """
        with watched():
            is_bare = by is None and sigma is None and subject is None
            if is_bare and not (sigma_of or replicates or needs_description(X, y)):
                return self.fit_after(self.first_stage(), X, y, sample_weight)
            deadline = deadline_in(self.time_limit)
            data = described_data(
                self, X, y, sample_weight, by, sigma, sigma_of, subject, replicates
            )
            search = self._prepared(self._nested("Labels, limits and uncertainties"), None)
            state = getattr(self, "state_", None) if self.warm_start else None
            found = discover(data, knowledge_of(search), search.searcher(deadline), state)
        self._keep(data, lambda: found)
        self._views["law"], self.state_ = found.law, found.state
        self.laurent_, self.secondary_, self.selected_ = None, None, None
        return self

    def _nested(self, needing: str) -> NestedGINN:
        given = NestedGINN() if self.secondary is None else self.secondary
        if not isinstance(given, NestedGINN) or self.gate != "evidence":
            raise ValueError(f"{needing} need the default gate, and NestedGINN for a secondary.")
        return given

    def first_stage(self) -> GINNLP:
        """Not yet fitted. The workflow trains many as one batch, and then calls `fit_after`."""
        if not (self.first is None or isinstance(self.first, GINNLP)):
            raise TypeError(f"The first stage must be a GINNLP, not {self.first!r}.")
        seconds = self.time_limit and FIRST_STAGE_SHARE * self.time_limit
        return self._prepared(GINNLP() if self.first is None else self.first, seconds)

    def fit_after(
        self, first: GINNLP, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None
    ) -> Self:
        started, data = time.monotonic(), checked_data(self, X, y, weights)
        if not (self.secondary is None or hasattr(self.secondary, "sympy")):
            raise TypeError(f"The secondary, {self.secondary!r}, has no sympy() method.")
        if self.gate not in ("evidence", "exponents"):
            raise ValueError(f'gate must be "evidence" or "exponents", not {self.gate!r}.')
        check_effort(self.effort)
        goes_on = self.warm_start and hasattr(self, "selected_")
        if goes_on and data.fingerprint != self._fingerprint:
            raise ValueError(
                "The earlier search had other rows, columns or noise, so it cannot go on."
            )
        given = NestedGINN() if self.secondary is None else self.secondary
        if self.increasing or self.decreasing or self.positive or self.define:
            given = self._nested("increasing, decreasing, positive and define")
        by_exponents = self.gate == "exponents"
        # NestedGINN has the first stage's equation among its own candidates.
        builds_on = isinstance(given, NestedGINN) and not by_exponents
        table = counted(X, self.clocks_)
        table = table if hasattr(self, "feature_names_in_") else np.asarray(table, dtype=float)
        target: Any = y if isinstance(y, pd.Series) else np.ravel(np.asarray(y, dtype=float))
        if not hasattr(first, "result_"):
            first.fit_as_stage(table, target, weights, hasty=builds_on and self.first is None)
        secondary, selected = None, first
        is_settled = first.result_.is_settled and not data.family
        if is_settled and builds_on:
            nested = self._prepared(given, None)
            known, searcher = knowledge_of(nested), nested.searcher(None, first.result_)
            is_settled = settles(
                first.result_, replace(searcher, limits=known.limits(data)).problem(data)
            )
            if is_settled:
                first.adopt(data, discover(data, known, searcher))
        if not (is_laurent(first.result_.equation) if by_exponents else is_settled):
            left = self.time_limit and max(started + self.time_limit - time.monotonic(), 1e-3)
            secondary = self._prepared(given, left)
            if isinstance(secondary, NestedGINN):
                if goes_on and isinstance(self.secondary_, NestedGINN):
                    secondary.set_params(warm_start=True).adopt(data, self.secondary_.result_)
                stage = {"first": first.result_ if builds_on else None, "outer": data}
                secondary.fit_as_stage(table, target, weights, **stage)
            else:
                secondary.fit(
                    table, target, **({} if weights is None else {"sample_weight": weights})
                )
            rows = table, np.asarray(target, float), weights
            if builds_on or by_exponents or _length(secondary, *rows) < _length(first, *rows):
                selected = secondary
        self._keep(data, partial(_findings_of, selected, data))
        self.laurent_, self.secondary_, self.selected_ = first, secondary, selected
        return self

    def sympy(self) -> sympy.Expr:
        """The equation, in the frame's column names, or in x0, x1, … for an array."""
        check_is_fitted(self, "selected_")
        return in_column_names(self.law_) if self.selected_ is None else self.selected_.sympy()

    def predict(
        self, X: ArrayLike, by: ArrayLike | None = None, subject: ArrayLike | None = None
    ) -> Vector:
        """The value of `sympy()` on each row. `by` has the groups, unless X has their column."""
        check_is_fitted(self, "selected_")
        if self.selected_ is None:
            return predictions(self, self.law_, X, by, subject)
        if by is not None:
            raise ValueError("The model was fitted without groups, so predict takes no by=.")
        inputs = checked_inputs(self, X)
        is_named = hasattr(self, "feature_names_in_")
        return self.selected_.predict(counted(X, self.clocks_) if is_named else inputs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selected_")

    def _prepared(self, given: Any, seconds: float | None) -> Any:
        stage = clone(given, safe=False)
        own = stage.get_params() if hasattr(stage, "get_params") else {}
        if own.get("random_state", 0) is None:
            stage.set_params(random_state=seed_of(self.random_state))
        if (
            own.get("noise") == "auto"
            and self.noise != "auto"
            and (self.noise in PLAIN_NOISES or isinstance(stage, NestedGINN))
        ):
            stage.set_params(noise=self.noise)
        if "time_limit" in own and seconds is not None:
            stage.set_params(time_limit=min(seconds, own["time_limit"] or math.inf))
        if isinstance(stage, NestedGINN):
            known = ("increasing", "decreasing", "positive", "define", "units")
            stage.set_params(**{key: value for key in known if (value := getattr(self, key))})
        if "effort" in own:
            stage.set_params(effort=own["effort"] * self.effort)
        if "n_jobs" in own and self.n_jobs is not None:
            stage.set_params(n_jobs=self.n_jobs)
        return stage


def _findings_of(selected: Any, data: Data) -> Findings:
    if not isinstance(selected, EquationRegressor):
        symbols = dict(zip(data.names, map(name, data.symbols), strict=False))
        return adopted(from_sympy(selected.sympy()).substituted(symbols), data)
    found = selected._findings()
    return found if found.state else adopted(selected.result_, data)


def _length(model: Any, X: ArrayLike, y: Vector, weights: Any) -> float:
    """The description length of any regressor's equation; infinite if it is undefined on a row."""
    expression, root = model.sympy(), np.sqrt(1 if weights is None else np.asarray(weights))
    with np.errstate(all="ignore"):
        misses = root * (y - np.ravel(model.predict(X)))
        if not np.isfinite(misses).all():
            return math.inf
        loss = (root_mean_square(misses) / root_mean_square(root * y)) ** 2 if misses.any() else 0.0
    free = len(expression.atoms(sympy.Float))
    return description_length(loss, len(y), free, NATS_PER_NODE * complexity(expression))
