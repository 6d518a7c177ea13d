"""What the user allows an equation to be."""

from dataclasses import dataclass

import sympy

from lawsmith.equation.structure import FUNCTIONS, ID, Sum
from lawsmith.equation.symbolic import complexity
from lawsmith.nested.editing import all_factors

# The search sizes equations in nats. One node of the printed formula is at most about this many.
NATS_PER_NODE = 2.5
LARGEST_SIZE = 130.0


@dataclass(frozen=True)
class Limits:
    functions: frozenset[int]
    max_complexity: int

    @property
    def largest_size(self) -> float:
        return min(NATS_PER_NODE * self.max_complexity + 8, max(LARGEST_SIZE, 1.5 * self.max_complexity))

    def allows_functions(self, equation: Sum) -> bool:
        return all(f.function == ID or f.function in self.functions for f in all_factors(equation))

    def allows(self, expression: sympy.Expr) -> bool:
        """Judged on the printed formula, since SymPy rewrites such things as cos(x − π/2)."""
        used = {call.func.__name__ for call in expression.atoms(sympy.Function)}
        banned = set(FUNCTIONS) - {FUNCTIONS[function] for function in self.functions}
        return complexity(expression) <= self.max_complexity and not used & banned
