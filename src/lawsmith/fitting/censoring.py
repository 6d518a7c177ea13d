"""Rows of which only a limit is known, as in "<2": the Tobit likelihood."""

import math
from functools import cached_property

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtri_exp

from lawsmith.arrays import Indices, Mask, Vector

STEPS, STEADY = 60, 1e-9
FINEST_SCALE = 1e-16


class Censored:
    """Residuals, of which some are distances to a limit; under the noise that is likeliest."""

    def __init__(self, misses: Vector, sides: Indices, present: Mask) -> None:
        """A side is −1 where the true value is below the limit, 1 above it, and 0 if measured."""
        self.is_limit, is_measured = (sides != 0) & present, (sides == 0) & present
        self._sides = sides[self.is_limit]
        self._margins = -self._sides * misses[self.is_limit]  # How far the fit is beyond a limit.
        self._squares = float(misses[is_measured] @ misses[is_measured])
        self._count = max(int(is_measured.sum()), 1)

    @cached_property
    def scale(self) -> float:
        """By Newton's method on 1/σ, in which the log-likelihood is concave (Olsen, 1978)."""
        count, margins = self._count, self._margins
        squares = self._squares + count * FINEST_SCALE**2
        if not (total := squares + np.sum(np.minimum(margins, 0) ** 2)) < math.inf:
            return math.inf
        h = math.sqrt(count / total)
        for _ in range(STEPS):
            pulls = _hazard(z := h * margins)
            slope = count - h * h * squares + pulls @ z
            step = slope / (count + h * h * squares + (pulls * np.clip(z + pulls, 0, None)) @ z**2)
            h *= 1 + max(step, -0.5)
            if abs(step) < STEADY:
                break
        return 1 / h

    def deviance(self, scale: float) -> float:
        """What takes the place of the squared error, under noise of this size."""
        return self._squares - 2 * scale**2 * float(log_ndtr(self._margins / scale).sum())

    @property
    def loss(self) -> float:
        """The mean square that the measured rows alone would need to be as likely as all are."""
        if (scale := self.scale) == math.inf:
            return math.inf
        return scale**2 * math.exp(min(self.deviance(scale) / scale**2 / self._count - 1, 700))

    @property
    def expected(self) -> Vector:
        """The limits' residuals, on average."""
        return self._sides * self.scale * _hazard(self._margins / self.scale)

    def drawn(self, shares: Vector) -> Vector:
        """The limits' residuals at these quantiles."""
        beyond = log_ndtr(self._margins / self.scale) + np.log(shares)
        return -self._sides * self.scale * ndtri_exp(beyond)

    def working(self) -> tuple[Vector, Vector]:
        """The residuals and the weights with which least squares takes a Newton step."""
        pulls = _hazard(z := self._margins / self.scale)
        gaps = np.maximum(z + pulls, 1 / (np.abs(z) + 2))  # The sum cancels far below a limit.
        return self._sides * self.scale / gaps, np.sqrt(np.minimum(pulls * gaps, 1))


def _hazard(z: Vector) -> Vector:
    """φ(z)/Φ(z)."""
    return math.sqrt(2 / math.pi) / erfcx(-z / math.sqrt(2))
