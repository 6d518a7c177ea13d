"""Hold a form's constants to the shape that the user requires."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.formula import Formula, values
from lawsmith.fitting.constraints import SLACK, Constraints
from lawsmith.fitting.objective import norm
from lawsmith.inference.curve import Curve, inverse_root
from lawsmith.inference.grouped import GroupCurve

PASSES, STEP = 40, 1e-6
Solved = Callable[[Formula], Formula]  # The target, from the form's right-hand side.


def broken(
    curve: Curve, constraints: Constraints, solved: Solved = lambda right: right
) -> str | None:
    """What it fails to do, in any group."""
    if not constraints:
        return None
    formula, own = solved(curve.formula), curve.by_group
    groups = [dict(zip(own, each, strict=True)) for each in zip(*own.values(), strict=True)]
    faults = (constraints.broken(_law(formula, curve, each)) for each in groups or [{}])
    return next(filter(None, faults), None)


def in_shape(curve: Curve, constraints: Constraints, solved: Solved) -> Curve:
    """The best fit nearby that keeps the constraints, if one is found."""
    if not isinstance(curve, GroupCurve):
        return _in_shape(curve, constraints, solved)
    table = curve.pool.table.copy()
    for group in range(len(table)):
        mended = _in_shape(curve.alone(group), constraints, solved)
        table[group, curve.pool.differs] = list(mended.constants.values())
    return curve.at(curve.pool._replace(table=table))


def _law(
    formula: Formula, curve: Curve, constants: Mapping[str, float]
) -> Callable[[Matrix], Vector]:
    return lambda x: values(
        formula, {**dict(zip(curve.symbols, x, strict=True)), **constants}, x.shape[1]
    )


def _in_shape(curve: Curve, constraints: Constraints, solved: Solved) -> Curve:
    """Gauss–Newton steps, each the shortest detour that keeps the linearised constraints."""
    formula, words, best = solved(curve.form), list(curve.constants), None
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
        slopes = np.array(
            [(margins(at + d) - margins(at - d)) / (2 * norm(d)) for d in np.diag(steps)]
        ).T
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
