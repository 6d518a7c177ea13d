"""Choose among forms where errors may follow each other, so that no term merely traces a drift."""

from collections.abc import Iterable
from typing import Any, TypeVar

from lawsmith.fitting.data import Data
from lawsmith.fitting.leaderboard import front
from lawsmith.inference.dependence import CORRELATION_COST, is_smooth, likeliest_axis

# Nats, beyond the correlation's own. Errors that drift can stand in for any feature of a curve.
DRIFT_COST = 3.0
HOPEFUL = 6.0  # Nats that a refit may still gain.
PASSES, STEPS = 2, 6

F = TypeVar("F", bound=Any)  # A `Fit` or a `Candidate`.


def despite_drift(best: F, others: Iterable[F], data: Data) -> F:
    """All are fitted to the rows of `data` as if those were independent. The answer is fitted
    with its correlation, if it has one that is noise.
    """
    if data.outlier_price == float("inf") or best.objective.censored is not None:
        return best
    if best.objective.family.is_counted:
        return best
    least, chosen = _correlated(best, data, best.length)
    for other in front(each for each in others if each.size < best.size):
        length, own = _correlated(other, data, least)
        if length < least and own is not other:
            least, chosen = length, own
    return chosen


def _correlated(fit: F, data: Data, goal: float) -> tuple[float, F]:
    """Its length, with a correlation if that is shorter; and itself with it, if that is noise."""
    axis, gain = likeliest_axis(data, fit.misses, fit.values)
    if not axis or fit.length - gain + DRIFT_COST > goal + HOPEFUL:
        return fit.length, fit
    series, own = axis.series(data), fit
    for _ in range(PASSES):
        own = own.refitted(fit.objective.correlated(series), STEPS)
        series = series.likeliest(own.misses)[0]
    length = own.length + CORRELATION_COST + DRIFT_COST
    is_noise = length < fit.length and not is_smooth(series, fit.misses)
    return min(length, fit.length), own if is_noise else fit
