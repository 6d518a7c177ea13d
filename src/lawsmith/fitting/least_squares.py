"""Fit the free constants of an equation."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from math import inf

import numpy as np
from threadpoolctl import ThreadpoolController

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.expression.program import Program, of_equation, to_equation
from lawsmith.expression.structure import Sum, form
from lawsmith.fitting.bounds import Solved, within_bounds
from lawsmith.fitting.kernels.algebra import orthonormal
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.prior import prior_cost, stiffness
from lawsmith.fitting.reweighting import kept_rows, reweighted
from lawsmith.fitting.score import CONSTANT_SIZE, EXACT_LOSS, description_length

ITERATIONS = 40  # A fit that needs more is creeping along a valley, not converging.
_thread_pools = cache(ThreadpoolController)


class Fit:
    """A program with its constants fitted to an objective. Most fits are dropped unread."""

    def __init__(
        self,
        start: Program | Sum,
        objective: Objective,
        iterations: int = ITERATIONS,
        tolerance: float | None = None,
        goal: float = inf,
    ) -> None:
        """By default it goes on until a step gains less than 0.05 nats."""
        program = start if type(start) is Program else of_equation(start)  # type: ignore[arg-type]
        tolerance = 0.1 / objective.rows if tolerance is None else tolerance

        def solve(free: Program) -> Solved:
            if objective.is_plain:
                return objective.solve(free, iterations, tolerance, goal)
            return reweighted(objective, free, iterations, tolerance)

        solved = within_bounds(program, solve) if program.bounds else solve(program)
        nodes, loss, information, self.steps = solved
        self.program, self.objective = Program(nodes, *program[1:]), objective
        self.loss = loss  # The mean squared weighted residual; infinite if it is undefined.
        self.information = information  # JᵀJ; for a coefficient, per relative change.
        self.free = len(information)
        # Whether only rounding is left, and not because every row has a constant to itself.
        self.is_exact = loss <= EXACT_LOSS and self.free < objective.rows

    @cached_property
    def equation(self) -> Sum:
        return to_equation(self.program)

    @cached_property
    def structure(self) -> float:
        return prior_cost(self.equation, self.objective)

    @cached_property
    def length(self) -> float:
        """The selection score; lower is better."""
        if self.loss == inf:
            return inf
        rows = self.objective
        own = rows.variance, stiffness(self.equation, self.information, self.loss, rows)
        return description_length(self.loss, rows.measured, self.free, self.structure, *own)

    @cached_property
    def key(self) -> tuple:
        return form(self.equation)

    @property
    def size(self) -> float:
        return self.structure + CONSTANT_SIZE * self.free

    @property
    def rows(self) -> int:
        return self.objective.rows

    @cached_property
    def misses(self) -> Vector:
        return self.objective.misses(self.values)

    @cached_property
    def values(self) -> Vector:
        return self.objective.values(self.program)

    @cached_property
    def kept(self) -> Mask | None:
        """The rows that are not set aside; None if all are kept."""
        if self.objective.outlier_price == inf:
            return None
        return kept_rows(self.objective, self.values, self.free)

    def refitted(self, rows: Objective, iterations: int) -> "Fit":
        return Fit(self.program, rows, iterations)

    def frozen(self) -> Objective:
        """The plain objective that stands for this fit's, without the rows that it sets aside."""
        if self.objective.is_plain:
            return self.objective
        rows = self.objective.working(self.values).plain()
        return (
            rows.weighted(rows.weights) if self.kept is None else rows.take(self.kept.nonzero()[0])
        )


def shortest(fits: Iterable[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.length)


def predictions(equation: Sum, objective: Objective) -> Vector:
    """The equation on each row, divided by the target's scale."""
    return objective.values(of_equation(equation))


def tangent_basis(jacobian: Matrix) -> Matrix:
    """Orthonormal rows that span the Jacobian's, less the directions that rounding invents."""
    basis = orthonormal(np.ascontiguousarray(jacobian))[:, : jacobian.shape[1]]
    return basis[basis.any(axis=1)]


@contextmanager
def quiet_arithmetic() -> Iterator[None]:
    """Candidates overflow and leave their domains all the time; they just lose.

    Their matrices are small, so more BLAS threads would only wait on each other.
    """
    with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
        yield
