"""Play rounds side by side, in threads. The population is bred without the GIL."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Self

import numpy as np

from lawsmith.fitting.budget import WATCHER, Budget, Watcher
from lawsmith.search import tuning
from lawsmith.search.playing import play
from lawsmith.search.problem import Problem
from lawsmith.search.round import Plan
from lawsmith.search.state import Outcome


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """The first round is played by the caller: it settles most laws, and it loads every kernel."""

    def __init__(self, problem: Problem, jobs: int) -> None:
        self._problem, self._jobs, self._has_played = problem, jobs, False
        self._watcher = Watcher()  # It ends the rounds that are no longer wanted.
        count = min(jobs, tuning.LONGEST_LAG)
        self._pool = ThreadPoolExecutor(count, "lawsmith", WATCHER.set, (self._watcher,))
        self._begun: dict[int, Future[Outcome]] = {}

    def play(self, number: int, plans: Sequence[Plan]) -> Outcome:
        """The outcome of this round. The later ones that have a plan begin meanwhile."""
        if self._jobs == 1 or not self._has_played:
            self._has_played = True
            return play(self._problem, plans[number])
        for plan in plans[number + len(self._begun) :]:
            self._begun[plan.number] = self._pool.submit(self._play, plan)
        while not wait([self._begun[number]], 0.05).done:
            self._watcher.interrupted = Budget().is_late
        return self._begun.pop(number).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.interrupted = True
        self._pool.shutdown(cancel_futures=True)

    def _play(self, plan: Plan) -> Outcome:
        with np.errstate(all="ignore"):
            return play(self._problem, plan)
