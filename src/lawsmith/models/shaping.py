"""Hold a form's constants to the shape that the user requires."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector, norm
from lawsmith.expression.formula import Formula, values
from lawsmith.fitting.constraints import SLACK, Constraints
from lawsmith.models.curve import Curve, inverse_root
from lawsmith.models.form import solved_for
from lawsmith.models.grouped import GroupCurve

PASSES, STEP = 40, 1e-6
HELD = 1e-3  # In standard errors: a constraint that is nearer than this holds the constants back.
DISTINCT = 0.1  # Of the strongest, for another direction in which they are held.


class Shape(NamedTuple):
    """The constraints on the target, for curves of a left-hand side."""

    constraints: Constraints
    left: Formula
    target: str

    def broken(self, curve: Curve) -> str | None:
        """What it fails to do, in any group."""
        if not self.constraints:
            return None
        formula, own = self._solved(curve.formula), curve.by_group
        groups = [dict(zip(own, each, strict=True)) for each in zip(*own.values(), strict=True)]
        faults = (self.constraints.broken(_law(formula, curve, each)) for each in groups or [{}])
        return next(filter(None, faults), None)

    def mended(self, curve: Curve) -> Curve:
        """The best fit nearby that keeps the constraints, if one is found."""
        if not self.broken(curve):
            return curve
        if not isinstance(curve, GroupCurve):
            return _in_shape(curve, self.constraints, self._solved(curve.form))
        table = curve.pool.table.copy()
        for row, own in zip(table, curve.each(), strict=True):
            mended = _in_shape(own, self.constraints, self._solved(own.form))
            row[curve.pool.differs] = list(mended.constants.values())
        return curve.at(curve.pool._replace(table=table))

    def active(self, curve: Curve, at: Vector, root: Matrix) -> Matrix:
        """[constraint, constant]: the slopes of those that the constants `at` only just keep.

        `root` is that of their covariance.
        """
        formula, words = self._solved(curve.form), list(curve.program.parameters)

        def margins(point: Vector) -> Vector:
            law = _law(formula, curve, dict(zip(words, point, strict=True)))
            return np.concatenate(self.constraints.gaps(law))

        slopes = _slopes(margins, at, STEP * (np.abs(at) + np.abs(root).max(axis=1)) + 1e-300)
        errors = np.linalg.norm(slopes @ root, axis=1)
        is_held = np.isfinite(errors) & (np.abs(margins(at)) < HELD * errors)
        slopes = slopes[is_held] / errors[is_held, None]
        mixes, strengths, _ = np.linalg.svd(slopes @ root, full_matrices=False)
        mixes = mixes[:, strengths > DISTINCT * strengths.max(initial=0)]
        return (mixes * np.where(mixes.sum(axis=0) < 0, -1, 1)).T @ slopes

    def _solved(self, right: Formula) -> Formula:
        return solved_for(self.left, self.target, right)


def _slopes(margins: Callable[[Vector], Vector], at: Vector, steps: Vector) -> Matrix:
    return np.array([(margins(at + d) - margins(at - d)) / (2 * norm(d)) for d in np.diag(steps)]).T


def _law(
    formula: Formula, curve: Curve, constants: Mapping[str, float]
) -> Callable[[Matrix], Vector]:
    return lambda x: values(
        formula, {**dict(zip(curve.symbols, x, strict=True)), **constants}, x.shape[1]
    )


def _in_shape(curve: Curve, constraints: Constraints, formula: Formula) -> Curve:
    """Gauss–Newton steps, each the shortest detour that keeps the linearised constraints."""
    words, best = list(curve.constants), None
    limits = curve.limits(words)

    def margins(at: Vector) -> Vector:
        law = _law(formula, curve, dict(zip(words, at, strict=True)))
        return np.concatenate([*constraints.gaps(law), at - limits[0], limits[1] - at])

    for number in range(PASSES if words else 0):
        at = np.array(list(curve.constants.values()))
        is_kept = not constraints.broken(_law(formula, curve, curve.constants))
        if is_kept and (
            not number or (best and abs(curve.misfit - best.misfit) <= SLACK * best.misfit)
        ):
            return _without_dust(curve, formula, constraints) if number else curve
        best = curve if is_kept and (not best or curve.misfit < best.misfit) else best
        triangle, now = curve.triangle(), margins(at)
        inverse, free = inverse_root(triangle[:-1, :-1])[0], triangle[:-1, -1]
        steps = STEP * (np.abs(at) + np.abs(inverse).max(axis=1) * curve.misfit) + 1e-300
        slopes = _slopes(margins, at, steps)
        usable = np.isfinite(now) & np.isfinite(slopes).all(axis=1)
        turned = slopes[usable] @ inverse
        step = inverse @ (free + _least_distance(turned, -now[usable] - turned @ free))
        trials = (
            replace(curve, program=curve.program.at(np.clip(at + step / 2**k, *limits)))
            for k in range(8)
        )
        curve = next((trial for trial in trials if trial.misfit < np.inf), curve)
    return _without_dust(best, formula, constraints) if best else curve


def _without_dust(curve: Curve, formula: Formula, constraints: Constraints) -> Curve:
    """A slope that is held at zero comes out as 1e-7."""
    for word in curve.constants:
        low, high = curve.bounds.get(word, (0, 0))
        trial = curve.rewritten(curve.form, {word: 0.0})
        is_same = low <= 0 <= high and norm(trial.values - curve.values) < STEP * curve.misfit
        if is_same and not constraints.broken(_law(formula, curve, trial.constants)):
            curve = trial
    return curve


def _least_distance(rows: Matrix, least: Vector) -> Vector:
    """The shortest z with rows·z ≥ least (Lawson and Hanson, 1974); zero if there is none."""
    from scipy.optimize import nnls

    sizes = np.linalg.norm(rows, axis=1)
    kept = sizes > 1e-9 * np.median(sizes)
    system, wanted = (
        np.vstack([rows.T, least])[:, kept] / sizes[kept],
        np.eye(rows.shape[1] + 1)[-1],
    )
    left = system @ nnls(system, wanted)[0] - wanted if kept.any() else wanted
    return -left[:-1] / left[-1] if abs(left[-1]) > 1e-14 else 0 * left[:-1]
