"""How fast a form strays beyond its rows, judged by forecasting the last rows from the first.

Where the residuals wander, a form that fits follows a part of the wandering, and goes on with it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from lawsmith.arrays import Matrix, Vector
from lawsmith.models.curve import Curve

CUTS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)  # Shares of the rows.
# Forecasts that overlap are worth only two, so the growth itself is uncertain.
DOUBT = float(stdtrit(2, 0.975) / ndtri(0.975))
MOST_INPUTS, MOST_ROWS, ROWS_PER_CONSTANT = 6, 5000, 3
NEAR, FAR = 0.1, 0.35  # Of the span: the reach of the forecasts for the level, and the trend.


class Growth(NamedTuple):
    """Of the error's variance, in that of a row: as its level wanders, and as its trend is off."""

    level: float
    trend: float

    def variance(self, distance: Vector) -> Vector:
        return self.level * distance + self.trend * distance**2


def straying(curve: Curve) -> dict[str, Growth]:
    """For each input, at whichever end of its range the forecasts are worse."""
    rows = curve.objective.working(curve.values)
    some = slice(None, None, 1 + rows.rows // MOST_ROWS)
    misses = rows.residuals(curve.values)[some]
    slopes = curve.slopes()[:, some] if curve.constants else np.zeros((0, len(misses)))
    if not (np.isfinite(slopes).all() and np.isfinite(misses).all() and misses.any()):
        return {}
    misses, found = misses / np.sqrt(np.mean(misses**2)), {}
    slopes = slopes / (np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-300)
    for j in curve.used[:MOST_INPUTS]:
        x = rows.x[j, some] * rows.scales[j]
        ends = [_growth(side * x, misses, slopes) for side in (-1, 1)]
        if any(worse := ends[np.argmax([end.variance(np.ptp(x) / 3) for end in ends])]):
            found[curve.symbols[j]] = worse
    return found


def _growth(x: Vector, misses: Vector, slopes: Matrix) -> Growth:
    """Each refit is taken as linear. What independent errors would explain does not count."""
    span, parts = float(np.ptp(x)), []
    for cut in np.unique(np.quantile(x, CUTS, method="lower")):
        is_seen = x <= cut
        if ROWS_PER_CONSTANT * len(slopes) <= is_seen.sum() < len(x):
            inverse, later = np.linalg.pinv(slopes[:, is_seen].T, 1e-7), slopes[:, ~is_seen]
            errors = misses[~is_seen] - (inverse @ misses[is_seen]) @ later
            expected = 1 + np.sum(later * (inverse @ inverse.T @ later), axis=0)
            reach = x[~is_seen] - cut
            parts.append(np.array([reach, errors**2 - expected])[:, reach <= FAR * span])
    reach, excess = np.hstack([np.zeros((2, 0)), *parts])
    is_near = reach <= NEAR * span
    level = max(excess[is_near].sum(), 0) / (reach[is_near].sum() or 1)
    trend = max(np.sum(excess - level * reach), 0) / (reach @ reach or 1)
    return Growth(float(DOUBT**2 * level), float(DOUBT**2 * trend))
