"""What stands beside a law: its alternatives, the forms it was compared with, its black box."""

from dataclasses import dataclass, field
from typing import Any

from lawsmith.arrays import Vector
from lawsmith.expression.formula import Formula
from lawsmith.law.intervals import Refit

PICKED = "This is alternative {}, as picked. The search's own choice is number 0."


def require_alternative(number: int, count: int) -> None:
    """0 is the search's own choice."""
    if number not in range(count + 1):
        there = f"they are numbered 1 to {count}" if count else "this fit has none"
        raise ValueError(f"There is no alternative {number}: {there}.")


def kind_beside(other: Any, picked: Any) -> str:
    """What one alternative is to another that has become the model."""
    if other.kind == picked.kind == "rival":
        return "rival"
    return "simpler" if other.complexity <= picked.complexity else "richer"


def in_sympy(formula: Formula) -> Any:
    from lawsmith.expression.symbolic import to_sympy  # Most commands never need SymPy.

    return to_sympy(formula)


@dataclass(frozen=True)
class Alternative:
    kind: str  # "simpler", "richer", or "rival" if it fits as well.
    formula: Formula = field(repr=False)
    complexity: int
    r2: float
    rmse: float
    digits: int | None = None
    number: int = 0  # What picks it. 0 is the search's own choice, once another is picked.
    by_group: dict[str, Vector] = field(default_factory=dict, repr=False, compare=False)
    # Its right-hand side with named constants, to refit it. A saved law does not keep this.
    named: tuple[Formula, dict[str, float]] | None = field(default=None, repr=False, compare=False)
    probability: float | None = None  # That it is the form which made the rows.
    refit: Refit | None = field(default=None, repr=False, compare=False)  # For a rival's own band.

    @property
    def equation(self) -> Any:
        return in_sympy(self.formula)


@dataclass(frozen=True)
class Compared:
    """One of several forms that were fitted to the same rows, under the same noise."""

    form: str
    log_likelihood: float
    aicc: float
    weight: float  # Akaike's.
    p_value: float | None  # Against the form before it, if one holds the other.


@dataclass(frozen=True)
class Surrogate:
    """Of a formula that explains a black box. Fidelities are R² against it on held-out rows."""

    black_box: str
    fidelity: float
    linear_fidelity: float
    formula: Formula = field(repr=False)  # The equation in the variables below.
    definitions: dict[str, Formula] = field(repr=False)

    @property
    def compact(self) -> Any:
        return in_sympy(self.formula)

    @property
    def variables(self) -> dict[str, Any]:
        return {name: in_sympy(formula) for name, formula in self.definitions.items()}
