"""The search as every caller runs it: the Laurent stage, and then the rounds."""

import time
from dataclasses import dataclass, field, replace

from lawsmith.fitting.budget import Budget, watched
from lawsmith.fitting.data import Data
from lawsmith.search.engine import Keeper, search
from lawsmith.search.laurent.instances import find_power_sum
from lawsmith.search.problem import Limits, Problem, Result
from lawsmith.search.state import State
from lawsmith.search.tuning import FIRST_STAGE_SHARE


@dataclass(frozen=True)
class Searcher:
    limits: Limits = field(default_factory=Limits)
    seed: int = 0
    effort: float = 1.0  # At 0, it only judges what a state holds.
    jobs: int = 1
    deadline: float | None = None
    first: Result | None = None  # The Laurent stage's answer for the user's table, if it has run.

    @property
    def is_late(self) -> bool:
        return Budget(self.deadline).is_late

    def part(self, share: float) -> "Searcher":
        """With this share of the effort, and of the time that is left."""
        return replace(self.sooner(share), effort=share * self.effort)

    def sooner(self, share: float) -> "Searcher":
        """With this share of the time that is left."""
        deadline = self.deadline and time.monotonic() + share * Budget(self.deadline).seconds_left
        return replace(self, deadline=deadline)

    def problem(self, data: Data) -> Problem:
        settings = self.limits, self.seed, self.effort, self.deadline, self.first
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
        self, data: Data, state: State | None = None, keep: Keeper = lambda _: None
    ) -> Result:
        """It goes on from `state`, and gives `keep` its own after each round."""
        problem, soon = self.problem(data), self.sooner(FIRST_STAGE_SHARE).deadline
        seed = state.seed if state else self.seed
        first = self.first or find_power_sum(problem.objective, seed, soon, hasty=True)
        result = search(replace(problem, first=first), state, self.jobs, keep)
        return replace(result, met=[*first.met, *result.met], limits=self.limits)
