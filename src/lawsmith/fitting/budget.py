"""A budget of work, counted and not timed so that one seed gives one answer."""

import math
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias

from lawsmith.expression.program import Program
from lawsmith.expression.structure import Sum
from lawsmith.fitting.least_squares import ITERATIONS, Fit
from lawsmith.fitting.objective import Objective

# Work is in units of about a second on one core of a 2.6 GHz Xeon. Rough figures serve.
WORK_PER_FIT = 4e-5  # Building, flattening and filing an equation.
WORK_PER_NODE = 8e-10  # For each step, row and node.
WORK_PER_PRODUCT = 6e-11  # For each step, row and pair of free constants.

INTERRUPTED = "The search was interrupted; this is its best equation so far."
# The best equation so far, and the share of the work that is spent.
Progress: TypeAlias = Callable[[Fit, float], None]


@dataclass
class Watcher:
    """Whoever waits for a search: they can see its progress, and end it early."""

    progress: Progress | None = None
    interrupted: bool = False


WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Budget:
    """Work that has been spent, and a cap by the clock of `time.monotonic`."""

    def __init__(self, deadline: float | None = None) -> None:
        self.spent, self.deadline = 0.0, math.inf if deadline is None else deadline
        self.watcher = WATCHER.get() or Watcher()

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.watcher.interrupted else self.deadline - time.monotonic()

    @property
    def is_late(self) -> bool:
        return self.seconds_left <= 0

    def fit(
        self,
        start: Program | Sum,
        objective: Objective,
        iterations: int = ITERATIONS,
        tolerance: float | None = None,
        goal: float = math.inf,
    ) -> Fit:
        """A `Fit`, charged to this budget."""
        fit = Fit(start, objective, iterations, tolerance, goal)
        per_row = WORK_PER_NODE * len(fit.program.nodes) + WORK_PER_PRODUCT * fit.free**2
        self.spent += WORK_PER_FIT + fit.steps * objective.rows * per_row
        return fit


def deadline_in(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


@contextmanager
def watched(progress: Progress | None = None) -> Iterator[Watcher]:
    """Within it, the first Ctrl-C makes every budget late, and the second raises as usual."""
    if outer := WATCHER.get():
        yield outer
        return
    watcher = Watcher(progress)

    def interrupt(*_: object) -> None:
        watcher.interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    # A program that has its own plans for the signal keeps them.
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    token = WATCHER.set(watcher)
    if ours:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield watcher
    finally:
        WATCHER.reset(token)
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if watcher.interrupted and progress is None:
        warnings.warn(INTERRUPTED, stacklevel=4)
