"""What a round of the search has to work with: its plan, its rows, and searches of its own."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lawsmith.expression.structure import Sum
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.search import similarity, styles, tuning
from lawsmith.search.explore import Explorer
from lawsmith.search.problem import EVERY_FUNCTION, Problem
from lawsmith.search.sampling import Sample
from lawsmith.search.seeds import IDENTITY, LINKS, Link, linked_seeds, plain_seeds
from lawsmith.search.shapes.survey import Survey
from lawsmith.search.transforms import Transform
from lawsmith.search.unit_groups import reduction


class Plan(NamedTuple):
    """What a round knows of the earlier ones."""

    number: int
    sample: Sample
    best: Sum
    front: tuple[Sum, ...]
    survey: Survey | None = None
    turns: Mapping[str, int] = {}  # The proposers that are due, and the turns that each has had.


class Round:
    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.problem, self.plan, self.number = problem, plan, plan.number
        self.rows, self.is_clean = plan.sample.objective, not plan.sample.resolution
        self.style, self.budget = styles.style_of(plan.number), Budget(problem.deadline)
        self.rng = np.random.default_rng([problem.seed, plan.number])
        self.links = [link for link in self.allowed(LINKS) if link.on(self.rows)]
        self.main = Explorer(problem, plan.sample, self.style, self.budget, self.rng)
        self.finalists: list[Sum] = []  # Fitted to many rows, so they skip the round's own ranking.
        self.by_units = None if "units" in problem.without else reduction(self.rows, self.rng)

    @cached_property
    def many(self) -> Objective:
        """More rows than the round's own."""
        return self.problem.objective.plain().draw(tuning.MANY_ROWS, self.rng)

    @cached_property
    def reduced(self) -> Transform:
        """To the fewest quantities that the units or the best equation suggest."""
        if self.by_units or "groups" in self.problem.without:
            return self.by_units or Transform()
        groups = similarity.in_groups(self.plan.best, self.rows)
        found = [similarity.without_prefactor(self.many)]
        found += [groups] * (self.is_close or not found[0])
        return min(
            filter(None, found), key=lambda own: len(own.quantities or ()), default=Transform()
        )

    @cached_property
    def is_close(self) -> bool:
        """Whether the best equation so far leaves little but noise."""
        loss = Fit(self.plan.best, self.rows, 2).loss
        return bool(loss < max(tuning.CLOSE_LOSS, 2 * self.plan.sample.noise_loss))

    @property
    def other_links(self) -> list[Link]:
        """A target that happens to lie in the range of an angle or a share is the better clue."""
        return sorted((k for k in self.links if k is not IDENTITY), key=lambda k: k.unitless)

    def allowed(self, links: Iterable[Link]) -> list[Link]:
        limits, without = self.problem.limits, self.problem.without
        return [k for k in links if k.name not in without and limits.allows_functions(k.wrap(()))]

    def seed(self, explorer: Explorer, ways: Sequence[Link], deep: bool) -> None:
        for equation in plain_seeds(explorer.objective):
            explorer.plant(equation)
        for link in ways:
            terms = tuning.DEEP_SEED_TERMS if deep and link.unitless else tuning.SHALLOW_SEED_TERMS
            terms -= self.style.whole
            for equation in linked_seeds(link, explorer.objective, terms, self.budget, self.rng):
                if explorer.is_done:
                    return
                explorer.offer(equation)

    def through(
        self,
        transform: Transform,
        link: Link,
        find: Callable[[Objective], Iterable[Sum]],
        rows: Objective | None = None,
    ) -> Iterator[Sum]:
        """What is found for the link of the transformed rows, as equations of the table itself."""
        if self.main.is_done:
            return
        if not (link.unitless or transform.quantities is None or not transform.scale.powers):
            transform = Transform()
        if (seen := transform.on(rows or self.rows)) and (linked := link.on(seen)):
            for equation in find(linked):
                yield transform.expanded(link.sized(equation, seen), self.rows)

    def searched(
        self, transform: Transform, work: float, functions: frozenset[int] = EVERY_FUNCTION
    ) -> Iterator[Sum]:
        seeds = [link for link in self.links if link.unitless]
        search = partial(self.side_search, work=work, seeds=seeds, functions=functions)
        return self.through(transform, IDENTITY, search)

    def side_search(
        self,
        rows: Objective,
        work: float,
        seeds: Sequence[Link] = (IDENTITY,),
        functions: frozenset[int] = EVERY_FUNCTION,
    ) -> list[Sum]:
        """Apart from the main one, which would crowd its results out."""
        limits = replace(self.problem.limits, functions=self.problem.limits.functions & functions)
        problem, sample = (
            replace(self.problem, limits=limits),
            self.plan.sample._replace(objective=rows),
        )
        side = Explorer(problem, sample, self.style, self.budget, self.rng)
        self.seed(side, seeds, self.number > 0 and len(seeds) == 1)
        side.explore(work, None)
        return side.results()
