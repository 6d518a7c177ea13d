"""What the adapters share: a peer's equations are refitted, snapped and selected as ours are."""

from abc import abstractmethod
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.estimators.base import EquationRegressor, seed_of
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.operators import CODES, SEARCHED
from lawsmith.expression.structure import ID, Factor, Power, Sum, Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.data import Data
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.fitting.objective import SELECTION_ROWS
from lawsmith.search.problem import Limits, Result
from lawsmith.search.selection import Selector

PEER_ROWS = 1000  # Genetic programming gains more from generations than from further rows.
PEER_COMPLEXITY = 200  # Above what the peers' own length limits come to.
DEFAULT_SECONDS = 10.0


class Peer(EquationRegressor):
    package: ClassVar[str]

    def __init__(
        self,
        *,
        time_limit: float = DEFAULT_SECONDS,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.time_limit = time_limit
        self.random_state = random_state

    @abstractmethod
    def _evolve(self, X: Matrix, y: Vector, seconds: float, seed: int) -> Iterable[sympy.Expr]:
        """The peer's best equations, in x0, x1, …."""

    @quiet_arithmetic()
    def _search(self, data: Data, deadline: float | None, **_: Any) -> Result:
        if find_spec(self.package) is None:
            raise ImportError(f"{self.package} is not installed. Run: pip install '.[peers]'")
        objective, rng = data.for_search(), np.random.default_rng(seed_of(self.random_state))
        few = objective.draw(PEER_ROWS, rng)
        X, y = few.x.T * few.scales[:-1], few.target()
        seconds = min(Budget(deadline).seconds_left, self.time_limit or DEFAULT_SECONDS)
        names = [f"x{feature}" for feature in range(X.shape[1])]
        fits = []
        for expression in self._evolve(X, y, seconds, int(rng.integers(2**31))):
            try:
                fits.append(Fit(normalise(equation_of(expression, names), few), few))
            except ValueError:  # Not a real function, such as a division by x − x.
                continue
        # The clean-up is ours, so it is not held against the peer's time.
        selector = Selector(
            objective.draw(SELECTION_ROWS, rng), Limits(max_complexity=PEER_COMPLEXITY), Budget()
        )
        fits = sorted((fit for fit in fits if np.isfinite(fit.length)), key=lambda fit: fit.length)
        selector.consider([(Term(1.0),), *(fit.equation for fit in fits[:8])])
        return Result(selector.finish(objective).equation)


def equation_of(expression: sympy.Expr, names: list[str]) -> Sum:
    """The expression as an equation whose coefficients are all free."""
    terms = []
    for term in sympy.Add.make_args(expression):
        number, rest = term.as_independent(*term.free_symbols, as_Add=False)
        if not (number.is_real and number.is_finite):
            raise ValueError(f"{number} is not a real number.")
        factors = []
        for part in () if rest == 1 else sympy.Mul.make_args(rest):
            base, exponent = part.args if part.is_Pow else (part, sympy.S.One)
            if not exponent.is_real:
                raise ValueError(f"The exponent of {part} is not a number.")
            if exponent.is_Rational or (2 * float(exponent)).is_integer():
                value: float = ratio(sympy.Rational(exponent).p, sympy.Rational(exponent).q)
            else:
                value = float(exponent)
            if base.is_Symbol:
                function, inner = ID, (Term(ONE, (Power(names.index(base.name), ONE),)),)
                factors.append(Factor(function, inner, value))
            elif base.is_Function and base.func.__name__ not in SEARCHED:
                raise ValueError(f"{base.func} is not a function of the search.")
            elif base.is_Function:
                function = CODES[base.func.__name__]
                factors.append(Factor(function, equation_of(base.args[0], names), value))
            else:
                factors.append(Factor(ID, equation_of(base, names), value))
        terms.append(Term(float(number), (), tuple(factors)))
    return tuple(terms)
