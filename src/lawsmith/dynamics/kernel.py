"""Steps for many paths at once, on the search's own evaluator.

The number of steps is fixed, so a stiff or exploding system costs no more than any other.
"""

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.compiling import inner, kernel
from lawsmith.expression.program import CONSTANT
from lawsmith.fitting.kernels import SOURCES
from lawsmith.fitting.kernels.machine import Row, floats
from lawsmith.fitting.kernels.passes import (
    LOG_TASK,
    PLAN_COLUMNS,
    SPARE,
    UNIT,
    forward,
    lay_out,
    place,
)
from lawsmith.fitting.kernels.rows import add, apply, fill

BLOCK_PATHS = 256
# The classical Runge–Kutta method; the L-stable RODAS3 of Sandu et al. (1997); and a map's step.
EXPLICIT, IMPLICIT, DISCRETE = range(3)
NUDGE = 1e-6  # Of a state, for the Jacobian.


@inner
def _row(table: Matrix, row: int, start: int) -> Row:
    return np.int64(table.ctypes.data) + 8 * (row * table.shape[1] + start)


@kernel(*SOURCES, "dynamics/kernel.py")
def integrate(
    nodes: Matrix,
    owners: Indices,
    table: Matrix,
    sizes: Vector,
    gaps: Matrix,
    steps: Indices,
    drives: Matrix,
    needs_logs: bool,
    method: int,
) -> Matrix:
    """The carried variables [time · variable, path], from their starts in `table`.

    `table` is [variable, path] with room for the logarithms below: first what is carried, which
    has these typical `sizes`, then the inputs, then the constants. `owners` has the variable whose
    rate each top term adds to, and −1 for other nodes. Each window has `gaps` [interval, window]
    between its rows, which take so many `steps`. `drives` are [step · moment · input, path], at
    each step's start, middle and end. Paths take the columns of `gaps` and `drives` in turn.
    """
    size, paths, count, total = len(table) // 2, table.shape[1], len(sizes), 0
    for interval in range(len(steps)):
        total += steps[interval]
    driven = len(drives) // (3 * total)
    plan = np.zeros((len(nodes) + 1, PLAN_COLUMNS), np.int64)
    used = lay_out(nodes, plan)[2]
    work, constants = np.empty((used + 3 * count + 1, BLOCK_PATHS)), np.empty(len(nodes))
    place(plan, _row(work, 0, 0), 8 * BLOCK_PATHS)
    for node in range(len(nodes)):
        constants[node] = nodes[node, CONSTANT]
    out = np.empty(((len(gaps) + 1) * count, paths))
    lengths = floats(_row(work, used + 3 * count, 0))
    # For each path: I − hJ/2, and then the vectors that `_implicit` names.
    store = np.empty((BLOCK_PATHS * (method == IMPLICIT), (count + 7) * count))
    stages = count + 4 if method == IMPLICIT else 4 if method == EXPLICIT else 1
    for start in range(0, paths, BLOCK_PATHS):
        n, step = min(BLOCK_PATHS, paths - start), 0
        for k in range(count):
            add(_row(out, k, start), _row(table, k, start), 1.0, False, n)
        for interval in range(len(gaps)):
            for p in range(n):
                lengths[p] = gaps[interval, (start + p) % gaps.shape[1]] / steps[interval]
            for _ in range(steps[interval]):
                for stage in range(stages):
                    moment = (stage + 1) // 2
                    if method == IMPLICIT:
                        moment = min(max(stage - count, 0), 2)
                    for k in range(driven):
                        for p in range(n):
                            path = (start + p) % drives.shape[1]
                            table[count + k, start + p] = drives[
                                (3 * step + moment) * driven + k, path
                            ]
                    for k in range(size * needs_logs):
                        x = _row(table, k, start)
                        apply(LOG_TASK, _row(table, size + k, start), x, x, x, n)
                    forward(plan, constants, table, start, n, True, _row(work, SPARE, 0))
                    fill(_row(work, used, 0), 0.0, count * BLOCK_PATHS)
                    for node in range(len(nodes)):
                        if owners[node] >= 0:
                            rate = _row(work, used + owners[node], 0)
                            add(rate, plan[node, UNIT], constants[node], True, n)
                    for p in range(n * (method == IMPLICIT)):
                        _implicit(table, start + p, work, used, store, p, sizes, stage, lengths[p])
                    for k in range(count * (method != IMPLICIT)):
                        x, rate = _row(table, k, start), _row(work, used + k, 0)
                        _advance(x, rate, count, stage if method == EXPLICIT else -1, lengths, n)
                step += 1
            for k in range(count):
                now = _row(table, k, start)
                add(_row(out, (interval + 1) * count + k, start), now, 1.0, False, n)
    work[0, 0] = 0.0  # Numba frees an array after its last use by name.
    return out


