"""Runge–Kutta steps for many paths at once, on the search's own evaluator.

The number of steps is fixed, so a stiff or exploding system costs no more than any other.
"""

import numpy as np

from lawsmith.arrays import Indices, Matrix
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


@inner
def _row(table: Matrix, row: int, start: int) -> Row:
    return np.int64(table.ctypes.data) + 8 * (row * table.shape[1] + start)


@kernel(*SOURCES, "dynamics/kernel.py")
def integrate(
    nodes: Matrix,
    owners: Indices,
    table: Matrix,
    count: int,
    gaps: Matrix,
    steps: Indices,
    drives: Matrix,
    needs_logs: bool,
) -> Matrix:
    """The `count` carried variables [time · variable, path], from their starts in `table`.

    `table` is [variable, path] with room for the logarithms below: first what is carried, then
    the inputs, then the constants. `owners` has the variable whose rate each top term adds to, and
    −1 for other nodes. Each window has `gaps` [interval, window] between its rows, which take so
    many `steps`; and `drives` [half step · input, window]. Path p is in window p mod their number.
    """
    size, paths, windows = len(table) // 2, table.shape[1], gaps.shape[1]
    halves = 1
    for interval in range(len(steps)):
        halves += 2 * steps[interval]
    driven = len(drives) // halves
    plan = np.zeros((len(nodes) + 1, PLAN_COLUMNS), np.int64)
    used = lay_out(nodes, plan)[2]
    work, constants = np.empty((used + 3 * count + 1, BLOCK_PATHS)), np.empty(len(nodes))
    place(plan, _row(work, 0, 0), 8 * BLOCK_PATHS)
    for node in range(len(nodes)):
        constants[node] = nodes[node, CONSTANT]
    out, lengths = (
        np.empty(((len(gaps) + 1) * count, paths)),
        floats(_row(work, used + 3 * count, 0)),
    )
    for start in range(0, paths, BLOCK_PATHS):
        n, half = min(BLOCK_PATHS, paths - start), 0
        for k in range(count):
            add(_row(out, k, start), _row(table, k, start), 1.0, False, n)
        for interval in range(len(gaps)):
            for p in range(n):
                lengths[p] = gaps[interval, (start + p) % windows] / steps[interval]
            for _ in range(steps[interval]):
                for stage in range(4):
                    for k in range(driven):
                        for p in range(n):
                            moment = (half + (stage + 1) // 2) * driven + k
                            table[count + k, start + p] = drives[moment, (start + p) % windows]
                    for k in range(size * needs_logs):
                        x = _row(table, k, start)
                        apply(LOG_TASK, _row(table, size + k, start), x, x, x, n)
                    forward(plan, constants, table, start, n, True, _row(work, SPARE, 0))
                    fill(_row(work, used, 0), 0.0, count * BLOCK_PATHS)
                    for node in range(len(nodes)):
                        if owners[node] >= 0:
                            rate = _row(work, used + owners[node], 0)
                            add(rate, plan[node, UNIT], constants[node], True, n)
                    for k in range(count):
                        _advance(
                            _row(table, k, start), _row(work, used + k, 0), count, stage, lengths, n
                        )
                half += 2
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
    if stage == 0:
        for p in range(n):
            first[p], total[p] = x[p], 0.0
    weight, reach = (1.0 if stage % 3 == 0 else 2.0), (0.5 if stage < 2 else 1.0)
    for p in range(n):
        total[p] += weight * slope[p]
        x[p] = first[p] + lengths[p] * (reach * slope[p] if stage < 3 else total[p] / 6)
