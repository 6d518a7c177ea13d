"""Which noise a form's rows have: of the kinds that a search tells, by label, or by a power."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lawsmith.arrays import quantile_of
from lawsmith.discovery.candidates import Candidate
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.noise import RELATIVE_NOISE_COST, Refit, has_bad_rows, nats_of
from lawsmith.fitting.reweighting import OUTLIER_CREDIT
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.variance import label_cost, label_gain, likeliest_power
from lawsmith.models.curve import Curve

POWER_COST = 3.0  # Nats, beyond those of relative noise.
HOPEFUL = 0.5  # Of its cost. A noise that gains less before any refit is not tried.
PASSES, STEPS = 3, 6


def likeliest(models: Sequence[Candidate], likelihood: Likelihood) -> tuple[Candidate, Likelihood]:
    """The model and the noise that state the rows most briefly. The first model is the best yet."""
    refits = [Refit(each.refitted, each.values) for each in models]
    return refined(*likelihood.likeliest(refits, models[0].curve))


def refined(best: Candidate, likelihood: Likelihood) -> tuple[Candidate, Likelihood]:
    """Its objective has a price if it has rows to set aside, before and after."""
    data = likelihood.data
    if not data.is_noise_open or data.input_sigmas or likelihood.family.is_counted:
        return best, likelihood
    for variants in (_by_label, _by_power):
        for other in variants(best, likelihood) if 0 < best.loss < np.inf else ():
            trial = _under(other, best)
            if nats_of(trial) + _cost(other) < nats_of(best) + _cost(likelihood):
                best, likelihood = trial, other
    return best, likelihood


def may_vary(curve: Curve, likelihood: Likelihood) -> bool:
    """Whether its residuals hint at any noise but one of one size, without a bad row."""
    best, price = Candidate(curve, {}), likelihood.data.outlier_price - OUTLIER_CREDIT
    hints = [*_by_label(best, likelihood), *_by_power(best, likelihood)]
    return bool(hints) or has_bad_rows(best, max(price, 0))


def _cost(likelihood: Likelihood) -> float:
    is_relative = likelihood.floor is not None or likelihood.family is not NORMAL
    strata = label_cost(len(likelihood.labels.labels)) if likelihood.strata else 0.0
    return RELATIVE_NOISE_COST * is_relative + POWER_COST * (likelihood.power != 1) + strata


def _under(likelihood: Likelihood, start: Candidate) -> Candidate:
    def fitted(price: float) -> Candidate:
        trial = start
        for _ in range(PASSES):
            rows = likelihood.weighted(trial.curve).objective
            trial = trial.refitted(rows.under(rows.family, price), STEPS)
        return trial

    priced = fitted(price := likelihood.data.outlier_price)
    return priced if priced.kept is None or has_bad_rows(priced, price) else fitted(np.inf)


def _by_label(best: Candidate, likelihood: Likelihood) -> Iterator[Likelihood]:
    """By the groups, or by a column of labels that the form uses."""
    data = likelihood.data
    used = {level.column for j in best.curve.used if (level := data.levels.get(data.names[j]))}
    columns = [*([data.groups.column] if data.groups else []), *sorted(used & set(data.labels))]
    for column in columns:
        # A noisy group whose values are large passes for relative noise.
        plain = replace(likelihood, family=NORMAL, floor=None, power=1.0)
        for own in (plain, likelihood)[: 1 + (_cost(likelihood) > 0)]:
            curve, other = (
                replace(own, strata=None).weighted(best.curve),
                replace(own, strata=column),
            )
            codes, count = other.labels.codes, len(other.labels.labels)
            misses = curve.objective.completed(curve.values)
            gain = label_gain(misses, codes, count, other.spent_in_label(curve))
            if gain > HOPEFUL * label_cost(count):
                yield other


def _by_power(best: Candidate, likelihood: Likelihood) -> Iterator[Likelihood]:
    plain = replace(likelihood, family=NORMAL, floor=None, power=1.0)
    curve, kept = plain.weighted(best.curve), slice(None) if best.kept is None else best.kept
    means = curve.values * curve.objective.scales[-1]
    if not (means.any() and np.isfinite(means).all()):
        return
    is_one_sided = means.min() > 0 or means.max() < 0
    floor = 0.0 if is_one_sided else quantile_of(np.abs(means[means != 0]), 0.1)
    misses = curve.objective.completed(curve.values)
    power, gain = likeliest_power(misses[kept], np.hypot(means, floor)[kept])
    if gain > HOPEFUL * RELATIVE_NOISE_COST:
        yield replace(plain, floor=floor, power=power)
