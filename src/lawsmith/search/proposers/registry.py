"""The proposers, by name."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from lawsmith.expression.structure import Sum
from lawsmith.search.round import Round

# Of a round, and of how many turns it has had. The round fits and ranks each equation, before it
# asks for the next.
Propose: TypeAlias = Callable[[Round, int], Iterable[Sum]]


class Proposer(NamedTuple):
    propose: Propose
    share: float  # Of the search's work, while it gains nothing.
    wait: float  # The work before its first turn, which spares the laws that need none.


PROPOSERS: dict[str, Proposer] = {}


def proposer(share: float, wait: float) -> Callable[[Propose], Propose]:
    """Register it under its own name, by which `Problem.without` can switch it off."""

    def register(propose: Propose) -> Propose:
        PROPOSERS[propose.__name__] = Proposer(propose, share, wait)
        return propose

    return register
