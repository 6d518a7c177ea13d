"""A form as a mixed model: the population's constants, and those that vary between its subjects."""

from collections.abc import Collection
from itertools import compress

from lawsmith.discovery.candidates import Candidate, best_sharing
from lawsmith.expression.formula import name
from lawsmith.inference.likelihood import Likelihood
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve

MOST_RANDOM = 5  # Unless the user names more. Their correlations grow as the square.
STEPS = 20
PINNED_COST = 2.0  # Nats. Subjects that differ at all seldom share their level.


def mixed(curve: Curve, likelihood: Likelihood, random: Collection[str] = ()) -> GroupCurve:
    """Without `random` constants, one after another varies while that shortens the description."""
    assert likelihood.data.subjects
    count = len(likelihood.data.subjects.labels)
    if not isinstance(curve, GroupCurve):
        curve = GroupCurve.starting(curve, curve.constants, (), 1)

    def fitted(start: GroupCurve, words: Collection[str]) -> GroupCurve:
        return start.with_random(words, count).fitted(STEPS)

    if random:
        return fitted(curve, random)
    # An effect that only some subjects have would give just those a spread of their own.
    felt = {*compress(curve.constants, curve.felt_by_subjects()), *curve.random}
    terms = curve.form.parts if curve.form.kind == "sum" else ()
    levels = {word for word in curve.constants if name(word) in terms}

    def length(own: GroupCurve) -> float:
        is_pinned = bool(levels and own.random) and levels.isdisjoint(own.random)
        return own.length(PINNED_COST * is_pinned)

    best = curve if curve.random else None
    tried = {frozenset(curve.random)}
    while True:
        start = best or curve
        options = [frozenset(start.random) ^ {word} for word in start.constants if word in felt]
        options += (frozenset([word]) for word in sorted(levels) if len(start.random) == 1)
        fresh = [own for own in options if own not in tried and len(own) <= MOST_RANDOM]
        tried.update(fresh)
        trials = [*filter(None, [best]), *(fitted(start, words) for words in fresh)]
        if (found := min(trials, key=length, default=curve)) is start:
            return found
        best = found


def of_population(
    by_subject: Curve, likelihood: Likelihood, differing: Collection[str], given: Collection[str]
) -> Curve:
    """From a curve in which each subject was a group. Of the `given` constants, those `differing`
    do so by the table's own groups; the rows decide for the others.
    """
    data, constants = likelihood.data, by_subject.constants
    rows = likelihood.objective
    plain = Curve.of(by_subject.form, constants, data.symbols[:-1], rows, by_subject.bounds)
    random = {word: own - constants[word] for word, own in by_subject.by_group.items()}
    differing = {*differing, *(set(random) - set(given))} if data.groups else ()
    curve = GroupCurve.starting(plain, constants, differing, data.group_count, random)
    curve = likelihood.weighted(curve).fitted(STEPS)
    if not data.groups:
        return curve
    return best_sharing(Candidate(curve, {}), [w for w in constants if w not in given]).curve
