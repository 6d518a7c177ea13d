"""The one solver: Levenberg–Marquardt, with the linear constants projected out."""

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.compiling import inner
from lawsmith.expression.program import CONSTANT, FACTOR, KIND, OWNER, TERM
from lawsmith.fitting.kernels import entry
from lawsmith.fitting.kernels.algebra import accumulate, find_mixing, mix, solve, unmix
from lawsmith.fitting.kernels.machine import LANES, Row, floats
from lawsmith.fitting.kernels.passes import (
    ADJOINT,
    ARGUMENT,
    COLUMN,
    PLAN_COLUMNS,
    SPARE,
    UNIT,
    VALUE,
    backward,
    forward,
    lay_out,
    place,
    set_amplitudes,
    unit_change,
)
from lawsmith.fitting.kernels.rows import add, fill, product

# Up to the first number of rows are in memory at once; more go in blocks of the second.
WHOLE_ROWS, BLOCK_ROWS = 10_000, 1024
ROUNDING_LOSS = 1e-30  # Relative squared error at which float64 has nothing more to give.
LARGEST_EXPONENT_STEP = 1.5  # A longer step leaves the region where the Jacobian means anything.
CAREFUL_TOLERANCE = 1e-9  # Below it, nonlinear constants are mixed too. In a search they repeat.
HOPE = 2.0  # A fit may yet gain this many times what Gauss–Newton promises.


@inner
def _centre(nodes: Matrix, scales: Vector, constants: Vector) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        constants[node] = nodes[node, CONSTANT]
        if nodes[node, KIND] == TERM and nodes[node, OWNER] == node:
            constants[node] *= unit_change(nodes, constants, scales, node)


@inner
def _residual(plan: Indices, y: Vector, weights: Vector, start: int, n: int, out: Row) -> None:
    """Also gives the top sum its ADJOINT."""
    target, model = floats(np.int64(y.ctypes.data) + 8 * start), floats(plan[-1, ARGUMENT])
    add(plan[-1, ADJOINT], np.int64(weights.ctypes.data) + 8 * start, 1.0, False, n)
    weight = floats(plan[-1, ADJOINT])
    for k in range(n):
        floats(out)[k] = weight[k] * (target[k] - model[k])


@inner
def _linear_columns(plan: Indices, linear: int, columns: Row, width: int, n: int) -> None:
    for node in range(len(plan) - 1):
        if 0 < plan[node, COLUMN] <= linear:
            product(
                columns + width * plan[node, COLUMN], plan[-1, ADJOINT], plan[node, UNIT], 1.0, n
            )


