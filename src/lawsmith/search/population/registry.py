"""The moves, by name. Each changes `run.child`, and says whether it could."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lawsmith.compiling import inner


class Move(NamedTuple):
    change: Any
    odds: float  # How often it is drawn, against the others.
    needs: frozenset[int]  # The functions that it writes.


MOVES: dict[str, Move] = {}


def move(odds: float, *needs: int) -> Callable[[Callable[..., bool]], Any]:
    """Compile it, and register it under its own name."""

    def register(change: Callable[..., bool]) -> Any:
        MOVES[change.__name__] = Move(inner(change), odds, frozenset(needs))
        return MOVES[change.__name__].change

    return register


def dispatcher() -> Any:
    """mutate(run, number), for the moves that are registered by now."""
    lines = [f" if number == {k}: return {name}(run)" for k, name in enumerate(MOVES)]
    scope: dict[str, Any] = {"__name__": __name__} | {name: own[0] for name, own in MOVES.items()}
    exec("\n".join(["def mutate(run, number):", *lines, " return False"]), scope)
    return inner(scope["mutate"])
