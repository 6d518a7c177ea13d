"""The nested network as a scikit-learn regressor."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from lawsmith.estimators.base import EquationRegressor, knowledge_of, seed_of
from lawsmith.expression.symbolic import complexity, to_sympy
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.inference.data import Data
from lawsmith.inference.searcher import Searcher
from lawsmith.search.engine import search
from lawsmith.search.problem import DEFAULT_COMPLEXITY, Result
from lawsmith.search.workers import usable_cores

FRONT_ROWS = 1000  # Enough for two digits of an error.
MAX_ALTERNATIVES = 25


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
    noise : {"auto", "absolute", "relative", "robust", "poisson", "binomial"}, default="auto"
        "auto" tells from the residuals, and sets plainly bad rows aside; "robust" expects such
        rows, and the others keep every row. For "binomial", y is the share of successes and
        `sample_weight` the number of trials. `law_.outliers` has the rows that were set aside.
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
        self, data: Data, deadline: float | None, first: Result | None = None, **_: Any
    ) -> Result:
        searcher = self.searcher(data, deadline)
        problem = replace(searcher.problem(data, data.fingerprint), first=first)
        state = self.result_.state if self.warm_start and hasattr(self, "result_") else None
        return search(problem, state, searcher.jobs)

    def searcher(self, data: Data, deadline: float | None) -> Searcher:
        check_effort(self.effort)
        check_scalar(self.max_complexity, "max_complexity", Integral, min_val=1)
        jobs = check_scalar(1 if self.n_jobs is None else self.n_jobs, "n_jobs", Integral)
        if not jobs:
            raise ValueError("n_jobs must not be 0.")
        jobs = jobs if jobs > 0 else max(usable_cores() + 1 + jobs, 1)
        limits = knowledge_of(self).limits(data)
        return Searcher(limits, seed_of(self.random_state), self.effort, jobs, deadline)

    @property
    def front_(self) -> pd.DataFrame:
        return self._view("front", self._front).copy()

    def _front(self) -> pd.DataFrame:
        with quiet_arithmetic():
            rows = self.data_.at_most(FRONT_ROWS).for_search()
            rows = rows.with_origins(tuple(self.result_.frame.origins.values()))
            fits = sorted(
                (Fit(e, rows, 0) for e in self.result_.met), key=lambda fit: fit.structure
            )
            chosen, lowest = self.sympy(), np.inf
            error = Fit(self.result_.equation, rows, 0).loss ** 0.5
        entries = [(complexity(chosen), error, chosen, True)]
        for fit in fits:
            if fit.loss < 0.98 * lowest and len(entries) <= MAX_ALTERNATIVES:
                lowest, equation = (
                    fit.loss,
                    to_sympy(self.result_.formula(self.data_.names, fit.equation)),
                )
                if entries[0][0] != complexity(equation) <= self.max_complexity:
                    entries.append((complexity(equation), fit.loss**0.5, equation, False))
        table = pd.DataFrame(entries, columns=["complexity", "error", "equation", "selected"])
        table = table.sort_values(["complexity", "error"]).drop_duplicates("complexity")
        errors = table["error"].clip(lower=1e-13)
        is_best = errors < errors.cummin().shift(fill_value=np.inf)
        return table[is_best | table["selected"]].reset_index(drop=True)
