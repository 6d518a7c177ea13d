"""The nested network as a scikit-learn regressor."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from lawsmith.arrays import norm
from lawsmith.discovery.discover import discover
from lawsmith.discovery.findings import Findings
from lawsmith.estimators.base import EquationRegressor, knowledge_of, seed_of
from lawsmith.expression.formula import values
from lawsmith.expression.symbolic import complexity, to_sympy
from lawsmith.fitting.budget import watched
from lawsmith.fitting.data import Data
from lawsmith.fitting.leaderboard import front
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.search.problem import DEFAULT_COMPLEXITY, Limits, Result
from lawsmith.search.searcher import Searcher
from lawsmith.search.workers import usable_cores

FRONT_ROWS = 1000  # Enough for two digits of an error.
MAX_ALTERNATIVES, FRONT_GAIN, FINEST_ERROR = 25, 0.02, 1e-13


def check_effort(effort: float) -> None:
    if not (isinstance(effort, Real) and 0 < effort < np.inf):
        raise ValueError(f"effort must be a positive number, not {effort!r}.")


class NestedGINN(EquationRegressor):
    """Recover a law by stacking power-term blocks.

        Sum  = Term + Term + ...
        Term = c · Π x_j^w_j · Π f(Sum)^v

    The search ends when a small equation reaches the noise floor, or when its work is spent.

    Parameters
    ----------
    functions : collection of str, default=None
        Which f may appear, out of exp, log, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh,
        max, step and abs. None allows them all. Quotients, roots and real powers always may.
    max_complexity : int, default=80
        The most operators, constants and features that the equation may have.
    effort : float, default=1.0
        Multiplies the budget of work. At 1, a search that finds no law takes about half a minute.
    noise : {"auto", "absolute", "relative", "robust", "lognormal", "poisson", "binomial"}
        The default, "auto", tells from the residuals and sets plainly bad rows aside, which
        `law_.outliers` lists. "robust" expects such rows, and the others keep every row. For
        "binomial", y is the share of successes and `sample_weight` the number of trials.
    time_limit : float, default=None
        A cap in seconds, after which the best equation so far is returned.
    random_state : int, RandomState or None, default=None
        One seed gives one equation, unless `time_limit` cuts the search short.
    n_jobs : int, default=None
        Processes that play rounds side by side. None is one, and -1 is one for each core. The
        equation is the same for any number.
    warm_start : bool, default=False
        Whether a further `fit` to the same rows goes on with the last search: it finishes one
        that was cut short, and gives a finished one `effort` more.
    increasing, decreasing : str or list of str, default=None
        Columns with which the law never falls, or never rises, over the whole range of the data.
    positive : bool, default=False
        Whether the law is never negative there.
    define : str or list of str, default=None
        Shapes of your own, such as "f(u) = u/(1 + u**2)".
    units : dict of name -> str, default=None
        Of columns and of the target, beside those in names such as "T (K)".

    Attributes
    ----------
    front_ : pandas.DataFrame
        The best equation of each size: `complexity`, `error` (RMS, relative to the target's),
        `equation`, and whether it was `selected`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 3, (200, 3))
    >>> NestedGINN(random_state=0).fit(X, X[:, 0] * np.exp(-X[:, 1] / X[:, 2])).sympy()
    x0*exp(-x1/x2)
    """

    def __init__(
        self,
        *,
        functions: Collection[str] | None = None,
        max_complexity: int = DEFAULT_COMPLEXITY,
        effort: float = 1.0,
        noise: str = "auto",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        warm_start: bool = False,
        increasing: str | Sequence[str] | None = None,
        decreasing: str | Sequence[str] | None = None,
        positive: bool = False,
        define: str | Sequence[str] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> None:
        self.functions = functions
        self.max_complexity = max_complexity
        self.effort = effort
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.increasing = increasing
        self.decreasing = decreasing
        self.positive = positive
        self.define = define
        self.units = units

    def _search(
        self,
        data: Data,
        deadline: float | None,
        first: Result | None = None,
        outer: Data | None = None,
        **_: Any,
    ) -> Findings:
        """`outer` are the rows as an `Ensemble` has them, with their dates and their units."""
        if outer:
            units = {**outer.stated_units, **data.stated_units}
            data = replace(data, stated_units=units, clocks=outer.clocks)
        state = self.result_.state if self.warm_start and hasattr(self, "result_") else None
        with watched():
            return discover(data, knowledge_of(self), self.searcher(deadline, first), state)

    def searcher(self, deadline: float | None, first: Result | None = None) -> Searcher:
        check_effort(self.effort)
        check_scalar(self.max_complexity, "max_complexity", Integral, min_val=1)
        jobs = check_scalar(1 if self.n_jobs is None else self.n_jobs, "n_jobs", Integral)
        if not jobs:
            raise ValueError("n_jobs must not be 0.")
        jobs = jobs if jobs > 0 else max(usable_cores() + 1 + jobs, 1)
        return Searcher(Limits(), seed_of(self.random_state), self.effort, jobs, deadline, first)

    @property
    def front_(self) -> pd.DataFrame:
        return self._view("front", self._front).copy()

    def _front(self) -> pd.DataFrame:
        with quiet_arithmetic():
            few = self.data_.at_most(FRONT_ROWS)
            rows = few.for_search().with_origins(tuple(self.result_.frame.origins.values()))
            fits = front((Fit(each, rows, 0) for each in self.result_.met), FRONT_GAIN)
            predicted = values(self._formula, few.columns, len(few.y))
            error = norm(few.weights * (few.y - predicted)) / (norm(few.weights * few.y) or 1.0)
        chosen = complexity(equation := self.sympy()), error, equation, True
        others = [
            (complexity(equation), fit.loss**0.5, equation, False)
            for fit in fits[:MAX_ALTERNATIVES]
            for equation in [to_sympy(self.result_.formula(self.data_.names, fit.equation))]
        ]
        others = [own for own in others if chosen[0] != own[0] <= self.max_complexity]
        best = front([chosen, *others], 0, itemgetter(0), lambda own: max(own[1], FINEST_ERROR))
        entries = sorted({chosen, *best}, key=itemgetter(0))
        return pd.DataFrame(entries, columns=["complexity", "error", "equation", "selected"])
