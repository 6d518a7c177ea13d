"""What a term's curve must offer, and the curves that have names."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from scipy import special

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.symbolic import evaluate

STARTS = 256  # Random curves of a shape, from which the closest begins a fit.
GRID = np.linspace(1e-3, 1, 96)


class Shape(ABC):
    """A family of curves g(z), where z = scale · t + shift."""

    name: str
    cost: float  # How hard it is to read; about its number of constants.
    low: Vector
    high: Vector
    mirrored: bool  # Whether turning the direction round gives curves that it otherwise lacks.

    @abstractmethod
    def values(self, parameters: Vector, t: Vector) -> Vector: ...

    @abstractmethod
    def jacobian(self, parameters: Vector, t: Vector) -> tuple[Vector, Matrix]:
        """dg/dt, and dg/dparameters as [parameter, point]."""

    @abstractmethod
    def variable(self, parameters: Vector) -> tuple[float, float]:
        """The scale and the shift."""

    @abstractmethod
    def domain(self, parameters: Vector) -> tuple[float, float]:
        """The range of z outside which the curve is not to be evaluated."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Matrix:
        """Likely parameters, [start, parameter]."""

    @abstractmethod
    def expression(self, parameters: Vector, z: sympy.Expr) -> sympy.Expr: ...

    def derivative(self, parameters: Vector, z: float, order: int) -> float:
        symbol = sympy.Symbol("z", positive=True)
        formula = self.expression(parameters, symbol).diff(symbol, order)
        return float(evaluate(formula, {"z": np.float64(z)}, 1)[0])

    @cached_property
    def starts(self) -> tuple[Matrix, Matrix]:
        """Parameters [start, parameter], and their curves on the grid."""
        drawn = self.draw(np.random.default_rng(0))
        return drawn, np.array([self.values(parameters, GRID) for parameters in drawn])


Z, K, C = sympy.symbols("z k c")


@dataclass(eq=False)
class Named(Shape):
    """g = `formula`(z, k), with z = t + c.

    Where z must stay positive, z = t + exp(c). In a wave, c is the phase at the middle, which a
    change of k then leaves alone: z = t − 1/2 + c/k.
    """

    name: str
    cost: float
    formula: sympy.Expr
    k: tuple[float, float] | None = None
    c: tuple[float, float] | None = None
    positive: bool = False
    wave: bool = False

    def __post_init__(self) -> None:
        ranges = [bounds for bounds in (self.k, self.c) if bounds]
        self.low, self.high = np.array(ranges, dtype=float).reshape(-1, 2).T
        self.mirrored = self.positive

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return named, (self.name,)

    def values(self, parameters: Vector, t: Vector) -> Vector:
        return self._compiled[0](t, *parameters)

    def jacobian(self, parameters: Vector, t: Vector) -> tuple[Vector, Matrix]:
        rows = np.empty((1 + len(parameters), len(t)))
        for row, values in zip(rows, self._compiled[1](t, *parameters), strict=True):
            row[:] = values
        return rows[0], rows[1:]

    def variable(self, parameters: Vector) -> tuple[float, float]:
        c = float(parameters[-1]) if self.c else 0.0
        if self.wave:
            return 1.0, c / float(parameters[0]) - 0.5
        return 1.0, math.exp(c) if self.positive else c

    def domain(self, parameters: Vector) -> tuple[float, float]:
        return 1e-3 * self.variable(parameters)[1] if self.positive else -math.inf, math.inf

    def expression(self, parameters: Vector, z: sympy.Expr) -> sympy.Expr:
        k = float(parameters[0]) if self.k else 0.0
        number = sympy.Rational(k) if (2 * k).is_integer() else sympy.Float(k)
        return self.formula.xreplace({Z: z, K: number})

    def draw(self, rng: np.random.Generator) -> Matrix:
        count = (1, STARTS // 2, 3 * STARTS)[len(self.low)]
        drawn = rng.uniform(self.low, self.high, (count, len(self.low)))
        if self.positive:  # From a tiny c there is no slope in log c to climb back by.
            drawn[:, -1] = rng.uniform(-3, 1.5, count)
        return drawn

    @cached_property
    def _compiled(self) -> tuple[Any, Any]:
        shift = sympy.exp(C) if self.positive else C / K - 0.5 if self.wave else C
        formula = self.formula.xreplace({Z: Z + shift}) if self.c else self.formula
        symbols = [Z] + [K] * bool(self.k) + [C] * bool(self.c)
        modules = [{"besselj": _quick_bessel}, "numpy"]
        slopes = [formula.diff(symbol) for symbol in symbols]
        return sympy.lambdify(symbols, formula, modules), sympy.lambdify(symbols, slopes, modules)


def _quick_bessel(order: int, x: Vector) -> Vector:
    return {0: special.j0, 1: special.j1}.get(order, lambda x: special.jv(order, x))(x)


_NEAR_ZERO = (-14.0, 2.5)  # The range of log c: a singularity may lie just beside the data.
LINEAR = Named("linear", 0, Z)
POWER = Named("power", 3, Z**K, (-6, 8), _NEAR_ZERO, positive=True)
# Functions of Proposition 1.1, and tanh, which a classifier's probability so often is.
NAMED = (
    LINEAR,
    Named("square", 1.5, Z**2, c=(-8, 7)),
    Named("cube", 2, Z**3, c=(-4, 3)),
    Named("exp", 1.5, sympy.exp(K * Z), (-30, 30)),
    Named("log", 2, sympy.log(Z), c=_NEAR_ZERO, positive=True),
    POWER,
    Named("sin", 3, sympy.sin(K * Z), (0.3, 40), (-5, 5), wave=True),
    Named("gaussian", 3.5, sympy.exp(-K * Z**2), (0.1, 80), (-2, 1)),
    Named("tanh", 3.5, sympy.tanh(K * Z), (0.3, 40), (-1.5, 0.5)),
    Named("atan", 4, sympy.atan(K * Z), (0.3, 40), (-1.5, 0.5)),
    Named("J0", 4.5, sympy.besselj(0, K * Z), (0.3, 30), (-25, 25), wave=True),
    Named("J1", 4.5, sympy.besselj(1, K * Z), (0.3, 30), (-25, 25), wave=True),
)


def named(name: str) -> Named:
    return next(shape for shape in NAMED if shape.name == name)
