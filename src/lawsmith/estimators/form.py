"""A form of the user's own as a scikit-learn regressor."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lawsmith.arrays import Vector
from lawsmith.estimators.base import Explained, checked_data, seed_of
from lawsmith.expression.formula import name
from lawsmith.expression.symbolic import to_sympy
from lawsmith.fitting.budget import deadline_in
from lawsmith.inference.data import NOISES
from lawsmith.law.analysis import form_law
from lawsmith.law.law import Law


class FormRegressor(Explained):
    """Fit the constants of a given formula. They are never snapped.

    Parameters
    ----------
    form : str
        Parsed, never executed. A name that is no column is a constant. It may have a left-hand
        side, as in "log(y) = a + b*x"; the target has its series' name, or else y.
    start : dict of name -> float, default=None
        Where to begin. Other starts are tried too, and are kept only if they fit better.
    noise : {"absolute", "relative", "robust", "poisson", "binomial"}, default="absolute"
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
        if self.noise not in NOISES[1:]:
            raise ValueError(f"noise must be one of {NOISES[1:]}, not {self.noise!r}.")
        data = checked_data(self, X, y, sample_weight)
        settings = deadline_in(self.time_limit), seed_of(self.random_state)
        self._law = form_law(self.form, self.start or {}, data, *settings)
        return self

    @property
    def law_(self) -> Law:
        check_is_fitted(self)
        return self._law

    def sympy(self) -> sympy.Expr:
        """The equation, solved for the target."""
        own = {column.symbol: name(column.name) for column in self.law_.features}
        return to_sympy(self.law_.formula.substituted(own))

    def predict(self, X: ArrayLike) -> Vector:
        check_is_fitted(self)
        return self.law_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_law")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # The form need not suit scikit-learn's test rows.
        return tags
