"""The constants' covariance, with all that is known of how the rows depend on each other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.fitting.arrow import root_of
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.grouping import members
from lawsmith.inference.constants import TWO_SIDED, Constant, free_constants, group_constants
from lawsmith.inference.estimate import Estimate
from lawsmith.inference.variance import SURE_FREEDOM
from lawsmith.inference.verdict import excess_scatter
from lawsmith.models.curve import Curve, inverse_root
from lawsmith.models.grouped import GroupCurve

# A spread or a correlation is itself uncertain. The errors grow for that, as Student's t does, but
# stay close to those that other programs print.
MOST_DOUBT, MOST_DOUBT_OF_SERIES = 1.1, 1.12
MOST_CELLS = 2e7  # Of the whole Jacobian. Beyond it, the groups share one column for each constant.


class Errors(NamedTuple):
    constants: list[Constant]  # The shared ones first.
    roots: Matrix  # For each group, the root of the covariance of those and of its own.
    scale: float  # The standard deviation of a residual.
    known: float | None  # The same, if it was stated or is that of counts.
    reaches: Vector  # For each constant: how many of its errors a 95% interval reaches.
    usual_reach: float
    between: float = np.inf  # The degrees of freedom of whatever widens the errors.
    widening: float = 1.0  # The most that any error grew by it, beyond what the fit allows for.


def errors_of(fit: Estimate) -> Errors:
    curve, data, known = fit.curve, fit.likelihood.data, None
    rows, shape = curve.objective, fit.shape if fit.is_held else None
    if data.noise == "sigma" or rows.family.is_counted:
        known = (excess_scatter(curve) or 1.0) * rows.reference / rows.unit
    scale = spread = known or curve.noise
    if rows.censored is not None and not known:  # Its noise is by maximum likelihood.
        spread *= np.sqrt(rows.measured / max(rows.measured - rows.rows + curve.freedom, 1))
    if isinstance(curve, GroupCurve):
        labels = data.groups.labels if data.groups else [""]
        constants, roots = group_constants(curve, spread, labels, shape)
    else:
        constants, root = free_constants(curve, spread, shape)
        roots = root[None]
    is_sure = known and not excess_scatter(curve)
    usual = float(
        stdtrit(np.inf if is_sure else max(curve.freedom - rows.rows + rows.measured, 1), 0.975)
    )
    reaches = np.full(len(constants), usual)
    if fit.likelihood.strata:  # A label's noise is known only from its own rows.
        sizes = np.bincount(fit.likelihood.labels.codes) - fit.likelihood.spent_in_label(curve)
        reaches[:] = stdtrit(max(np.median(sizes), SURE_FREEDOM), 0.975)
    found = Errors(constants, roots, scale, known, reaches, usual, _between(fit))
    is_finite = np.isfinite(roots).all() and np.isfinite(scale)
    return _widened(found, fit) if constants and is_finite and found.between < np.inf else found


def _between(fit: Estimate) -> float:
    data, (axis, clusters, _) = fit.likelihood.data, fit.dependence
    if data.subjects and fit.curve.random:
        return max(len(data.subjects.labels) - data.group_count, 1)
    if clusters:
        return len(np.unique(clusters.codes)) - 1
    if axis:
        # Halved, since a fit takes up some of a drift, and the correlation comes out too low.
        return max(axis.series(data).independent_rows() / 2 - 1, 2)
    return np.inf


def _widened(errors: Errors, fit: Estimate) -> Errors:
    (slopes, places), roots = _whole_slopes(fit.curve), errors.roots
    inverse = inverse_root(slopes.T)[0]
    alone = errors.scale * root_of((inverse @ inverse.T)[places[..., None], places[:, None]])
    is_free = np.array([each.bound is None for each in errors.constants])
    constants = _in_groups(errors.constants, np.arange(len(errors.constants)), len(roots))
    if fit.curve.random:
        extra = _unseen_spread(fit, roots[0], errors.scale)
    else:
        extra = None if fit.likelihood.axis else _excess(fit, slopes, inverse, errors.scale)
    if extra is not None:
        extra = extra[places] * is_free[constants][..., None]
        roots = root_of(roots @ roots.transpose(0, 2, 1) + extra @ extra.transpose(0, 2, 1))
    allowed = roots
    # By the directions in which the errors are wider than independent rows would leave them.
    directions, strengths, _ = np.linalg.svd(
        np.array([inverse_root(r.T)[0].T for r in roots]) @ alone
    )
    shares = np.clip(1 - strengths**2, 1e-3, 1)
    most = MOST_DOUBT_OF_SERIES if fit.dependence.axis and not fit.curve.random else MOST_DOUBT
    doubts = np.minimum(stdtrit(errors.between / shares**2, 0.975) / TWO_SIDED, most)
    roots = roots @ (directions * doubts[:, None])
    before, after = (np.linalg.norm(each, axis=2) + 1e-300 for each in (errors.roots, roots))
    factors = np.ones(len(errors.constants))
    factors[constants[::-1]] = (after / before)[::-1]
    # The rest of Student's factor, which the errors lack.
    wider = np.clip(
        1 - (np.linalg.norm(alone, axis=2) / (np.linalg.norm(allowed, axis=2) + 1e-300)) ** 2,
        1e-3,
        1,
    )
    reaches = errors.reaches.copy()
    reaches[constants[::-1]] = (
        stdtrit(errors.between / wider**2, 0.975) * np.linalg.norm(allowed, axis=2) / after
    )[::-1]
    return errors._replace(
        reaches=np.maximum(reaches, errors.reaches),
        constants=[
            replace(each, stderr=each.stderr * float(factor))
            for each, factor in zip(errors.constants, factors, strict=True)
        ],
        roots=roots,
        widening=float((np.linalg.norm(allowed, axis=2) / before).max()),
    )


def _in_groups(constants: list[Constant], numbers: Indices, count: int) -> Indices:
    """[group, constant of that group]"""
    shared = sum(each.group is None for each in constants)
    return np.hstack([np.tile(numbers[:shared], (count, 1)), numbers[shared:].reshape(-1, count).T])


def _whole_slopes(curve: Curve) -> tuple[Matrix, Indices]:
    """[constant of any group, row]; and which are each group's, in the order of its root."""
    slopes = curve.slopes()
    if not isinstance(curve, GroupCurve):
        return slopes, np.arange(len(slopes))[None]
    differs, count = curve.pool.differs, len(curve.pool.table)
    shared, own = slopes[~differs], slopes[differs]
    if own.size * count > MOST_CELLS:
        return np.vstack([shared, own]), np.tile(np.arange(len(slopes)), (count, 1))
    apart = own[:, None] * (curve.objective.groups == np.arange(count)[:, None])
    places = len(shared) + np.arange(len(own) * count).reshape(-1, count).T
    places = np.hstack([np.tile(np.arange(len(shared)), (count, 1)), places])
    return np.vstack([shared, apart.reshape(-1, slopes.shape[1])]), places


