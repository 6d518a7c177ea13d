"""The small linear algebra of least squares."""

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.compiling import inner
from lawsmith.fitting.kernels import entry
from lawsmith.fitting.kernels.machine import LANES, Row, floats, four_dots
from lawsmith.fitting.kernels.rows import add, fill

REPEATED = 1e-11  # Of a column's norm: a new part smaller than this is rounding.
WEAK = 1e11  # A column's square over that of its new part, past which normal equations fail.


@inner
def accumulate(gram: Matrix, columns: Row, width: int, count: int, n: int) -> None:
    """Add the products of the first `count` columns to the lower triangle of `gram`."""
    vectors = (n + LANES - 1) // LANES
    for i in range(count):
        a = columns + i * width
        fill(a + 8 * n, 0.0, LANES * vectors - n)
        for j in range(0, i + 1, 4):
            b = columns + j * width
            dots = four_dots(
                a, b, min(b + width, a), min(b + 2 * width, a), min(b + 3 * width, a), vectors
            )
            for k in range(min(4, i + 1 - j)):
                gram[i, j + k] += dots[k]


@inner
def solve(
    gram: Matrix, size: int, linear: int, damping: float, lower: Matrix, step: Vector
) -> float:
    """Normal equations by Cholesky, and the fall in squared error that the step promises.

    Row 0 of `gram` is the residual's. The first `linear` columns are not damped. One that
    repeats earlier ones gets a step of zero.
    """
    gain = 0.0
    for i in range(1, size + 1):
        pivot, rest = gram[i, i] * (1 + damping * (i > linear)), gram[i, 0]
        for j in range(1, i):
            entry = gram[i, j]
            for k in range(1, j):
                entry -= lower[i, k] * lower[j, k]
            lower[i, j] = entry = entry * lower[j, j]
            pivot -= entry * entry
            rest -= entry * step[j]
        lower[i, i] = 1 / np.sqrt(pivot) if pivot > 1e-15 * gram[i, i] > 0 else 0.0
        step[i] = rest * lower[i, i]
        gain += step[i] * step[i]
    for i in range(size, 0, -1):
        step[i] *= lower[i, i]
        for j in range(1, i):
            step[j] -= lower[i, j] * step[i]
    return gain


@inner
def find_mixing(gram: Matrix, size: int, lower: Matrix, mixing: Matrix) -> bool:
    """After an undamped `solve`: for each column that earlier ones nearly span, their weights.

    Its own part is lost in the squares of `gram`, as a clock's seconds are beside a constant.
    Taking those columns from it first keeps that part.
    """
    found = False
    for i in range(1, len(mixing)):
        is_weak = i <= size and gram[i, i] > 0 and not 0 < gram[i, i] * lower[i, i] ** 2 < WEAK
        found |= is_weak
        mixing[i, 0] = REPEATED**2 * 1e-4 * gram[i, i] if is_weak else 0.0
        for j in range(i - 1, 0, -1):
            weight = lower[i, j] if is_weak else 0.0
            for k in range(j + 1, i * is_weak):
                weight -= lower[k, j] * mixing[i, k]
            mixing[i, j] = weight * lower[j, j] if is_weak else 0.0
    return found


@inner
def mix(mixing: Matrix, size: int, columns: Row, width: int, n: int) -> None:
    for i in range(size, 0, -1):
        for j in range(1, i * (mixing[i, 0] > 0)):
            add(columns + i * width, columns + j * width, -mixing[i, j], True, n)


@inner
def unmix(mixing: Matrix, size: int, step: Vector) -> None:
    """From a step in the mixed columns to one in the constants."""
    for i in range(2, size + 1):
        for j in range(1, i * (mixing[i, 0] > 0)):
            step[j] -= mixing[i, j] * step[i]


@entry
def orthonormal(columns: Matrix) -> Matrix:
    """Gram–Schmidt on [column, row]. Each result is followed by its weights on the columns.

    A column that repeats earlier ones, or is not finite, becomes zero.
    """
    count, n = columns.shape
    vectors = (n + LANES - 1) // LANES
    length = vectors * LANES + count
    basis = np.zeros((count, length))
    first = np.int64(basis.ctypes.data)
    for i in range(count):
        own = first + 8 * i * length
        add(own, np.int64(columns.ctypes.data) + 8 * i * n, 1.0, False, n)
        floats(own)[length - count + i] = 1.0
        whole = left = four_dots(own, own, own, own, own, vectors)[0]
        for _ in range(2):  # The second pass removes what rounding left of the first.
            before, last = left, own - 8 * length
            for b in range(first, own, 32 * length):
                b1, b2 = min(b + 8 * length, last), min(b + 16 * length, last)
                dots = four_dots(own, b, b1, b2, min(b + 24 * length, last), vectors)
                for k in range(min(4, (own - b) // (8 * length))):
                    add(own, b + 8 * k * length, -dots[k], True, length)
            left = four_dots(own, own, own, own, own, vectors)[0]
            if left > 1e-3 * before:
                break
        if REPEATED**2 * whole < left < np.inf:
            add(own, own, 1 / np.sqrt(left), False, length)
        else:
            fill(own, 0.0, length)
    return basis
