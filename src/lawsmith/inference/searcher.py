"""The search as every caller runs it: the Laurent stage, and then the rounds."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from lawsmith.fitting.budget import Budget, watched
from lawsmith.inference.data import Data
from lawsmith.search.engine import checked, search
from lawsmith.search.laurent.instances import find_power_sum
from lawsmith.search.problem import Limits, Problem, Result
from lawsmith.search.state import State
from lawsmith.search.tuning import FIRST_STAGE_SHARE


@dataclass(frozen=True)
class Searcher:
    limits: Limits
    seed: int = 0
    effort: float = 1.0
    jobs: int = 1
    deadline: float | None = None

    @property
    def is_late(self) -> bool:
        return Budget(self.deadline).is_late

    def part(self, share: float) -> "Searcher":
        """With this share of the effort, and of the time that is left."""
        deadline = self.deadline and time.monotonic() + share * Budget(self.deadline).seconds_left
        return replace(self, effort=share * self.effort, deadline=deadline)

    def problem(self, data: Data, fingerprint: str = "") -> Problem:
        settings = self.limits, self.seed, self.effort, self.deadline, None, fingerprint
        return Problem(
            data.for_search(), *settings, family=data.family, outlier_price=data.outlier_price
        )

    def unseen(self, data: Data) -> Result:
        """Of a table that only stands in for the user's, whose progress would mislead."""
        with watched() as watcher:
            progress, watcher.progress = watcher.progress, None
            try:
                return self(data)
            finally:
                watcher.progress = progress

    def __call__(
        self, data: Data, state: State | None = None, keep: Callable[[State], None] | None = None
    ) -> Result:
        """It goes on from `state`, and gives `keep` its own after each round."""
        problem = self.problem(data, data.fingerprint if state or keep else "")
        seed, soon = checked(problem, state).seed, self.part(FIRST_STAGE_SHARE).deadline
        first = find_power_sum(problem.objective, seed, soon, hasty=True)
        result = search(replace(problem, first=first), state, self.jobs, keep or (lambda _: None))
        return replace(result, met=[*first.met, *result.met])
