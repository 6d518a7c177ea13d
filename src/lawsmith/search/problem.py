"""What a search is asked, and what it answers."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lawsmith.expression.defined import Defined, operator_of
from lawsmith.expression.formula import Formula, call, number
from lawsmith.expression.landmarks import Frame, Roles
from lawsmith.expression.operators import CODES, SEARCHED, SHAPES
from lawsmith.expression.structure import ID, Sum, all_factors, bounds
from lawsmith.expression.wording import OWN_COLUMNS, printed_size, with_roles, with_short_decimals
from lawsmith.fitting.constraints import ANY_SHAPE, Constraints
from lawsmith.fitting.families import NORMAL, Family
from lawsmith.fitting.objective import Objective
from lawsmith.search.state import State

DEFAULT_COMPLEXITY = 80
FUNCTION_NAMES = tuple(
    dict.fromkeys([*SEARCHED, *(s.made_of for s in SHAPES if s.made_of != "id")])
)
EVERY_FUNCTION = frozenset(CODES[name] for name in (*SEARCHED, *(shape.name for shape in SHAPES)))


@dataclass(frozen=True)
class Limits:
    """What the user allows an equation to be."""

    functions: frozenset[int] = EVERY_FUNCTION
    max_complexity: int = DEFAULT_COMPLEXITY
    constraints: Constraints = ANY_SHAPE
    defined: tuple[Defined, ...] = ()  # The user's own shapes.

    def __str__(self) -> str:
        """As a saved search has them."""
        names = sorted(name for name in SEARCHED if CODES[name] in self.functions)
        names += [operator_of(code).name for code in self.defined]
        names += [probes.words for probes in self.constraints.probes]
        return f"{','.join(names)} {self.max_complexity}"

    def allows_functions(self, equation: Sum) -> bool:
        return len(self.functions) == len(EVERY_FUNCTION) or all(
            f.function in self.functions or f.function in (ID, *self.defined)
            for f in all_factors(equation)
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
    frame: Frame = OWN_COLUMNS
    family: Family = NORMAL
    outlier_price: float = math.inf  # As in `Objective`.
    choice_cost: float = math.inf  # At most: the nats that picking this form from others took.
    contradicted: str | None = None  # What the rows clearly do not do, though a constraint says so.
    # Of a regression, whose shrunken coefficients no refit validates: the share of the variance
    # that it left on held-out rows.
    held_out_share: float | None = None
    limits: Limits = Limits()

    def worded(self, equation: Sum, names: Sequence[str]) -> tuple[Formula, Roles]:
        """A count stays in its range, wherever the formula is used."""
        formula, roles = with_roles(equation, names, self.frame)
        if self.family.is_counted:
            low, high = bounds(equation)
            formula = formula if low >= 0 else call("max", formula, number(0))
            formula = formula if high <= self.family.high else call("min", formula, number(1))
        return formula, roles

    def formula(self, names: Sequence[str], equation: Sum | None = None) -> Formula:
        own = self.equation if equation is None else equation
        return with_short_decimals(self.worded(own, names)[0])


@dataclass(frozen=True)
class Problem:
    objective: Objective
    limits: Limits = Limits()
    seed: int = 0
    effort: float = 1.0  # At 0, it only judges what the state holds.
    deadline: float | None = None  # On the clock of `time.monotonic`.
    first: Result | None = None  # An earlier stage's answer, to build on and to beat.
    without: frozenset[str] = frozenset()  # Moves, seeds and rules that are switched off.
    family: Family | None = None  # None if the search is to choose.
    outlier_price: float = math.inf


def function_codes(functions: Collection[str] | None) -> frozenset[int]:
    if isinstance(functions, str):
        functions = functions.replace(",", " ").split()
    # A root is a power, which is always allowed; naming it is no mistake.
    names = {str(name).lower() for name in (FUNCTION_NAMES if functions is None else functions)}
    if unknown := names - {*FUNCTION_NAMES, "sqrt"}:
        known = ", ".join(FUNCTION_NAMES)
        raise ValueError(f"Unknown function {min(unknown)!r}. Choose from {known}.")
    shapes = (shape.name for shape in SHAPES if shape.made_of in (*names, "id"))
    return frozenset(CODES[name] for name in (*names.intersection(SEARCHED), *shapes))