@entry
def least_squares(
    nodes: Matrix,
    inputs: Matrix,
    scales: Vector,
    y: Vector,
    weights: Vector,
    iterations: int,
    tolerance: float,
    goal: float,
) -> tuple[Matrix, float, Matrix, int]:
    """Fit the free constants, from the values that they have.

    Stops after `iterations` steps, when a step would lower the loss by less than the share
    `tolerance`, or when the loss `goal` is out of reach. Returns the fitted nodes, the mean
    squared weighted residual (infinite where the equation is undefined), JᵀJ with coefficients in
    relative units, and the steps taken.
    """
    count, rows = len(nodes), len(y)
    plan = np.zeros((count + 1, PLAN_COLUMNS), np.int64)
    size, linear, used = lay_out(nodes, plan)
    block = rows if rows <= WHOLE_ROWS else BLOCK_ROWS
    width = 8 * LANES * ((block + LANES - 1) // LANES)
    work = np.empty((used + size + 1, width // 8))
    first = np.int64(work.ctypes.data)
    place(plan, first, width)
    columns, spare = first + used * width, first + SPARE * width
    constants, trial, step = np.zeros(count), np.zeros(count), np.zeros(size + 1)
    # For the best constants and for the trial: the products of the columns, those of the mixed
    # columns, and the mixing.
    best, tried = np.zeros((3, size + 1, size + 1)), np.zeros((3, size + 1, size + 1))
    lower = np.zeros((size + 1, size + 1))
    _centre(nodes, scales, trial)
    for node in range(count):
        if 0 < plan[node, COLUMN] <= linear:
            trial[node] = 0.0
        constants[node] = trial[node]

    loss, damping, steps = np.inf, 1e-3, 0
    while steps <= iterations:
        steps += 1
        # First the linear constants go to their best; then, if that is a gain, the Jacobian.
        trial_loss = 0.0
        for with_slopes in (False, True):
            if not trial_loss < loss:
                break
            set_amplitudes(nodes, trial, scales)
            wanted = size if with_slopes else linear
            for mixed in range(2):
                gram = tried[mixed]
                fill(np.int64(gram.ctypes.data), 0.0, gram.size)
                for start in range(0, rows, block):
                    n = min(block, rows - start)
                    if block < rows or not (with_slopes or mixed):
                        forward(plan, trial, inputs, start, n, block < rows or steps == 1, spare)
                        _residual(plan, y, weights, start, n, columns)
                        _linear_columns(plan, linear, columns, width, n)
                    if with_slopes:
                        backward(nodes, plan, trial, scales, columns, spare, width, n, False)
                    mix(tried[2], wanted * mixed, columns, width, n)
                    accumulate(gram, columns, width, wanted + 1, n)
                checked = wanted if tolerance < CAREFUL_TOLERANCE else linear
                for i in range((wanted + 1) * mixed):
                    gram[i, i] *= gram[i, i] > tried[2, i, 0]  # Or it only repeats others.
                gain = solve(gram, checked, checked, 0.0, lower, step)
                if not (mixed or find_mixing(gram, checked, lower, tried[2])):
                    add(
                        np.int64(tried[1].ctypes.data),
                        np.int64(gram.ctypes.data),
                        1.0,
                        False,
                        gram.size,
                    )
                    break
            trial_loss = tried[0, 0, 0] / rows
            if not with_slopes:
                trial_loss = trial_loss * (1 - 1e-12) - gain / rows  # A lower bound.
                for column in range(1, linear + 1):
                    add(columns, columns + width * column, -step[column], True, block)
                unmix(tried[2], linear, step)
                for node in range(count):
                    trial[node] += (
                        step[plan[node, COLUMN]] if 0 < plan[node, COLUMN] <= linear else 0
                    )

        if trial_loss < loss:
            stalled = trial_loss > loss * (1 - tolerance) and damping < 1e-2
            loss, best, tried, constants, trial = trial_loss, tried, best, trial, constants
            damping = max(damping * (0.02 if stalled else 0.1), 1e-14)
            if (stalled and damping < 1e-5) or loss < ROUNDING_LOSS or steps > iterations:
                break
            promise = solve(best[1], size, linear, 1e-14, lower, step) / rows
            if promise < tolerance * loss or loss - HOPE * promise > goal:
                break
        else:
            converged = trial_loss < loss * (1 + 1e-9) or loss < 1e3 * ROUNDING_LOSS
            damping = max(damping * 10, 1e-8)
            if converged or loss == np.inf or damping > 1e5 or size == linear:
                break
        solve(best[1], size, linear, damping, lower, step)
        unmix(best[2], size, step)
        longest = LARGEST_EXPONENT_STEP
        for node in range(count):
            if plan[node, OWNER] == node and plan[node, KIND] != TERM:
                longest = max(longest, abs(step[plan[node, COLUMN]]))
        for node in range(count):
            move = step[plan[node, COLUMN]] if plan[node, OWNER] == node else 0.0
            trial[node] = constants[node] + move * LARGEST_EXPONENT_STEP / longest

    fitted, information, i = nodes.copy(), np.zeros((size, size)), 0
    for node in range(count):
        if plan[node, OWNER] != node:
            continue
        change = unit_change(nodes, constants, scales, node) if plan[node, KIND] == TERM else 1.0
        fitted[node, CONSTANT] = constants[node] / change
        if not (abs(fitted[node, CONSTANT]) < np.inf and 1e-290 < abs(change) < 1e290):
            loss = np.inf
        trial[node], j = constants[node] if plan[node, KIND] == TERM else 1.0, 0
        for other in range(node + 1):
            if plan[other, OWNER] == other:
                a, b = plan[node, COLUMN], plan[other, COLUMN]
                information[i, j] = best[0, max(a, b), min(a, b)] * trial[node] * trial[other]
                information[j, i] = information[i, j]
                j += 1
        i += 1
    work[0, 0] = 0.0  # Numba frees an array after its last use by name.
    return fitted, loss, information, steps


@entry
def linearise(
    nodes: Matrix, inputs: Matrix, scales: Vector, weights: Vector, start: int, n: int, deep: bool
) -> tuple[Matrix, Matrix]:
    """On a range of rows: the planes [plane, node, row], and the weighted Jacobian.

    The planes are ARGUMENT, UNIT, VALUE and ADJOINT, and their last node is the top sum. Unless
    `deep`, there is no other node. The Jacobian is by centred constants, in the nodes' order, and
    each of its rows ends with what turns it into the derivative by the constant itself.
    """
    count = len(nodes)
    plan = np.zeros((count + 1, PLAN_COLUMNS), np.int64)
    size, _, used = lay_out(nodes, plan)
    work, constants = np.empty((used + size + 1, n)), np.zeros(count)
    first, width = np.int64(work.ctypes.data), 8 * n
    place(plan, first, width)
    columns, spare = first + used * width, first + SPARE * width
    _centre(nodes, scales, constants)
    set_amplitudes(nodes, constants, scales)
    forward(plan, constants, inputs, start, n, True, spare)
    add(plan[-1, ADJOINT], np.int64(weights.ctypes.data) + 8 * start, 1.0, False, n)
    backward(nodes, plan, constants, scales, columns, spare, width, n, deep)

    shown = count + 1 if deep else 1
    planes, jacobian, i = np.empty((4, shown, n)), np.empty((size, n + 1)), 0
    for node in range(-1, count):
        kind = plan[node, KIND]
        for plane in range(4 * ((deep or node < 0) and kind in (TERM, FACTOR))):
            out = np.int64(planes.ctypes.data) + width * (plane * shown + node % shown)
            if kind == TERM and ARGUMENT + plane == VALUE:
                add(out, plan[node, UNIT], constants[node], False, n)
            else:
                add(out, plan[node, ARGUMENT + plane], 1.0, False, n)
        if node >= 0 and plan[node, OWNER] == node:
            out = np.int64(jacobian.ctypes.data) + (width + 8) * i
            add(out, columns + width * plan[node, COLUMN], 1.0, False, n)
            jacobian[i, n] = unit_change(nodes, constants, scales, node) if kind == TERM else 1.0
            i += 1
    work[0, 0] = 0.0
    return planes, jacobian
