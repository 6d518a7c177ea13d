"""Distinct fitted models, ranked by one score. The choice, front and rivals are its views."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.fitting.score import EXACT_LOSS

SIMPLER, RICHER = 3, 2
SAME_FUNCTION = 1e-4  # Of the squared residuals, between two ways to write one function.
LEAST_GAIN = 1e-3  # Of the loss, that a richer model must remove.
TOSS_UP = 0.25  # Nats. Of models that are so close, the plainer is taken.
PATTERN_COST = 3.0  # Nats. The score takes errors to be independent, and misses a pattern in them.

T = TypeVar("T")


class Scored(Protocol):
    """A fitted model. All of one leaderboard are fitted to the same rows, under the same noise."""

    @property
    def length(self) -> float:
        """The score, in nats; lower is better."""

    @property
    def size(self) -> float:
        """Nats for stating it, whatever the rows are."""

    @property
    def loss(self) -> float: ...

    @property
    def rows(self) -> float:
        """How many independent errors the loss is the mean of."""

    @property
    def misses(self) -> Vector: ...


S = TypeVar("S", bound=Scored)


class Leaderboard(Generic[T]):
    """Of entries with one `key`, it keeps the best."""

    def __init__(
        self, entries: Iterable[T] = (), score: Callable[[T], float] = attrgetter("length")
    ) -> None:
        self._score, self._entries = score, dict[Hashable, T]()
        self.add(*entries)

    def __iter__(self) -> Iterator[T]:
        return iter(self._entries.values())

    def get(self, key: Hashable) -> T | None:
        return self._entries.get(key)

    def add(self, *entries: Any) -> None:
        for entry in entries:
            known = self._entries.get(entry.key)
            if self._score(entry) < (math.inf if known is None else self._score(known)):
                self._entries[entry.key] = entry

    def ranked(self, count: int | None = None) -> list[T]:
        return sorted(self, key=self._score)[:count]

    def best(
        self: "Leaderboard[S]", allows: Callable[[S], bool], has_pattern: Callable[[S], bool]
    ) -> S | None:
        """The first that is allowed, unless it leaves a pattern and one close behind does not."""
        if (first := next(filter(allows, ranked := self.ranked()), None)) is None:
            return None
        lead = self._score(first)
        close = [own for own in ranked if self._score(own) < lead + PATTERN_COST and allows(own)]
        close.sort(key=lambda own: own.size if self._score(own) < lead + TOSS_UP else math.inf)
        return next((own for own in close if not (close[1:] and has_pattern(own))), close[0])


def front(
    entries: Iterable[T],
    gain: float = 0.0,
    size: Callable[[T], float] = attrgetter("size"),
    loss: Callable[[T], float] = attrgetter("loss"),
) -> list[T]:
    """From the smallest: each removes more than the share `gain` of what the last one leaves."""
    found, lowest = [], math.inf
    for entry in sorted(
        entries, key=lambda entry: (size(entry), np.nan_to_num(loss(entry), nan=9))
    ):
        if (own := max(loss(entry), EXACT_LOSS)) < (1 - gain) * lowest:
            found.append(entry)
            lowest = own
    return found


def simpler_and_richer(
    best: S, others: Iterable[S], allows: Callable[[S], bool]
) -> list[tuple[str, S]]:
    """From the front on either side of the best."""
    rest = list(others)
    # To allow an entry takes long, so only those that reach the front are asked.
    while barred := [
        e for e in front([best, *rest], LEAST_GAIN) if e is not best and not allows(e)
    ]:
        rest = [entry for entry in rest if all(entry is not other for other in barred)]
    rest = front([best, *rest], LEAST_GAIN)
    worse = [entry for entry in rest if entry.loss > best.loss]
    # Spread over the sizes, from the mean up.
    places = np.unique(np.linspace(0, len(worse) - 1, min(SIMPLER, len(worse))).round())
    return [
        *(("simpler", worse[int(place)]) for place in places),
        *[("richer", entry) for entry in rest if entry.loss < best.loss][:RICHER],
    ]


def are_one_function(entry: Scored, other: Scored) -> bool:
    """Though they may be written in two ways."""
    gap = np.mean((entry.misses - other.misses) ** 2)
    return bool(gap <= SAME_FUNCTION * np.mean(other.misses**2) + EXACT_LOSS)
