"""Read a trained network as an equation."""

from collections import defaultdict

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ratio
from lawsmith.expression.structure import Power, Sum, Term


def rounded(values: Matrix, precision: float) -> Matrix:
    return np.rint(np.asarray(values, float) / precision) / (1 / precision)


def equation_of(exponents: Matrix, coefficients: Vector, bias: float, precision: float) -> Sum:
    """Blocks with the same rounded exponents are one term; one that rounds to zero is dropped."""
    totals: dict[tuple[float, ...], float] = defaultdict(float)
    for block, coefficient in zip(rounded(exponents, precision), coefficients, strict=True):
        totals[tuple(block.tolist())] += float(coefficient)
    totals[(0.0,) * exponents.shape[1]] += float(bias)
    sums = rounded(np.array(list(totals.values())), precision).tolist()
    return tuple(
        Term(_plain(total), tuple(Power(j, _plain(w)) for j, w in enumerate(block) if w))
        for block, total in zip(totals, sums, strict=True)
        if total
    ) or (Term(0.0),)


def _plain(number: float) -> float:
    return ratio(int(number)) if number.is_integer() and abs(number) < 1e6 else number
