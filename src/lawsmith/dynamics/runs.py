"""Constants that differ between runs: freely, or at random between subjects."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.expansion import expanded
from lawsmith.dynamics.names import by_run, word_and_run
from lawsmith.dynamics.refinement import correlations, refitted
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.verdict import deviations
from lawsmith.expression.formula import name, negated, quotient, total
from lawsmith.fitting.arrow import inverse

MOST_RUNS, MOST_DIFFERING = 200, 6
UNKNOWN_COST, VARYING_COST, FEWEST_INDEPENDENT = 2.5, 3.0, 20  # Nats; nats; values of a state.
EM_STEPS, SETTLED, FIRST_REACH = 25, 0.005, 2.0  # The last is in spreads.


class Option(NamedTuple):
    """A fitted system. It may be of another model, in other windows, than the next one."""

    shot: Shot
    structure: float
    given: Collection[str]  # The constants that keep their names, and are never snapped.

    def errors(self, judge: Shot) -> float:
        """Nats, under the weights of the `judge` and for the independent errors that it leaves."""
        windows, count = judge.windows, len(judge.losses)
        misses = (windows.series.values - self.shot.path[:, :count]) * windows.row_weights
        losses = np.nansum(misses**2, axis=0) / windows.counts / windows.variances
        losses = windows.pooled(losses) if windows.is_pooled else losses
        alike = np.maximum(correlations(judge), 0)
        least = np.minimum(FEWEST_INDEPENDENT, windows.counts)
        counts = np.maximum(windows.counts * (1 - alike) / (1 + alike), least)
        return float(counts @ np.log(losses + EXACT_ERROR**2)) / 2

    def length(self, judge: Shot) -> float:
        errors, spare = (
            self.errors(judge),
            max(1 - self.shot.unknowns / judge.windows.counts.sum(), 1e-3),
        )
        varying = VARYING_COST * len(differing(self.shot.keys))
        return errors + UNKNOWN_COST * self.shot.unknowns / spare**0.5 + self.structure + varying

    def beats(self, other: "Option") -> bool:
        return self.shot.nats < np.inf and self.length(self.shot) < other.length(self.shot)


def shortest(options: Sequence[Option]) -> Option:
    """Judged by the richest, since a misfit's errors come in runs and would excuse it."""
    sound = [own for own in options if own.shot.nats < np.inf] or options[:1]
    judge = max(sound, key=lambda own: own.shot.unknowns).shot
    return min(sound, key=lambda own: own.length(judge)) if sound[1:] else sound[0]


def differing(keys: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(word for word, run in map(word_and_run, keys) if run is not None)]


def with_differing(shot: Shot, words: Collection[str]) -> Shot:
    constants = by_run(shot.constants, words, shot.windows.series.run_count)
    return Shot(shot.rates, constants, shot.windows, shot.path, 20, bounds=shot.bounds)


def with_own_pace(option: Option) -> Iterator[Option]:
    """One found rate with a constant before it all, so that runs may differ in speed alone."""
    shot, (rate, *others) = option.shot, option.shot.rates
    terms, values = expanded(rate), shot.constants
    words = [term.factors[0].value for term in terms]
    if others or option.given or len(terms) < 2 or len({*words} & values.keys()) < len(terms):
        return
    k = min(range(len(terms)), key=lambda k: [f.kind for f in terms[k].factors] != ["name"] * 2)
    parts = [quotient(term.factors[j == k :]) for j, term in enumerate(terms)]
    inside = total(own if t.sign > 0 else negated(own) for t, own in zip(terms, parts, strict=True))
    values |= {word: values[word] / values[words[k]] for word in words if word != words[k]}
    rates = [quotient([name(words[k]), inside])]
    yield option._replace(shot=Shot(rates, values, shot.windows, shot.path, 0, bounds=shot.bounds))


def as_the_runs_differ(option: Option) -> Option:
    """One constant after another differs. While others have yet to, the errors come in runs and
    hide what it gains; so all the steps are judged by the last.
    """
    steps = [option._replace(shot=refitted(option.shot, option.shot.windows.whole))]
    while (last := steps[-1].shot).nats < np.inf and len(steps) <= MOST_DIFFERING:
        shared = (key for key in last.keys if word_and_run(key)[1] is None)
        trials = (with_differing(last, [word]) for word in shared)
        trial = min(trials, key=lambda shot: shot.nats, default=last)
        gain, more = last.nats - trial.nats, trial.unknowns - last.unknowns
        if not (more and gain > _spread_cost(gain, more) + VARYING_COST):
            break
        steps.append(option._replace(shot=trial))
    best, credit, last = steps[0], 0.0, steps[-1].shot
    for before, own in pairwise(steps):
        more = own.shot.unknowns - before.shot.unknowns
        cost = _spread_cost(before.errors(last) - own.errors(last), more)
        credit += max(UNKNOWN_COST * more - cost, 0)
        own = own._replace(structure=own.structure - credit)
        best = own if own.length(last) < best.length(last) else best
    return option if best is steps[0] else best


def _spread_cost(gain: float, count: int) -> float:
    """Nats for so many values that lie around a common one, and gain so much (empirical Bayes)."""
    return count / 2 * (1 + math.log(max(2 * gain / count, 1)))


class Population(NamedTuple):
    shot: Shot  # Each subject's constants are drawn towards the others'.
    spreads: dict[str, float]


def as_population(shot: Shot) -> Population:
    """The spreads are by restricted maximum likelihood, in EM steps around each subject's own."""
    if not (words := differing(shot.keys)):
        return Population(shot, {})
    places = shot.field.places[[*map(shot.field.words.index, words)]]
    table, runs = shot.values[places], places.shape[1]
    # From the median, since a subject with few rows may lie anywhere.
    middles, centring = np.median(table, axis=1), np.eye(runs) - 1 / runs
    variances = (2 * np.median(np.abs(table.T - middles), axis=0) + 1e-3 * np.abs(middles)) ** 2

    def prior(own: Vector) -> Matrix:
        precision = np.zeros((len(shot.keys),) * 2)
        for rows, variance in zip(places, own, strict=True):
            precision[np.ix_(rows, rows)] = centring / (variance + 1e-200)
        return precision

    values, reach = shot.values.copy(), FIRST_REACH * np.sqrt(variances)
    values[places] = np.clip(table.T, middles - reach, middles + reach).T
    for _ in range(EM_STEPS):
        own = shot.rates, dict(zip(shot.keys, values, strict=True)), shot.windows, shot.path
        if (trial := Shot(*own, 6, bounds=shot.bounds, prior=prior(variances))).nats == np.inf:
            break
        shot, values, before = trial, trial.values, variances
        covariance = inverse(shot.information(deviations(shot)))
        doubts = [np.trace(centring @ covariance[np.ix_(rows, rows)]) for rows in places]
        variances = (runs * shot.values[places].var(axis=1) + np.abs(doubts)) / (runs - 1)
        if np.allclose(variances, before, SETTLED, 0):
            break
    return Population(shot, dict(zip(words, np.sqrt(variances).tolist(), strict=True)))
