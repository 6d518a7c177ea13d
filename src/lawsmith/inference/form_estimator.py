"""A form of the user's own as a scikit-learn regressor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from lawsmith.arrays import Vector
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.regressor import checked_table, column_names, quiet_arithmetic, target_name
from lawsmith.inference.analysis import Data, analyse, weighted
from lawsmith.inference.curve import Curve, polished
from lawsmith.inference.face import Explained
from lawsmith.inference.form import read_form
from lawsmith.inference.form_fit import fit_form
from lawsmith.inference.law import Law


class FormRegressor(RegressorMixin, Explained):
    """Fit the constants of a given formula. They are never snapped.

    Parameters
    ----------
    form : str
        Parsed, never executed. A name that is no column is a constant. It may have a left-hand
        side, as in "log(y) = a + b*x"; the target has its series' name, or else y.
    start : dict of name -> float, default=None
        Where to begin. Other starts are tried too, and are kept only if they fit better.
    noise : {"absolute", "relative"}, default="absolute"
    time_limit : float, default=None
        Seconds after which no further start is tried.
    random_state : int, RandomState or None, default=0

    Examples
    --------
    >>> x = np.arange(1.0, 9.0)[:, None]
    >>> model = FormRegressor("a*(1 - exp(-k*x0))").fit(x, 5 * (1 - np.exp(-0.3 * x[:, 0])))
    >>> model.verdict_, model.constants_["value"].round(6).tolist()
    ('exact', [5.0, 0.3])
    """

    def __init__(
        self,
        form: str,
        *,
        start: Mapping[str, float] | None = None,
        noise: str = "absolute",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.form = form
        self.start = start
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A row's `sample_weight` multiplies its squared error."""
        inputs, target, weights = checked_table(self, X, y, sample_weight)
        if self.noise not in ("absolute", "relative"):
            raise ValueError(f'noise must be "absolute" or "relative", not {self.noise!r}.')
        kept, floor = weights > 0, 0.0 if self.noise == "relative" else None
        data = Data(
            inputs[kept], target[kept], np.sqrt(weights[kept]), column_names(self), target_name(y)
        )
        seed = check_random_state(self.random_state).randint(2**31)
        self._law = fit_own_form(
            self.form, self.start or {}, replace(data, noise_floor=floor), self.time_limit, seed
        )
        return self

    def sympy(self) -> sympy.Expr:
        """The equation, solved for the target."""
        own = {sympy.Symbol(c.symbol): sympy.Symbol(c.name) for c in self.law_.features}
        return self.law_.equation.xreplace(own)

    def predict(self, X: ArrayLike) -> Vector:
        check_is_fitted(self)
        return self.law_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def __sklearn_is_fitted__(self) -> bool:
        return self._law is not None


def fit_own_form(
    text: str,
    start: Mapping[str, float],
    data: Data,
    seconds: float | None,
    seed: int,
    jobs: int = 1,
) -> Law:
    form = read_form(text, [*data.names, data.target], data.symbols)
    if unknown := [name for name in start if name not in form.constants]:
        raise ValueError(
            f"The start names {unknown[0]}, but the form's constants are "
            f"{', '.join(form.constants) or 'none'}."
        )
    if not np.isfinite(np.array(list(start.values()), dtype=float)).all():
        raise ValueError(f"The start must be finite numbers, not {dict(start)}.")
    if len(data.y) <= len(form.constants):
        raise ValueError(
            f"{len(data.y)} rows are too few for the form's {len(form.constants)} constants."
        )
    with quiet_arithmetic():
        rows = data.rows(form.left)
        if (undefined := ~np.isfinite(rows.y * rows.weights)).any():
            raise ValueError(
                f"The left-hand side {form.left} is undefined on {undefined.sum()} rows, first "
                f"where {data.target} is {data.y[undefined][0]:g}."
            )
        curve = Curve(form.right, form.constants, np.ones(len(form.constants)))
        observed = Curve(sympy.Symbol("y"), (), np.empty(0))  # Sizes, until there is a fit.
        first = weighted(replace(rows, columns={"y": rows.y}), observed, data.noise_floor)
        budget, rng = Budget(seconds=seconds), np.random.default_rng(seed)
        curve = fit_form(curve, start, replace(rows, weights=first.weights), budget, rng)
        for _ in range(0 if data.noise_floor is None else 4):
            curve = polished(curve, weighted(rows, curve, data.noise_floor))
        if not np.isfinite(curve.misfit(rows)):
            raise ValueError(f"The form {text!r} is undefined on some of the rows.")
        law = analyse(curve, form.left, data, searched=False, jobs=jobs)
    lower_case = {symbol.lower(): symbol for symbol in data.symbols[:-1]}
    used = {column.symbol for column in law.used}
    return law.noted(
        *(
            f"{name} was fitted as a constant. The column is spelt {column}."
            for name in form.constants
            if (column := lower_case.get(name.lower())) and column not in used
        )
    )
