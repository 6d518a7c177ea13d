"""A formula with named constants, fitted to rows by least squares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.evaluate import evaluate
from lawsmith.inference.slopes import value_and_slopes

BLOCK_ROWS = 50_000
RANK_TOLERANCE = 1e-13


@dataclass(frozen=True, eq=False)
class Rows:
    columns: Mapping[str, Vector]
    y: Vector
    weights: Vector  # Multiply the residuals.

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> "Rows":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Rows(columns, self.y[rows], self.weights[rows])

    def at_most(self, count: int) -> "Rows":
        if len(self) <= count:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), count, replace=False)))

    def blocks(self) -> Iterator["Rows"]:
        return (self.take(slice(k, k + BLOCK_ROWS)) for k in range(0, len(self), BLOCK_ROWS))


@dataclass(frozen=True, eq=False)
class Curve:
    form: sympy.Expr
    names: tuple[str, ...]
    constants: Vector

    @property
    def equation(self) -> sympy.Expr:
        pairs = zip(self.names, self.constants.tolist(), strict=True)
        return self.form.xreplace({sympy.Symbol(name): sympy.Float(value) for name, value in pairs})

    def at(self, constants: Vector) -> "Curve":
        return replace(self, constants=constants)

    def values(self, columns: Mapping[str, Vector], rows: int) -> Vector:
        return evaluate(self.form, self.bound(columns), rows)

    def slopes(self, columns: Mapping[str, Vector], rows: int) -> tuple[Vector, Matrix]:
        return value_and_slopes(self.form, self.bound(columns), self.names, rows)

    def bound(self, columns: Mapping[str, Vector]) -> dict[str, Any]:
        return {**columns, **dict(zip(self.names, self.constants, strict=True))}

    def residuals(self, rows: Rows) -> Vector:
        return rows.weights * (rows.y - self.values(rows.columns, len(rows)))

    def misfit(self, rows: Rows) -> float:
        """The norm of the residuals; infinite if the formula is undefined on a row."""
        return norm(self.residuals(rows))

    def triangle(self, rows: Rows) -> Matrix:
        """R of the QR factors of [Jacobian, residuals]: all that least squares needs of them."""
        size = len(self.names) + 1
        triangle: Any = np.zeros((size, size))
        for block in rows.blocks():
            values, slopes = self.slopes(block.columns, len(block))
            stacked = np.vstack([slopes, block.y - values]) * block.weights
            triangle = np.linalg.qr(np.vstack([triangle, stacked.T]), mode="r")
        return triangle


def polished(curve: Curve, rows: Rows, steps: int = 12) -> Curve:
    """Gauss–Newton, for constants that are close to their best already."""
    misfit = curve.misfit(rows)
    for _ in range(steps if curve.names and np.isfinite(misfit) else 0):
        triangle = curve.triangle(rows)
        step = inverse_root(triangle[:-1, :-1])[0] @ triangle[:-1, -1]
        for share in (1, 0.3, 0.05):
            trial = curve.at(curve.constants + share * step)
            if (lower := trial.misfit(rows)) < misfit:
                break
        else:
            break
        curve, gain, misfit = trial, 1 - lower / misfit, lower
        if gain * len(rows) < 1e-8:
            break
    return curve


def inverse_root(columns: Matrix) -> tuple[Matrix, Any]:
    """The pseudo-inverse S, where S·Sᵀ is the covariance; and which constants are undetermined."""
    count = columns.shape[1]
    if not (count and np.isfinite(columns).all()):
        return np.zeros((count, len(columns))), np.ones(count, bool)
    scales = np.abs(columns).max(axis=0)
    scales[scales < 1e-300] = np.inf
    left, strengths, right = np.linalg.svd(columns / scales, full_matrices=False)
    kept = strengths > RANK_TOLERANCE * strengths[0]
    inverse = (right[kept].T / strengths[kept]) @ left[:, kept].T / scales[:, None]
    return inverse, (np.abs(right[~kept]) > 1e-4).any(axis=0)


def norm(values: Vector) -> float:
    """Safe from overflow at any scale; infinite if a value is undefined."""
    largest = float(np.abs(values).max(initial=0))
    if not np.isfinite(largest):
        return np.inf
    return largest and largest * float(np.linalg.norm(values / largest))
