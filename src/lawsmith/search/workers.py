"""Play rounds side by side, in other processes."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from ctypes import c_bool
from typing import Any, Self

from lawsmith.fitting.budget import WATCHER, Budget, Watcher
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.search import tuning
from lawsmith.search.playing import play
from lawsmith.search.problem import Problem
from lawsmith.search.round import Plan
from lawsmith.search.state import Outcome

# A fork has the kernels loaded already. Elsewhere it is unsafe, and a worker imports them anew.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_problems: list[Problem] = []  # In a worker, the one that it works on.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """The first round is played here: it settles most laws, and it loads every kernel."""

    def __init__(self, problem: Problem, jobs: int) -> None:
        self._problem, self._has_played = problem, False
        self._jobs = (
            1 if multiprocessing.current_process().daemon else min(jobs, tuning.LONGEST_LAG)
        )
        self._pool: ProcessPoolExecutor | None = None
        self._begun: dict[int, Future[Outcome]] = {}

    def play(self, number: int, plans: Sequence[Plan]) -> Outcome:
        """The outcome of this round. The later ones that have a plan begin meanwhile."""
        if self._jobs == 1 or not self._has_played:
            self._has_played = True
            return play(self._problem, plans[number])
        if self._pool is None:
            self._stop = _CONTEXT.RawValue(c_bool)
            self._pool = ProcessPoolExecutor(
                self._jobs, _CONTEXT, _join, (self._problem, self._stop)
            )
        try:
            # Python warns of forking beside threads. Workers take none of those threads' locks.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                for plan in plans[number + len(self._begun) :]:
                    self._begun[plan.number] = self._pool.submit(_play, plan)
            while not wait([self._begun[number]], 0.05).done:
                self._stop.value = Budget().is_late
            return self._begun.pop(number).result()
        except BrokenProcessPool:
            raise ChildProcessError("A worker was killed, perhaps for lack of memory.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._stop.value = True
            self._pool.shutdown(cancel_futures=True)


def _join(problem: Problem, stop: c_bool) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    WATCHER.set(Watcher(interrupted=stop))
    _problems.append(problem)


def _play(plan: Plan) -> Outcome:
    with quiet_arithmetic():
        return play(_problems[0], plan)
