"""Fit and linearise the program that was last written, through the one solver."""

import numpy as np

from lawsmith.compiling import allocating, inner
from lawsmith.expression.program import OWNER
from lawsmith.fitting.kernels.algebra import orthonormal
from lawsmith.fitting.kernels.elementary import log
from lawsmith.fitting.kernels.solver import least_squares, linearise
from lawsmith.fitting.objective import ADJOINT, ARGUMENT, VALUE
from lawsmith.search.population.canonical import free_before, read_constants, write_program
from lawsmith.search.population.genes import after
from lawsmith.search.population.layout import MOST_CONSTANTS, TERM_GENE, Genome, Run
from lawsmith.search.population.members import NEARLY_EXACT

WORK_PER_FIT, WORK_PER_STEP = 2.6e-6, 5.7e-10  # The second is for each row and node.
# A squared miss counts by its logarithm, beyond so many times that of the row at this quantile.
ROBUST_FLOOR, ROBUST_QUANTILE = 4.0, 0.6


@allocating
def fit(run: Run, genome: Genome, rows: int, steps: int, tolerance: float, goal: float) -> float:
    """On the first rows, with the parent's weights. The loss is infinite if it misses the goal."""
    columns, scales = run.columns[: 2 * run.inputs], run.scales[: run.inputs + 1]
    y, weights, program = run.y[:rows], run.parent_weights[:rows], run.nodes[: run.node_count]
    nodes, loss, information, taken = least_squares(
        program, columns, scales, y, weights, steps, tolerance, goal
    )
    run.work += WORK_PER_FIT + WORK_PER_STEP * taken * (rows + 40) * (len(nodes) + len(information))
    if not (loss <= goal and loss < np.inf):
        return np.inf
    read_constants(genome, nodes)
    write_program(run, genome)
    return loss


@allocating
def predict(run: Run, genome: Genome, with_slopes: bool) -> None:
    """Fill `predicted`; and `with_slopes`, the adjoints, tangents and doubts."""
    n, program = run.rows, run.nodes[: run.node_count]
    columns, scales = run.columns[: 2 * run.inputs], run.scales[: run.inputs + 1]
    planes, jacobian = linearise(
        program, columns, scales, run.parent_weights[:n], 0, n, with_slopes
    )
    run.work += WORK_PER_FIT + WORK_PER_STEP * n * len(program) * (1 + 3 * with_slopes)
    for row in range(n):
        run.predicted[row] = planes[ARGUMENT, -1, row]
    if not with_slopes:
        return
    for gene in range(after(genome, 0)):
        node, is_term = genome[gene].node, genome[gene].function == TERM_GENE
        for row in range(n):
            own = planes[VALUE, node, row] if is_term else 1.0 if gene else 1 / scales[-1]
            run.adjoints[gene, row] = own * planes[ADJOINT, node, row]
    size = len(jacobian)
    for k in range(size):
        jacobian[k, n] = 0.0  # It holds a change of units, and no row.
    basis, run.tangent_count = orthonormal(jacobian), min(size, MOST_CONSTANTS)
    for row in range(n):
        run.tangents[1, row] = run.parent_weights[row] * (run.y[row] - run.predicted[row])
    for k in range(run.tangent_count + 4):
        along = 0.0
        for row in range(n):
            run.tangents[k + 2, row] = basis[k, row] if k < size else 0.0
            along += run.tangents[k + 2, row] * run.tangents[1, row]
        for row in range(n):
            run.tangents[1, row] -= along * run.tangents[k + 2, row]
    for gene in range(1, after(genome, 0)):
        node, run.doubts[gene] = genome[gene].node, 0.0
        if genome[gene].function == TERM_GENE and run.nodes[node, OWNER] >= 0:
            constant, effect, column = free_before(run, node), 1e-300, 0.0
            for row in range(n):
                effect += run.adjoints[gene, row] ** 2
                column += jacobian[constant, row] ** 2
            for k in range(size):
                run.doubts[gene] += basis[k, constant - size] ** 2 * column / effect


@inner
def robust_loss(run: Run, reweighs: bool) -> float:
    """Of what is predicted. It follows the typical miss, so that rows near a pole hide nothing."""
    n, squares, logs, total = run.rows, run.lanes[2], run.lanes[3], 0.0
    for row in range(n):
        squares[row] = (run.weights[row] * (run.y[row] - run.predicted[row])) ** 2
        total += squares[row]
    floor, loss = np.inf, total / n
    if NEARLY_EXACT < loss < np.inf:
        low, high = total * 1e-14, total
        for _ in range(10):
            middle, under = np.sqrt(low * high), 0
            for row in range(n):
                under += squares[row] < middle
            low, high = (middle, high) if under < ROBUST_QUANTILE * n else (low, middle)
        floor, total = ROBUST_FLOOR * high, 0.0
        for row in range(n):
            logs[row] = log(squares[row] + floor)
        for row in range(n):
            total += logs[row]
        loss = np.exp(total / n)
    for row in range(n * reweighs):
        run.parent_weights[row] = run.weights[row] / np.sqrt(1 + squares[row] / floor)
    return loss
