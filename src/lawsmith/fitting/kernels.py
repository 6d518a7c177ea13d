"""The compiled inner loop: an equation's value, its Jacobian, and Levenberg–Marquardt.

An equation arrives as a `program`, one row for each of its `nodes`, with the columns below.
Inputs are divided by `scales` and the target by `scales[-1]`. Inside, a free coefficient is
*centred*: it multiplies powers of the scaled inputs. That keeps every number near 1 in any
units, and lets an exponent move without changing the size of its term.

The kernels share one file because Numba's cache notices a change only in a function's own file.
"""

import numpy as np
from numba import njit

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.equation.structure import (
    ACOS,
    ASIN,
    ATAN,
    COS,
    COSH,
    EXP,
    ID,
    LOG,
    ODD,
    PLAIN,
    SIN,
    SINH,
    TAN,
)

KIND, PARENT, INDEX, SIGN, FREE, CONSTANT = range(6)
TERM, POWER, FACTOR = range(3)
# Planes of the work array, each [node, row]. A factor's ARGUMENT is its inner sum, and a term's
# is its monomial. UNIT is a term without its coefficient, or a factor's f(sum). ADJOINT is the
# derivative of the weighted model by a factor's inner sum. The last node stands for the top sum.
VALUE, ARGUMENT, UNIT, ADJOINT = range(4)

BLOCK_ROWS = 1024  # Rows in memory at once, so that memory does not grow with the table.
ROUNDING_LOSS = 1e-30  # Relative squared error at which float64 has nothing more to give.
LARGEST_EXPONENT_STEP = 1.5  # A longer step leaves the region where the Jacobian means anything.

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
kernel = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@kernel
def _dot(a: Matrix, i: int, b: Matrix, j: int, rows: int) -> float:
    total = 0.0
    for row in range(rows):
        total += a[i, row] * b[j, row]
    return total


@kernel
def _unit_change(program: Matrix, constants: Vector, scales: Vector, term: int) -> float:
    """What turns the coefficient of `term` into its centred coefficient."""
    change = 1.0 / scales[-1] if program[term, PARENT] < 0 else 1.0
    node = term + 1
    while node < len(program) and program[node, KIND] == POWER:
        change *= scales[int(program[node, INDEX])] ** constants[node]
        node += 1
    return change


@kernel
def _centred(program: Matrix, scales: Vector) -> Vector:
    constants = program[:, CONSTANT].copy()
    for node in range(len(program)):
        if program[node, KIND] == TERM and program[node, FREE]:
            constants[node] *= _unit_change(program, constants, scales, node)
    return constants


@kernel
def _apply(function: int, x: Vector, out: Vector) -> None:
    for row in range(len(x)):
        if function == ID:
            out[row] = x[row]
        elif function == EXP:
            out[row] = np.exp(x[row])
        elif function == LOG:
            out[row] = np.log(x[row])
        elif function == SIN:
            out[row] = np.sin(x[row])
        elif function == COS:
            out[row] = np.cos(x[row])
        elif function == TAN:
            out[row] = np.tan(x[row])
        elif function == ASIN:
            out[row] = np.arcsin(x[row])
        elif function == ACOS:
            out[row] = np.arccos(x[row])
        elif function == ATAN:
            out[row] = np.arctan(x[row])
        elif function == SINH:
            out[row] = np.sinh(x[row])
        elif function == COSH:
            out[row] = np.cosh(x[row])
        else:
            out[row] = np.tanh(x[row])


@kernel
def _slope(function: int, x: float, value: float) -> float:
    if function == ID:
        return 1.0
    if function == EXP:
        return value
    if function == LOG:
        return 1.0 / x
    if function == SIN:
        return np.cos(x)
    if function == COS:
        return -np.sin(x)
    if function == TAN:
        return 1.0 + value * value
    if function == ASIN:
        return 1.0 / np.sqrt(1.0 - x * x)
    if function == ACOS:
        return -1.0 / np.sqrt(1.0 - x * x)
    if function == ATAN:
        return 1.0 / (1.0 + x * x)
    if function == SINH:
        return np.sqrt(1.0 + value * value)
    if function == COSH:
        return np.sinh(x)
    return 1.0 - value * value


