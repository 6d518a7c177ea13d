"""One law for all groups.

Searches of single groups and of the pooled rows propose forms. Each form is then fitted to all
groups at once, and judged by a description that must also state how the groups differ.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.formula import name, values
from lawsmith.expression.text import full_text
from lawsmith.fitting.families import NORMAL, POISSON, Family
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import FLOORS, RELATIVE_NOISE_COST
from lawsmith.fitting.objective import Objective, quantile_of
from lawsmith.fitting.patterns import find_pattern
from lawsmith.fitting.score import EXACT_LOSS, TERM_COST
from lawsmith.fitting.surprises import has_surprise
from lawsmith.grouping import members
from lawsmith.inference.contest import (
    Entry,
    Proposal,
    best_sharing,
    other_entries,
    proposals,
    pruned,
    ranked,
    shortest,
)
from lawsmith.inference.curve import Curve
from lawsmith.inference.data import Data
from lawsmith.inference.group_prior import PLAIN_SHAPE, form_cost
from lawsmith.inference.group_starts import (
    each_group,
    group_starts,
    on_every_group,
    with_tame,
)
from lawsmith.inference.grouped import GroupCurve
from lawsmith.inference.searcher import Searcher
from lawsmith.inference.shaping import broken
from lawsmith.search import tuning

JUDGED_GROUPS, JUDGED_ROWS = 24, 2400  # Forms are compared on these; the winner sees them all.
SEARCHED_ROWS = 7  # A smaller group is not searched alone.
GROUP_SHARE, POOLED_SHARE = 0.25, 0.1  # Of the effort, for each search.
TRIES, FINALISTS, FINALIST_LAG, REWEIGHED = 16, 10, 15.0, 16
MOST_CONSTANTS = 6  # And one for each column. What to share takes long to decide for more.
LEAST_TURNS, MOST_TURNS = 3, 5
STIFF_FORMS = 6  # The plainest, which are asked for bad rows too.
ASIDE = 1e-3  # The weight of a bad row, while forms are compared.


class Found(NamedTuple):
    chosen: GroupCurve
    others: list[tuple[str, Curve]]
    structure: float
    floor: float | None
    family: Family
    contradicted: str | None


def search_groups(data: Data, searcher: Searcher) -> Found:
    """The curves are on every row."""
    rng = np.random.default_rng(searcher.seed)
    contest = _Contest(data.some_groups(JUDGED_GROUPS, JUDGED_ROWS, rng), searcher, rng)
    for table, share in contest.tables():
        result = searcher.part(share).unseen(table)
        if result.family is POISSON and contest.family is NORMAL and data.is_counts:
            contest.count()
        contest.consider(proposals(result, table, searcher.limits, data.symbols))
        if searcher.is_late or contest.best.curve.misfit**2 < 100 * EXACT_LOSS * len(data.y):
            break
    best, unruly = contest.best, contest.entries[0]
    is_contradicted = unruly.length < best.length - tuning.CONTRADICTION
    others = other_entries(best, contest.entries, contest.allows)
    others = [(kind if best.curve.used else "richer", curve) for kind, curve in others]
    if len(contest.data.y) < len(data.y):
        rows = data.for_form(name(data.symbols[-1])).under(contest.family)

        def widened(curve: Curve, tries: int = TRIES) -> Curve:
            return on_every_group(curve, rows, data.group_count, contest.floor, rng, tries)

        best = best_sharing(best.with_curve(widened(best.curve)), list(best.curve.constants))
        others = [(kind, widened(curve, 0)) for kind, curve in others if not searcher.is_late]
    assert isinstance(best.curve, GroupCurve)
    fault = broken(unruly.curve, searcher.limits.constraints) if is_contradicted else None
    return Found(best.curve, others, best.structure, contest.floor, contest.family, fault)


class _Contest:
    def __init__(self, data: Data, searcher: Searcher, rng: np.random.Generator) -> None:
        assert data.groups
        self.data, self.searcher, self.rng, self.codes = data, searcher, rng, data.groups.codes
        self.family, self.floor = data.family or NORMAL, 0.0 if data.noise == "relative" else None
        self.plain = data.for_form(name(data.symbols[-1])).under(self.family)
        self.rows = self.plain if self.floor is None else self.plain.relative(0.0)
        self.entries: list[Entry] = []
        self._looks, self._finished = Counter[str](), set[tuple[str, ...]]()
        word = next(word for word in ("level", "level_", "level__") if word not in data.symbols)
        self.consider([Proposal(name(word), {word: float(np.mean(data.y))}, TERM_COST)])

    def tables(self) -> Iterator[tuple[Data, float]]:
        """What to search next, given how the contest stands."""
        data = self.data
        own = members(self.codes, data.group_count)
        waiting = [
            k
            for k, rows in enumerate(own)
            if len(np.unique(data.X[rows], axis=0)) >= SEARCHED_ROWS - 2
            and len(rows) >= SEARCHED_ROWS
        ]
        pooled = replace(data, groups=None)
        for turn in range(MOST_TURNS):
            before = self.best.key
            if waiting and turn != 1:
                # The group that is fitted worst has the most to show.
                misses = self.plain.misses(self.best.curve.values)
                waiting.sort(key=lambda k: float(np.sum(misses[own[k]] ** 2)))
                yield pooled.take(own[waiting.pop()]), GROUP_SHARE
            if turn == 0:
                yield pooled, POOLED_SHARE if waiting else GROUP_SHARE
            elif turn % 2 and not self.family.is_counted:
                yield self._aligned(), GROUP_SHARE
            is_steady = turn + 1 >= LEAST_TURNS and self.best.key == before
            if is_steady and not _has_pattern(self.best.curve):
                return

    def consider(self, offered: list[Proposal]) -> None:
        groups, count = each_group(self.rows, self.data.group_count), self.data.group_count
        most = MOST_CONSTANTS + len(self.data.names)
        for form, constants, structure, equation, _ in offered:
            self._looks[key := full_text(form)] += 1
            if (
                self._looks[key] > 2
                or len(constants) > most
                or (self.entries[2:] and self.searcher.is_late)
            ):
                continue
            curve = Curve.of(form, constants, self.data.symbols[:-1], self.rows)
            seed = np.array([list(constants.values())])
            table = group_starts(curve, groups, seed, TRIES, self.rng) if constants else {}
            starts = (
                GroupCurve.starting(curve, each, constants, count) for each in with_tame(table)
            )
            cost = form_cost(equation, structure, count)
            self.entries.append(shortest(Entry.of(start.fitted(), cost) for start in starts))
        self._finish()
        if self._reweigh():
            self._finish()

    def count(self) -> None:
        self.family, self.floor, self.plain = POISSON, None, self.plain.under(POISSON)
        self._move_to(self.plain)

    def allows(self, curve: Curve) -> bool:
        if broken(curve, self.searcher.limits.constraints):
            return False
        assert isinstance(curve, GroupCurve)
        # A part that few rows of one group feel is felt by as many in each of the others.
        groups = map(curve.alone, range(self.data.group_count) if curve.used else ())
        return not any(has_surprise(Fit(g.program, g.objective, 0), spikes=False) for g in groups)

    def _finish(self) -> None:
        """Decide what the leaders share, which is too slow to do for every form."""
        self.entries = ranked(self.entries)
        lead = self.entries[0].length
        for entry in sorted(self.entries, key=_at_best)[:FINALISTS]:
            is_close = _at_best(entry) < lead + FINALIST_LAG
            if is_close and entry.key not in self._finished:
                better = pruned(best_sharing(entry, list(entry.curve.constants)))
                self._finished.update([entry.key, better.key])
                self.entries.append(better)
        self.entries = ranked(self.entries)
        by_form = {entry.key[0]: entry for entry in reversed(self.entries)}
        self.entries = ranked(by_form.values())
        best = next((e for e in self.entries if self.allows(e.curve)), self.entries[-1])
        # The score takes errors to be independent, so it does not see a pattern in them.
        close = (
            e
            for e in self.entries
            if best.length <= e.length < best.length + tuning.PATTERN_COST
            and e.structure < best.structure + PLAIN_SHAPE
        )
        self.best = next(
            (e for e in close if self.allows(e.curve) and not _has_pattern(e.curve)), best
        )

    def _reweigh(self) -> bool:
        """Whether the leading forms show other weights to be likelier, or rows to be bad."""
        curve, plain, data = self.best.curve, self.plain, self.data
        if self.family is not NORMAL or not curve.used:
            return False
        sizes = np.abs(curve.values) * plain.scales[-1]
        floors: list[float | None] = [self.floor]
        if data.noise in ("auto", "robust"):
            shares = FLOORS[1:] if (sizes * data.y).all() else FLOORS[1:2]
            floors = [None, *(q and quantile_of(sizes, q) for q in shares)]
        # The best form may have bent to a bad row, which a stiffer one would show.
        stiff = sorted(self.entries[:REWEIGHED], key=lambda entry: entry.structure)[:STIFF_FORMS]
        trials = [
            (floor, entry.with_curve(fitted.robust(data.outlier_price)))
            for entry in (self.best, *(e for e in stiff if e.curve.used and e is not self.best))
            for floor in (floors if entry is self.best else [self.floor])
            for fitted in [entry.curve.weighted(plain, floor).fitted(4)]
        ]
        floor, likeliest = min(trials, key=lambda each: _nats(each[1], each[0] is not None))
        rows, kept = likeliest.curve.objective.plain(), likeliest.curve.kept
        rows = rows if kept is None else rows.weighted(rows.weights * np.where(kept, 1, ASIDE))
        if np.allclose(rows.weights, self.rows.weights, 0.2, 0):
            return False
        self.floor = floor
        self._move_to(rows.with_columns(len(curve.symbols), np.zeros((0, rows.rows))))
        return True

    def _move_to(self, rows: Objective) -> None:
        kept = [
            self.best,
            *sorted(self.entries, key=_at_best)[:REWEIGHED],
            *(e for e in self.entries if not e.curve.used),
        ]
        self.rows, self._looks, self._finished = rows, Counter(), set()
        self.entries = [entry.with_curve(self._afresh(entry.curve).fitted()) for entry in kept]

    def _afresh(self, curve: Curve) -> Curve:
        """The spread that other weights gave its constants would hold them back."""
        assert isinstance(curve, GroupCurve)
        return curve.on(self.rows).with_differing(curve.by_group)

    def _aligned(self) -> Data:
        """Every group's rows, moved to where they would lie in a typical group."""
        curve, data = self.best.curve, self.data
        fitted: Vector = curve.values * self.plain.scales[-1]
        typical = values(curve.form.at(curve.constants), data.columns, len(fitted))
        y = data.y - fitted + np.where(np.isfinite(typical), typical, fitted)
        return replace(data, y=y, weights=self.rows.given_weights(), noise="absolute", groups=None)


def _nats(entry: Entry, is_relative: bool) -> float:
    """On one scale for all weights. A zero that is met exactly says nothing of the noise."""
    rows = entry.curve.objective
    logs = np.log(rows.weights[rows.target() != 0])
    return entry.length + RELATIVE_NOISE_COST * is_relative - float(logs.mean()) * rows.rows


def _at_best(entry: Entry) -> float:
    """Its length, if its constants could be shared at no loss."""
    assert isinstance(entry.curve, GroupCurve)
    return entry.length - entry.curve.differing_cost


def _has_pattern(curve: Curve) -> bool:
    return bool(find_pattern(curve.program, curve.objective, tuning.SLIGHT_ALARMS))
