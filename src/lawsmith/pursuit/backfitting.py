"""Back-fitting, all terms at once: Levenberg–Marquardt, with the weights projected out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.pursuit.projection import Projection
from lawsmith.pursuit.shapes import Shape

ROUNDING_LOSS = 1e-28
SAME_LOSS = 1e-20  # Below this, one exact fit is as good as another.
# A prior on the weights, as a share of the loss. Without it, terms grow huge and cancel each other,
# and then fail to cancel on new rows.
SHRINKAGE = 3e-3
COST_PER_CONSTANT = 0.006  # A harder curve must lower the loss by this share for each unit of cost.


@dataclass(frozen=True, eq=False)
class Ridge:
    """One term, without its weight: a curve along a direction."""

    shape: Shape
    parameters: Vector
    direction: Vector
    held: frozenset[int] = frozenset()  # Positions in `constants` that a fit leaves alone.

    @property
    def constants(self) -> Vector:
        return np.concatenate([self.parameters, self.direction])

    def with_constants(self, constants: Vector) -> "Ridge":
        parameters, direction = np.split(constants, [len(self.parameters)])
        return replace(self, parameters=parameters, direction=direction)


@dataclass(frozen=True, eq=False)
class Target:
    projection: Projection
    y: Vector
    shares: Vector  # Each point's weight; they add up to 1.
    scatter: float = 0.0  # Loss that the points do not show, because they are means of others.
    lasso: Matrix | None = None  # The loss gains ‖lasso @ constants‖₁.

    @cached_property
    def roots(self) -> Vector:
        return np.sqrt(self.shares)

    def centred(self, rows: Matrix) -> Matrix:
        """Rows less their means, scaled so that a dot product is a covariance."""
        return (rows - (rows @ self.shares)[..., None]) * self.roots


class Model:
    """Ridges with their best weights. The loss is infinite if a curve is undefined or flat."""

    def __init__(self, ridges: Sequence[Ridge], target: Target, shrinkage: float = 0.0) -> None:
        self.ridges, self.target, self.shrinkage = tuple(ridges), target, shrinkage
        self.positions = [target.projection.positions(ridge.direction) for ridge in ridges]
        self.curves = np.array(
            [r.shape.values(r.parameters, t) for r, t in zip(ridges, self.positions, strict=True)]
        ).reshape(len(ridges), len(target.y))
        columns = target.centred(self.curves)
        self.spreads = np.linalg.norm(columns, axis=1)
        self.loss = self.objective = math.inf
        # A curve that is nearly constant would be a difference of two huge numbers in the formula.
        if not (self.spreads > 1e-4 * np.abs(self.curves @ target.shares) + 1e-100).all():
            return
        if not np.isfinite(self.spreads).all():
            return
        self.columns = columns / self.spreads[:, None]
        gram = self.columns @ self.columns.T + (shrinkage + 1e-15) * np.eye(len(ridges))
        y = target.centred(target.y)
        self.sizes = np.linalg.solve(gram, self.columns @ y)  # Each term's standard deviation.
        self.residual = y - self.sizes @ self.columns
        self.loss = float(self.residual @ self.residual)
        self.objective = self.loss + shrinkage * float(self.sizes @ self.sizes)
        if target.lasso is not None:
            self.objective += float(np.abs(target.lasso @ self.constants).sum())

    @property
    def constants(self) -> Vector:
        return np.concatenate([ridge.constants for ridge in self.ridges])

    @property
    def weights(self) -> Vector:
        return self.sizes / self.spreads

    @property
    def intercept(self) -> float:
        return float((self.target.y - self.weights @ self.curves) @ self.target.shares)

    @property
    def cost(self) -> float:
        return sum(ridge.shape.cost for ridge in self.ridges)

    @property
    def score(self) -> float:
        """Error and difficulty of reading, in one figure; lower is better."""
        return math.log(self.loss + self.target.scatter + SAME_LOSS) + COST_PER_CONSTANT * self.cost

    def jacobian(self) -> Matrix:
        """[constant, point], and then a row for each weight."""
        blocks = []
        for k, (ridge, t) in enumerate(zip(self.ridges, self.positions, strict=True)):
            slope, by_parameters = ridge.shape.jacobian(ridge.parameters, t)
            by_direction = slope * self.target.projection.jacobian(ridge.direction, t)
            block = self.target.centred(np.vstack([by_parameters, by_direction]))
            block -= np.outer(block @ self.columns[k], self.columns[k])  # A column has norm 1.
            blocks.append(block * (self.sizes[k] / self.spreads[k]))
        jacobian = np.vstack([*blocks, self.columns])
        jacobian[~np.isfinite(jacobian.sum(axis=1))] = 0
        return jacobian

    def moved_to(self, constants: Vector) -> "Model":
        ends = np.cumsum([len(ridge.constants) for ridge in self.ridges])[:-1]
        parts = zip(self.ridges, np.split(constants, ends), strict=True)
        return Model([r.with_constants(part) for r, part in parts], self.target, self.shrinkage)


def backfit(
    ridges: Sequence[Ridge], target: Target, iterations: int, tolerance: float = 2e-3
) -> Model:
    """Stops after two steps in a row that each gain less than `tolerance` of the loss."""
    model = Model(ridges, target)
    if not (ridges and len(model.constants) and math.isfinite(model.loss)):
        return model
    low, high = _bounds(model.ridges)
    damping, slow_steps = 1e-3, 0
    for _ in range(iterations):
        if slow_steps == 2 or model.loss <= ROUNDING_LOSS:
            break
        wanted = SHRINKAGE * model.loss * (len(ridges) > 1)
        if not wanted <= model.shrinkage <= 2 * wanted:
            model = Model(model.ridges, target, 1.4 * wanted)
        constants = model.constants
        curvature, descent = _normal_equations(model)
        pull = descent[: len(constants)]
        stuck = ((constants <= low) & (pull <= 0)) | ((constants >= high) & (pull >= 0))
        free = np.concatenate([~stuck, np.ones(len(ridges), bool)])
        for _attempt in range(8):
            step = _step(curvature, descent, free, damping, len(constants))
            trial = model.moved_to(np.clip(constants + step, low, high))
            if trial.objective < model.objective:
                break
            damping *= 6
        else:
            break
        slow = model.objective - trial.objective < tolerance * (model.objective + target.scatter)
        slow_steps = slow_steps + 1 if slow else 0
        model, damping = trial, max(damping / 5, 1e-14)
    return model


def _bounds(ridges: Sequence[Ridge]) -> tuple[Vector, Vector]:
    parts = []
    for ridge in ridges:
        unbounded = np.full(len(ridge.direction), np.inf)
        bounds = np.array([[*ridge.shape.low, *-unbounded], [*ridge.shape.high, *unbounded]])
        bounds[:, list(ridge.held)] = ridge.constants[list(ridge.held)]
        parts.append(bounds)
    low, high = np.hstack(parts)
    return low, high


def _normal_equations(model: Model) -> tuple[Matrix, Vector]:
    jacobian, count = model.jacobian(), len(model.constants)
    curvature, descent = jacobian @ jacobian.T, jacobian @ model.residual
    curvature[count:, count:] += (model.shrinkage + 1e-15) * np.eye(len(model.ridges))
    descent[count:] -= model.shrinkage * model.sizes
    if (lasso := model.target.lasso) is not None:
        # |d| lies under the parabola d²/(2|d₀|) + |d₀|/2, and touches it at d₀.
        gaps = lasso @ model.constants
        stiffness = lasso.T / (2 * np.abs(gaps) + 1e-9 * np.abs(lasso).max())
        curvature[:count, :count] += stiffness @ lasso
        descent[:count] -= stiffness @ gaps
    return curvature, descent


def _step(curvature: Matrix, descent: Vector, free: Mask, damping: float, count: int) -> Vector:
    scales = curvature.diagonal().copy()
    scales[:count] += 1e-3 * scales[:count].mean() + 1e-100
    scales[count:] = 1e-9  # The weights are solved exactly at each trial, so they are not damped.
    step = np.zeros(len(descent))
    damped = (curvature + np.diag(damping * scales))[np.ix_(free, free)]
    try:
        step[free] = np.linalg.solve(damped, descent[free])
    except np.linalg.LinAlgError:
        return np.zeros(count)
    return step[:count] if np.isfinite(step).all() else np.zeros(count)
