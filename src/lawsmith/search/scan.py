"""The score test: what each candidate would gain, beside what a refit could."""

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.program import Program
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning


class Columns:
    """Candidate columns [candidate, row], each with a largest size of 1."""

    def __init__(self, values: Matrix, costs: Vector) -> None:
        sizes = np.abs(values).max(axis=1, initial=0.0)
        usable = np.isfinite(sizes) & (sizes > 1e-30)
        values[~usable] = 0
        values /= np.where(usable, sizes, 1)[:, None]
        values *= np.abs(values) > 1e-15  # Subnormal products are very slow.
        self.values, self.squares, self.costs = values, values**2, costs


def residual_and_tangent(
    program: Program, rows: Objective, values: Vector | None = None
) -> tuple[Vector, Matrix]:
    """An orthonormal basis of what refitting alone could do, and the residual that lies outside."""
    own, jacobian = rows.slopes(program, 0, rows.rows)
    residual, tangent = rows.residuals(own if values is None else values), tangent_basis(jacobian)
    return residual - (tangent @ residual) @ tangent, tangent


def projected_gains(
    bases: Matrix, residual: Vector, tangent: Matrix, candidates: Columns, budget: Budget
) -> Matrix:
    """For each [base, candidate]: the share of a unit residual that their product explains."""
    kind = candidates.values.dtype
    eps, probes = np.finfo(kind).eps, bases[:, None] * np.concatenate([residual[None], tangent])
    probes = (probes * (np.abs(probes) > 1e-15)).astype(kind).reshape(-1, bases.shape[1])
    products = (probes @ candidates.values.T).reshape(len(bases), len(tangent) + 1, -1)
    norms = np.maximum(bases**2, eps).astype(kind) @ candidates.squares.T
    along, inside = products[:, 0], products[:, 1:]
    outside = np.maximum(norms - np.einsum("bkc,bkc->bc", inside, inside), 100 * eps * norms)
    slopes = along / (outside + 1e-35)
    work = (len(probes) + len(bases)) * candidates.values.nbytes / 4
    budget.spent += tuning.WORK_PER_SCAN + tuning.WORK_PER_SCAN_PRODUCT * work
    return along * slopes
