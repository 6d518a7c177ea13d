"""What the estimators share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from sympy import Expr

from lawsmith.arrays import Vector
from lawsmith.discovery.discover import adopted
from lawsmith.discovery.findings import Findings
from lawsmith.estimators.dates import checked_inputs, clocks_for, counted, duration_unit
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import Formula, name, nan_where_undefined, values
from lawsmith.expression.symbolic import from_sympy, to_sympy
from lawsmith.expression.text import short_text
from lawsmith.fitting.data import NOISES, Data
from lawsmith.fitting.families import FAMILIES
from lawsmith.law.description import DIGITS
from lawsmith.law.law import Law
from lawsmith.law.others import require_alternative
from lawsmith.models.form import has_holes
from lawsmith.models.knowledge import Knowledge
from lawsmith.quantities.units import unit_of
from lawsmith.search.problem import Result

MIN_ROWS = 3  # Any two rows lie on a line, so they are no evidence of a law.
MAX_FEATURES = 500  # Candidate terms grow with the square of this.
# Kept back from a time limit, for the last fit to every row.
CLOSING_SECONDS, CLOSING_SECONDS_PER_ROW = 0.05, 1e-6


def column_names(estimator: Any) -> list[str]:
    default = [f"x{feature}" for feature in range(estimator.n_features_in_)]
    return list(getattr(estimator, "feature_names_in_", default))


def seed_of(random_state: Any) -> int:
    drawn = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else drawn.randint(2**31))


def checked_data(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    max_features: int = MAX_FEATURES,
) -> Data:
    """A copy of the rows that have any weight, or an error that says what is wrong with them."""
    limit, noise = estimator.time_limit, getattr(estimator, "noise", "auto")
    if noise is None and hasattr(estimator, "form"):
        is_binary = y is not None and np.isin(np.asarray(y), (0, 1)).all()
        noise = "absolute" if is_binary and not has_holes(str(estimator.form)) else "auto"
    if not (limit is None or (isinstance(limit, Real) and float(limit) > 0)):
        raise ValueError(f"time_limit must be a positive number of seconds, not {limit!r}.")
    if noise not in NOISES:
        raise ValueError(f"noise must be one of {NOISES}, not {noise!r}.")
    if y is not None and np.asarray(y).dtype.kind in "mM":
        raise ValueError(
            "y holds dates or durations. Give it as numbers, in a unit of your choice."
        )
    estimator.clocks_ = clocks = clocks_for(X)
    inputs, target = validate_data(
        estimator,
        counted(X, clocks),
        y,
        dtype=np.float64,
        y_numeric=True,
        ensure_min_samples=MIN_ROWS,
    )
    target = check_array(target, ensure_2d=False, dtype=np.float64, input_name="y")
    if inputs.shape[1] > max_features:
        raise ValueError(f"X has {inputs.shape[1]} columns; the limit is {max_features}.")
    given: Any = 1.0 if sample_weight is None else sample_weight
    weights = np.full(len(target), float(given)) if isinstance(given, Real) else given
    weights = check_array(
        weights, ensure_2d=False, dtype=float, input_name="sample_weight", ensure_non_negative=True
    )
    if weights.shape != target.shape:
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {target.shape}!")
    if not (kept := weights > 0).any():
        raise ValueError("Every sample_weight is zero, so there are no rows to fit.")
    label = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "y"
    if noise in ("poisson", "binomial"):
        impossible = kept & ((target < 0) | (target > FAMILIES[noise].high))
        if impossible.any():
            row, kind = impossible.argmax(), "count" if noise == "poisson" else "share from 0 to 1"
            raise ValueError(f"y is {target[row]:g} in row {row}; {noise} noise needs a {kind}.")
        if not target[kept].any() or (noise == "binomial" and (target[kept] == 1).all()):
            raise ValueError(f"y is {target[kept][0]:g} in every row, so there is nothing to fit.")
    rows = inputs[kept], target[kept], np.sqrt(weights[kept])
    data = Data.of(*rows, column_names(estimator), label, noise, np.flatnonzero(kept))
    units = dict(getattr(estimator, "units", None) or {})
    for column, text in units.items():
        if column not in (*data.names, data.target_name, *getattr(estimator, "apart_", ())):
            raise ValueError(
                f"units names {column!r}, which is neither a column nor {data.target_name!r}."
            )
        if not unit_of(text):
            raise ValueError(
                f"{text!r}, for {column!r}, is not a unit, or could be several. Spell it out."
            )
    units |= {
        data.names[k]: duration_unit(data.names[k]) for k, clock in clocks.items() if not clock
    }
    dated = {data.names[k]: clock for k, clock in clocks.items() if clock}
    return replace(data, stated_units=units, clocks=dated)


def knowledge_of(estimator: Any) -> Knowledge:
    """From the parameters of the same names. One name may stand for a list of them."""
    given = {each.name: getattr(estimator, each.name, None) for each in fields(Knowledge)}
    for key in ("shared", "random", "increasing", "decreasing", "define", "derive"):
        given[key] = [given[key]] if isinstance(given[key], str) else given[key]
    return Knowledge(**{key: value for key, value in given.items() if value is not None})


class Typeset(BaseEstimator):
    """In a notebook, a fitted estimator shows as its equation."""

    def _repr_latex_(self) -> str | None:
        if not self._has_equation():
            return None
        return f"${as_latex(from_sympy(self.sympy()), {}, digits=DIGITS)}$"

    def _repr_html_(self) -> str | None:  # A notebook would prefer it to the mathematics.
        return None if self._has_equation() else super()._repr_mimebundle_().get("text/html")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if not self._has_equation():
            return super()._repr_mimebundle_(**options)
        text = short_text(from_sympy(self.sympy()), DIGITS)
        return {"text/plain": text, "text/latex": self._repr_latex_()}

    def _has_equation(self) -> bool:
        try:
            check_is_fitted(self)
        except ValueError:
            return False
        return True


class Explained(RegressorMixin, Typeset, ABC):
    """What is worked out from the training rows waits until it is asked for, or until a pickle is
    made. A pickle is passed on, so it holds those views and never the rows.
    """

    data_: Data
    _views: dict[Hashable, Any]
    _findings: Callable[[], Findings]

    @property
    def law_(self) -> Law:
        """The `Law`: the equation with its errors and alternatives, to print, save or export."""
        return self._view("law", lambda: self._findings().law)

    @property
    def verdict_(self) -> str:
        """One of "exact", "consistent", "approximate" and "none"."""
        return self.law_.verdict

    @property
    def constants_(self) -> pd.DataFrame:
        """`name`, `value`, `stderr`, `snapped_to`; any `group`, `unit`, `bound` or `spread`; and
        the `interval`.
        """
        table, keys = (
            [vars(each) | {"interval": each.interval} for each in self.law_.constants],
            ("group", "unit", "bound", "spread"),
        )
        more = [key for key in keys if any(row[key] is not None for row in table)]
        return pd.DataFrame(
            table, columns=["name", "value", "stderr", "snapped_to", *more, "interval"]
        )

    def pick(self, number: int) -> Law:
        """The alternative of this number as a `Law` of its own, with its own errors and verdict."""
        require_alternative(number, len(self.law_.alternatives))
        return self._view(number, lambda: self._findings().pick(number)) if number else self.law_

    @property
    def _fingerprint(self) -> str:
        return self._view("fingerprint", lambda: self.data_.fingerprint)

    def _keep(self, data: Data, findings: Callable[[], Findings]) -> None:
        self.data_, self._findings, self._views = data, cache(findings), {}

    def _view(self, key: Hashable, worked_out: Callable[[], Any]) -> Any:
        check_is_fitted(self)
        if key not in self._views:
            if not len(self.data_.y):
                raise ValueError(
                    "That needs the training rows, which a pickle lacks. Fit it again."
                )
            self._views[key] = worked_out()
        return self._views[key]

    def __getstate__(self) -> dict[str, Any]:
        if not hasattr(self, "data_"):
            return super().__getstate__()
        for view in ("_fingerprint", "_formula", "front_", "law_"):
            with suppress(ValueError):  # A fit that cannot be analysed still predicts.
                getattr(self, view, None)
        for each in self._views["law"].alternatives if "law" in self._views else ():
            with suppress(ValueError):
                self.pick(each.number)
        return super().__getstate__() | {"data_": self.data_.take(np.arange(0)), "_findings": None}


class EquationRegressor(Explained):
    """A regressor whose model is one equation. A method fills in `_search`."""

    time_limit: float | None
    random_state: int | np.random.RandomState | None

    @abstractmethod
    def _search(self, data: Data, deadline: float | None, **stage: Any) -> Result | Findings:
        """The equation for the training rows."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the equation. A row's `sample_weight` multiplies its squared error."""
        return self.fit_as_stage(X, y, sample_weight)

    def fit_as_stage(
        self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None, **stage: Any
    ) -> Self:
        """For `Ensemble`, which tells a method what comes before or after it."""
        started = time.monotonic()
        data, deadline = checked_data(self, X, y, weights), None
        if self.time_limit is not None:
            reserve = CLOSING_SECONDS + CLOSING_SECONDS_PER_ROW * len(data.y)
            deadline = started + max(self.time_limit - reserve, self.time_limit / 2)
        return self.adopt(data, self._search(data, deadline, **stage))

    def adopt(self, data: Data, found: Result | Findings) -> Self:
        if isinstance(found, Findings):
            assert found.result
            self._keep(data, lambda: found)
            self.result_ = found.result
        else:
            self._keep(data, lambda: adopted(found, data))
            self.result_, self._views["formula"] = found, found.formula(data.symbols[:-1])
        return self

    @property
    def _formula(self) -> Formula:
        return self._view("formula", lambda: self._findings().formula)

    def sympy(self) -> Expr:
        """The equation, in the frame's column names, or in x0, x1, … for an array."""
        formula, data = self._formula, self.data_
        names = dict(zip(data.symbols, map(name, data.names), strict=False))
        return to_sympy(formula.substituted(names))

    def predict(self, X: ArrayLike) -> Vector:
        """The value of `sympy()` on each row; NaN, with one warning, where it is undefined."""
        formula, inputs = self._formula, checked_inputs(self, X)
        columns = dict(zip(self.data_.symbols, inputs.T, strict=False))
        return nan_where_undefined(values(formula, columns, len(inputs)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")
