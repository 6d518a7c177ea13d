"""The systems that a search met, and how likely each is."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from lawsmith.discovery.posterior import Posterior
from lawsmith.dynamics.candidates import Candidate
from lawsmith.dynamics.expansion import Product, expanded
from lawsmith.dynamics.ranking import Entry, Ranking, Scores
from lawsmith.dynamics.refinement import is_exact, stays_bounded
from lawsmith.dynamics.runs import Option
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.verdict import PathEvidence, patterns
from lawsmith.expression.formula import name
from lawsmith.fitting.leaderboard import front
from lawsmith.inference.probabilities import Standing, plain_score

RIVALS, DIFFERING_FORMS = 3, 4

T = TypeVar("T", Entry, Option)


class SystemChoice(NamedTuple):
    best: Option
    standing: Standing[Option] = Standing()
    leaders: Sequence[Option] = ()  # The best of each size.
    candidates: Sequence[Candidate] = ()  # For a later search to go on from.


def choice_of(search: Ranking, entries: Sequence[Entry], cost: float = 0.0) -> SystemChoice:
    (best, *others), model, taken = entries, search.form, {*search.windows.series.names.symbols}

    def option(entry: Entry) -> Option:
        named = entry.candidate.named(taken)  # Signs may have turned in the fit.
        own = named.rates(model), named.constants, entry.shot.windows, entry.shot.path
        return Option(
            Shot(*own, 3, bounds=model.bounds), entry.candidate.structure + cost, model.constants
        )

    if not model.holes:
        return SystemChoice(option(best))
    distinct = {_terms(best): best}  # Fits stop early, so their paths would not show twins.
    for entry in (e for e in others if e.candidate.key != best.candidate.key):
        if (terms := _terms(entry)) not in distinct and stays_bounded(entry.shot):
            distinct[terms] = entry
    forms = [*map(search.scores, distinct.values())]
    leaders = [
        own.entry for own in front(map(search.scores, search.entries)) if own.entry.shot.keys
    ]
    return SystemChoice(
        option(best),
        standing_of(forms).of(lambda own: option(own.entry)),
        [option(entry) for entry in leaders[:DIFFERING_FORMS] if entry is not best],
        [entry.candidate for entry in entries],
    )


def standing_of(forms: Sequence[Scores[T]]) -> Standing[Scores[T]]:
    """Of the first."""
    posterior = Posterior(
        forms,
        lambda own: plain_score(own.length),
        lambda _: True,
        lambda own: len(own.entry.shot.field.words),
    )
    return posterior.standing(forms[0], 1.0, 1, RIVALS)


def _terms(entry: Entry) -> tuple:
    """The same for a system however its terms are grouped, or its constants named."""
    words = dict.fromkeys(entry.shot.field.words, name("c"))

    def varying(term: Product) -> tuple[str, ...]:
        own = (factor for factor in term.factors if factor.names - words.keys())
        return tuple(sorted(repr(factor.substituted(words)) for factor in own))

    return len(words), *(frozenset(map(varying, expanded(rate))) for rate in entry.shot.rates)


def misfits_in(shot: Shot) -> bool:
    return not is_exact(shot) and bool(patterns(shot).any() or PathEvidence(shot).faults())
