"""The few rows on which a round of search runs."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.search import styles, tuning
from lawsmith.search.editing import freed


class Sample(NamedTuple):
    objective: Objective
    noise_loss: float = 0.0  # The part of any loss on these rows that is noise,
    resolution: float = 0.0  # and the smallest gain that they can tell from it.
    hidden_loss: float = 0.0  # What smoothing took from the loss.


def clean_sample(objective: Objective, style: styles.Style, rng: np.random.Generator) -> Sample:
    """Any weights serve for an exact law, so rounds vary them to see different things."""
    rows = _spread(objective, rng) if style.spreads else objective.draw(tuning.ROUND_ROWS, rng)
    return Sample(
        rows if style.tempering is None else rows.tempered(style.tempering, rows.envelope())
    )


def _spread(rows: Objective, rng: np.random.Generator) -> Objective:
    """With more of the rows that lie far out by their logarithms, where a power law may bend."""
    logs = rows.logs[[j for j in rows.own if not (rows.signed[j] or rows.has_zero[j])]]
    if not len(logs) or rows.rows <= tuning.ROUND_ROWS:
        return rows.draw(tuning.ROUND_ROWS, rng)
    odds = 1 + ((logs - logs.mean(axis=1)[:, None]) ** 2).mean(axis=0) ** 1.5
    return rows.take(rng.choice(rows.rows, tuning.ROUND_ROWS, False, odds / odds.sum()))


class Smoothed:
    """Rows with most of their noise taken out.

    The target is projected on all that the leading equations could become by a small change, and
    on about so many polynomial `bends`. A few such rows tell forms apart as finely as thousands
    of raw ones.
    """

    def __init__(self, leaders: Sequence[Fit], bends: int, smooth: bool = True) -> None:
        best, rows = leaders[0], leaders[0].objective
        self.taken_out = rows  # Here the best equation leaves what smoothing takes out.
        self._rows, self._odds = rows, np.full(rows.rows, 1 / rows.rows)
        self._variance = best.loss * rows.rows / max(rows.rows - best.free, 1)
        self._freedom, self._hidden = min(rows.rows, tuning.FEW_ROWS), 0.0
        if rows.rows <= tuning.FEW_ROWS or not smooth:
            return
        used = rows.x[list(rows.varying)[: tuning.MAX_FEATURES]]
        x = (used - used.mean(axis=1, keepdims=True)) / used.std(axis=1, keepdims=True)
        columns = [rows.weights[None], rows.slopes(freed(best.program, rows), 0, rows.rows)[1]]
        columns += [rows.slopes(fit.program, 0, rows.rows)[1] for fit in leaders[1:]]
        columns.append(_products(np.tanh(x / 2), bends) * rows.weights * np.hypot(best.values, 0.3))
        basis = np.vstack(columns)[: max(rows.rows // tuning.ROWS_PER_DIRECTION, best.free + 1)]
        basis /= np.abs(basis).max(axis=1, keepdims=True) + 1e-300
        strengths, directions = np.linalg.eigh(np.nan_to_num(basis, copy=False) @ basis.T)
        kept = strengths > 1e-12 * strengths[-1]
        basis = (directions[:, kept] / np.sqrt(strengths[kept])).T @ basis
        residuals = rows.residuals(best.values)
        shown = (basis @ residuals) @ basis
        self._rows, self._freedom = rows.with_residuals(best.values, shown), len(basis)
        self.taken_out = rows.with_residuals(best.values, residuals - shown)
        self._hidden = float(np.mean((residuals - shown) ** 2))
        self._variance = self._hidden * len(basis) / (rows.rows - len(basis))
        # Rows of high leverage say the most about what the form could be.
        self._odds = np.einsum("ij,ij->j", basis, basis) / (2 * len(basis)) + self._odds / 2

    def sample(self, rng: np.random.Generator) -> Sample:
        rows, floor = self._rows, self._variance * max(1 - 5 / self._freedom, 0)
        if self._hidden:
            chosen = rng.choice(rows.rows, tuning.ROUND_ROWS, False, self._odds / self._odds.sum())
            few = rows.take(chosen)
            rows = few.weighted(few.weights / np.sqrt(self._odds[chosen] * rows.rows))
        rows = rows.draw(tuning.FEW_ROWS, rng)
        change = (self._rows.unit / rows.unit) ** 2
        change = change if math.isfinite(change) else 0.0
        return Sample(
            rows, floor * change, 8 * floor * change / self._freedom, self._hidden * change
        )


def _products(x: Matrix, count: int) -> Matrix:
    """Cubes, and all products up to degree 2, or as much higher as `count` of them allow."""
    found: dict[tuple[int, ...], Vector] = {(j,): column for j, column in enumerate(x)}
    degree = 2
    while degree == 2 or (
        degree <= tuning.HIGHEST_BEND and math.comb(len(x) + degree, degree) <= count
    ):
        for key in combinations_with_replacement(range(len(x)), degree):
            found[key] = found[key[:-1]] * x[key[-1]]
        degree += 1
    return np.array([*found.values(), *(x * x * x if degree == 3 else ())])
