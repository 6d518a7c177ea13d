"""The kinds of move, by name, and the order in which they take turns."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import cycle
from typing import NamedTuple, TypeAlias

import numpy as np

from lawsmith.expression.structure import Factor, Sum, nodes
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit
from lawsmith.search.dictionary import Dictionary
from lawsmith.search.editing import Site, sites
from lawsmith.search.scan import Pick, Scan

# Lanes take turns in this order. The moves of a lane follow each other, as they were registered.
TURNS = (
    "defined", "terms", "functions", "bends", "rewrites", "defined", "terms", "functions", "bends",
    "defined", "bold", "bends", "rewrites",
)  # fmt: skip


class Parent:
    """A fitted equation, with all that a move may want to know of it."""

    def __init__(
        self,
        fit: Fit,
        dictionary: Dictionary,
        whole: bool,
        budget: Budget,
        rng: np.random.Generator,
        defined: Collection[int] = (),
    ) -> None:
        self.defined = defined
        self.fit, self.dictionary, self.whole, self.budget, self.rng = (
            fit,
            dictionary,
            whole,
            budget,
            rng,
        )
        self.objective, self.sites = fit.objective, sites(fit.equation)
        self.planes = fit.objective.linearised(fit.program)[0]
        self.scan = Scan(fit, self.sites, self.planes, whole)

    @cached_property
    def term_picks(self) -> list[Pick]:
        return self.scan.picks(self.dictionary.terms, self.budget)

    @cached_property
    def factors(self) -> list[tuple[Site, int, Factor, int]]:
        """Each factor, with its term, its position there and its number."""
        found = []
        for site in self.sites:
            number = site.number + 1 + len(site.term.powers)
            for k, factor in enumerate(site.term.factors):
                found.append((site, k, factor, number))
                number += 1 + sum(1 for _ in nodes(factor.argument))
        return found

    def shuffled(self, options: list) -> Iterator:
        return (options[k] for k in self.rng.permutation(len(options)).tolist())


Starts: TypeAlias = Callable[[Parent], Iterator[Sum]]


class Move(NamedTuple):
    starts: Starts
    lane: str

    @property
    def only_adds(self) -> bool:
        """Then what it gives is kept only if it fits better than its parent."""
        return self.lane != "rewrites"


MOVES: dict[str, Move] = {}


def move(lane: str) -> Callable[[Starts], Starts]:
    """Register a function that yields starting points for fits, under its own name."""

    def register(starts: Starts) -> Starts:
        MOVES[starts.__name__] = Move(starts, lane)
        return starts

    return register


def moves(parent: Parent, without: Collection[str] = ()) -> Iterator[tuple[Sum, Move]]:
    def lane(name: str) -> Iterator[tuple[Sum, Move]]:
        for key, kind in MOVES.items():
            if kind.lane == name and key not in without:
                yield from ((equation, kind) for equation in kind.starts(parent))

    lanes = {name: lane(name) for name in TURNS}
    for name in cycle(TURNS):
        if name in lanes and (found := next(lanes[name], None)):
            yield found
        elif lanes.pop(name, None) and not lanes:
            return