def _excess(fit: Estimate, slopes: Matrix, inverse: Matrix, scale: float) -> Matrix:
    """The root of what a dependence that was not fitted adds to the covariance: a sandwich."""
    curve, data, (axis, clusters, _) = fit.curve, fit.likelihood.data, fit.dependence
    basis = tangent_basis(slopes)
    if clusters:
        residuals = curve.objective.working(curve.values).residuals(curve.values) / scale
        own = (rows for rows in members(clusters.codes, len(clusters.labels)) if len(rows))
        scores = np.array([_unshrunk(basis[:, rows], residuals[rows]) for rows in own]).T
    else:
        assert axis
        scores = axis.series(data).coloured(basis)
        scores *= np.sqrt(
            curve.freedom / max(len(data.y) - float(np.sum(scores**2)), len(data.y) / 2)
        )
    strengths, directions = np.linalg.eigh(scores @ scores.T)
    return scale * inverse @ basis.T @ (directions * np.sqrt(np.maximum(strengths - 1, 0)))


def _unseen_spread(fit: Estimate, root: Matrix, scale: float) -> Matrix | None:
    """As `_excess`, where the rows chose what varies: a slight spread may have gone unnoticed."""
    curve = fit.curve
    assert isinstance(curve, GroupCurve) and curve.equations.marginal
    is_chosen = not fit.origin.is_random_given and len(curve.random) < len(curve.constants)
    if not is_chosen or fit.likelihood.data.groups or fit.likelihood.data.is_least_squares:
        return None
    scores = curve.equations.marginal.grams[:, -1, :-1] * curve.equations.units @ root / scale**2
    strengths, directions = np.linalg.eigh(scores.T @ scores * len(scores) / (len(scores) - 1))
    excess = root @ (directions * np.sqrt(np.maximum(strengths - 1, 0)))
    return excess * (curve.felt_by_subjects() & ~curve.pool.moving)[:, None]


def _unshrunk(basis: Matrix, residuals: Vector) -> Vector:
    """A cluster's score, as large as if the fit had not followed it (Bell and McCaffrey, 2002)."""
    leverages, directions = np.linalg.eigh(basis @ basis.T)
    factors = np.where(leverages < 0.999, 1 / np.sqrt(np.maximum(1 - leverages, 1e-3)), 0)
    return directions @ (factors * (directions.T @ (basis @ residuals)))