@inner
def _advance(state: Row, rate: Row, count: int, stage: int, lengths: Matrix, n: int) -> None:
    """One variable to its next stage. Its first value and its sum are stored after its rate."""
    x, slope = floats(state), floats(rate)
    first, total = floats(rate + 8 * BLOCK_PATHS * count), floats(rate + 16 * BLOCK_PATHS * count)
    if stage < 0:
        for p in range(n):
            x[p] += lengths[p] * slope[p]
        return
    if stage == 0:
        for p in range(n):
            first[p], total[p] = x[p], 0.0
    weight, reach = (1.0 if stage % 3 == 0 else 2.0), (0.5 if stage < 2 else 1.0)
    for p in range(n):
        total[p] += weight * slope[p]
        x[p] = first[p] + lengths[p] * (reach * slope[p] if stage < 3 else total[p] / 6)


@inner
def _implicit(
    table: Matrix, path: int, work: Matrix, used: int, store: Matrix, p: int, sizes: Vector,
    stage: int, h: float,
) -> None:  # fmt: skip
    """One path to its next stage: the start, a nudge of each state, the middle, and two ends."""
    n, own = len(sizes), floats(_row(store, p, 0))
    first, rate, pivots, k1 = n * n, n * (n + 1), n * (n + 2), n * (n + 3)
    k2, k3, k4 = k1 + n, k1 + 2 * n, k1 + 3 * n
    for i in range(n):
        f = work[used + i, p]
        if stage == 0:
            own[first + i], own[rate + i] = table[i, path], f
        elif stage <= n:
            moved = table[stage - 1, path] - own[first + stage - 1]
            own[i * n + stage - 1] = (i == stage - 1) - h / 2 * (f - own[rate + i]) / moved
        elif stage == n + 1:
            drift = 2 * (f - own[rate + i])  # What the inputs do to the rate in a step.
            own[k1 + i] = h / 2 * (own[rate + i] + drift / 2)
            own[k2 + i] = h / 2 * (own[rate + i] + 1.5 * drift)
        elif stage == n + 2:
            own[k3 + i] = (h * f + own[k1 + i] - own[k2 + i]) / 2
        else:
            own[k4 + i] = (h * f + own[k1 + i] - own[k2 + i] - 8 / 3 * own[k3 + i]) / 2
    if stage == n + 1:
        _factor(store, p, n, pivots)
        _solve(store, p, n, pivots, k1)
        for i in range(n):
            own[k2 + i] += 2 * own[k1 + i]
    if stage > n:
        _solve(store, p, n, pivots, k2 + (stage - n - 1) * n)
    for i in range(n):
        x = own[first + i]
        if stage == i:
            x += NUDGE * (abs(x) + 1e-3 * sizes[i])
        if stage > n:
            x += 2 * own[k1 + i]
        if stage > n + 1:
            x += own[k3 + i]
        table[i, path] = x + own[k4 + i] if stage > n + 2 else x


@inner
def _factor(store: Matrix, p: int, n: int, pivots: int) -> None:
    """LU, in place, with the rows exchanged."""
    a = floats(_row(store, p, 0))
    for k in range(n):
        best = k
        for i in range(k + 1, n):
            if abs(a[i * n + k]) > abs(a[best * n + k]):
                best = i
        a[pivots + k] = best
        for j in range(n):
            a[k * n + j], a[best * n + j] = a[best * n + j], a[k * n + j]
        for i in range(k + 1, n):
            a[i * n + k] /= a[k * n + k]
            for j in range(k + 1, n):
                a[i * n + j] -= a[i * n + k] * a[k * n + j]


@inner
def _solve(store: Matrix, p: int, n: int, pivots: int, b: int) -> None:
    a = floats(_row(store, p, 0))
    for k in range(n):
        other = b + int(a[pivots + k])
        a[b + k], a[other] = a[other], a[b + k]
    for i in range(n):
        for j in range(i):
            a[b + i] -= a[i * n + j] * a[b + j]
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            a[b + i] -= a[i * n + j] * a[b + j]
        a[b + i] /= a[i * n + i]
