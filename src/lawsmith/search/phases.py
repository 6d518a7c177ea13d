"""A wave whose angle is a sum of several products, such as sin(x·y − z).

It turns so fast that it passes for noise, and no part of its angle correlates with it. But the
angles of natural frequency are few enough to try whole: e^i(a + b) is a product of two tables.
"""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import SIN, Factor, Sum, Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import product
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.views import UNIT, column, values_of

MOST_INPUTS, ROWS = 7, 200
LEAST_MATCH = 0.5  # Chance gives about 0.3 among a million angles on these rows.


def fast_waves(rows: Objective, remainder: Vector, budget: Budget) -> Iterator[Sum]:
    """Angles of up to four terms, each an input or a product of two, added or subtracted."""
    inputs = [column(j) for j in rows.own]
    if len(inputs) > MOST_INPUTS or rows.rows < ROWS:
        return
    pairs = combinations_with_replacement(inputs, 2)
    terms = [*inputs, *(product(a, b, rows) for a, b in pairs)]
    terms = [Term(sign, term.powers) for term in terms for sign in (ONE, -ONE)]
    values = np.array([values_of((term,), rows)[:ROWS] for term in terms])
    halves = [(), *((k,) for k in range(len(terms))), *combinations(range(len(terms)), 2)]
    table = np.exp(1j * np.array([values[list(own)].sum(axis=0) for own in halves])).astype("c8")
    centred = remainder[:ROWS] - remainder[:ROWS].mean()
    matches = (table * (centred / np.linalg.norm(centred)).astype("f4")) @ table.T
    budget.spent += tuning.WORK_PER_SCAN_PRODUCT * 4 * matches.size * ROWS
    first, second = np.unravel_index(np.abs(matches).argmax(), matches.shape)
    best = complex(matches[first, second]) / (ROWS / 2) ** 0.5
    if abs(best) > LEAST_MATCH:
        angle = tuple(terms[k] for k in (*halves[first], *halves[second]))
        phase = Term(float(np.pi / 2 - np.angle(best)))
        yield (UNIT._replace(coefficient=1.0), Term(1.0, (), (Factor(SIN, (*angle, phase)),)))
