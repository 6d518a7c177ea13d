"""An equation with all that is known of it: what is printed, saved, exported and predicted from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.export.code import as_c, as_numpy, as_spreadsheet
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import Formula, nan_where_undefined, values
from lawsmith.expression.program import of_formula
from lawsmith.fitting.objective import as_given
from lawsmith.inference.constants import Constant
from lawsmith.inference.data import Data
from lawsmith.inference.form import target_values
from lawsmith.law.description import describe, digits_of
from lawsmith.law.saving import to_dict, to_json
from lawsmith.law.scatter import Noise
from lawsmith.writing import write_new

BLOCK_ROWS = 10_000
FORMATS = ("latex", "numpy", "c", "spreadsheet")


@dataclass(frozen=True)
class Column:
    name: str  # As the user has it.
    symbol: str  # As it stands in the equation: an identifier.
    position: int  # In the user's table, from 0.
    low: float
    high: float


def columns_of(data: Data) -> list[Column]:
    """The features', then the target's."""
    described = enumerate(zip([*data.names, data.target], data.columns.items(), strict=True))
    return [Column(name, s, k, float(x.min()), float(x.max())) for k, (name, (s, x)) in described]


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

    @property
    def free(self) -> dict[str, float]:
        return {each.name: each.value for each in self.constants if each.snapped_to is None}

    @property
    def used(self) -> tuple[Column, ...]:
        """The features that the equation needs."""
        names = self.formula.names | self.right_side.names
        return tuple(column for column in self.features if column.symbol in names)

    @property
    def rivals(self) -> list[Formula]:
        """Those that the intervals cover. One that needs a further column is left out."""
        symbols = {column.symbol for column in self.used}
        own = [each.formula for each in self.alternatives if each.kind == "rival"]
        return [formula for formula in own if self.covers_rivals and formula.names <= symbols]

    @property
    def labels(self) -> dict[str, str]:
        return {column.symbol: column.name for column in (*self.features, self.target)}

    def predict(self, X: Any) -> Vector:
        """A frame's columns are matched by name. NaN, with one warning, where it is undefined."""
        columns, rows = self._columns(X)
        return nan_where_undefined(self.noise.within_range(values(self.formula, columns, rows)))

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """`predicted`, and the `lower` and `upper` bounds for a new measurement."""
        if not 0 < level < 1:
            raise ValueError(f"The level must lie between 0 and 1, such as 0.95; not {level!r}.")
        columns, rows = self._columns(X)
        table, trials = np.empty((3, rows)), self.noise.trials
        if trials and isinstance(X, pd.DataFrame | Mapping) and trials in X:
            columns[""] = np.asarray(X[trials], dtype=float)
        for start in range(0, rows, BLOCK_ROWS):
            block = {name: x[start : start + BLOCK_ROWS] for name, x in columns.items()}
            with np.errstate(all="ignore"):
                table[:, start : start + BLOCK_ROWS] = self._interval(
                    block, min(BLOCK_ROWS, rows - start), level
                )
        table[:, np.isnan(nan_where_undefined(table[0]))] = np.nan
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(table.T, index=index, columns=["predicted", "lower", "upper"])

    def export(self, format: str) -> str:
        """The equation as "latex", a "numpy" or "c" function, or a "spreadsheet" formula."""
        if format == "latex":
            return as_latex(self.formula, self.labels, self.target.symbol)
        if format == "spreadsheet":
            return as_spreadsheet(self.formula, {c.symbol: c.position for c in self.used})
        if format not in FORMATS:
            raise ValueError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
        arguments = {column.symbol: column.name for column in self.used}
        return (as_c if format == "c" else as_numpy)(self.formula, arguments)

    def torch(self) -> Any:
        """A module that maps [row, feature] to [row], in double precision."""
        from lawsmith.expression.export.torch_module import EquationModule

        return EquationModule(self.formula, [column.symbol for column in self.features])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints and `save` writes."""
        return to_dict(self)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the JSON that `lawsmith.load` reads."""
        write_new({Path(path): to_json(self)}, overwrite, "Pass overwrite=True to replace it.")

    def __str__(self) -> str:
        return describe(self)

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return (
            f"${as_latex(self.formula, self.labels, self.target.symbol, digits=digits_of(self))}$"
        )

    def noted(self, *notes: str) -> "Law":
        return replace(self, notes=(*self.notes, *notes))

    def _interval(self, columns: Mapping[str, Vector], rows: int, level: float) -> list[Vector]:
        columns = dict(columns)
        trials = columns.pop("", None)
        centre, doubt = values(self.right_side.at(self.free), columns, rows), np.zeros(rows)
        if self.free:
            X = np.array([*columns.values()]).reshape(-1, rows).T
            program = of_formula(self.right_side, list(columns), self.free)
            slopes = as_given(X, np.ones(rows), np.ones(rows)).slopes(program, 0, rows)[1]
            doubt = np.hypot.reduce(self.covariance_root.T @ slopes, axis=0, initial=0.0)
        freedom = self.rows - len(self.free)
        sides = self.noise.interval(centre, doubt, level, freedom, trials)
        for rival in self.rivals:
            other = values(rival, columns, rows)
            low, high = self.noise.interval(other, doubt, level, freedom, trials)
            sides = np.fmin(sides[0], low), np.fmax(sides[1], high)
        ends = [target_values(self.left_side, self.target.symbol, side, columns) for side in sides]
        predicted = self.noise.within_range(values(self.formula, columns, rows))
        # An interval that crosses a pole or an edge of the left-hand side is open on that side.
        lower, upper = np.fmin(*ends), np.fmax(*ends)
        slack = 1e-9 * np.abs(predicted)
        lower = np.where(lower <= predicted + slack, np.minimum(lower, predicted), -math.inf)
        upper = np.where(upper >= predicted - slack, np.maximum(upper, predicted), math.inf)
        return [predicted, lower, upper]

    def _columns(self, X: Any) -> tuple[dict[str, Vector], int]:
        if isinstance(X, Mapping):
            X = pd.DataFrame(X)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X):
            if missing := [column.name for column in self.used if column.name not in X]:
                raise ValueError(f"X has no column {', '.join(map(repr, missing))}.")
            return {c.symbol: X[c.name].to_numpy(dtype=float) for c in self.used}, len(X)
        table = np.asarray(X, dtype=float)
        if table.ndim != 2 or table.shape[1] != len(self.features):
            names = ", ".join(column.name for column in self.features)
            raise ValueError(f"X must be a frame, or an array with the columns {names}.")
        return {c.symbol: x for c, x in zip(self.features, table.T, strict=True)}, len(table)
