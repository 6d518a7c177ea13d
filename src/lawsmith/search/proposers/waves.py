"""Waves whose angle is a sum of several terms, such as sin(x·y − z).

No part of such an angle correlates with the wave, so it cannot be built up term by term. But whole
angles can be tried by the thousand, since e^i(a + b) is a product of two tables.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import SIN, Factor, Power, Sum, Term, features, times
from lawsmith.expression.tidy import tidy
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import product
from lawsmith.fitting.least_squares import Fit, tangent_basis
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.snapping import simplify
from lawsmith.search import tuning
from lawsmith.search.editing import scaled
from lawsmith.search.proposers.registry import proposer
from lawsmith.search.round import Round
from lawsmith.search.transforms import UNIT, column, values_of

MOST_INPUTS, ROWS = 7, 200
LEAST_MATCH = 0.5  # Chance gives about 0.3 among a million angles on these rows.
# Radians for a standard deviation of an input, and of a product of two. A fit bridges the steps.
SLOPES, TWISTS = (
    np.linspace(-5.2, 5.2, 14),
    np.array([0.02, 0.4, -0.4, 0.9, -0.9, 1.5, -1.5, 2.2, -2.2]),
)
LEAST_SIGNAL = 15.0  # χ² of a parabola, which chance passes once in 2,000 times.
MOST_PAIRED, PEAKS = 30, 12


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


def bilinear_waves(rows: Objective, in_use: Sequence[int], budget: Budget) -> Iterator[Fit]:
    """sin(a·x + b·y + c·x·y + d) of any two inputs, beside a parabola in each input in use."""
    own = sorted(rows.own, key=lambda j: j not in in_use)[:MOST_PAIRED]
    own, y = [j for j in own if np.ptp(rows.x[j])], rows.residuals(0.0)
    centres, spreads = rows.x.mean(axis=1), rows.x.std(axis=1)
    z = {j: ((rows.x[j] - centres[j]) / spreads[j]).astype("f4") for j in own}
    tables = {j: np.exp(1j * np.outer(SLOPES, z[j]).astype("f4")) for j in own}

    def parabolas(features: Iterable[int]) -> Sum:
        return (Term(1.0), *(Term(1.0, (Power(j, w),)) for j in features for w in (ONE, ratio(2))))

    peaks, used = [], [j for j in own if j in in_use]
    for i, j in combinations(own, 2):
        known = [rows.weights * z[k] ** w for k in used for w in (1, 2)[: 1 + (k not in (i, j))]]
        basis = tangent_basis(np.array([rows.weights, *known]))
        left = ((y - basis @ y @ basis) * rows.weights).astype("f4")
        twists = np.exp(1j * np.outer(TWISTS, z[i] * z[j]).astype("f4")) * left
        matches = (twists[:, None] * tables[i]) @ tables[j].T
        sizes = np.abs(matches) / (np.linalg.norm(left) + 1e-30)
        for twist, own_sizes in enumerate(sizes):
            a, b = np.unravel_index(own_sizes.argmax(), own_sizes.shape)
            phase = np.pi / 2 - np.angle(matches[twist, a, b])
            peaks.append((own_sizes[a, b], i, j, SLOPES[a], SLOPES[b], TWISTS[twist], phase))
    budget.spent += tuning.WORK_PER_SCAN * len(peaks) / len(TWISTS)
    for _, i, j, a, b, c, phase in sorted(peaks, reverse=True)[:PEAKS]:
        u, v = (
            (
                Term(1 / (spreads[k] * rows.scales[k]), column(k).powers),
                Term(-centres[k] / spreads[k]),
            )
            for k in (i, j)
        )
        angle = (
            *scaled(u, float(a)),
            *scaled(v, float(b)),
            *(times(product(p, q, rows), c) for p in u for q in v),
        )
        wave = Term(1.0, (), (Factor(SIN, tidy((*angle, Term(phase)))),))
        fit = budget.fit((*parabolas(k for k in used if k not in (i, j)), wave), rows, 20, 1e-3)
        left = rows.residuals(fit.values)
        # The wave hid the slighter inputs.
        more = [k for k in own if k not in (*used, i, j) and _shows(z[k], left)]
        yield budget.fit((*fit.equation, *parabolas(more)[1:]), rows, 10, 1e-3) if more else fit


def _shows(z: Vector, residuals: Vector) -> bool:
    along = tangent_basis(np.vander(z.astype(float), 3, increasing=True).T)[1:] @ residuals
    return bool(along @ along > LEAST_SIGNAL * np.mean(residuals**2))


@proposer(share=0.05, wait=0.15)
def waves(round: Round, turn: int) -> Iterator[Sum]:
    if turn > 1 or SIN not in round.problem.limits.functions:
        return
    best, many = round.plan.best, round.many
    if round.is_clean and not turn:
        remainder = many.residuals(Fit(best, many, 2).values)
        yield from ((*best, *wave) for wave in fast_waves(many, remainder, round.budget))
    rows = many.draw(tuning.WAVE_ROWS, round.rng)
    left = Fit(best, rows, 2).loss
    if round.main.is_done or len(rows.own) < 2 or left < tuning.WAVE_LOSS * rows.variance:
        return
    used = sorted({rows.column_of(j) for j in features(best)})
    fits = [fit for fit in bilinear_waves(rows, used, round.budget) if fit.loss < 1.5 * left]
    if fits:
        round.finalists.append(simplify(min(fits, key=lambda fit: fit.loss)).equation)
        yield round.finalists[-1]
