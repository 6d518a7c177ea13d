"""Least squares for a given form, from a poor start or from none."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import least_squares

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.fitting.budget import Budget
from lawsmith.inference.curve import Curve, Rows, inverse_root, norm, polished

SEARCH_ROWS = 1000
DRAWS, ATTEMPTS = 600, 10
EVALUATIONS, FIRST_EVALUATIONS = 150, 3000
SAME_MISFIT = 1e-6
UNDEFINED = 1e30  # The residual of a row outside the form's domain, so that a step there fails.


def fit_form(
    curve: Curve, given: Mapping[str, float], rows: Rows, budget: Budget, rng: np.random.Generator
) -> Curve:
    """Of the best minima found, the one nearest the start, so that like terms keep their names."""
    if not curve.names:
        return curve
    few = rows.at_most(SEARCH_ROWS)
    few = Rows(few.columns, few.y, few.weights / (norm(few.weights * few.y) or 1))
    start = curve.at(np.array([given.get(name, 1.0) for name in curve.names], dtype=float))
    linear = _linear_constants(start, few, rng)
    ends = [_descend(start, few, FIRST_EVALUATIONS), _descend(_solved(start, linear, few), few)]
    if not linear.all():
        stated = np.array([name in given for name in curve.names])
        drawn = (start.at(draw) for draw in _draws(start, stated, few, rng) if not budget.is_late)
        guesses = sorted((_solved(c, linear, few) for c in drawn), key=lambda c: c.misfit(few))
        ends += [_descend(guess, few) for guess in guesses[:ATTEMPTS] if not budget.is_late]
    lowest = min(end.misfit(few) for end in ends)
    if not np.isfinite(lowest):
        raise ValueError(
            "The form is undefined on some rows for every start that was tried. Give a start at "
            "which it is defined."
        )
    best = [end for end in ends if end.misfit(few) <= lowest * (1 + SAME_MISFIT) + 1e-15]
    nearest = min(best, key=lambda end: _distance(end.constants, start.constants))
    return polished(_descend(nearest, few, FIRST_EVALUATIONS), rows, 30)


def _descend(curve: Curve, rows: Rows, evaluations: int = EVALUATIONS) -> Curve:
    def residuals(constants: Vector) -> Vector:
        misses = curve.at(constants).residuals(rows)
        return np.where(np.abs(misses) < UNDEFINED, misses, UNDEFINED)

    def jacobian(constants: Vector) -> Matrix:
        slopes = curve.at(constants).slopes(rows.columns, len(rows))[1]
        return -(slopes * rows.weights).T.clip(-1e150, 1e150)

    if not np.isfinite(curve.constants).all():
        return curve
    tight = dict.fromkeys(("ftol", "xtol", "gtol"), 1e-15)
    result = least_squares(
        residuals,
        curve.constants,
        jacobian,
        method="lm",
        x_scale="jac",
        max_nfev=evaluations,
        **tight,
    )
    return curve.at(result.x)


def _linear_constants(curve: Curve, rows: Rows, rng: np.random.Generator) -> Mask:
    """A set of constants in which the form is jointly linear, found by doubling each."""
    linear = np.zeros(len(curve.names), bool)
    columns = dict(zip(rows.columns, rng.uniform(0.3, 0.9, (len(rows.columns), 20)), strict=True))
    point = rng.uniform(0.3, 0.9, len(linear))
    slopes = curve.at(point).slopes(columns, 20)[1]
    for k in range(len(linear)):
        trial = linear | (np.arange(len(linear)) == k)
        moved = curve.at(point * (1 + trial)).slopes(columns, 20)[1]
        if slopes[k].any() and np.allclose(moved[trial], slopes[trial], rtol=1e-9, atol=0):
            linear = trial
    return linear


def _solved(curve: Curve, linear: Mask, rows: Rows) -> Curve:
    """With the linear constants at their best for the others."""
    if not linear.any():
        return curve
    constants = np.where(linear, 0.0, curve.constants)
    values, slopes = curve.at(constants).slopes(rows.columns, len(rows))
    inverse = inverse_root((slopes[linear] * rows.weights).T)[0]
    constants[linear] = inverse @ (rows.weights * (rows.y - values))
    return curve.at(constants)


def _draws(start: Curve, stated: Mask, rows: Rows, rng: np.random.Generator) -> Matrix:
    """Around a stated start; otherwise sized like a number, a column, or one over a column."""
    shape = (DRAWS, len(stated))
    names = {symbol.name for symbol in start.form.free_symbols}
    used = [column for name, column in rows.columns.items() if name in names]
    seen = np.concatenate([*used, *used, rows.y])
    seen = seen[seen != 0] if seen.any() else np.ones(1)
    like = rng.choice(seen, shape)
    powers = rng.choice([0, 0, 1, 1, -1, -1, -2], shape)
    spread = 10 ** (rng.normal(0, 0.7, shape) * rng.choice([0, 1, 1], shape))
    anew = like**powers * spread * rng.choice([1, 1, 1, -1], shape)
    nearby = start.constants * 10 ** (rng.normal(0, 1, shape) * rng.uniform(0.1, 1.5, (DRAWS, 1)))
    return np.where(stated & (start.constants != 0) & (rng.random((DRAWS, 1)) < 0.8), nearby, anew)


def _distance(constants: Vector, start: Vector) -> float:
    sizes = np.log(np.abs(constants) + 1e-300) - np.log(np.abs(start) + 1e-300)
    return float(np.sum(sizes[start != 0] ** 2) + 25 * np.sum(constants * start < 0))
