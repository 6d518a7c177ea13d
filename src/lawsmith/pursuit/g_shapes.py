"""The curves G(s·zʳ) of one family of Meijer G-functions."""

import math
from functools import cache
from typing import Any

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.meijer.function import derivative, with_gradient
from lawsmith.meijer.parameters import Family, Parameters
from lawsmith.meijer.series import expand
from lawsmith.pursuit.projection import FLOOR
from lawsmith.pursuit.shapes import STARTS, Shape

FAMILIES: tuple[Family, ...] = (
    (1, 0, 0, 2), (0, 1, 3, 1), (2, 1, 2, 3), (2, 2, 3, 3), (2, 0, 1, 3),
)  # fmt: skip
BESSEL: Family = (1, 0, 0, 2)
# By q − p, the largest |s|: up to it, a series loses no more than four digits to cancellation.
LARGEST_SCALE = {0: 1.0, 1: 8.0, 2: 25.0}
PARAMETER_BOUND = 6.0
POWER_RANGE = (0.25, 4.0)
SHIFT_RANGE = (0.03, 2.0)  # Keeps z from 0, where the supplement's section 3 shows G to diverge.


class GShape(Shape):
    """Its parameters are a, b, log |s|, r and c, with z = (t + c) / (1 + c).

    A family with p > q is fitted as its reflection, and so has r < 0.
    """

    mirrored = True

    def __init__(self, family: Family, negative: bool, can_shift: bool) -> None:
        m, n, p, q = family
        self.family, self.negative, self.can_shift = family, negative, can_shift
        self.fitted: Family = (n, m, q, p) if p > q else family
        self.name = "bessel" if family == BESSEL else "meijerg"
        self.cost = 4 + p + q
        shift = SHIFT_RANGE if can_shift else (0.0, 0.0)
        scale = (math.log(0.02), math.log(LARGEST_SCALE[abs(q - p)]))
        bounds = [(-PARAMETER_BOUND, PARAMETER_BOUND)] * (p + q) + [scale, POWER_RANGE, shift]
        self.low, self.high = np.array(bounds).T

    def __reduce__(self) -> tuple[Any, tuple[Family, bool, bool]]:
        return g_shape, (self.family, self.negative, self.can_shift)

    def values(self, parameters: Vector, t: Vector) -> Vector:
        size = self._argument(parameters, t)[1]
        return expand(self.fitted, parameters[None, :-3], size.max(), self.negative).values(size)[0]

    def jacobian(self, parameters: Vector, t: Vector) -> tuple[Vector, Matrix]:
        (z, size), (r, c) = self._argument(parameters, t), parameters[-2:]
        _, by_log_x, by_a_and_b = with_gradient(self.fitted, parameters[:-3], size, self.negative)
        slope = by_log_x * r / (t + c)
        return slope, np.vstack([by_a_and_b, by_log_x, by_log_x * np.log(z), slope * (1 - z)])

    def variable(self, parameters: Vector) -> tuple[float, float]:
        c = float(parameters[-1])
        return 1 / (1 + c), c / (1 + c)

    def domain(self, parameters: Vector) -> tuple[float, float]:
        return max(self.variable(parameters)[1] / 2, FLOOR), 1.0

    def expression(self, parameters: Vector, z: sympy.Expr) -> sympy.Expr:
        g, s, r = self.meijer(parameters)
        if self.family != BESSEL:
            return sympy.meijerg(*g.nested, s * z**r)
        first, second = g.flat
        bessel = sympy.besseli if self.negative else sympy.besselj
        front = abs(s) ** ((first + second) / 2) * z ** (r * (first + second) / 2)
        return front * bessel(first - second, 2 * math.sqrt(abs(s)) * z ** (r / 2))

    def derivative(self, parameters: Vector, z: float, order: int) -> float:
        g, s, r = self.meijer(parameters)
        return float(derivative(g, z, order, s, r))

    def draw(self, rng: np.random.Generator) -> Matrix:
        m, _, p, _ = self.fitted
        drawn = rng.uniform(self.low, self.high, (STARTS, len(self.low)))
        drawn[:, :-3] /= 3
        drawn[:, p : p + m] = rng.uniform(0, 2, (STARTS, m))  # Finite at z = 0.
        drawn[:, -3] = self.high[-3] - rng.exponential(0.7, STARTS).clip(max=3)
        drawn[:, -1] *= rng.uniform(0, 0.5, STARTS)
        return drawn.clip(self.low, self.high)

    def meijer(self, parameters: Vector) -> tuple[Parameters, float, float]:
        """The parameters, s and r, in the family's own form."""
        g = Parameters.of(self.fitted, parameters[:-3].tolist())
        s, r = math.exp(parameters[-3]) * (-1 if self.negative else 1), float(parameters[-2])
        return (g, s, r) if self.fitted == self.family else (g.reflected(), 1 / s, -r)

    def _argument(self, parameters: Vector, t: Vector) -> tuple[Vector, Vector]:
        log_s, r, c = parameters[-3:]
        z = (t + c) / (1 + c)
        return z, np.exp(log_s + r * np.log(z))


@cache
def g_shape(family: Family, negative: bool, can_shift: bool) -> GShape:
    """One instance of each, so that its stock of starts is drawn once."""
    return GShape(family, negative, can_shift)


def g_shapes(families: list[Family], can_shift: bool) -> list[GShape]:
    """Only the Bessel family also takes s < 0, where it has a real formula of its own, I_ν."""
    signs = [(family, False) for family in families] + [(BESSEL, True)] * (BESSEL in families)
    return [g_shape(family, negative, can_shift) for family, negative in signs]
