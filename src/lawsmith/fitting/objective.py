"""What an equation is fitted to: the rows, their weights, and the model of their noise.

Nothing else reads the target. Others ask for residuals, or for a fit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.program import Program
from lawsmith.fitting.kernels import solver

SELECTION_ROWS = 10_000  # Rivals are compared on this many; only the winner sees every row.
# Stands in for log 0: exp(w · LOG_ZERO) is 0 for positive w and infinite for negative w.
LOG_ZERO = -1e6
ARGUMENT, UNIT, VALUE, ADJOINT = range(4)  # The planes of `Objective.linearised`.


@dataclass(frozen=True, eq=False)
class Objective:
    """Rows in which every column is divided by its typical size."""

    inputs: Matrix  # [feature, row], and below those their log |x|.
    _y: Vector
    weights: Vector  # Multiply residuals; scaled so that weights · y has a mean square of 1.
    scales: Vector  # One for each feature, then the target's.
    signed: tuple[bool, ...]  # Whether a feature has negative values.
    has_zero: tuple[bool, ...]
    varying: tuple[int, ...]  # The features that are not constant.
    # None if errors are of one size. Otherwise they grow with the target, beyond this size of it.
    noise_floor: float | None = None
    noise_is_given: bool = False  # Then no other noise model is tried.
    unit: float = 1.0  # Turns a residual into one in the target's own units, with its given weight.

    @cached_property
    def rows(self) -> int:
        return len(self._y)

    @cached_property
    def x(self) -> Matrix:
        return self.inputs[: len(self.signed)]

    @cached_property
    def logs(self) -> Matrix:
        return self.inputs[len(self.signed) :]

    @cached_property
    def log_scales(self) -> list[float]:
        return np.log(self.scales).tolist()

    def solve(
        self, program: Program, iterations: int, tolerance: float, goal: float = np.inf
    ) -> tuple[Matrix, float, Matrix, int]:
        """See `solver.least_squares`."""
        rows = self.inputs, self.scales, self._y, self.weights
        return solver.least_squares(program.nodes, *rows, iterations, tolerance, goal)

    def linearised(self, program: Program) -> tuple[Matrix, Matrix]:
        """Each node's planes [plane, node, row], and the weighted Jacobian [constant, row]."""
        rows = self.inputs, self.scales, self.weights, 0, self.rows
        planes, jacobian = solver.linearise(program.nodes, *rows, True)
        return planes, jacobian[:, :-1]

    def slopes(self, program: Program, start: int, stop: int) -> tuple[Vector, Matrix]:
        """On these rows: the values, and the weighted Jacobian by the constants as they are."""
        rows = self.inputs, self.scales, self.weights, start, min(stop, self.rows) - start
        planes, jacobian = solver.linearise(program.nodes, *rows, False)
        if program.parameters:  # From the order of the nodes to that of the names.
            jacobian = jacobian[np.argsort(np.argsort(list(program.parameters.values())))]
        return planes[ARGUMENT, -1], jacobian[:, :-1] * jacobian[:, -1:]

    def values(self, program: Program) -> Vector:
        """The equation on each row, divided by the target's scale."""
        rows, block = (self.inputs, self.scales, self.weights), solver.WHOLE_ROWS
        parts = [
            solver.linearise(program.nodes, *rows, k, min(block, self.rows - k), False)[0]
            for k in range(0, self.rows, block)
        ]
        return np.concatenate([planes[ARGUMENT, -1] for planes in parts])

    def residuals(self, values: Any, rows: Any = slice(None)) -> Vector:
        return self.weights[rows] * (self._y[rows] - values)

    def take(self, rows: Indices) -> "Objective":
        taken = replace(self, inputs=self.inputs.take(rows, axis=1), _y=self._y[rows])
        return taken.weighted(self.weights[rows])

    def draw(self, count: int, rng: np.random.Generator) -> "Objective":
        """At most `count` of the rows, at random."""
        return self if self.rows <= count else self.take(rng.choice(self.rows, count, False))

    def weighted(self, weights: Vector) -> "Objective":
        size = root_mean_square(weights * self._y)
        return replace(self, weights=weights / size, unit=self.unit * size)

    def at_most(self, count: int) -> "Objective":
        """The same rows every time."""
        return self.draw(count, np.random.default_rng(0))

    def mean(self) -> float:
        shares = (self.weights / self.weights.max()) ** 2
        return float(self._y @ (shares / shares.sum()))

    def target(self) -> Vector:
        """In its own units. It is for what is said of the column itself, such as its digits."""
        return self._y * self.scales[-1]

    def relative(self, floor: float, size: Vector | None = None) -> "Objective":
        """For errors that grow with `size`, or the target, beyond `floor` in the target's units."""
        sizes = np.hypot((self._y if size is None else size) * self.scales[-1], floor)
        smallest = sizes[sizes > 0].min(initial=np.abs(self.target()).max() or 1)
        return self.weighted(self.weights / np.fmax(sizes, smallest))

    def tempered(self, quantile: float, size: Vector | None = None) -> "Objective":
        """For errors that grow with `size`, or the target, and level off below a quantile of it."""
        size = np.abs(self._y if size is None else size)
        if not (positive := size[size > 0]).size:
            return self
        floor = quantile_of(positive, quantile)
        stated = floor * float(self.scales[-1]) if quantile else 0.0
        return replace(self.weighted(self.weights / np.hypot(size, floor)), noise_floor=stated)

    def envelope(self) -> Vector:
        """The size of y, without its dips: weights that favoured a zero crossing would fit zero."""
        logs = np.where(self.x == 0, 0.0, self.logs).T @ self.log_slopes()
        monomial, size = np.exp(np.clip(logs - quantile_of(logs, 0.5), -100, 100)), np.abs(self._y)
        return np.hypot(size, monomial * quantile_of(size / monomial, 0.7))

    def log_slopes(self, factor: Any = 1.0) -> Vector:
        """The exponents of a regression of log|y / factor| on log|x|."""
        exponents, y = np.zeros(len(self.x)), self._y / factor
        used = [j for j in self.varying if not self.has_zero[j] or (self.x[j] != 0).mean() > 0.5]
        rows = (y != 0) & np.isfinite(y) & (self.x[used] != 0).all(axis=0)
        if rows.sum() > len(used) + 1:
            design = np.vstack([self.logs[used][:, rows], np.ones(rows.sum())]).T
            exponents[used] = np.linalg.lstsq(design, np.log(np.abs(y[rows])))[0][:-1]
        exponents[np.array(self.has_zero) & (exponents < 0.1)] = 0.0
        return np.clip(exponents, -30, 30)

    def linked(
        self, inverse: Callable[[Vector], Vector], slope: Callable[[Vector], Vector], unitless: bool
    ) -> "Objective | None":
        """With z = inverse(y) for a target, weighted so that errors in z count as they do in y.

        `slope` is |dy/dz|. Unless `unitless`, y counts in its own units, as an angle does.
        """
        y = self._y * ((np.sign(quantile_of(self._y, 0.5)) or 1) if unitless else self.scales[-1])
        z, steepness = inverse(y), np.abs(slope(y))
        usable = np.flatnonzero(np.isfinite(z) & np.isfinite(steepness) & (steepness > 0))
        # Noise may push some rows out of the domain. On a short range every function is straight.
        if len(usable) < max(0.8 * self.rows, 3) or not (unitless or np.ptp(y) >= 0.1):
            return None
        rows, size = (
            self.take(usable) if len(usable) < self.rows else self,
            root_mean_square(z[usable]),
        )
        steepness = np.minimum(steepness[usable], 30 * quantile_of(steepness[usable], 0.9))
        linked = replace(rows, _y=z[usable] / size, scales=np.append(rows.scales[:-1], size))
        return linked.weighted(rows.weights * steepness)

    def with_residuals(self, values: Vector, residuals: Vector) -> "Objective":
        """With the target that would leave these residuals of these values."""
        return replace(self, _y=values + residuals / self.weights)

    def for_search(self) -> "Objective":
        return make_objective(self.x.T * self.scales[:-1], self.target(), self.weights)


