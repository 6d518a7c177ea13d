"""Training rows with their names."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.formula import Formula, values
from lawsmith.expression.names import identifiers
from lawsmith.fitting.families import FAMILIES, Family
from lawsmith.fitting.objective import Objective, as_given, make_objective
from lawsmith.fitting.reweighting import EXPECTED_OUTLIERS, POSSIBLE_OUTLIERS

NOISES = ("auto", "absolute", "relative", "robust", "poisson", "binomial")
STEP = 1e-6  # Relative, of a finite difference.


@dataclass(frozen=True, eq=False)
class Data:
    X: Matrix  # [row, feature]
    y: Vector
    weights: Vector  # Multiply the residuals: 1/σ, or in proportion to that.
    names: Sequence[str]
    target: str
    noise: str = "auto"  # One of NOISES; or "sigma" if the weights are 1/σ.
    outlier_price: float = math.inf  # As in `Objective`.
    lines: Indices | None = None  # What each row is called, if not by its position.
    trials: str | None = None  # The column that a binomial target was divided by.

    @classmethod
    def of(
        cls,
        X: Matrix,
        y: Vector,
        weights: Vector,
        names: Sequence[str],
        target: str,
        noise: str,
        lines: Indices,
        is_sigma: bool = False,
    ) -> "Data":
        """For the noise that a user asked for."""
        if noise == "auto" and not is_sigma and y.min() == 0 and y.max() == 1:
            noise = "binomial" if ((y == 0) | (y == 1)).all() else noise
        price = {"auto": POSSIBLE_OUTLIERS, "robust": EXPECTED_OUTLIERS}.get(noise, math.inf)
        return cls(X, y, weights, names, target, "sigma" if is_sigma else noise, price, lines)

    @property
    def family(self) -> Family | None:
        """None if it is left open."""
        return FAMILIES.get(self.noise)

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
        return self.take(rows)

    def take(self, rows: Indices) -> "Data":
        lines = rows if self.lines is None else self.lines[rows]
        return replace(
            self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows], lines=lines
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
