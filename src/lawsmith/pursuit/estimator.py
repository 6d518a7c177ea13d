"""Symbolic Pursuit as a scikit-learn regressor."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted
from sympy import Add, Expr, Symbol

from lawsmith.arrays import Matrix, Vector
from lawsmith.estimators.base import Typeset, checked_data, column_names
from lawsmith.estimators.dates import checked_inputs
from lawsmith.expression.symbolic import from_sympy
from lawsmith.expression.text import short_text
from lawsmith.fitting.budget import Budget, deadline_in
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.fitting.score import r_squared
from lawsmith.pursuit import local
from lawsmith.pursuit.black_box import query
from lawsmith.pursuit.fitting import Points, Settings, fit_terms
from lawsmith.pursuit.g_shapes import FAMILIES
from lawsmith.pursuit.linear import linear_surrogate
from lawsmith.pursuit.mixing import like, mixup, numeric_rows, require_numeric_columns
from lawsmith.pursuit.projection import PROJECTIONS
from lawsmith.pursuit.terms import number, total, unclipped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FEATURES = 200  # Back-fitting grows with the square of this.
HELD_OUT_SHARE = 0.2
MAX_FITTED_POINTS = 10_000  # More would not move a few hundred constants. The rest are held out.
LOW_FIDELITY = 0.9


class SymbolicPursuit(RegressorMixin, Typeset):
    """Explain a black box as f(x) ≈ c + Σ w_k G_k(s_k z_k^r_k), each z_k being affine in x.

    Parameters
    ----------
    max_terms : int, default=8
    families : list of (m, n, p, q), default=None
        The Meijer G-functions to choose from, out of the paper's five. None means all.
    ratio : float, default=0.9
        The paper's stopping ratio: a term is kept if it leaves less than this share of the loss.
    tolerance : float, default=1e-3
        Once the unexplained share of the variance is below this, a term must cut it tenfold.
    projection : {"affine", "clipped"}, default="affine"
        "affine" spreads the points over a curve's whole range; "clipped" is the paper's.
    named_functions : bool, default=True
        Whether exp, sin, log, a power and the like replace a G-function that fits no better.
    cancel_poles : bool, default=True
        Whether the lasso lowers a G-function's order where that fits as well.
    n_points : int, default=3000
        The mixup points that `explain` draws.
    time_limit : float, default=None
        Seconds after which no further term is begun.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    terms_ : list
        From the largest down. Each has `name`, `family`, `weight`, `direction`, `offset`, `low`
        and `high`, and gives SymPy expressions through `curve(z)` and `variable()`.
    intercept_ : float
    fidelity_, linear_fidelity_ : float
        R² of the formula, and of a linear surrogate, on the fifth of the points that is held out.

    References
    ----------
    Crabbé, Zhang, Zame and van der Schaar, "Learning outside the Black-Box: The pursuit of
    interpretable models", NeurIPS 2020.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(0, 1, (200, 3))
    >>> def black_box(X):
    ...     return np.exp(X[:, 0] - 2 * X[:, 1]) + np.sin(6 * X[:, 2])
    >>> [term.name for term in SymbolicPursuit(random_state=0).explain(black_box, X).terms_]
    ['sin', 'exp']
    """

    def __init__(
        self,
        *,
        max_terms: int = 8,
        families: Sequence[Sequence[int]] | None = None,
        ratio: float = 0.9,
        tolerance: float = 1e-3,
        projection: str = "affine",
        named_functions: bool = True,
        cancel_poles: bool = True,
        n_points: int = 3000,
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.max_terms = max_terms
        self.families = families
        self.ratio = ratio
        self.tolerance = tolerance
        self.projection = projection
        self.named_functions = named_functions
        self.cancel_poles = cancel_poles
        self.n_points = n_points
        self.time_limit = time_limit
        self.random_state = random_state

    def explain(self, predict: Any, X: ArrayLike, *, output: Any = None) -> Self:
        """Query a black box at mixup points of `X`, and fit its answers.

        `predict` is a function, a scikit-learn model or a torch module. Of a classifier, the
        probability of the second class is explained, or of the class that `output` names.
        """
        settings, rows = self._settings(), numeric_rows(X)
        rng = check_random_state(self.random_state)
        points = mixup(like(X, rows), self.n_points, random_state=rng)
        return self._fit(points, query(predict, points, output), rows, settings, rng)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit given values."""
        require_numeric_columns(X)
        return self._fit(X, y, None, self._settings(), check_random_state(self.random_state))

    def predict(self, X: ArrayLike) -> Vector:
        """The value of `sympy()`. Rows outside the training range get one warning."""
        check_is_fitted(self)
        rows = checked_inputs(self, X)
        self._warn_if_outside(rows)
        return self._values(rows)

    def sympy(self) -> Expr:
        """The formula, in the frame's column names, or in x0, x1, … for an array."""
        check_is_fitted(self)
        return Add(number(self.intercept_), *(term.curve(term.variable()) for term in self.terms_))

    def compact(self) -> tuple[Expr, dict[Symbol, Expr]]:
        """The formula in the new variables z1, z2, …, and each of those in the features."""
        pairs = list(zip(self._variables(), self.terms_, strict=True))
        formula = Add(number(self.intercept_), *(term.curve(z) for z, term in pairs))
        return formula, {z: term.variable() for z, term in pairs}

    def summary(self) -> str:
        """The compact formula to four digits, and how faithful it is."""
        pairs = list(zip(self._variables(), self.terms_, strict=True))
        lines = [f"f = {self.intercept_:.4g}"]
        lines += [
            f"  + {short_text(from_sympy(term.curve(z)))}".replace("+ -", "- ", 1)
            for z, term in pairs
        ]
        lines += [f"{z} = {short_text(from_sympy(term.variable()))}" for z, term in pairs]
        lines.append(
            f"Fidelity on held-out points: R² = {self.fidelity_:.4f}; "
            f"a linear surrogate has {self.linear_fidelity_:.4f}."
        )
        if constant := self._constant_columns:
            lines.append(f"Constant in these rows, and so left out: {', '.join(constant)}.")
        return "\n".join([*lines, *self._caution()])

    def plot(self) -> "Figure":
        """A Matplotlib figure of each term's curve and direction."""
        from lawsmith.pursuit.plot import plot_terms

        return plot_terms(self.terms_, [z.name for z in self._variables()], self._spreads)

    def taylor(self, x0: Any, order: int = 1, variables: str = "features") -> Expr:
        """The Taylor polynomial about a point, in the "features" or in the "z" of `compact`."""
        point = self._point(x0)
        check_scalar(order, "order", Integral, min_val=0, max_val=local.MAX_ORDER)
        if variables == "features":
            increments = [local.increment_in_features(term, point) for term in self.terms_]
        elif variables == "z":
            pairs = zip(self._variables(), self.terms_, strict=True)
            increments = [z - float(unclipped(term, point)) for z, term in pairs]
        else:
            raise ValueError(f'variables must be "features" or "z", not {variables!r}.')
        value = float(self._values(point[None])[0])
        return local.taylor_series(self.terms_, point, value, order, increments)

    def importances(self, x0: Any) -> pd.Series:
        """The slope ∂f/∂x_j of each feature at a point, in the user's units."""
        point = self._point(x0)
        return pd.Series(local.gradient(self.terms_, point), index=column_names(self))

    def interactions(self, x0: Any) -> pd.DataFrame:
        """∂²f/∂x_i∂x_j for each pair of features at a point."""
        point, names = self._point(x0), column_names(self)
        return pd.DataFrame(local.hessian(self.terms_, point), index=names, columns=names)

    def _fit(
        self, X: Any, y: Any, rows: Matrix | None, settings: Settings, seeds: np.random.RandomState
    ) -> Self:
        data = checked_data(self, X, y, None, MAX_FEATURES)
        inputs, target = data.X, data.y
        budget = Budget(deadline_in(self.time_limit))
        rng = np.random.default_rng(seeds.randint(2**31))
        order = rng.permutation(len(target))
        count = min(round((1 - HELD_OUT_SHARE) * len(target)), MAX_FITTED_POINTS)
        # A handful of rows cannot spare any.
        parts = (order, order) if len(target) < 10 else (order[:count], order[count:])
        fitted, held_out = (Points(inputs[part], target[part]) for part in parts)
        rows = inputs if rows is None else rows
        self._lowest, self._highest = rows.min(axis=0), rows.max(axis=0)
        extent = np.vstack([inputs[order[: 2 * MAX_FITTED_POINTS]], _outermost(rows)])
        names = column_names(self)
        with quiet_arithmetic():
            self._spreads = np.array([_spread(column) for column in rows.T])
            self.intercept_, self.terms_ = fit_terms(
                fitted, held_out, extent, names, settings, budget, rng
            )
            self.fidelity_ = r_squared(held_out.y, self._values(held_out.X))
            plane = linear_surrogate(fitted.X, fitted.y)
            self.linear_fidelity_ = r_squared(held_out.y, plane(held_out.X))
        for caution in self._caution():
            warnings.warn(caution, stacklevel=3)
        return self

    def _settings(self) -> Settings:
        check_scalar(self.max_terms, "max_terms", Integral, min_val=1, max_val=50)
        check_scalar(self.ratio, "ratio", Real, min_val=0, max_val=1, include_boundaries="right")
        check_scalar(self.tolerance, "tolerance", Real, min_val=0, max_val=1)
        if self.projection not in PROJECTIONS:
            raise ValueError(f'projection must be "affine" or "clipped", not {self.projection!r}.')
        given = FAMILIES if self.families is None else self.families
        chosen = [tuple(np.ravel(family).tolist()) for family in given]
        if not chosen or not set(chosen) <= set(FAMILIES):
            raise ValueError(f"families must be a list out of {FAMILIES}, not {self.families!r}.")
        return Settings(
            self.max_terms,
            [family for family in FAMILIES if family in chosen],
            self.ratio,
            self.tolerance,
            self.projection,
            bool(self.named_functions),
            bool(self.cancel_poles),
        )

    def _values(self, rows: Matrix) -> Vector:
        return total(self.intercept_, self.terms_, rows)

    def _variables(self) -> list[Symbol]:
        check_is_fitted(self)
        letter, numbers = "z", range(1, len(self.terms_) + 1)
        while {f"{letter}{k}" for k in numbers} & set(column_names(self)):
            letter += "z"
        return [Symbol(f"{letter}{k}") for k in numbers]

    def _point(self, x0: Any) -> Vector:
        check_is_fitted(self)
        names = column_names(self)
        if isinstance(x0, pd.DataFrame) and len(x0) == 1:
            x0 = x0.iloc[0]
        if isinstance(x0, Mapping) or (
            isinstance(x0, pd.Series) and hasattr(self, "feature_names_in_")
        ):
            if missing := [name for name in names if name not in x0]:
                raise ValueError(f"The point has no value for {', '.join(missing)}.")
            x0 = [x0[name] for name in names]
        point = np.asarray(x0, dtype=float).ravel()
        if len(point) != len(names) or not np.isfinite(point).all():
            raise ValueError(
                f"The point must be {len(names)} finite numbers, one for each feature."
            )
        self._warn_if_outside(point[None])
        return point

    def _warn_if_outside(self, rows: Matrix) -> None:
        outside = (rows < self._lowest) | (rows > self._highest)
        if outside.any():
            columns = np.array(column_names(self))[outside.any(axis=0)]
            warnings.warn(
                f"{outside.any(axis=1).sum()} of {len(rows)} rows lie outside the training range "
                f"of {', '.join(columns)}. The formula was not fitted there.",
                stacklevel=3,
            )

    @property
    def _constant_columns(self) -> list[str]:
        return np.array(column_names(self))[self._lowest == self._highest].tolist()

    def _caution(self) -> list[str]:
        if self.fidelity_ >= LOW_FIDELITY:
            return []
        return [
            f"Low fidelity: the formula explains only {max(self.fidelity_, 0):.0%} of the "
            "variation at held-out points. Do not read it as an account of the black box."
        ]


def _outermost(rows: Matrix) -> Matrix:
    """The rows at the ends of each feature's range, and a bounded share of the others."""
    ends = np.concatenate([rows.argmin(axis=0), rows.argmax(axis=0)])
    return np.vstack([rows[ends], rows[:: len(rows) // MAX_FITTED_POINTS + 1]])


def _spread(column: Vector) -> float:
    return float(np.hypot.reduce(column - column.mean()) / np.sqrt(len(column)))