def make_objective(X: Matrix, y: Vector, weights: Vector, noise: str = "auto") -> Objective:
    """For a search. Repeated rows count once, with their weights added, in a fixed order.

    `weights` multiply the residuals.
    """
    rows, weight = _distinct_rows(X, y, (weights / weights.max()) ** 2)
    objective = as_given(X, y[rows], np.sqrt(weight), False, rows)
    objective = objective.tempered(0.0) if noise == "relative" else objective
    return replace(objective, noise_is_given=noise != "auto")


def as_given(
    X: Matrix, y: Vector, weights: Vector, lossless: bool = True, rows: Any = slice(None)
) -> Objective:
    """The rows in their own order. `lossless` scales by powers of two, which round nothing."""

    def scale(size: float) -> float:
        return float(np.ldexp(0.5, np.frexp(size)[1])) if lossless else size

    count = X.shape[1]
    inputs, scales, facts = np.empty((2 * count, len(y))), np.ones(count + 1), []
    for feature, (x, logs) in enumerate(zip(inputs[:count], inputs[count:], strict=True)):
        x[:] = X[:, feature][rows]
        few = np.abs(x[:: len(x) // SELECTION_ROWS + 1])
        if len(few := few[(few > 0) & (few < np.inf)]):
            scales[feature] = scale(np.exp(np.log(few).mean()))
        x /= scales[feature]
        with np.errstate(divide="ignore"):
            np.maximum(np.log(np.abs(x, out=logs), out=logs), LOG_ZERO, out=logs)
        facts.append((bool(x.min() < 0), bool(logs.min() == LOG_ZERO), bool(x.min() < x.max())))
    signed, has_zero, varies = zip(*facts, strict=True) if facts else ((), (), ())
    scales[-1], varying = scale(root_mean_square(y)), tuple(np.flatnonzero(varies).tolist())
    objective = Objective(inputs, y / scales[-1], weights, scales, signed, has_zero, varying)
    return replace(objective, unit=scales[-1]).weighted(weights)


def quantile_of(values: Vector, share: float) -> float:
    """One of the values, many times sooner than NumPy would interpolate."""
    rank = round(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def norm(values: Vector) -> float:
    """Safe from overflow at any scale; infinite if a value is undefined."""
    largest = float(np.abs(values).max(initial=0))
    if not np.isfinite(largest):
        return np.inf
    return largest and largest * float(np.linalg.norm(values / largest))


def root_mean_square(values: Vector) -> float:
    """1 for all zeros, so that it can divide."""
    return norm(values) / len(values) ** 0.5 or 1.0


def _distinct_rows(X: Matrix, y: Vector, weight: Vector) -> tuple[Indices, Vector]:
    kept = np.flatnonzero(weight > 0)
    rows = kept[np.argsort(y[kept])]
    if not (ties := np.diff(y[rows]) == 0).any():
        return rows, weight[rows]
    tied = np.append(ties, False) | np.append(False, ties)
    rows[tied] = rows[tied][np.lexsort((*X[rows[tied]].T, y[rows[tied]]))]
    pairs = np.flatnonzero(ties)
    ties[pairs] = (X[rows[pairs]] == X[rows[pairs + 1]]).all(axis=1)
    first = np.flatnonzero(np.append(True, ~ties))
    return rows[first], np.add.reduceat(weight[rows], first)
