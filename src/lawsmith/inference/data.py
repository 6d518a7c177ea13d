"""Training rows with their names."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.formula import Formula, values
from lawsmith.expression.names import identifiers
from lawsmith.fitting.objective import Objective, as_given, make_objective

STEP = 1e-6  # Relative, of a finite difference.


@dataclass(frozen=True, eq=False)
class Data:
    X: Matrix  # [row, feature]
    y: Vector
    weights: Vector  # Multiply the residuals: 1/σ, or in proportion to that.
    names: Sequence[str]
    target: str
    noise: str = "auto"  # Or "absolute" or "relative"; or "sigma" if the weights are 1/σ.

    @cached_property
    def symbols(self) -> list[str]:
        """The features', then the target's."""
        target = self.target if self.target not in self.names else f"{self.target} (target)"
        return identifiers([*self.names, target])

    @property
    def columns(self) -> dict[str, Vector]:
        return dict(zip(self.symbols, [*self.X.T, self.y], strict=True))

    @property
    def fingerprint(self) -> str:
        parts = (*self.X.T, self.y, self.weights)
        sums = [zlib.crc32(np.ascontiguousarray(part).data) for part in parts]
        return f"{self.noise}:{len(self.y)}:{zlib.crc32(str(sums).encode()):x}"

    def at_most(self, count: int) -> "Data":
        if len(self.y) <= count:
            return self
        rows = np.sort(np.random.default_rng(0).choice(len(self.y), count, replace=False))
        return Data(
            self.X[rows], self.y[rows], self.weights[rows], self.names, self.target, self.noise
        )

    def for_search(self) -> Objective:
        with np.errstate(all="ignore"):
            return make_objective(self.X, self.y, self.weights, self.noise)

    def for_form(self, left: Formula) -> Objective:
        """With the left-hand side for a target."""

        def side(y: Vector) -> Vector:
            return values(left, self.columns | {self.symbols[-1]: y}, len(y))

        sides, weights = side(self.y), self.weights
        if self.noise == "sigma" and left.kind != "name":
            step = STEP * (np.abs(self.y) + STEP / weights)
            weights = weights * np.abs(2 * step / (side(self.y + step) - side(self.y - step)))
        if (undefined := ~np.isfinite(sides * weights)).any():
            raise ValueError(
                f"The left-hand side is undefined on {undefined.sum()} rows, first where "
                f"{self.target} is {self.y[undefined][0]:g}."
            )
        return as_given(self.X, sides, weights)
