"""Likelihoods on the scale that other programs print, and tests between nested fits."""

import math

import numpy as np
from scipy.special import chdtrc, fdtrc, gammaln, xlogy

from lawsmith.fitting.families import LOGNORMAL, POISSON
from lawsmith.inference.estimate import Estimate
from lawsmith.inference.verdict import excess_scatter
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve


def log_likelihood(curve: Curve, knows_noise: bool) -> float:
    """Of the left-hand side, with the size of the noise at its likeliest unless that is known."""
    rows, misfit, volume = (
        curve.objective,
        curve.objective.deviance(curve.values, curve.values),
        0.0,
    )
    if isinstance(curve, GroupCurve) and (marginal := curve.equations.marginal):
        misfit, volume = misfit + curve.equations.penalty(curve.pool), marginal.log_determinant
    if rows.series:
        volume += rows.rows * math.log(rows.series.volume(rows.present))
    own = slice(None) if rows.censored is None else rows.censored == 0
    weights, y, count = rows.given_weights()[own], rows.target()[own], rows.measured
    stated = misfit * (rows.unit / rows.reference) ** 2
    if rows.family.is_counted:
        n, k = weights**2, y * weights**2
        best = xlogy(k, k) - k - gammaln(k + 1)
        if rows.family is not POISSON:
            rest = np.maximum(n - k, 0)
            best = (
                xlogy(k, y)
                + xlogy(rest, rest / n)
                + gammaln(n + 1)
                - gammaln(k + 1)
                - gammaln(rest + 1)
            )
        return float(best.sum() - (stated + volume) / 2)
    if rows.censored is not None and not knows_noise:
        factor = rows.limits(curve.values)
        scale = factor.scale * rows.unit / rows.reference
        stated = count * math.log(scale**2) + misfit / factor.scale**2
    elif not knows_noise:
        stated = count * (math.log(stated / count + 1e-300) + 1)
    stretch = np.log(weights / np.abs(y) if rows.family is LOGNORMAL else weights).sum()
    return float(stretch - (stated + volume + count * math.log(2 * math.pi)) / 2)


def constant_count(curve: Curve) -> int:
    """With each group's own, and the spreads and correlations between subjects."""
    own, random = curve.by_group, len(curve.random)
    return (
        len(curve.constants) - len(own) + sum(map(len, own.values())) + random * (random + 1) // 2
    )


def aicc(fit: Estimate) -> float:
    likelihood, count = fit.likelihood, constant_count(fit.curve)
    count += (not _knows_noise(fit)) + (likelihood.power != 1) + bool(likelihood.axis)
    count += len(likelihood.labels.labels) - 1 if likelihood.strata else 0
    if (spare := fit.curve.objective.rows - count - 1) < 1:
        return math.inf
    return 2 * count * (1 + (count + 1) / spare) - 2 * log_likelihood(fit.curve, _knows_noise(fit))


def p_value(small: Curve, large: Curve, fit: Estimate, widening: float = 1.0) -> float | None:
    """By the F test; or by the likelihood ratio, where the size of the noise is known.

    `fit` has the noise of both. The statistic falls as errors that were widened so much imply.
    """
    extra, rows = constant_count(large) - constant_count(small), large.objective
    if extra < 1 or (freedom := rows.measured - constant_count(large)) < 1:
        return None
    known = _knows_noise(fit)
    ratio = max(2 * (log_likelihood(large, known) - log_likelihood(small, known)), 0) / widening**2
    if large.random and (subjects := fit.likelihood.data.subjects):
        freedom = max(len(subjects.labels) - fit.likelihood.data.group_count, 1)
        return float(fdtrc(extra, freedom, ratio / extra))
    if not known:
        return float(
            fdtrc(extra, freedom, math.expm1(min(ratio / rows.measured, 500)) * freedom / extra)
        )
    if excess := excess_scatter(large):
        return float(fdtrc(extra, freedom, ratio / extra / excess**2))
    return float(chdtrc(extra, ratio))


def group_differences(fit: Estimate, widening: float) -> dict[str, float]:
    """For each constant, the p-value of its being the same in all groups, given the others."""
    curve, found = fit.curve, {}
    assert isinstance(curve, GroupCurve)

    def alone(words: set[str]) -> Curve:
        own = curve.with_differing(words)
        return own.at(own.pool.standing_alone()).fitted(15)

    now = alone(differing := set(curve.by_group))
    for word in curve.constants:
        pair = (alone(differing ^ {word}), now)
        chance = p_value(*(pair if word in differing else pair[::-1]), fit, widening)
        if chance is not None and math.isfinite(chance):
            found[word] = chance
    return found


def _knows_noise(fit: Estimate) -> bool:
    return fit.likelihood.data.noise == "sigma" or fit.likelihood.family.is_counted
