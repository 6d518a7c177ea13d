"""A smooth path through the rows, to propose equations on; and the noise that it leaves."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import eigh

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.windows import cut

DEGREE, PENALISED, STRETCH_ROWS = 5, 3, 160
PENALTIES = np.logspace(-7, 9, 49)
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(3)
# Shares of a state's typical size, below which its relative errors may level off.
FLOORS, RELATIVE_NOISE_COST = (1.0, 0.3, 0.08, 0.02), 4.0
LOW_FLOORS = (1e-3, 1e-5)  # For a state that never turns negative.
FEWEST_TELLING = 12  # Rows.
BAD_DEVIATIONS, MOST_BAD_SHARE = 5.0, 0.1


class Smooth(NamedTuple):
    path: Matrix  # [row, carried]
    # At three points between each row and the next, or at the row itself where a run ends:
    between: Matrix  # [row, point, variable]
    moments: Matrix  # [row, point]
    shares: Matrix  # The quadrature's weights.
    rates: Matrix  # [row, state]: the derivatives that the equations are for.
    misses: Matrix  # [row, state], each as if it had been left out; NaN where one is missing.


def smoothed(series: Series, weights: Matrix, values: Matrix | None = None) -> Smooth:
    """Penalised splines, as stiff as the rows make likeliest. Other `values` are interpolated."""
    names, rows = series.names, len(series.times)
    count, given = len(names.states), series.values if values is None else values
    weights = weights * np.isfinite(given) if values is None else np.ones((rows, count))
    filled = series.filled()[:, :count] if values is None else values
    gaps = np.append(np.diff(series.times) * (np.diff(series.runs) == 0), 0)
    moments = series.times[:, None] + gaps[:, None] * (1 + NODES) / 2
    if names.is_map:
        return _unsmoothed(series, filled, np.sign(gaps))
    curves, between = np.empty((3, rows, count)), np.zeros((rows, 3, len(names.symbols)))
    leverages = np.empty((rows, count))
    for own in cut(series, STRETCH_ROWS):
        scale = _Scale.of(series.times[own], series.spans_decades)
        places, inner = scale(series.times[own]), np.minimum(moments[own], series.times[own[-1]])
        steps = np.diff(knots := np.unique(places))
        nodes = (knots[:-1, None] + steps[:, None] * (1 + NODES) / 2).ravel()
        knots = np.pad(knots, DEGREE, "edge")
        basis = BSpline(knots, np.eye(len(knots) - DEGREE - 1), DEGREE)
        bends = basis(nodes, PENALISED) * np.sqrt(steps[:, None] * NODE_WEIGHTS).reshape(-1, 1)
        design, penalty = basis(places), bends.T @ bends * np.median(steps) ** (2 * PENALISED - 1)
        for k in range(count):
            x = filled[own, k]
            fitted, leverages[own, k] = _spline(design, penalty, x, weights[own, k], values is None)
            curve = BSpline(knots, fitted, DEGREE)
            curves[:, own, k] = scale.derivatives(curve, series.times[own])
            for order, part in enumerate(scale.derivatives(curve, inner)[: names.order]):
                between[own, :, k + order * count] = part
    between[..., len(names.carried) :] = series.drives(moments)
    misses = (given - curves[0]) / np.sqrt(np.maximum(1 - leverages, 1e-6))
    path = np.hstack([*curves[: names.order], np.zeros((rows, len(names.hidden)))])
    return Smooth(
        path, between, moments, gaps[:, None] * NODE_WEIGHTS / 2, curves[names.order], misses
    )


def _unsmoothed(series: Series, filled: Matrix, steps: Vector) -> Smooth:
    """A map has nothing between its rows, and a row says little of the next."""
    path = np.hstack([filled, np.zeros((len(filled), len(series.names.hidden)))])
    between, moments = (np.repeat(own[:, None], 3, 1) for own in (series.table(path), series.times))
    changes = np.diff(filled, axis=0, append=filled[-1:]) * steps[:, None]
    shares = steps[:, None] * NODE_WEIGHTS / 2
    return Smooth(path, between, moments, shares, changes, series.values * np.nan)


class _Scale(NamedTuple):
    """Of time. It is logarithmic beyond `unit` from the `origin`, if there is a unit."""

    origin: float
    unit: float | None

    @classmethod
    def of(cls, times: Vector, spans_decades: bool) -> "_Scale":
        return cls(times[0], times[times > times[0]][0] - times[0] if spans_decades else None)

    def __call__(self, times: Matrix) -> Matrix:
        return times if self.unit is None else np.log1p((times - self.origin) / self.unit)

    def derivatives(self, curve: BSpline, times: Matrix) -> list[Matrix]:
        """By time, from the 0th to the 2nd."""
        level, first, second = (curve(self(times), order) for order in range(3))
        if self.unit is None:
            return [level, first, second]
        pace = 1 / (times - self.origin + self.unit)
        return [level, first * pace, (second - first) * pace**2]


def _spline(
    design: Matrix, penalty: Matrix, x: Vector, weights: Vector, smooths: bool
) -> tuple[Vector, Vector]:
    """Its coefficients, and each row's leverage."""
    if (count := int(np.count_nonzero(weights))) <= PENALISED + 1:
        weights, count, smooths = np.ones(len(x)), len(x), False
    weights, level = weights / np.median(weights[weights > 0]), x.mean()
    weighted = design * weights[:, None]
    gram = weighted.T @ weighted
    # In this basis both the fit and the penalty are diagonal.
    whole = gram + penalty
    seen, basis = eigh(gram, whole + 1e-13 * np.diag(whole.diagonal()))
    seen, columns = np.clip(seen, 0, 1), weighted @ basis
    shrinking = 1 / (seen + PENALTIES[:, None] * np.maximum(1 - seen, 1e-15))
    target = weights * (x - level)
    coefficients = shrinking * (target @ columns)
    errors = ((target - coefficients @ columns.T) ** 2).sum(axis=1)
    # The marginal likelihood, which undersmooths far less often than cross-validation.
    errors += PENALTIES * (coefficients**2 @ (1 - seen))
    nats = (count - PENALISED) * np.log(errors + 1e-300) - np.log(shrinking).sum(axis=1)
    best = int((nats - (len(seen) - PENALISED) * np.log(PENALTIES)).argmin()) if smooths else 0
    return basis @ coefficients[best] + level, columns**2 @ shrinking[best]


