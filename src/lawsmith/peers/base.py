"""What the adapters share: a peer's equations are refitted, snapped and selected as ours are."""

from abc import abstractmethod
from collections.abc import Iterable
from importlib.util import find_spec
from typing import ClassVar

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.structure import Term
from lawsmith.equation.symbolic import from_sympy
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit, refine
from lawsmith.fitting.regressor import EquationRegressor
from lawsmith.fitting.sample import SELECTION_ROWS, Sample
from lawsmith.inference.face import Explained
from lawsmith.nested.limits import make_limits
from lawsmith.nested.selection import Judge

PEER_ROWS = 1000  # Genetic programming gains more from generations than from further rows.
PEER_COMPLEXITY = 200  # Above what the peers' own length limits come to.
DEFAULT_SECONDS = 10.0


class Peer(EquationRegressor, Explained):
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

    def _search(self, sample: Sample, budget: Budget, rng: np.random.Generator) -> Fit:
        if find_spec(self.package) is None:
            raise ImportError(f"{self.package} is not installed. Run: pip install '.[peers]'")
        few = sample.draw(PEER_ROWS, rng)
        X, y = few.x.T * few.scales[:-1], few.y * few.scales[-1]
        seconds = min(budget.seconds_left, self.time_limit or DEFAULT_SECONDS)
        names = [f"x{feature}" for feature in range(X.shape[1])]
        fits = []
        for expression in self._evolve(X, y, seconds, int(rng.integers(2**31))):
            try:
                fits.append(refine(normalise(from_sympy(expression, names), few), few))
            except ValueError:  # Not a real function, such as a division by x − x.
                continue
        # The clean-up is ours, so it is not held against the peer's time.
        judge = Judge(
            sample.draw(SELECTION_ROWS, rng), make_limits(None, PEER_COMPLEXITY), Budget()
        )
        fits = sorted((fit for fit in fits if np.isfinite(fit.length)), key=lambda fit: fit.length)
        judge.consider([(Term(1.0),), *(fit.equation for fit in fits[:8])])
        return judge.finish(sample)
