"""From a direction to each point's position t along it, between 0 and 1."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lawsmith.arrays import Matrix, Vector

TOP = 0.92  # Where the data end, which leaves a G-term room for rows that lie a little further.
FLOOR = 1e-3  # Stands in for the paper's 0, where most G-functions are infinite.


class Projection(Protocol):
    @property
    def x(self) -> Matrix:
        """[feature, point]"""

    def positions(self, direction: Vector) -> Vector: ...

    def jacobian(self, direction: Vector, t: Vector) -> Matrix:
        """[feature, point]"""


@dataclass(frozen=True)
class Affine:
    """t = (v·x − lowest) / (highest − lowest), so that a curve's whole range is put to use."""

    x: Matrix
    extent: Matrix  # Every point that the formula must hold at, those held out included.
    floor = -np.inf
    can_shift = True

    def line(self, direction: Vector) -> tuple[Vector, float]:
        """t = slopes·x + offset."""
        reach = direction @ self.extent
        scale = TOP / max(np.ptp(reach), 1e-300)
        return scale * direction, -scale * reach.min()

    def positions(self, direction: Vector) -> Vector:
        slopes, offset = self.line(direction)
        return np.maximum(slopes @ self.x + offset, 0)

    def jacobian(self, direction: Vector, t: Vector) -> Matrix:
        reach = direction @ self.extent
        lowest, highest = self.extent[:, reach.argmin(), None], self.extent[:, reach.argmax(), None]
        return (TOP * (self.x - lowest) - (highest - lowest) * t) / max(np.ptp(reach), 1e-300)


@dataclass(frozen=True)
class Clipped:
    """The paper's t = [v·x / (‖v‖ √d)]⁺, for x in the unit box."""

    x: Matrix
    extent: Matrix
    floor = FLOOR
    can_shift = False

    def line(self, direction: Vector) -> tuple[Vector, float]:
        return direction / (np.linalg.norm(direction) * np.sqrt(len(direction))), 0.0

    def positions(self, direction: Vector) -> Vector:
        return np.maximum(self.line(direction)[0] @ self.x, FLOOR)

    def jacobian(self, direction: Vector, t: Vector) -> Matrix:
        length = np.linalg.norm(direction)
        along = self.x / np.sqrt(len(direction)) - np.outer(direction / length, t)
        return along * (t > FLOOR) / length


@dataclass(frozen=True)
class Given:
    """Positions that no direction moves, for fitting a curve alone."""

    x: Matrix  # The one row t.

    def positions(self, direction: Vector) -> Vector:
        return self.x[0]

    def jacobian(self, direction: Vector, t: Vector) -> Matrix:
        return self.x[:0]


PROJECTIONS: dict[str, type[Affine] | type[Clipped]] = {"affine": Affine, "clipped": Clipped}
