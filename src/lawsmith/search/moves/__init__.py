"""What an equation could become next, the most promising first."""

from lawsmith.search.moves import additions, rewrites, substitutions  # noqa: F401  (They register.)
from lawsmith.search.moves.registry import MOVES, Parent, moves

__all__ = ["MOVES", "Parent", "moves"]
