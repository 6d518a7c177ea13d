"""A system of rates with all that is known of it: what is printed, saved and simulated."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lawsmith.arrays import Matrix
from lawsmith.dynamics.course import course_of, index_of, start_of
from lawsmith.dynamics.description import summary
from lawsmith.dynamics.exporting import as_latex_system, export
from lawsmith.dynamics.saving import to_dict
from lawsmith.dynamics.series import Names
from lawsmith.dynamics.simulation import band, simulated
from lawsmith.expression.formula import Formula, size
from lawsmith.inference.constants import Constant
from lawsmith.law.description import DIGITS
from lawsmith.law.saving import to_json
from lawsmith.law.scatter import Noise
from lawsmith.law.summary import Summary
from lawsmith.quantities.times import Clock
from lawsmith.writing import write_new


@dataclass(frozen=True)
class State:
    noise: Noise
    low: float
    high: float
    r2: float  # Of the forecasts, as is `rmse`.
    rmse: float


@dataclass(frozen=True)
class OtherSystem:
    kind: str  # "simpler", "richer", or "rival" if it fits as well.
    rates: tuple[Formula, ...] = field(repr=False)
    r2: float
    number: int = 0  # What picks it. 0 is the search's own choice, once another is picked.

    @property
    def complexity(self) -> int:
        return sum(map(size, self.rates))


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """`r2` is that of forecasts of held-out rows; the constants come from all rows."""

    names: Names
    forms: tuple[Formula, ...]  # Each state's rate, with names for the constants.
    constants: tuple[Constant, ...]
    covariance_root: Matrix  # S, where S·Sᵀ is the covariance of the constants that are free.
    verdict: str
    states: tuple[State, ...]
    alternatives: tuple[OtherSystem, ...]
    notes: tuple[str, ...]
    rows: int
    runs: int
    stretches: int  # Simulated from starts of their own. There are `runs`, if each was one.
    outliers: tuple[int, ...] = ()  # Rows with a value set aside: lines, or positions from 0.
    clock: Clock | None = None
    units: Mapping[str, str] = field(default_factory=dict)  # Beside those in the names.

    @cached_property
    def free(self) -> dict[str, float]:
        return {c.name: c.value for c in self.constants if c.snapped_to is None}

    @cached_property
    def rates(self) -> tuple[Formula, ...]:
        return tuple(form.at(self.free) for form in self.forms)

    @property
    def r2(self) -> float:
        return sum(state.r2 for state in self.states) / len(self.states)

    @property
    def complexity(self) -> int:
        return sum(map(size, self.rates))

    @property
    def labels(self) -> dict[str, str]:
        return self.names.labels

    @property
    def rivals(self) -> list[tuple[Formula, ...]]:
        return [each.rates for each in self.alternatives if each.kind == "rival"]

    def sympy(self) -> dict[str, Any]:
        """Each state's rate; at order 2, its second derivative."""
        from lawsmith.expression.symbolic import to_sympy  # Most commands never need SymPy.

        return dict(zip(self.names.states, map(to_sympy, self.rates), strict=True))

    def simulate(
        self, start: Any, times: Any, inputs: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """A column for each state, from `start` at the first of the times.

        At order 2, the start and the result have the velocities too. Each of the `inputs` is a
        number, a value for each time, or a function of the time. What has another unit than the
        system, in its name or as a quantity of Pint's, is converted.
        """
        course = course_of(self, times, inputs)
        path = simulated(self, start_of(self, start), course)
        return pd.DataFrame(path, index_of(self, times), list(self.names.carried))

    def simulate_interval(
        self, start: Any, times: Any, inputs: Mapping[str, Any] | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """`NAME_predicted`, and `NAME_lower` and `NAME_upper` for a new measurement."""
        table = band(self, start_of(self, start), course_of(self, times, inputs), level)
        return table.set_axis(index_of(self, times))

    def export(self, format: str) -> str:
        """The rates as "latex", or as a "numpy" or "c" function."""
        return export(self, format)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints and `save` writes."""
        return to_dict(self)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the JSON that `lawsmith.load` reads."""
        write_new({Path(path): to_json(self)}, overwrite, "Pass overwrite=True to replace it.")

    def noted(self, *notes: str) -> "System":
        return replace(self, notes=(*self.notes, *notes))

    @property
    def summary(self) -> Summary:
        return summary(self)

    def __str__(self) -> str:
        return str(self.summary)

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return f"${as_latex_system(self, DIGITS)}$"
