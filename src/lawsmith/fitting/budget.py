"""A budget of work, counted and not timed so that one seed gives one answer."""

import math
import time

from lawsmith.equation.structure import Sum
from lawsmith.fitting.least_squares import ITERATIONS, Fit, refine
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.watching import WATCHER, Watcher

# Work is in units of about a second on one core of a 2.6 GHz Xeon. Rough figures serve.
WORK_PER_FIT = 2.2e-4  # Building, flattening and filing an equation.
WORK_PER_NODE = 5.0e-9  # For each step, row and node.
WORK_PER_PRODUCT = 1.0e-10  # For each step, row and pair of free constants.


class Budget:
    """Work to spend, and a wall-clock cap on it."""

    def __init__(self, work: float = math.inf, seconds: float | None = None) -> None:
        self.total, self.spent = work, 0.0
        self._watcher = WATCHER.get() or Watcher()
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return 0.0 if self._watcher.interrupted else self._deadline - time.monotonic()

    @property
    def is_late(self) -> bool:
        return self.seconds_left <= 0

    @property
    def is_spent(self) -> bool:
        return self.spent >= self.total or self.is_late

    def report(self, best: Sum) -> None:
        if self._watcher.progress:
            self._watcher.progress(best, min(self.spent / self.total, 1.0))

    def refine(
        self,
        equation: Sum,
        sample: Sample,
        iterations: int = ITERATIONS,
        tolerance: float | None = None,
    ) -> Fit:
        """`refine`, charged to this budget."""
        fit = refine(equation, sample, iterations, tolerance)
        per_row = WORK_PER_NODE * len(fit.constants) + WORK_PER_PRODUCT * fit.free**2
        self.spent += WORK_PER_FIT + fit.steps * sample.rows * per_row
        return fit
