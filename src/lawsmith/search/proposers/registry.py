"""The proposers, by name."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from lawsmith.expression.structure import Sum
from lawsmith.search.round import Round

# It only proposes: the round fits, snaps and ranks each equation, before it asks for the next.
Proposer: TypeAlias = Callable[[Round], Iterable[Sum]]
PROPOSERS: dict[str, Proposer] = {}


def proposer(propose: Proposer) -> Proposer:
    """Register it under its own name, by which `Problem.without` can switch it off."""
    PROPOSERS[propose.__name__] = propose
    return propose
