"""An equation with all that is known of it: what is printed, saved, exported and predicted from."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import Formula, nan_where_undefined, values
from lawsmith.grouping import members
from lawsmith.inference.constants import Constant
from lawsmith.law.column import Column
from lawsmith.law.description import digits_of, listed, summary
from lawsmith.law.exporting import bounded, export
from lawsmith.law.groups import NEW, Groups, NewGroupWarning
from lawsmith.law.intervals import among_groups, interval
from lawsmith.law.saving import to_dict, to_json
from lawsmith.law.scatter import Noise
from lawsmith.law.suggestion import Suggestion, suggest
from lawsmith.law.summary import Summary
from lawsmith.models.form import target_values
from lawsmith.quantities.frames import as_fitted, key_for
from lawsmith.writing import write_new

BLOCK_ROWS = 10_000
PICKED = "This is alternative {}, as picked. The search's own choice is number 0."


def _blocks(
    rows: Indices, columns: Mapping[str, Vector]
) -> Iterator[tuple[Indices, dict[str, Vector]]]:
    for block in np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS)) if len(rows) else ():
        yield block, {symbol: x[block] for symbol, x in columns.items()}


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


def _in_sympy(formula: Formula) -> Any:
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

    @property
    def equation(self) -> Any:
        return _in_sympy(self.formula)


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
        return _in_sympy(self.formula)

    @property
    def variables(self) -> dict[str, Any]:
        return {name: _in_sympy(formula) for name, formula in self.definitions.items()}


@dataclass(frozen=True, eq=False)
class Law:
    """A fitted equation. `r2` and `rmse` are cross-validated; the constants come from all rows."""

    formula: Formula
    verdict: str
    r2: float
    rmse: float
    complexity: int
    constants: tuple[Constant, ...]
    alternatives: tuple[Alternative, ...]
    notes: tuple[str, ...]
    noise: Noise
    rows: int
    target: Column
    features: tuple[Column, ...]
    left_side: Formula
    right_side: Formula  # With names for the constants.
    covariance_root: Matrix  # S, where S·Sᵀ is the covariance of the constants that are free.
    surrogate: Surrogate | None = None
    digits: int | None = None
    outliers: tuple[int, ...] = ()  # The rows set aside: a file's lines, or positions from 0.
    covers_rivals: bool = True  # Whether the intervals reach the rivals' too.
    groups: Groups | None = None  # Then `formula` has names for the constants that differ.
    degrees: int | None = None  # Of freedom, if other groups' constants took some.

    @property
    def equation(self) -> Any:
        """The target, as a SymPy expression."""
        return _in_sympy(self.formula)

    @property
    def left(self) -> Any:
        """In SymPy, `left` = `form`, in the target's symbol and the constants' names."""
        return _in_sympy(self.left_side)

    @property
    def form(self) -> Any:
        return _in_sympy(self.right_side)

    @cached_property
    def free(self) -> dict[str, float]:
        """Without those that differ by group."""
        return {c.name: c.value for c in self.constants if c.snapped_to is None and c.group is None}

    @cached_property
    def by_group(self) -> dict[str, Vector]:
        """The constants that differ, in the order of the groups' labels."""
        found: dict[str, list[float]] = {}
        for constant in (each for each in self.constants if each.group is not None):
            found.setdefault(constant.name, []).append(constant.value)
        return {word: np.array(own) for word, own in found.items()}

    @property
    def freedom(self) -> int:
        return self.groups.freedom if self.groups else self.degrees or self.rows - len(self.free)

    def group(self, label: Any) -> "Law":
        """The law of one group, with numbers for its constants."""
        if not self.groups:
            raise ValueError("This law has no groups.")
        if (k := self.groups.code(label)) == NEW:
            raise ValueError(f"{label!r} is not among the groups: {listed(self.groups.labels)}.")
        shared = len(self.constants) - len(self.by_group) * len(self.groups.labels)
        own = self.constants[:shared] + self.constants[shared + k :: len(self.groups.labels)]

        def at(formula: Formula, table: Mapping[str, Vector]) -> Formula:
            return formula.at({word: each[k] for word, each in table.items()})

        return replace(
            self,
            formula=at(self.formula, self.by_group),
            constants=tuple(replace(each, group=None) for each in own),
            alternatives=tuple(
                replace(a, formula=at(a.formula, a.by_group), by_group={})
                for a in self.alternatives
            ),
            covariance_root=self.groups.roots[k],
            groups=None,
            degrees=self.groups.freedom,
        )

    def with_group_order(self, labels: Sequence[str]) -> "Law":
        assert self.groups
        order = np.array([self.groups.code(label) for label in labels])
        shared = len(self.constants) - len(self.by_group) * len(labels)
        places = shared + np.add.outer(len(labels) * np.arange(len(self.by_group)), order)
        return replace(
            self,
            constants=(*self.constants[:shared], *(self.constants[k] for k in places.flat)),
            alternatives=tuple(
                replace(each, by_group={word: own[order] for word, own in each.by_group.items()})
                for each in self.alternatives
            ),
            groups=replace(self.groups, labels=tuple(labels), roots=self.groups.roots[order]),
        )

    @property
    def used(self) -> tuple[Column, ...]:
        """The features that the equation needs."""
        names = self.formula.names | self.right_side.names
        return tuple(column for column in self.features if column.symbol in names)

    @property
    def rivals(self) -> list[Formula]:
        """Those that the intervals cover. One that needs a further column is left out."""
        symbols = {column.symbol for column in self.used}
        own = [each for each in self.alternatives if each.kind == "rival" and self.covers_rivals]
        return [each.formula for each in own if each.formula.names <= {*symbols, *each.by_group}]

    @property
    def mentioned(self) -> tuple[Column, ...]:
        """The features that the equation or an alternative needs."""
        names = {word for each in self.alternatives for word in each.formula.names}
        return tuple(c for c in self.features if c in self.used or c.symbol in names)

    @property
    def labels(self) -> dict[str, str]:
        return {column.symbol: column.name for column in (*self.features, self.target)}

    def predict(self, X: Any) -> Vector:
        """NaN, with one warning, where it is undefined.

        A frame's columns are matched by name, and converted if the name has another unit.
        """
        columns, rows = self._columns(X)
        predicted = np.empty(rows)
        for law, own in self._parts(X, rows):
            for block, part in _blocks(own, columns):
                if law.groups:
                    sides = among_groups(law, part, len(block))[0]
                    predicted[block] = target_values(law.left_side, law.target.symbol, sides, part)
                else:
                    predicted[block] = values(law.formula, part, len(block))
        return nan_where_undefined(self.noise.within_range(predicted))

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """`predicted`, and the `lower` and `upper` bounds for a new measurement."""
        if not 0 < level < 1:
            raise ValueError(f"The level must lie between 0 and 1, such as 0.95; not {level!r}.")
        columns, rows = self._columns(X)
        table, trials = np.empty((3, rows)), self.noise.trials
        if trials and isinstance(X, pd.DataFrame | Mapping) and trials in X:
            columns[""] = np.asarray(X[trials], dtype=float)
        for law, own in self._parts(X, rows):
            for block, part in _blocks(own, columns):
                with np.errstate(all="ignore"):
                    counts = part.pop("", None)
                    table[:, block] = interval(law, part, len(block), level, counts)
        table[:, np.isnan(nan_where_undefined(table[0]))] = np.nan
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(table.T, index=index, columns=["predicted", "lower", "upper"])

    def export(self, format: str) -> str:
        """The equation as "latex", a "numpy" or "c" function, or a "spreadsheet" formula."""
        return export(self, format)

    def suggest(self, ranges: Mapping[str, tuple[float, float]] | None = None) -> Suggestion:
        """Where to measure next. `ranges` of columns take the place of the fitted ones."""
        return suggest(self, ranges or {})

    def torch(self) -> Any:
        """A module that maps [row, feature] to [row], in double precision."""
        from lawsmith.expression.export.torch_module import EquationModule

        if self.by_group:
            raise ValueError("Its constants differ by group. Take one: law.group(label).torch().")
        return EquationModule(bounded(self), [column.symbol for column in self.features])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints and `save` writes."""
        return to_dict(self)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the JSON that `lawsmith.load` reads."""
        write_new({Path(path): to_json(self)}, overwrite, "Pass overwrite=True to replace it.")

    @property
    def summary(self) -> Summary:
        return summary(self)

    def __str__(self) -> str:
        return str(self.summary)

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return (
            f"${as_latex(self.formula, self.labels, self.target.symbol, digits=digits_of(self))}$"
        )

    def noted(self, *notes: str) -> "Law":
        return replace(self, notes=(*self.notes, *notes))

    def _parts(self, X: Any, rows: int) -> Iterator[tuple["Law", Indices]]:
        """The rows of each group, with its law. A new group gets this one."""
        if not self.groups:
            yield self, np.arange(rows)
            return
        column, labels = self.groups.column, self.groups.labels
        if not (isinstance(X, pd.DataFrame | Mapping) and column in X):
            raise ValueError(f"X must be a frame with the column {column!r}, for each row's group.")
        codes = self.groups.codes(X[column])
        if (codes == NEW).any():
            warnings.warn(self.groups.newcomers(X[column]), NewGroupWarning, stacklevel=3)
        for code, own in enumerate(members(codes - NEW, len(labels) - NEW), NEW):
            if len(own):
                yield self if code == NEW else self.group(labels[code]), own

    def _columns(self, X: Any) -> tuple[dict[str, Vector], int]:
        """In the units that they were fitted in."""
        if self.groups and not isinstance(X, pd.DataFrame | Mapping):
            raise ValueError(f"X must be a frame, with each row's group in {self.groups.column!r}.")
        if isinstance(X, pd.DataFrame | Mapping) and all(isinstance(name, str) for name in X):
            keys = {c: key_for(X, c.name, c.unit) for c in self.used}
            if missing := [column.name for column, key in keys.items() if key is None]:
                raise ValueError(f"X has no column {', '.join(map(repr, missing))}.")
            rows = len(X) if isinstance(X, pd.DataFrame) else _length(X)
            given = {c: (X[key], str(key)) for c, key in keys.items()}
        else:
            is_plain = not hasattr(type(X), "magnitude")  # A quantity of Pint's keeps its unit.
            table = (
                pd.DataFrame(X) if is_plain and (isinstance(X, Mapping) or np.ndim(X) == 2) else X
            )
            if np.shape(table)[1:] != (len(self.features),):
                names = ", ".join(column.name for column in self.features)
                raise ValueError(f"X must be a frame, or an array with the columns {names}.")
            rows, cells = len(table), table.iloc if is_plain else table
            given = {c: (cells[:, self.features.index(c)], c.name) for c in self.used}
        return {
            c.symbol: np.broadcast_to(as_fitted(*own, c.name, c.unit, c.clock), rows)
            for c, own in given.items()
        }, rows


def _length(columns: Mapping[str, Any]) -> int:
    return np.broadcast_shapes((1,), *map(np.shape, columns.values()))[0]
