"""Uncertainties in the inputs, by York's method for any curve.

Each row moves to the likeliest true place of its inputs, where the curve is taken as straight.
Least squares on those rows has the optimum and the covariance of orthogonal distance regression.
"""

from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.formula import Formula, values
from lawsmith.fitting.data import Data
from lawsmith.models.curve import Curve

STEP = 1e-4  # Of an input's uncertainty, for the slope.
MOVES = 4
GRID, BLOCK = 100, 5000
EM_STEPS = 20  # More would gather the distribution into spikes.
FEWEST_CALIBRATED = 30  # Fewer rows show no distribution.
LEAST_SHARE = 1e-6  # Of a typical row's scatter, that is left to the target's own noise.


def at_true_inputs(raw: Data, formula: Formula, curve: Curve, sizes: Vector) -> Data:
    """`formula` gives the target, and its errors on the rows are in proportion to `sizes`."""
    uncertain = list(raw.input_sigmas)
    sigmas = np.array(list(raw.input_sigmas.values()))
    known = curve.inputs | raw.columns

    def at(x: np.ndarray) -> Vector:
        moved = {raw.symbols[j]: column for j, column in zip(uncertain, x, strict=True)}
        return values(formula, known | moved, len(raw.y))

    measured = true = raw.X.T[uncertain]
    for move in range(1 if raw.is_counted else MOVES):
        steps = STEP * sigmas * np.eye(len(uncertain))[..., None]
        # The change in the target for one uncertainty of each input.
        effects = np.array([at(true + step) - at(true - step) for step in steps]) / (2 * STEP)
        effects = np.nan_to_num(effects, posinf=0, neginf=0)
        carried = (effects * (measured - true) / np.where(sigmas > 0, sigmas, 1)).sum(axis=0)
        misses, spread = raw.y - carried - at(true), (effects**2).sum(axis=0)
        misses = misses if raw.censored is None else misses * (raw.censored == 0)
        own = sizes**2 * (1 if raw.knows_noise else _factor(misses, sizes, spread, curve.freedom))
        trial = measured + sigmas * effects * misses / (own + spread)
        if move < MOVES - 1 and not raw.is_counted:
            true = np.where(np.isfinite(at(trial)), trial, true)
    if raw.is_counted:  # A count stays a count, and only loses weight.
        return replace(raw, weights=raw.weights * np.sqrt(own / (own + spread)))
    X = raw.X.copy()
    X[:, uncertain] = true.T
    return replace(raw, X=X, y=raw.y - carried, weights=(own + spread) ** -0.5, noise="sigma")


def calibrated(data: Data) -> Data:
    """With each uncertain input at the mean of where it may truly be: regression calibration.

    Rows that were measured beyond the ends of the true range make a line seem to level off.
    """
    X, doubts = data.X.copy(), {}
    for j, sigmas in data.input_sigmas.items():
        X[:, j], doubts[j] = _posterior(X[:, j], sigmas)
    return replace(data, X=X, input_sigmas=doubts)


def _posterior(x: Vector, sigmas: Vector) -> tuple[Vector, Vector]:
    """Means and deviations. The true values' distribution is estimated on a grid, by EM."""
    grid, moments = np.linspace(x.min(), x.max(), GRID), np.empty((2, len(x)))
    # A finer measurement than the grid moves too little to matter.
    is_coarse = sigmas > (step := grid[1] - grid[0])
    if len(x) < FEWEST_CALIBRATED or not (step and is_coarse.any()):
        return x, sigmas

    def likelihoods(rows: slice) -> Matrix:
        return np.exp(-0.5 * ((x[rows, None] - grid) / np.maximum(sigmas[rows, None], step)) ** 2)

    shown, shares = likelihoods(slice(None, None, len(x) // BLOCK + 1)), np.ones(GRID)
    for _ in range(EM_STEPS):
        shares *= (shown / (shown @ shares)[:, None]).mean(axis=0)
    for rows in (slice(start, start + BLOCK) for start in range(0, len(x), BLOCK)):
        chances = likelihoods(rows) * (shares + 1e-12)
        chances /= chances.sum(axis=1, keepdims=True)
        means = chances @ grid
        moments[:, rows] = means, np.sqrt((chances * (grid - means[:, None]) ** 2).sum(axis=1))
    return np.where(is_coarse, moments[0], x), np.where(is_coarse, moments[1], sigmas)


def _factor(misses: Vector, sizes: Vector, spread: Vector, freedom: int) -> float:
    """The variance of the target's own noise, at which χ² equals its degrees of freedom."""
    from scipy.optimize import brentq

    def excess(log_factor: float) -> float:
        return float(np.nansum(misses**2 / (np.exp(log_factor) * sizes**2 + spread)) - freedom)

    most = np.log(2 * np.nansum((misses / sizes) ** 2) / max(freedom, 1) + 1e-200)
    least = np.log(LEAST_SHARE * np.mean(spread / sizes**2) + 1e-250)
    is_between = least < most and excess(least) > 0 > excess(most)
    return float(np.exp(brentq(excess, least, most) if is_between else least))