@kernel
def _times_power(out: Vector, base: Vector, exponent: float) -> None:
    """out *= base**exponent, by multiplication and square root where they serve."""
    size = abs(exponent)
    if size > 12 or 2 * size != int(2 * size):
        for row in range(len(out)):
            out[row] *= np.exp(exponent * np.log(base[row]))
        return
    for _ in range(int(size)):
        if exponent > 0:
            for row in range(len(out)):
                out[row] *= base[row]
        else:
            for row in range(len(out)):
                out[row] /= base[row]
    if size != int(size):
        for row in range(len(out)):
            root = np.sqrt(base[row])
            out[row] *= root if exponent > 0 else 1.0 / root


@kernel
def _monomial(
    program: Matrix, constants: Vector, term: int, x: Matrix, logs: Matrix, start: int, out: Vector
) -> None:
    stop = start + len(out)
    last = term + 1
    through_logs = False
    while last < len(program) and program[last, KIND] == POWER:
        twice = 2 * constants[last]
        through_logs |= program[last, SIGN] != PLAIN or twice != np.rint(twice) or abs(twice) > 24
        last += 1
    if not through_logs:
        out[:] = 1.0
        for node in range(term + 1, last):
            _times_power(out, x[int(program[node, INDEX]), start:stop], constants[node])
        return
    out[:] = 0.0
    for node in range(term + 1, last):
        column, exponent = logs[int(program[node, INDEX]), start:stop], constants[node]
        for row in range(len(out)):
            out[row] += exponent * column[row]
    for row in range(len(out)):
        out[row] = np.exp(out[row])
    for node in range(term + 1, last):
        column, sign = x[int(program[node, INDEX]), start:stop], program[node, SIGN]
        if sign == ODD or (sign == PLAIN and constants[node] % 2 == 1):
            for row in range(len(out)):
                out[row] *= np.sign(column[row])
        elif sign == PLAIN and constants[node] % 2 != 0:
            for row in range(len(out)):
                out[row] = np.nan if column[row] < 0 else out[row]


@kernel
def _amplitude(program: Matrix, constants: Vector, scales: Vector, term: int) -> float:
    if program[term, FREE]:
        return constants[term]
    return constants[term] * _unit_change(program, constants, scales, term)


@kernel
def _forward(
    program: Matrix,
    constants: Vector,
    x: Matrix,
    logs: Matrix,
    scales: Vector,
    start: int,
    rows: int,
    work: Matrix,
) -> None:
    """Fill the planes VALUE, ARGUMENT and UNIT for `rows` rows from `start`."""
    work[ARGUMENT, -1, :rows] = 0.0
    for node in range(len(program)):
        if program[node, KIND] == TERM:
            work[UNIT, node, :rows] = 1.0
        elif program[node, KIND] == FACTOR:
            work[ARGUMENT, node, :rows] = 0.0
    for node in range(len(program) - 1, -1, -1):
        if program[node, KIND] == POWER:
            continue
        parent = int(program[node, PARENT])
        value, unit = work[VALUE, node, :rows], work[UNIT, node, :rows]
        argument = work[ARGUMENT, node, :rows]
        if program[node, KIND] == TERM:
            _monomial(program, constants, node, x, logs, start, argument)
            amplitude = _amplitude(program, constants, scales, node)
            total = work[ARGUMENT, parent, :rows]
            for row in range(rows):
                unit[row] *= argument[row]
            for row in range(rows):
                value[row] = amplitude * unit[row]
            for row in range(rows):
                total[row] += value[row]
        else:
            _apply(int(program[node, INDEX]), argument, unit)
            value[:] = 1.0
            _times_power(value, unit, constants[node])
            product = work[UNIT, parent, :rows]
            for row in range(rows):
                product[row] *= value[row]


