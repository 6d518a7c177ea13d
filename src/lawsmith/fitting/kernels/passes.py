"""A program's value and its derivatives, on a block of rows.

Inputs are divided by `scales` and the target by `scales[-1]`. Inside, a free coefficient is
*centred*: it multiplies powers of the scaled inputs. That keeps every number near 1 in any
units, and lets an exponent move without changing the size of its term.
"""

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.compiling import inner
from lawsmith.expression.operators import OPERATORS
from lawsmith.expression.program import (
    CONSTANT,
    DETAIL,
    FACTOR,
    INDEX,
    KIND,
    OWNER,
    PARENT,
    POWER,
    TERM,
)
from lawsmith.expression.structure import EVEN, EXP, ID, LOG, ODD, PLAIN
from lawsmith.fitting.kernels.machine import Row, floats
from lawsmith.fitting.kernels.rows import (
    SLOPE,
    TASKS,
    add,
    apply,
    fill,
    is_half_whole,
    multiply,
    product,
    times_power,
)

# A plan has a program's whole-number columns, a last row for the top sum, and these columns.
# END is the node after a node's descendants, and MOVING counts the free constants among them.
# COLUMN is a free constant's row in the Jacobian, where the linear ones come first, from 1.
END, MOVING, COLUMN = 5, 6, 7
# The rest are Rows. A factor's ARGUMENT is its sum, its UNIT is f(sum), and its VALUE is that to
# its power. A term's ARGUMENT is its monomial, and its UNIT lacks only the coefficient. A
# power's are its column and the column's logarithm. ADJOINT is the derivative of the weighted
# model by a factor's sum, or by the sum that holds a term. Rows that would be equal are one.
ARGUMENT, UNIT, VALUE, ADJOINT, PLAN_COLUMNS = 8, 9, 10, 11, 12
ONES, SPARE, FIRST_OWN_ROW = 0, 1, 3  # The first rows of the work array. Two are spare.
ARITY = np.array([op.arity for op in OPERATORS])
EXP_TASK, LOG_TASK = TASKS * EXP, TASKS * LOG


@inner
def _arity(code: int) -> int:
    return ARITY[code] if code < len(ARITY) else 1  # Beyond the table are the users' shapes.


@inner
def lay_out(nodes: Matrix, plan: Indices) -> tuple[int, int, int]:
    """Fill a plan of zeros. Gives the free constants, the linear ones, and the rows of work.

    For now a Row is a number in the work array; `place` makes it an address.
    """
    count = len(nodes)
    plan[-1, KIND], plan[-1, OWNER], plan[-1, END] = FACTOR, -1, count
    for node in range(count - 1, -1, -1):
        for column in range(CONSTANT):
            plan[node, column] = nodes[node, column]
        parent, owner = plan[node, PARENT], plan[node, OWNER]
        plan[node, END] = max(plan[node, END], node + 1)
        plan[parent, END] = max(plan[parent, END], plan[node, END])
        plan[parent, MOVING] += plan[node, MOVING] + (owner >= 0)
        if owner >= 0 and (parent >= 0 or owner != node):
            plan[owner, COLUMN] = -1
    size = linear = 0
    for waiting in (0, -1):
        linear = size
        for node in range(count):
            if plan[node, OWNER] == node and plan[node, COLUMN] == waiting:
                size += 1
                plan[node, COLUMN] = size
    row = FIRST_OWN_ROW
    for node in range(count - 1, -2, -1):
        if plan[node, KIND] == TERM:
            child = node + 1
            while child < plan[node, END] and plan[child, KIND] == POWER:
                child += 1
            has_powers = child > node + 1
            plan[node, ARGUMENT] = plan[node, UNIT] = row if has_powers else ONES
            if child < plan[node, END]:
                is_lone = not has_powers and plan[child, END] == plan[node, END]
                plan[node, UNIT] = plan[child, VALUE] if is_lone else row + 1
            plan[node, ADJOINT] = row + 2
            row += 3
        elif plan[node, KIND] == FACTOR:
            is_plain = node < 0 or (plan[node, OWNER] < 0 and nodes[node, CONSTANT] == 1)
            plan[node, ARGUMENT], plan[node, ADJOINT] = row, row + 3
            plan[node, UNIT] = row + (plan[node, INDEX] != ID)
            plan[node, VALUE] = plan[node, UNIT] if is_plain else row + 2
            row += 4
    return size, linear, row


