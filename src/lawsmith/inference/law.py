"""An equation with all that is known of it: what is printed, saved, exported and predicted from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sympy
from scipy.special import stdtrit

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.evaluate import evaluate, nan_where_undefined
from lawsmith.export.code import as_c, as_numpy
from lawsmith.export.latex import as_latex
from lawsmith.export.spreadsheet import as_spreadsheet
from lawsmith.inference.constants import Constant
from lawsmith.inference.curve import BLOCK_ROWS, Curve
from lawsmith.inference.sides import target_values

FORMATS = ("latex", "numpy", "c", "spreadsheet")


@dataclass(frozen=True)
class Column:
    name: str  # As the user has it.
    symbol: str  # As it stands in the equation: an identifier.
    position: int  # In the user's table, from 0.
    low: float
    high: float


@dataclass(frozen=True)
class Noise:
    """One row's standard deviation is `scale`, times √(y² + `floor`²) if the noise is relative."""

    kind: str  # "absolute", "relative", or "sigma" if the user stated it.
    scale: float
    floor: float = 0.0

    def of(self, values: Vector) -> Vector:
        size = np.hypot(values, self.floor) if self.kind == "relative" else np.ones(len(values))
        return self.scale * size


@dataclass(frozen=True)
class Alternative:
    kind: str  # "simpler", "richer", or "rival" if it fits as well.
    equation: sympy.Expr
    complexity: int
    r2: float
    rmse: float


@dataclass(frozen=True)
class Surrogate:
    """Of a formula that explains a black box. Fidelities are R² against it on held-out rows."""

    black_box: str
    fidelity: float
    linear_fidelity: float
    compact: sympy.Expr  # The equation in the variables below.
    variables: dict[str, sympy.Expr]


@dataclass(frozen=True, eq=False)
class Law:
    """A fitted equation. `r2` and `rmse` are cross-validated; the constants come from all rows."""

    equation: sympy.Expr
    verdict: str
    r2: float
    rmse: float
    constants: tuple[Constant, ...]
    alternatives: tuple[Alternative, ...]
    notes: tuple[str, ...]
    noise: Noise
    rows: int
    target: Column
    features: tuple[Column, ...]
    left: sympy.Expr  # left = form, in the target's symbol and the constants' names.
    form: sympy.Expr
    covariance_root: Matrix  # S, where S·Sᵀ is the covariance of the constants that are free.
    surrogate: Surrogate | None = None

    @property
    def used(self) -> tuple[Column, ...]:
        """The features that the equation needs."""
        names = {symbol.name for symbol in self.equation.free_symbols | self.form.free_symbols}
        return tuple(column for column in self.features if column.symbol in names)

    @property
    def labels(self) -> dict[str, str]:
        return {column.symbol: column.name for column in (*self.features, self.target)}

    def predict(self, X: Any) -> Vector:
        """A frame's columns are matched by name. NaN, with one warning, where it is undefined."""
        columns, rows = self._columns(X)
        return nan_where_undefined(evaluate(self.equation, columns, rows))

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """`predicted`, and the `lower` and `upper` bounds for a new measurement."""
        if not 0 < level < 1:
            raise ValueError(f"The level must lie between 0 and 1, such as 0.95; not {level!r}.")
        columns, rows = self._columns(X)
        table = np.empty((3, rows))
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
            return as_latex(self.equation, self.labels, self.target.symbol)
        if format == "spreadsheet":
            return as_spreadsheet(self.equation, {c.symbol: c.position for c in self.used})
        if format not in FORMATS:
            raise ValueError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
        arguments = {column.symbol: column.name for column in self.used}
        return (as_c if format == "c" else as_numpy)(self.equation, arguments)

    def torch(self) -> Any:
        """A module that maps [row, feature] to [row], in double precision."""
        from lawsmith.export.torch_module import EquationModule

        return EquationModule(self.equation, [column.symbol for column in self.features])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints and `save` writes."""
        from lawsmith.inference.storage import to_dict

        return to_dict(self)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the JSON that `lawsmith.load` reads."""
        from lawsmith.inference.storage import save

        save(self, Path(path), overwrite)

    def __str__(self) -> str:
        from lawsmith.inference.description import describe

        return describe(self)

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return f"${as_latex(self.equation, self.labels, self.target.symbol, digits=6)}$"

    def noted(self, *notes: str) -> "Law":
        return replace(self, notes=(*self.notes, *notes))

    def _interval(self, columns: Mapping[str, Vector], rows: int, level: float) -> list[Vector]:
        free = [constant for constant in self.constants if constant.snapped_to is None]
        curve = Curve(self.form, tuple(c.name for c in free), np.array([c.value for c in free]))
        if free:
            centre, slopes = curve.slopes(columns, rows)
            doubt = np.hypot.reduce(self.covariance_root.T @ slopes, axis=0, initial=0.0)
        else:
            centre, doubt = curve.values(columns, rows), np.zeros(rows)
        freedom = 1e9 if self.noise.kind == "sigma" else self.rows - len(free)
        reach = stdtrit(freedom, (1 + level) / 2) * np.hypot(doubt, self.noise.of(centre))
        sides = centre - reach, centre + reach
        ends = [target_values(self.left, self.target.symbol, side, columns) for side in sides]
        predicted = evaluate(self.equation, columns, rows)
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