@kernel
def _backward(
    program: Matrix,
    constants: Vector,
    logs: Matrix,
    scales: Vector,
    weights: Vector,
    start: int,
    rows: int,
    work: Matrix,
    jacobian: Matrix,
) -> None:
    """Fill the plane ADJOINT, and a row of `jacobian` for each free constant."""
    for row in range(rows):
        work[ADJOINT, -1, row] = weights[start + row]
    column = 0
    for node in range(len(program)):
        kind, free = program[node, KIND], program[node, FREE]
        if kind != FACTOR and not free:
            continue
        term = node if kind == TERM else int(program[node, PARENT])
        outer = work[ADJOINT, int(program[term, PARENT]), :rows]
        amplitude = _amplitude(program, constants, scales, term)
        unit, out = work[UNIT, term, :rows], jacobian[column, :rows]
        if kind == TERM:
            for row in range(rows):
                out[row] = outer[row] * unit[row]
        elif kind == POWER:
            feature = int(program[node, INDEX])
            shift = 0.0 if program[term, FREE] else np.log(scales[feature])
            log = logs[feature, start : start + rows]
            for row in range(rows):
                out[row] = outer[row] * amplitude * unit[row] * (log[row] + shift)
        else:
            base, adjoint = work[UNIT, node, :rows], work[ADJOINT, node, :rows]
            if free:
                for row in range(rows):
                    log_base = np.log(base[row]) if base[row] > 0 else 0.0
                    out[row] = outer[row] * amplitude * unit[row] * log_base
            scale, monomial = amplitude * constants[node], work[ARGUMENT, term, :rows]
            for row in range(rows):
                adjoint[row] = outer[row] * scale * monomial[row]
            for other in range(term + 1, len(program)):
                if other != node and program[other, KIND] == FACTOR:  # noqa: SIM102
                    if program[other, PARENT] == term:
                        _times_power(adjoint, work[VALUE, other, :rows], 1.0)
            if free:
                _times_power(adjoint, work[VALUE, node, :rows], 1.0)
            _times_power(adjoint, base, -1.0 if free else constants[node] - 1.0)
            function, argument = int(program[node, INDEX]), work[ARGUMENT, node, :rows]
            for row in range(rows):
                slope = adjoint[row] * _slope(function, argument[row], base[row])
                adjoint[row] = slope if np.isfinite(slope) else 0.0  # A root's vertical tangent.
        column += free != 0


@kernel
def _solve(gram: Matrix, size: int, damping: Vector) -> Vector:
    """Damped normal equations by Cholesky; row `size` of `gram` is the right-hand side.

    A column that repeats earlier ones gets a step of zero.
    """
    lower = np.zeros((size + 1, size))
    for j in range(size):
        pivot = gram[j, j] * (1.0 + damping[j]) - _dot(lower, j, lower, j, j)
        if pivot > 1e-15 * gram[j, j]:
            lower[j, j] = np.sqrt(pivot)
            for i in range(j + 1, size + 1):
                lower[i, j] = (gram[i, j] - _dot(lower, i, lower, j, j)) / lower[j, j]
    step = np.zeros(size)
    for j in range(size - 1, -1, -1):
        if lower[j, j] > 0:
            rest = lower[size, j]
            for i in range(j + 1, size):
                rest -= lower[i, j] * step[i]
            step[j] = rest / lower[j, j]
    return step


@kernel
def _accumulate(columns: Matrix, size: int, rows: int, gram: Matrix) -> None:
    for i in range(size + 1):
        for j in range(i + 1):
            gram[i, j] += _dot(columns, i, columns, j, rows)


@kernel
def _residual(y: Vector, weights: Vector, start: int, rows: int, work: Matrix, out: Vector) -> None:
    for row in range(rows):
        out[row] = weights[start + row] * (y[start + row] - work[ARGUMENT, -1, row])


@kernel
def _free_nodes(program: Matrix, only_linear: bool) -> Indices:
    found = np.empty(len(program), np.int64)
    count = 0
    for node in range(len(program)):
        if program[node, FREE] and not (only_linear and program[node, PARENT] >= 0):
            found[count] = node
            count += 1
    return found[:count]


@kernel
def _project(
    program: Matrix,
    constants: Vector,
    x: Matrix,
    logs: Matrix,
    scales: Vector,
    y: Vector,
    weights: Vector,
    work: Matrix,
    columns: Matrix,
) -> float:
    """Solve for the top sum's free coefficients, in place. Returns a lower bound on the loss."""
    linear = _free_nodes(program, True)
    size = len(linear)
    gram = np.zeros((size + 1, size + 1))
    for start in range(0, len(y), BLOCK_ROWS):
        rows = min(BLOCK_ROWS, len(y) - start)
        _forward(program, constants, x, logs, scales, start, rows, work)
        for i in range(size):
            for row in range(rows):
                columns[i, row] = weights[start + row] * work[UNIT, linear[i], row]
        _residual(y, weights, start, rows, work, columns[size])
        _accumulate(columns, size, rows, gram)
    step = _solve(gram, size, np.zeros(size))
    loss = gram[size, size] * (1 - 1e-12)
    for i in range(size):
        constants[linear[i]] += step[i]
        loss -= step[i] * gram[size, i]
        for row in range(min(BLOCK_ROWS, len(y))):
            work[ARGUMENT, -1, row] += step[i] * work[UNIT, linear[i], row]
    return loss / len(y)