@inner
def place(plan: Indices, work: Row, width: int) -> None:
    """`width` is a row's length in bytes."""
    fill(work, 1.0, width // 8)
    for node in range(-1, len(plan) - 1):
        for column in range(ARGUMENT, PLAN_COLUMNS):
            plan[node, column] = work + width * plan[node, column]
        if plan[node, KIND] == TERM and _arity(plan[plan[node, PARENT], INDEX]) == 1:
            plan[node, ADJOINT] = plan[plan[node, PARENT], ADJOINT]


@inner
def unit_change(nodes: Matrix, constants: Vector, scales: Vector, term: int) -> float:
    """What turns the constant of `term` into its centred coefficient."""
    change = nodes[term, DETAIL] / (scales[-1] if nodes[term, PARENT] < 0 else 1.0)
    node = term + 1
    while node < len(nodes) and nodes[node, KIND] == POWER:
        change *= scales[int(nodes[node, INDEX])] ** constants[node]
        node += 1
    return change


@inner
def set_amplitudes(nodes: Matrix, constants: Vector, scales: Vector) -> None:
    """A term whose constant is fixed, or is another's, gets its centred coefficient too."""
    for node in range(len(nodes)):
        owner = int(nodes[node, OWNER])
        if nodes[node, KIND] == TERM and owner != node:
            given = nodes[node, CONSTANT]
            if owner >= 0:
                given = constants[owner] / unit_change(nodes, constants, scales, owner)
            constants[node] = given * unit_change(nodes, constants, scales, node)


@inner
def _monomial(plan: Indices, constants: Vector, term: int, last: int, spare: Row, n: int) -> None:
    out, through_logs = plan[term, ARGUMENT], False
    for node in range(term + 1, last):
        through_logs |= plan[node, DETAIL] != PLAIN or not is_half_whole(constants[node])
    if not through_logs:
        fill(out, 1.0, n)
        for node in range(term + 1, last):
            times_power(out, plan[node, ARGUMENT], constants[node], spare, n)
        return
    for node in range(term + 1, last):
        add(spare, plan[node, UNIT], constants[node], node > term + 1, n)
    apply(EXP_TASK, out, spare, spare, spare, n)
    for node in range(term + 1, last):
        sign, x, exponent = plan[node, DETAIL], floats(plan[node, ARGUMENT]), constants[node]
        if plan[node, VALUE] and (sign == ODD or (sign == PLAIN and exponent % 2 != 0)):
            turn = -1.0 if sign == ODD or exponent % 2 == 1 else np.nan
            for k in range(n):
                floats(out)[k] *= turn if x[k] < 0 else 1.0 if x[k] > 0 or sign != ODD else 0.0


@inner
def _size(plan: Indices, factor: int, row: Row, out: Row, n: int) -> Row:
    """|row| for an EVEN factor, and else the row itself."""
    if plan[factor, DETAIL] != EVEN:
        return row
    for k in range(n):
        floats(out)[k] = abs(floats(row)[k])
    return out


@inner
def forward(
    plan: Indices, constants: Vector, inputs: Matrix, start: int, n: int, fresh: bool, spare: Row
) -> None:
    """On `n` rows from `start`. Unless `fresh`, what no free constant moves is there already."""
    features = len(inputs) // 2
    for node in range(len(plan) - 2, -2, -1):
        kind, end = plan[node, KIND], plan[node, END]
        if kind == POWER:
            if fresh:
                x = np.int64(inputs.ctypes.data) + 8 * (plan[node, INDEX] * inputs.shape[1] + start)
                plan[node, ARGUMENT], plan[node, UNIT] = x, x + 8 * features * inputs.shape[1]
                unsigned = 0
                for k in range(n):
                    unsigned += floats(x)[k] > 0
                plan[node, VALUE] = unsigned < n  # Whether signs need attention.
            continue
        unit, child = plan[node, UNIT], node + 1
        if kind == TERM:
            if not (fresh or plan[node, MOVING]):
                continue
            moves = fresh
            while child < end and plan[child, KIND] == POWER:
                moves |= plan[child, OWNER] >= 0
                child += 1
            if moves and child > node + 1:
                _monomial(plan, constants, node, child, spare, n)
            if child < end and unit != plan[child, VALUE]:
                add(unit, plan[node, ARGUMENT], 1.0, False, n)
                while child < end:
                    multiply(unit, plan[child, VALUE], n)
                    child = plan[child, END]
            continue
        u = v = plan[node, ARGUMENT]
        if fresh or plan[node, MOVING]:
            if _arity(plan[node, INDEX]) == 2:
                u, v = plan[child, UNIT], plan[plan[child, END], UNIT]
            elif child == end:
                fill(u, 0.0, n)
            else:
                while child < end:
                    add(u, plan[child, UNIT], constants[child], child > node + 1, n)
                    child = plan[child, END]
            if plan[node, INDEX] != ID:
                apply(TASKS * plan[node, INDEX], unit, _size(plan, node, u, unit, n), v, unit, n)
        elif plan[node, OWNER] < 0:
            continue
        if plan[node, VALUE] != unit:
            fill(plan[node, VALUE], 1.0, n)
            base = _size(plan, node, unit, plan[-1, ADJOINT], n) if unit == u else unit
            times_power(plan[node, VALUE], base, constants[node], spare, n)


@inner
def _factor_adjoint(
    plan: Indices, constants: Vector, node: int, spare: Row, other: Row, n: int
) -> None:
    term, base, exponent = plan[node, PARENT], plan[node, UNIT], constants[node]
    add(other, plan[term, ADJOINT], constants[term] * exponent, False, n)
    multiply(other, plan[term, ARGUMENT], n)
    is_even = plan[node, DETAIL] == EVEN and plan[node, INDEX] == ID
    sibling, by_division = term + 1, is_even or not is_half_whole(exponent)
    while sibling < plan[term, END]:
        if plan[sibling, KIND] == FACTOR and (sibling != node or by_division):
            multiply(other, plan[sibling, VALUE], n)
        sibling = plan[sibling, END]
    times_power(other, base, -1.0 if by_division else exponent - 1, spare, n)
    task = TASKS * plan[node, INDEX] + SLOPE
    if _arity(plan[node, INDEX]) == 2:
        first, second = node + 1, plan[node + 1, END]
        for k, operand in enumerate((first, second)):
            apply(task + k, spare, plan[first, UNIT], plan[second, UNIT], base, n)
            product(plan[operand, ADJOINT], other, spare, 1.0, n)
        return
    if plan[node, INDEX] == ID:
        fill(spare, 1.0, n)
    else:
        apply(task, spare, plan[node, ARGUMENT], plan[node, ARGUMENT], base, n)
    product(plan[node, ADJOINT], other, spare, 1.0, n)


@inner
def backward(
    nodes: Matrix,
    plan: Indices,
    constants: Vector,
    scales: Vector,
    jacobian: Row,
    spare: Row,
    width: int,
    n: int,
    everywhere: bool,
) -> None:
    """Fill the Jacobian. The top sum's ADJOINT holds the weights; `everywhere` fills the others
    also where no free constant needs them.
    """
    other = spare + width
    for node in range(len(nodes)):
        kind, owner = plan[node, KIND], plan[node, OWNER]
        term = node if kind == TERM else plan[node, PARENT]
        if kind == FACTOR and (everywhere or plan[node, MOVING]):
            _factor_adjoint(plan, constants, node, spare, other, n)
        if owner < 0:
            continue
        out = jacobian + width * plan[owner, COLUMN]
        if kind == TERM:
            product(out if owner == node else spare, plan[term, ADJOINT], plan[term, UNIT], 1.0, n)
            if owner != node:
                share = unit_change(nodes, constants, scales, node)
                add(out, spare, share / unit_change(nodes, constants, scales, owner), True, n)
            continue
        change, log = jacobian + width * plan[term, COLUMN], plan[node, UNIT]
        if plan[term, OWNER] != term:
            change = other
            product(change, plan[term, ADJOINT], plan[term, UNIT], 1.0, n)
        if kind == FACTOR:
            apply(LOG_TASK, spare, _size(plan, node, log, spare, n), log, log, n)
        product(out, change, log if kind == POWER else spare, constants[term], n)
        if kind == POWER and plan[term, OWNER] != term:
            add(out, change, constants[term] * np.log(scales[plan[node, INDEX]]), True, n)
