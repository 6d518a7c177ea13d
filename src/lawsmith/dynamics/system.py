"""A system of rates with all that is known of it: what is printed, saved and simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Matrix, Vector, norm
from lawsmith.dynamics.course import course_of, index_of, start_of
from lawsmith.dynamics.description import summary
from lawsmith.dynamics.expansion import collected
from lawsmith.dynamics.exporting import as_latex_system, export
from lawsmith.dynamics.names import Names
from lawsmith.dynamics.saving import to_dict
from lawsmith.dynamics.simulation import band, simulated
from lawsmith.expression.formula import Formula, size
from lawsmith.fitting.arrow import root_of
from lawsmith.grouping import NEW, Labels
from lawsmith.inference.constants import Constant
from lawsmith.law.derived import Derived, Estimates, Place, derived
from lawsmith.law.description import DIGITS
from lawsmith.law.others import Compared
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
    probability: float | None = None

    @property
    def complexity(self) -> int:
        return sum(size(collected(rate)) for rate in self.rates)


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """`r2` is that of forecasts of held-out rows; the constants come from all rows."""

    names: Names
    forms: tuple[Formula, ...]  # The equations of `names.solved`, with names for the constants.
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
    run_labels: tuple[str, ...] = ()  # If any constant differs by run.
    subjects: Mapping[str, Vector] = field(default_factory=dict)  # Each one's own constants.
    degrees: int | None = None  # Of freedom.
    probability: float | None = None  # That this system made the rows; None if it was given.
    derived: tuple[Derived, ...] = ()
    comparison: tuple[Compared, ...] = ()

    @cached_property
    def free(self) -> dict[str, float]:
        """Without those that differ by run."""
        return {c.name: c.value for c in self._fitted if c.group is None}

    @cached_property
    def by_group(self) -> dict[str, Vector]:
        """The constants that differ, in the order of the runs' labels."""
        words = dict.fromkeys(c.name for c in self._fitted if c.group is not None)
        return {w: np.array([c.value for c in self._fitted if c.name == w]) for w in words}

    @cached_property
    def _fitted(self) -> list[Constant]:
        """In the order of `covariance_root`."""
        return [own for own in self.constants if own.snapped_to is None]

    @property
    def freedom(self) -> int:
        return self.degrees or max(self.rows - len(self._fitted), 1)

    @property
    def unmet_probability(self) -> float:
        others = sum(each.probability or 0.0 for each in self.alternatives)
        return max(1 - (self.probability or 0.0) - others, 0.0)

    def group(self, label: Any = "") -> "System":
        """Of one run or subject. A new one gets the mean, with their spread in its error."""
        if not (labels := self.run_labels):
            return self
        k, root, words = (
            Labels(labels).code(label),
            self.covariance_root,
            [*self.free, *self.by_group],
        )
        if self.subjects:
            own = {word: each[k] for word, each in self.subjects.items() if k != NEW}
            at = np.array([own.get(c.name, c.value) for c in self._fitted])
            spread = np.diag([(c.spread or 0.0) ** 2 for c in self._fitted])
        else:
            counts = np.array([k == NEW or c.group in (None, labels[k]) for c in self._fitted])
            shares = counts * np.equal.outer(words, [c.name for c in self._fitted])
            shares = shares / shares.sum(axis=1, keepdims=True)
            at, root = shares @ [c.value for c in self._fitted], shares @ root
            table = np.vstack([np.zeros((len(self.free), len(labels))), *self.by_group.values()])
            spread = np.cov(table) * (1 + 1 / len(labels))
        root = root_of(root @ root.T + spread * (k == NEW))
        constants = tuple(
            Constant(*own) for own in zip(words, at.tolist(), map(norm, root), strict=True)
        )
        return replace(
            self, constants=constants, covariance_root=root, run_labels=(), subjects={}, derived=()
        )

    def derive(self, *texts: str) -> pd.DataFrame:
        """Values such as "R0 = b/g", with their errors. k['A'] picks a run's."""
        return pd.DataFrame(map(vars, self.with_derived(texts).derived))

    def with_derived(self, texts: Sequence[str]) -> "System":
        """In the place of any that it has."""

        def place(word: str, run: int | None) -> int:
            return [own.name for own in self._fitted].index(word) + (run or 0)

        def error(places: Sequence[Place], slopes: Sequence[float]) -> float:
            return norm(np.array(slopes) @ self.covariance_root[[place(*own) for own in places]])

        labels = self.run_labels if self.by_group else ()
        known = Estimates(
            [*self.free], [*self.by_group], labels, Labels(labels).code,
            lambda *own: self._fitted[place(*own)], error,
            np.inf if self.states[0].noise.is_known else self.freedom,
        )  # fmt: skip
        return replace(self, derived=tuple(derived(known, texts)))

    @cached_property
    def rates(self) -> tuple[Formula, ...]:
        return tuple(form.at(self.free) for form in self.forms)

    @property
    def r2(self) -> float:
        return sum(state.r2 for state in self.states) / len(self.states)

    @property
    def complexity(self) -> int:
        return sum(size(collected(rate)) for rate in self.rates)

    @property
    def labels(self) -> dict[str, str]:
        return self.names.labels

    @property
    def rivals(self) -> list[tuple[Formula, ...]]:
        return [each.rates for each in self.alternatives if each.kind == "rival"]

    def sympy(self) -> dict[str, Any]:
        """Each state's rate: at order 2 its second derivative, and for a map its next value."""
        from sympy import Function, Symbol

        from lawsmith.expression.symbolic import to_sympy  # Most commands never need SymPy.

        names, earlier = self.names, {}
        for own in names.delays:
            moment = Symbol("t") - to_sympy(own.amount.at(self.free))
            earlier[Symbol(names.symbol(str(own)))] = Function(names.symbol(own.input))(moment)
        return {
            s: to_sympy(rate).xreplace(earlier)
            for s, rate in zip(names.solved, self.rates, strict=True)
        }

    def simulate(
        self, start: Any, times: Any, inputs: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """A column for each state, from `start` at the first of the times.

        It may leave out the starts that the system has.

        At order 2, the start and the result have the velocities too. Each of the `inputs` is a
        number, a value for each time, or a function of the time. What has another unit than the
        system, in its name or as a quantity of Pint's, is converted.
        """
        own, begin = self.group(), start_of(self, start)
        path = simulated(own, begin, course_of(own, times, inputs).since(own, begin))
        return pd.DataFrame(path, index_of(self, times), list(self.names.carried))

    def simulate_interval(
        self, start: Any, times: Any, inputs: Mapping[str, Any] | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """`NAME_predicted`, and `NAME_lower` and `NAME_upper` for a new measurement."""
        own, begin = self.group(), start_of(self, start)
        table = band(own, begin, course_of(own, times, inputs).since(own, begin), level)
        return table.set_axis(index_of(self, times))

    def plot(self, table: Any, log: str = "auto") -> Any:
        """Draw a frame's rows with the simulation and its band; and give each column's axes."""
        from matplotlib import pyplot, rc_context

        from lawsmith.dynamics.figure import draw_system, runs_in
        from lawsmith.style import STYLE

        runs = runs_in(self, pd.DataFrame(table))
        with rc_context(STYLE):
            return draw_system(pyplot.figure(layout="constrained"), self, runs, log)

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

    def _repr_html_(self) -> str:
        return self.summary.html()

    def _repr_latex_(self) -> str:
        return f"${as_latex_system(self, DIGITS)}$"