@kernel
def least_squares(
    program: Matrix,
    x: Matrix,
    logs: Matrix,
    scales: Vector,
    y: Vector,
    weights: Vector,
    iterations: int,
    tolerance: float,
) -> tuple[Vector, float, Matrix, int]:
    """Levenberg–Marquardt on the free constants, with the linear ones projected out.

    Stops after `iterations` steps, or when a step lowers the loss by less than the share
    `tolerance`. Returns the constants, the mean squared weighted residual (infinite where the
    equation is undefined), JᵀJ with coefficients in relative units, and the steps taken.
    """
    free = _free_nodes(program, False)
    size, block = len(free), min(BLOCK_ROWS, len(y))
    work = np.empty((4, len(program) + 1, block))
    columns = np.empty((size + 1, block))
    nonlinear = np.zeros(size)
    constants = _centred(program, scales)
    for i in range(size):
        if program[free[i], PARENT] >= 0:
            nonlinear[i] = 1.0
        else:
            constants[free[i]] = 0.0
    trial = constants.copy()
    gram, loss, damping = np.zeros((size + 1, size + 1)), np.inf, 1e-3
    steps = 0
    for steps in range(1, iterations + 2):  # noqa: B007
        trial_loss = _project(program, trial, x, logs, scales, y, weights, work, columns)
        trial_gram = np.zeros((size + 1, size + 1))
        if trial_loss < loss:
            for start in range(0, len(y), BLOCK_ROWS):
                rows = min(BLOCK_ROWS, len(y) - start)
                if len(y) > BLOCK_ROWS:
                    _forward(program, trial, x, logs, scales, start, rows, work)
                _backward(program, trial, logs, scales, weights, start, rows, work, columns)
                _residual(y, weights, start, rows, work, columns[size])
                _accumulate(columns, size, rows, trial_gram)
            trial_loss = trial_gram[size, size] / len(y)
        if trial_loss < loss:
            stalled = trial_loss > loss * (1 - tolerance) and damping < 1e-2
            # A linear problem is solved at once, unless the normal equations lost digits.
            solved = nonlinear.sum() == 0 and trial_loss > 1e-12
            constants, loss, gram = trial.copy(), trial_loss, trial_gram
            damping = max(damping * (0.02 if stalled else 0.1), 1e-14)
            if (stalled and damping < 1e-5) or solved or loss < ROUNDING_LOSS:
                break
        else:
            converged = trial_loss < loss * (1 + 1e-9) or loss < 1e3 * ROUNDING_LOSS
            damping = max(damping * 10, 1e-8)
            if converged or loss == np.inf or damping > 1e5 or nonlinear.sum() == 0:
                break
        step = _solve(gram, size, damping * nonlinear)
        longest = LARGEST_EXPONENT_STEP
        for i in range(size):
            if program[free[i], KIND] != TERM:
                longest = max(longest, abs(step[i]))
        for i in range(size):
            trial[free[i]] = constants[free[i]] + step[i] * LARGEST_EXPONENT_STEP / longest

    information = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            entry = gram[i, j]
            for node in (free[i], free[j]):
                entry *= constants[node] if program[node, KIND] == TERM else 1.0
            information[i, j] = information[j, i] = entry
    for node in free:
        if program[node, KIND] == TERM:
            change = _unit_change(program, constants, scales, node)
            constants[node] /= change
            if not (np.isfinite(constants[node]) and 1e-290 < change < 1e290):
                loss = np.inf
    return constants, loss, information, steps


@kernel
def linearise(
    program: Matrix, x: Matrix, logs: Matrix, scales: Vector, weights: Vector, start: int, rows: int
) -> tuple[Matrix, Matrix]:
    """The work planes and the weighted Jacobian [free constant, row], on a range of rows."""
    constants = _centred(program, scales)
    size = len(_free_nodes(program, False))
    work = np.empty((4, len(program) + 1, rows))
    jacobian = np.empty((size + 1, rows))
    _forward(program, constants, x, logs, scales, start, rows, work)
    _backward(program, constants, logs, scales, weights, start, rows, work, jacobian)
    return work, jacobian[:size]
