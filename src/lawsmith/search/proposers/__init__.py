"""Where a round's starting equations come from, beside its seeds. They run in this order."""

# isort: off
from lawsmith.search.proposers import relations, peeling, side_searches, enumeration  # noqa: F401
from lawsmith.search.proposers.registry import PROPOSERS, Proposer, proposer

__all__ = ["PROPOSERS", "Proposer", "proposer"]
