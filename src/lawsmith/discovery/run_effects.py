"""Which system is chosen once its constants may differ by run."""

from collections.abc import Sequence

import numpy as np

from lawsmith.discovery.met_systems import SystemChoice, misfits_in, standing_of
from lawsmith.dynamics.ranking import Scores
from lawsmith.dynamics.refinement import is_exact
from lawsmith.dynamics.runs import (
    Option,
    as_the_runs_differ,
    differing,
    shortest,
    with_differing,
    with_own_pace,
)
from lawsmith.fitting.score import CONSTANT_SIZE

BENT_SYSTEM = 15.0  # Nats. A longer one may follow each run by magnifying its start.


def by_the_runs(choice: SystemChoice) -> SystemChoice:
    """A plain system with a constant for each run may beat one that bent to them all."""
    best, misfits = choice.best, misfits_in(choice.best.shot)
    if is_exact(best.shot) or not (best.shot.windows.is_whole or misfits):
        return choice
    options = [as_the_runs_differ(best)]
    if misfits or options[0] is not best or best.structure > BENT_SYSTEM:
        options += map(as_the_runs_differ, choice.leaders)
    paced = (each for own in (best, *choice.leaders) for each in with_own_pace(own))
    options += (own for own in map(as_the_runs_differ, paced) if differing(own.shot.keys))
    best = shortest([best, *(own for own in options if differing(own.shot.keys))])
    return choice if best is choice.best else _among(best, options, choice)


def with_varying_rates(choice: SystemChoice, varies: Sequence[str]) -> SystemChoice:
    """The constants that were found in the rates of these states differ too."""
    names = choice.best.shot.windows.series.names

    def freed(option: Option) -> Option:
        pairs = zip(names.solved, option.shot.rates, strict=True)
        rates = (rate for state, rate in pairs if {state, names.symbol(state)} & {*varies})
        words = {word for rate in rates for word in rate.names} - {*option.given, *names.symbols}
        return option._replace(shot=with_differing(option.shot, words)) if words else option

    if (best := freed(choice.best)) is choice.best:
        return choice
    options = [best, *map(freed, choice.leaders)]
    return _among(shortest(options), options, choice)


def _among(best: Option, options: Sequence[Option], before: SystemChoice) -> SystemChoice:
    """With its standing among these, which have constants by run."""
    if before.standing.probability is None:
        return SystemChoice(best)
    others = [own for own in options if own is not best] or map(as_the_runs_differ, before.leaders)
    judge, rows = best.shot, float(best.shot.windows.counts.sum())

    def scores(own: Option) -> Scores[Option]:
        size = own.structure + CONSTANT_SIZE * len(own.shot.field.words)
        misses = np.nan_to_num(own.shot.residuals / np.sqrt(judge.windows.variances)).ravel()
        return Scores(own, own.length(judge), size, float(np.mean(misses**2)), rows, misses)

    forms = [scores(own) for own in (best, *others) if own.shot.nats < np.inf]
    return SystemChoice(best, standing_of(forms).of(lambda own: own.entry))
