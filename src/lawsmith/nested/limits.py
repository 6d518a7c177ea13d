"""What the user allows an equation to be."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral

import sympy
from sklearn.utils import check_scalar

from lawsmith.equation.structure import FUNCTIONS, ID, Sum
from lawsmith.equation.symbolic import complexity
from lawsmith.nested.editing import all_factors

# The search sizes equations in nats. One node of the printed formula takes about this many.
NATS_PER_NODE = 1.6
DEFAULT_COMPLEXITY = 80


@dataclass(frozen=True)
class Limits:
    functions: frozenset[int]
    max_complexity: int

    @property
    def largest_size(self) -> float:
        return NATS_PER_NODE * self.max_complexity + 12

    def allows_functions(self, equation: Sum) -> bool:
        return all(f.function == ID or f.function in self.functions for f in all_factors(equation))

    def allows(self, expression: sympy.Expr) -> bool:
        """Judged on the printed formula, since SymPy rewrites such things as cos(x − π/2)."""
        used = {call.func.__name__ for call in expression.atoms(sympy.Function)}
        banned = set(FUNCTIONS) - {FUNCTIONS[function] for function in self.functions}
        return complexity(expression) <= self.max_complexity and not used & banned


def make_limits(functions: Collection[str] | None, max_complexity: int) -> Limits:
    check_scalar(max_complexity, "max_complexity", Integral, min_val=1)
    known = FUNCTIONS[1:]
    if isinstance(functions, str):
        functions = functions.replace(",", " ").split()
    names = known if functions is None else [str(name).lower() for name in functions]
    # A root is a power, which is always allowed; naming it is no mistake.
    if unknown := [name for name in names if name not in (*known, "sqrt")]:
        raise ValueError(f"Unknown function {unknown[0]!r}. Choose from {', '.join(known)}.")
    return Limits(frozenset(FUNCTIONS.index(n) for n in names if n != "sqrt"), max_complexity)
