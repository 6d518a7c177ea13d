"""How well a curve predicts rows that its constants were not fitted to."""

from collections.abc import Callable

import numpy as np

from lawsmith.arrays import Vector, norm
from lawsmith.expression.formula import Formula
from lawsmith.fitting.data import Data
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import r_squared
from lawsmith.models.curve import Curve
from lawsmith.models.form import target_values

FOLDS, LEAVE_ONE_OUT_ROWS = 5, 20


def held_out(
    curve: Curve, left: Formula, data: Data, mend: Callable[[Curve], Curve]
) -> tuple[float, float, float]:
    """R², RMSE, and the squared misses as a share of the mean's. Each fold refits the constants."""
    rows, curve = curve.objective, curve.for_fewer_rows()
    folds = rows.rows if rows.rows <= LEAVE_ONE_OUT_ROWS else FOLDS
    fold_of = np.argsort(np.random.default_rng(0).permutation(rows.rows)) % folds
    sides: Vector = np.empty(rows.rows)
    means: Vector = np.empty(rows.rows)
    for held in (fold_of == fold for fold in range(folds)):
        kept = rows.weighted(rows.weights * ~held)
        sides[held], means[held] = mend(curve.on(kept).fitted(4)).values[held], kept.mean()
    if rows.family.is_counted:  # One row that was held impossible would outweigh all others.
        sides, means = (_possible(each, rows) for each in (sides, means))
    share = min(norm(rows.misses(sides)) / (norm(rows.misses(means)) or 1e-300), 1e100) ** 2
    predicted = target_values(left, data.symbols[-1], sides * rows.scales[-1], data.columns)
    own = slice(None) if data.censored is None else data.censored == 0
    y, predicted = data.y[own], predicted[own]
    rmse = norm(y - predicted) / np.sqrt(len(y))
    return r_squared(y, predicted) if np.ptp(y) else 1.0, float(rmse), share


def _possible(values: Vector, rows: Objective) -> Vector:
    scale = rows.scales[-1]
    return rows.family.inside(values * scale, rows.reference**2 / rows.rows) / scale
