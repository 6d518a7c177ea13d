"""Constants that differ between runs: freely, or at random between subjects."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.names import by_run, word_and_run
from lawsmith.dynamics.refinement import correlations, refitted
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.verdict import deviations
from lawsmith.fitting.arrow import inverse

MOST_RUNS = 200
UNKNOWN_COST, VARYING_COST, FEWEST_INDEPENDENT = 2.5, 3.0, 20  # Nats; nats; values of a state.
EM_STEPS, SETTLED = 25, 0.005


class Option(NamedTuple):
    """A fitted system. It may be of another model, in other windows, than the next one."""

    shot: Shot
    structure: float
    given: Collection[str]  # The constants that keep their names, and are never snapped.

    def length(self, judge: Shot) -> float:
        """Under the weights of the `judge`, and with as many independent errors as it leaves."""
        windows, count = judge.windows, len(judge.losses)
        misses = (windows.series.values - self.shot.path[:, :count]) * windows.row_weights
        losses = np.nansum(misses**2, axis=0) / windows.counts / windows.variances
        losses = windows.pooled(losses) if windows.is_pooled else losses
        alike = np.maximum(correlations(judge), 0)
        least = np.minimum(FEWEST_INDEPENDENT, windows.counts)
        counts = np.maximum(windows.counts * (1 - alike) / (1 + alike), least)
        errors = float(counts @ np.log(losses + EXACT_ERROR**2)) / 2
        spare = max(1 - self.shot.unknowns / windows.counts.sum(), 1e-3)
        varying = VARYING_COST * len(differing(self.shot.keys))
        return errors + UNKNOWN_COST * self.shot.unknowns / spare**0.5 + self.structure + varying

    def beats(self, other: "Option") -> bool:
        return self.shot.nats < np.inf and self.length(self.shot) < other.length(self.shot)


def differing(keys: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(word for word, run in map(word_and_run, keys) if run is not None)]


def with_differing(shot: Shot, words: Collection[str]) -> Shot:
    constants = by_run(shot.constants, words, shot.windows.series.run_count)
    return Shot(shot.rates, constants, shot.windows, shot.path, 20, bounds=shot.bounds)


def as_the_runs_differ(option: Option) -> Option:
    """One constant after another differs, while that shortens the description."""
    best = start = option._replace(shot=refitted(option.shot, option.shot.windows.whole))
    while best.shot.nats < np.inf:
        shared = (key for key in best.shot.keys if word_and_run(key)[1] is None)
        trials = [best._replace(shot=with_differing(best.shot, [word])) for word in shared]
        trial = min(trials, key=lambda own: own.shot.nats, default=best)
        if not trial.beats(best):
            break
        best = trial
    return option if best is start else best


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

    for _ in range(EM_STEPS):
        own = shot.rates, shot.constants, shot.windows, shot.path
        if (trial := Shot(*own, 6, bounds=shot.bounds, prior=prior(variances))).nats == np.inf:
            break
        shot, before = trial, variances
        covariance = inverse(shot.information(deviations(shot)))
        doubts = [np.trace(centring @ covariance[np.ix_(rows, rows)]) for rows in places]
        variances = (runs * shot.values[places].var(axis=1) + np.abs(doubts)) / (runs - 1)
        if np.allclose(variances, before, SETTLED, 0):
            break
    return Population(shot, dict(zip(words, np.sqrt(variances).tolist(), strict=True)))
