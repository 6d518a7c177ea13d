"""What a search is asked, and what it answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lawsmith.expression.operators import CODES, SEARCHED
from lawsmith.expression.structure import ID, Sum, all_factors
from lawsmith.expression.wording import printed_size
from lawsmith.fitting.objective import Objective
from lawsmith.search.state import State

DEFAULT_COMPLEXITY = 80
EVERY_FUNCTION = frozenset(CODES[name] for name in SEARCHED)


@dataclass(frozen=True)
class Limits:
    """What the user allows an equation to be."""

    functions: frozenset[int] = EVERY_FUNCTION
    max_complexity: int = DEFAULT_COMPLEXITY

    def allows_functions(self, equation: Sum) -> bool:
        return len(self.functions) == len(EVERY_FUNCTION) or all(
            f.function == ID or f.function in self.functions for f in all_factors(equation)
        )

    def allows(self, equation: Sum) -> bool:
        return self.allows_functions(equation) and printed_size(equation) <= self.max_complexity


@dataclass(frozen=True)
class Result:
    equation: Sum  # Fitted to every row.
    noise_floor: float | None = None  # As in `Objective`.
    met: Sequence[Sum] = ()  # The other equations that the search came across.
    is_settled: bool = False  # Whether no further search could do better.
    is_laurent: bool = False  # Whole exponents, and only rounding or noise left.
    state: State | None = None  # To go on from.


@dataclass(frozen=True)
class Problem:
    objective: Objective
    limits: Limits = Limits()
    seed: int = 0
    effort: float = 1.0  # At 0, it only judges what the state holds.
    deadline: float | None = None  # On the clock of `time.monotonic`.
    first: Result | None = None  # An earlier stage's answer, to build on and to beat.
    fingerprint: str = ""  # Of the rows, so that a state is never used with others.
    without: frozenset[str] = frozenset()  # Moves, seeds and rules that are switched off.


def function_codes(functions: Collection[str] | None) -> frozenset[int]:
    if isinstance(functions, str):
        functions = functions.replace(",", " ").split()
    # A root is a power, which is always allowed; naming it is no mistake.
    names = {str(name).lower() for name in (SEARCHED if functions is None else functions)} - {
        "sqrt"
    }
    if unknown := names - set(SEARCHED):
        raise ValueError(f"Unknown function {min(unknown)!r}. Choose from {', '.join(SEARCHED)}.")
    return frozenset(CODES[name] for name in names)