def noise_floors(misses: Matrix, path: Matrix, noise: str) -> Vector:
    """For each state, the size below which its errors level off; infinite if they never grow."""
    floors = []
    for own, x in zip(misses.T, path.T, strict=False):
        known, typical = np.isfinite(own) & (own != 0), float(np.sqrt(np.mean(x**2)))

        def nats(floor: float, own: Vector = own[known], x: Vector = x[known]) -> float:
            cost = RELATIVE_NOISE_COST / telling_share(own) * (floor < np.inf)
            sizes = np.hypot(x, floor) if floor < np.inf else np.ones(len(x))
            # By absolute values, so that a few bad rows do not decide.
            spread = np.log(np.mean(np.abs(own) / sizes) + 1e-300)
            return float(len(x) * spread + np.log(sizes).sum()) + cost

        relative = [
            share * typical for share in FLOORS + LOW_FLOORS * bool(x.min() >= 0) if typical
        ]
        relative = relative[-1:] if noise == "relative" and x.min() >= 0 else relative
        options = {"absolute": [], "relative": relative}.get(noise, [np.inf, *relative])
        floors.append(min(options, key=nats, default=np.inf))
    return np.array(floors)


def telling_share(misses: Vector) -> float:
    """Of the rows, that count as independent where the misses' size is judged."""
    own = np.nan_to_num(misses)
    alike = max(float(own[1:] @ own[:-1] / (own @ own + 1e-300)), 0) ** 2
    return max((1 - alike) / (1 + alike), FEWEST_TELLING / max(len(own), FEWEST_TELLING))


def weights_for(path: Matrix, floors: Vector, sigmas: Matrix | None = None) -> Matrix:
    if sigmas is not None:
        return 1 / sigmas
    own = path[:, : len(floors)]
    return np.where(floors < np.inf, 1 / np.hypot(own, floors), 1.0)


def bad_cells(misses: Matrix, least: Vector) -> Mask:
    """Those far beyond both the usual miss and their neighbours'. No miss under `least` is bad."""
    sizes = np.abs(misses)
    usual = np.fmax(1.48 * np.nanmedian(sizes, axis=0), least)
    padded = np.pad(np.nan_to_num(sizes), ((4, 4), (0, 0)), "reflect")
    around = np.median(np.lib.stride_tricks.sliding_window_view(padded, 9, axis=0), axis=2)
    is_bad = (sizes > BAD_DEVIATIONS * usual) & (sizes > BAD_DEVIATIONS * around)
    return is_bad & (is_bad.mean(axis=0) <= 2 * MOST_BAD_SHARE)
