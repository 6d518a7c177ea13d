"""Fit the free constants of an equation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.constants import Exact
from lawsmith.equation.structure import Factor, Power, Sum, Term
from lawsmith.fitting import kernels
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.score import EXACT_LOSS, description_length, structure_cost

ITERATIONS = 40  # A fit that needs more is creeping along a valley, not converging.


@dataclass(frozen=True, eq=False)
class Fit:
    """An equation with its constants fitted to a sample."""

    start: Sum  # The equation before the fit. Most fits are dropped unread, so it is kept as is.
    constants: Vector  # One for each node.
    sample: Sample
    loss: float  # Mean squared weighted residual, relative to the target's mean square.
    information: Matrix  # JᵀJ over the free constants; for a coefficient, per relative change.
    steps: int

    @cached_property
    def equation(self) -> Sum:
        return _rebuild(self.start, iter(self.constants.tolist()))

    @cached_property
    def structure(self) -> float:
        return structure_cost(self.start, len(self.sample.varying))

    @cached_property
    def length(self) -> float:
        """The selection score; lower is better."""
        return description_length(self.loss, self.sample.rows, self.free, self.structure)

    @property
    def free(self) -> int:
        return len(self.information)

    @property
    def is_exact(self) -> bool:
        """Whether only rounding is left, and not because every row has a constant to itself."""
        return self.loss <= EXACT_LOSS and self.free < self.sample.rows


def refine(
    equation: Sum, sample: Sample, iterations: int = ITERATIONS, tolerance: float | None = None
) -> Fit:
    """Least squares from the constants that `equation` has. Its loss is infinite if undefined.

    By default it goes on until a step gains less than 0.05 nats.
    """
    constants, loss, information, steps = kernels.least_squares(
        to_program(equation),
        sample.x,
        sample.logs,
        sample.scales,
        sample.y,
        sample.weights,
        iterations,
        0.1 / sample.rows if tolerance is None else tolerance,
    )
    return Fit(equation, constants, sample, loss, information, steps)


def shortest(fits: Iterable[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.length)


def linearise(equation: Sum, sample: Sample) -> tuple[Matrix, Matrix]:
    """The kernels' work planes, and the weighted Jacobian [free constant, row]."""
    arrays = sample.x, sample.logs, sample.scales, sample.weights
    return kernels.linearise(to_program(equation), *arrays, 0, sample.rows)


def predictions(equation: Sum, sample: Sample) -> Vector:
    """The equation on each row, in the scaled units of `sample.y`."""
    program, arrays = to_program(equation), (sample.x, sample.logs, sample.scales, sample.weights)
    values = np.empty(sample.rows)
    for start in range(0, sample.rows, kernels.BLOCK_ROWS):
        rows = min(kernels.BLOCK_ROWS, sample.rows - start)
        work, _ = kernels.linearise(program, *arrays, start, rows)
        values[start : start + rows] = work[kernels.ARGUMENT, -1]
    return values


def residuals(fit: Fit) -> Vector:
    return fit.sample.weights * (fit.sample.y - predictions(fit.equation, fit.sample))


def tangent_basis(jacobian: Matrix) -> Matrix:
    """Orthonormal rows that span the Jacobian's, less the directions that rounding invents."""
    norms = np.sqrt(np.einsum("ij,ij->i", jacobian, jacobian))
    usable = np.isfinite(norms) & (norms > 0)
    if not usable.any():
        return jacobian[:0]
    basis, triangle = np.linalg.qr((jacobian[usable] / norms[usable, None]).T)
    return basis.T[np.abs(triangle.diagonal()) > 1e-11]


def to_program(equation: Sum) -> Matrix:
    cells: list[float] = []
    _flatten(equation, -1, cells)
    return np.array(cells, dtype=float).reshape(-1, 6)


def _flatten(equation: Sum, parent: int, cells: list[float]) -> None:
    for coefficient, powers, factors in equation:
        term = len(cells) // 6
        cells += kernels.TERM, parent, 0, 0, type(coefficient) is not Exact, coefficient
        for feature, exponent, sign in powers:
            cells += kernels.POWER, term, feature, sign, type(exponent) is not Exact, exponent
        for function, argument, exponent in factors:
            cells += kernels.FACTOR, term, function, 0, type(exponent) is not Exact, exponent
            _flatten(argument, len(cells) // 6 - 1, cells)


def _rebuild(equation: Sum, constants: Iterator[float]) -> Sum:
    def fitted(old: float) -> float:
        new = next(constants)
        return old if type(old) is Exact else new

    terms = []
    for old, old_powers, old_factors in equation:
        coefficient = fitted(old)
        powers = tuple([Power(j, fitted(exponent), sign) for j, exponent, sign in old_powers])
        factors = []
        for function, argument, exponent in old_factors:
            exponent = fitted(exponent)
            factors.append(Factor(function, _rebuild(argument, constants), exponent))
        terms.append(Term(coefficient, powers, tuple(factors)))
    return tuple(terms)
