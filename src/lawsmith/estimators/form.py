"""A form of the user's own as a scikit-learn regressor."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from lawsmith.arrays import Vector
from lawsmith.discovery.discover import discover
from lawsmith.estimators.base import Explained, knowledge_of, seed_of
from lawsmith.estimators.columns import (
    Column,
    TakesGroups,
    described_data,
    in_column_names,
    predictions,
)
from lawsmith.estimators.nested import check_effort
from lawsmith.fitting.budget import deadline_in, watched
from lawsmith.search.problem import Limits
from lawsmith.search.searcher import Searcher


class FormRegressor(TakesGroups, Explained):
    """Fit the constants of a given formula. They are never snapped.

    Parameters
    ----------
    form : str or list of str
        Several are compared, and the best is kept. A form is parsed, never executed. A name that
        is no column is a constant. It may have a left-hand side, as in "log(y) = a + b*x"; the
        target has its series' name, or else y. A search fills each unknown part, written
        ?(x, z), with a function of those columns.
    start : dict of name -> float, default=None
        Where to begin. Other starts are tried too, and are kept only if they fit better.
    noise : {"auto", "absolute", "relative", "robust", "lognormal", "poisson", "binomial"}
        As in `Ensemble`. "absolute" is plain least squares. The default, None, is "auto", except
        that a whole form takes a y of 0s and 1s for numbers.
    time_limit : float, default=None
        Seconds after which no further start is tried.
    random_state : int, RandomState or None, default=0
    bounds : dict of name -> (low, high), default=None
        None leaves an end open.
    shared : str or list of str, default=None
        With groups, the constants that do not differ.
    random : str or list of str, default=None
        With subjects, the constants that vary between them. By default the rows decide.
    derive : str or list of str, default=None
        Values such as "half_life = log(2)/k", which `law_.derived` then holds.
    profile : bool, default=False
        Whether to make profile intervals also for many constants or rows.
    effort, increasing, decreasing, positive, define, units
        As in `NestedGINN`.

    Examples
    --------
    >>> x = np.arange(1.0, 9.0)[:, None]
    >>> model = FormRegressor("a*(1 - exp(-k*x0))").fit(x, 5 * (1 - np.exp(-0.3 * x[:, 0])))
    >>> model.verdict_, model.constants_["value"].round(6).tolist()
    ('exact', [5.0, 0.3])
    """

    def __init__(
        self,
        form: str | Sequence[str],
        *,
        start: Mapping[str, float] | None = None,
        noise: str | None = None,
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
        shared: str | Sequence[str] | None = None,
        random: str | Sequence[str] | None = None,
        effort: float = 1.0,
        increasing: str | Sequence[str] | None = None,
        decreasing: str | Sequence[str] | None = None,
        positive: bool = False,
        define: str | Sequence[str] | None = None,
        units: Mapping[str, str] | None = None,
        derive: str | Sequence[str] | None = None,
        profile: bool = False,
    ) -> None:
        self.form = form
        self.start = start
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state
        self.bounds = bounds
        self.shared = shared
        self.random = random
        self.effort = effort
        self.increasing = increasing
        self.decreasing = decreasing
        self.positive = positive
        self.define = define
        self.units = units
        self.derive = derive
        self.profile = profile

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
        """A row's `sample_weight` multiplies its squared error. The others are as in `Ensemble`."""
        check_effort(self.effort)
        data, known = (
            described_data(self, X, y, sample_weight, by, sigma, sigma_of, subject, replicates),
            knowledge_of(self),
        )
        settings = seed_of(self.random_state), self.effort, 1, deadline_in(self.time_limit)
        with watched():
            found = discover(data, known, Searcher(Limits(), *settings))
        self._keep(data, lambda: found)
        self._views["law"] = found.law
        return self

    def sympy(self) -> sympy.Expr:
        """The equation, solved for the target."""
        return in_column_names(self.law_)

    def predict(
        self, X: ArrayLike, by: ArrayLike | None = None, subject: ArrayLike | None = None
    ) -> Vector:
        return predictions(self, self.law_, X, by, subject)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "data_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # The form need not suit scikit-learn's test rows.
        return tags
