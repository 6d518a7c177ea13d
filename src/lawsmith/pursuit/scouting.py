"""Find the directions along which a new term would explain most of the residual."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from lawsmith.arrays import Matrix, Vector
from lawsmith.pursuit.backfitting import Model

DEGREE = 7  # Of the polynomial that stands in for the curve until the direction is known.
RANDOM_DIRECTIONS = 48
REFINED = 5
STEPS = 6
POINTS = 1500
# Refitting the present terms explains a part of any new curve, but only so far as a small step can.
TANGENT_DAMPING = 1e-2
_DIFFERENTIATE = chebyshev.chebder(np.eye(DEGREE + 1))[:, 1:]


@dataclass(frozen=True)
class Lead:
    direction: Vector
    values: Vector  # The polynomial, at each point.
    loss: float  # What would be left beside it.


def leads(model: Model, rng: np.random.Generator) -> list[Lead]:
    """Distinct directions, the best first."""
    scout = _Scout(model)
    starts = sorted(map(scout.assess, scout.starts(rng)), key=lambda start: start.loss)
    found = sorted(map(scout.refine, scout.distinct(starts)[:REFINED]), key=lambda f: f.loss)
    every_point = model.target.projection.x
    return [
        Lead(
            f.direction, chebyshev.chebval(f.unit(every_point).clip(-1, 1), [0, *f.weights]), f.loss
        )
        for f in scout.distinct(found)
    ]


@dataclass(frozen=True)
class _Polynomial:
    direction: Vector
    middle: float
    half_range: float
    weights: Vector
    loss: float

    def unit(self, x: Matrix) -> Vector:
        return (self.direction @ x - self.middle) / self.half_range


class _Scout:
    def __init__(self, model: Model) -> None:
        self.x = model.target.projection.x[:, :POINTS]
        self.count = self.x.shape[1]
        self.centred = self.x - self.x.mean(axis=1, keepdims=True)
        tangent = np.ones((1, self.count))
        if model.ridges:
            tangent = np.vstack([tangent, model.jacobian()[:, :POINTS]])
        tangent /= np.linalg.norm(tangent, axis=1, keepdims=True) + 1e-300
        gram = tangent @ tangent.T + TANGENT_DAMPING * np.eye(len(tangent))
        self.tangent = np.linalg.solve(np.linalg.cholesky(gram), tangent)
        self.residual = (model.residual / model.target.roots)[:POINTS]
        self.residual = self.residual - self.residual.mean()
        self.absorbed = self.tangent @ self.residual

    def starts(self, rng: np.random.Generator) -> Matrix:
        """The residual's slope, its principal Hessian directions, the axes, and random ones."""
        variances, axes = np.linalg.eigh(self.centred @ self.centred.T / self.count)
        whiten = axes / np.sqrt(variances.clip(min=0) + 1e-3 * variances.max())
        white = whiten.T @ self.centred
        curvatures, principal = np.linalg.eigh((white * self.residual) @ white.T)
        principal = principal.T[np.argsort(-np.abs(curvatures))[:8]]
        drawn = rng.standard_normal((RANDOM_DIRECTIONS // len(self.x) + 2, len(self.x)))
        in_white = np.vstack([white @ self.residual, white @ self.residual**2, principal, drawn])
        return np.vstack([in_white @ whiten.T, np.eye(len(self.x))])

    def assess(self, direction: Vector) -> _Polynomial:
        direction = direction / (np.linalg.norm(direction) + 1e-300)
        reach = direction @ self.x
        middle, half_range = (reach.max() + reach.min()) / 2, np.ptp(reach) / 2 + 1e-12
        basis = chebyshev.chebvander((reach - middle) / half_range, DEGREE).T[1:]
        weights, loss = self._solve(basis, 1e-4)
        return _Polynomial(direction, middle, half_range, weights, loss)

    def refine(self, best: _Polynomial) -> _Polynomial:
        for _ in range(STEPS):
            basis = chebyshev.chebvander(best.unit(self.x), DEGREE).T
            slope = _DIFFERENTIATE @ best.weights @ basis[:-1] / best.half_range
            step = self._solve(np.vstack([basis[1:], slope * self.centred]), 1e-3)[0][DEGREE:]
            trials = (self.assess(best.direction + share * step) for share in (1, 0.3))
            better = next((trial for trial in trials if trial.loss < 0.998 * best.loss), None)
            if better is None:
                break
            best = better
        return best

    def distinct(self, ranked: list[_Polynomial]) -> list[_Polynomial]:
        reaches = np.array([each.direction @ self.centred for each in ranked])
        reaches /= np.linalg.norm(reaches, axis=1, keepdims=True) + 1e-300
        alike = np.triu(np.abs(reaches @ reaches.T) > 0.98, 1).any(axis=0)
        return [each for each, repeats in zip(ranked, alike, strict=True) if not repeats]

    def _solve(self, columns: Matrix, damping: float) -> tuple[Vector, float]:
        """Least squares on the columns and the tangent together; the columns' weights."""
        columns = columns - columns.mean(axis=1, keepdims=True)
        shared, gram = columns @ self.tangent.T, columns @ columns.T
        gram += np.diag(damping * gram.diagonal() + 1e-30) - shared @ shared.T
        pull = columns @ self.residual - shared @ self.absorbed
        weights = np.linalg.solve(gram, pull)
        left = self.residual @ self.residual - self.absorbed @ self.absorbed - pull @ weights
        return weights, max(float(left), 0.0) / self.count
