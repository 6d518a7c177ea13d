"""Starting points from a polynomial relation between the target and its inputs.

A quotient z = P/Q is Q·z − P = 0, and z = L ± √P is a quadratic in z. Both are linear in their
coefficients, so on rows without noise one null vector gives every term at once.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import COS, ID, Factor, Power, Sum, Term, times
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import product, scaled_by
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning

NULL, GAP, DUST = 1e-13, 1e4, 1e-7  # Of the largest singular value; to the next; of a term.
ROWS_PER_COLUMN, HIGHEST_DEGREE, MOST_INPUTS = 1.4, 3, 6
Variable = tuple[Term, Vector]  # With its values.


def relations(rows: Objective, waves: Sequence[int], budget: Budget) -> Iterator[Sum]:
    """The inputs may be joined by one of the `waves`, of an input or of a difference of two."""
    if len(rows.own) > MOST_INPUTS:
        return
    inputs = [(Term(ONE, (Power(j, ONE),)), rows.x[j] * rows.scales[j]) for j in rows.own]
    angles: list[tuple[Sum, Vector]] = [((term,), x) for term, x in inputs]
    angles += [((a, Term(-ONE, b.powers)), u - v) for (a, u), (b, v) in combinations(inputs, 2)]
    more = [
        (Term(ONE, (), (Factor(wave, angle),)), (np.cos if wave == COS else np.sin)(u))
        for wave in waves
        for angle, u in angles * (len(inputs) < MOST_INPUTS - 1)
    ]
    yield from _root(inputs, rows)
    for variables in [inputs, *([*inputs, wave] for wave in more)]:
        budget.spent += tuning.WORK_PER_RELATION
        if found := _quotient(variables, rows):
            yield found
            return


def _quotient(variables: list[Variable], rows: Objective) -> Sum | None:
    z = rows.target()
    for degree in range(1, HIGHEST_DEGREE + 1):
        if 2 * ROWS_PER_COLUMN * math.comb(len(variables) + degree, degree) > rows.rows:
            break
        columns = _monomials(variables, degree)
        if (null := _null_vector(np.vstack([columns, -z * columns]))) is not None:
            above, below = (_sum(half, variables, degree, rows) for half in np.split(null, 2))
            if above and below:
                size = above[0].coefficient / abs(below[0].coefficient)
                parts = (
                    Factor(ID, scaled_by(above, above[0])),
                    Factor(ID, scaled_by(below, below[0]), -ONE),
                )
                return (Term(size, (), parts),)
    return None


def _root(variables: list[Variable], rows: Objective) -> Iterator[Sum]:
    z, line, square = rows.target(), _monomials(variables, 1), _monomials(variables, 2)
    columns = np.vstack([z * z, -2 * z * line, square])
    if ROWS_PER_COLUMN * len(columns) > rows.rows:
        return
    if (null := _null_vector(columns)) is None or not null[0]:
        return
    slopes = null[1 : 1 + len(line)] / null[0]
    root = z - slopes @ line
    if (null := _null_vector(np.vstack([-root * root, square]))) is not None and null[0]:
        inside = _sum(null[1:] / null[0], variables, 2, rows)
        under = Factor(ID, scaled_by(inside, inside[0]), ratio(1, 2))
        size = math.copysign(abs(inside[0].coefficient) ** 0.5, root[0])
        yield (*_sum(slopes, variables, 1, rows), Term(size, (), (under,)))


def _null_vector(columns: Matrix) -> Vector | None:
    """With zeros for the columns that take no part. None unless there is exactly one."""
    columns = columns / np.abs(columns).max(axis=0)
    sizes = np.linalg.norm(columns, axis=1)
    if not (np.isfinite(sizes).all() and sizes.all()):
        return None
    columns /= sizes[:, None]
    strengths = np.linalg.svd(columns, compute_uv=False)
    if strengths[-1] > NULL * strengths[0] or strengths[-2] < GAP * (strengths[-1] + 1e-16):
        return None
    null = np.linalg.svd(columns, full_matrices=False)[0][:, -1]
    return null * (np.abs(null) > max(DUST, 1e-14 / strengths[-2])) / sizes


@cache
def _exponents(count: int, degree: int) -> list[tuple[int, ...]]:
    return [
        own for d in range(degree + 1) for own in combinations_with_replacement(range(count), d)
    ]


def _monomials(variables: list[Variable], degree: int) -> Matrix:
    found: dict[tuple[int, ...], Vector] = {(): np.ones(len(variables[0][1]))}
    for own in _exponents(len(variables), degree)[1:]:
        found[own] = found[own[:-1]] * variables[own[-1]][1]
    return np.array(list(found.values()))


def _sum(coefficients: Vector, variables: list[Variable], degree: int, rows: Objective) -> Sum:
    terms = []
    for coefficient, own in zip(coefficients, _exponents(len(variables), degree), strict=True):
        term = Term(ONE)
        for k in own if coefficient else ():
            term = product(term, variables[k][0], rows)
        terms += [times(term, float(coefficient))] * bool(coefficient)
    return tuple(terms)
