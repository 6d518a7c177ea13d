"""The nested network as a scikit-learn regressor."""

from collections.abc import Collection
from numbers import Real

import numpy as np
from sklearn.utils import check_scalar

from lawsmith.equation.structure import Sum
from lawsmith.equation.symbolic import to_sympy
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.regressor import EquationRegressor, column_names
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.watching import watched
from lawsmith.inference.face import Explained
from lawsmith.nested.front import FRONT_ROWS, front_table
from lawsmith.nested.limits import DEFAULT_COMPLEXITY, make_limits
from lawsmith.nested.readable import readable
from lawsmith.nested.search import Search

DEFAULT_WORK = 16.0  # With the first stage and a slower machine, still within 30 seconds.


class NestedGINN(EquationRegressor, Explained):
    """Recover a law by stacking power-term blocks.

        Sum  = Term + Term + ...
        Term = c · Π x_j^w_j · Π f(Sum)^v

    The search ends when a small equation reaches the noise floor, or when its work is spent.

    Parameters
    ----------
    functions : collection of str, default=None
        Which f may appear, out of exp, log, sin, cos, tan, asin, acos, atan, sinh, cosh and
        tanh. None allows them all. Quotients, roots and real powers are always allowed.
    max_complexity : int, default=80
        The most operators, constants and features that the equation may have.
    effort : float, default=1.0
        Multiplies the budget of work. At 1, a search that finds no law takes 15 to 30 seconds.
    noise : {"auto", "absolute", "relative"}, default="auto"
        Whether errors are of one size or grow with the target. "auto" tells from the residuals.
    time_limit : float, default=None
        A cap in seconds, after which the best equation so far is returned.
    random_state : int, RandomState or None, default=None
        One seed gives one equation, unless `time_limit` cuts the search short.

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

    _starts: tuple[Sum, ...] = ()  # An ensemble's first stage, to build on and to beat.

    def __init__(
        self,
        *,
        functions: Collection[str] | None = None,
        max_complexity: int = DEFAULT_COMPLEXITY,
        effort: float = 1.0,
        noise: str = "auto",
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.functions = functions
        self.max_complexity = max_complexity
        self.effort = effort
        self.noise = noise
        self.time_limit = time_limit
        self.random_state = random_state

    def _search(self, sample: Sample, budget: Budget, rng: np.random.Generator) -> Fit:
        check_scalar(self.effort, "effort", Real, min_val=0, include_boundaries="neither")
        limits = make_limits(self.functions, self.max_complexity)
        budget.total = DEFAULT_WORK * self.effort
        search = Search(sample, limits, budget, rng)
        with watched():
            selected = search.run(self._starts)
        rows = search.judge.sample.draw(FRONT_ROWS, rng)
        names = column_names(self)
        plain = to_sympy(selected.equation, names)
        worded = readable(plain, sample, names)
        self._expression = worded if limits.allows(worded) else plain
        self._met = list(search.judge.met.values())
        self.front_ = front_table(selected, self._expression, self._met, rows, limits, names)
        return selected
