"""The candidates that have been simulated, ranked by the length of their descriptions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.dynamics.candidates import Candidate
from lawsmith.dynamics.refinement import (
    CORRELATED,
    correlations,
    is_exact,
    stays_bounded,
)
from lawsmith.dynamics.sensitivities import Flow, by_sensitivities
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.windows import Windows
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.leaderboard import Leaderboard
from lawsmith.fitting.score import CONSTANT_SIZE, LEAST_DIGITS, constant_cost, description_length
from lawsmith.models.model import Model
from lawsmith.search.searcher import Searcher

FEWEST_INDEPENDENT = 20  # Rows.
# Beyond this correlation the errors are mostly the system's own, and more rows only repeat them.
MISFIT, MOST_IN_A_MISFIT = 0.7, 25
WORK, WORK_PER_RUN, WORK_PER_STEP = 8.0, 1.5e-4, 1.5e-9  # As in `fitting.budget`.
GOOD_ENOUGH = 3e-4  # Of a state's variance.
OVERRUN = 1.5  # Of the work, for finishing what has begun.
SENSITIVE_TURNS = 5
HOPELESS_NATS, LEAP_NATS, FOLLOWERS = 10.0, 30.0, 12

E = TypeVar("E")


class Entry(NamedTuple):
    candidate: Candidate
    shot: Shot

    @property
    def key(self) -> tuple:
        return self.candidate.key, len(self.shot.values)


@dataclass(frozen=True, eq=False)
class Scores(Generic[E]):
    """Of an entry, as `Scored` has them."""

    entry: E
    length: float
    size: float
    loss: float
    rows: float
    misses: Vector


class Ranking:
    best: Entry
    _bounded: Candidate | None = None  # The last best that did not blow up.
    _explores, _floor = True, EXACT_ERROR**2

    def __init__(self, form: Model, windows: Windows, guess: Matrix, searcher: Searcher) -> None:
        self.form, self.searcher, self.budget = form, searcher, Budget(searcher.deadline)
        self.windows, self.guess, self.entries = windows, guess, Leaderboard(score=self.length)
        self._shares: Vector = np.ones(len(windows.counts))
        self._digits, self._taken = 0.0, {*windows.series.names.symbols, *form.holes}

    def length(self, entry: Entry) -> float:
        if entry.shot.nats == np.inf:
            return np.inf
        (loss, rows), free = self._errors(entry.shot), len(entry.shot.values)
        # A rate's constants are loosely fixed, so they take the fewest digits.
        structure, stiffness = entry.candidate.structure, np.zeros(free)
        return description_length(loss, max(rows, free + 1), free, structure, stiffness=stiffness)

    def _errors(self, shot: Shot) -> tuple[float, float]:
        """The loss of all states as one, and how many independent errors it is the mean of."""
        counts = self._shares * self.windows.counts
        return math.exp(counts @ np.log(shot.losses + self._floor) / counts.sum()), counts.sum()

    def scores(self, entry: Entry) -> Scores[Entry]:
        shot = entry.shot
        misses = np.nan_to_num(shot.residuals / np.sqrt(self.windows.variances)).ravel()
        size = entry.candidate.structure + CONSTANT_SIZE * len(shot.values)
        return Scores(entry, self.length(entry), size, *self._errors(shot), misses)

    def _cost(self, candidate: Candidate) -> float:
        return candidate.structure + self._digits * len(candidate.named(self._taken).constants)

    @property
    def _is_spent(self) -> bool:
        return self.budget.is_late or self.budget.spent > WORK * self.searcher.effort

    def _fitted(
        self, candidate: Candidate, iterations: int = 10, challenges: bool = False
    ) -> Entry:
        named = candidate.named(self._taken)
        goal = np.inf
        if challenges:  # It may give up once it cannot beat the best.
            spare = HOPELESS_NATS + self.best.candidate.structure
            spare += self._digits * (len(self.best.shot.values) - len(named.constants))
            goal = self.best.shot.nats + (spare - candidate.structure) / self._shares.min()
        shot = Shot(
            named.rates(self.form),
            named.constants,
            self.windows,
            self.guess,
            iterations,
            goal,
            bounds=self.form.bounds,
        )
        stages = 4 + 2 * self.guess.shape[1] * self.windows.is_stiff
        paths = len(self.windows.rows) * (1 + len(shot.values) + self.guess.shape[1])
        steps = stages * self.windows.steps.sum() * len(shot.field.nodes) * (paths + 16)
        self.budget.spent += (shot.runs + 2) * WORK_PER_RUN + shot.runs * WORK_PER_STEP * steps
        entry = Entry(named.at(shot.constants, self.form), shot)
        self.entries.add(entry)
        return entry

    def _challenge(self, candidates: Iterable[Candidate], overrun: float = OVERRUN) -> bool:
        """Says whether one of them is now the best."""
        before = self.best
        for candidate in candidates:
            if self.budget.is_late or self.budget.spent > overrun * WORK * self.searcher.effort:
                break
            if is_exact(self.best.shot) and self._cost(candidate) >= self._cost(
                self.best.candidate
            ):
                continue
            entry = self._fitted(candidate, challenges=True)
            if (gain := self.length(self.best) - self.length(entry)) > 0.01:
                if stays_bounded(entry.shot):
                    self.best, self._bounded = entry, entry.candidate
                elif self._explores and (gain > LEAP_NATS or not stays_bounded(self.best.shot)):
                    self.best = entry
        return self.best is not before

    def _drop_terms(self) -> None:
        while self._challenge(self.best.candidate.without_one(), 3 * OVERRUN):
            self._rescale()

    def _follow_sensitivities(self, flows: Sequence[Flow], is_signed: bool) -> None:
        """For as long as they lead to a better system."""
        tried, around = {entry.candidate.key for entry in self.entries}, self.best
        for _ in range(SENSITIVE_TURNS):
            if self._is_spent or around.shot.nats == np.inf:
                break
            rows = self._errors(around.shot)[1]
            found = by_sensitivities(*around, self.form, flows, rows, is_signed)
            fresh = [own for own in found if own.key not in tried]
            tried.update(own.key for own in fresh)
            if not self._challenge(fresh):
                break
            self._rescale()
            self._drop_terms()
            around = self.best

    def _adopt(self, candidate: Candidate, shot: Shot) -> None:
        """It is taken, with its windows, if it beats the best in those."""
        before, known = self._enter(shot), self.best.candidate
        self.best = self._fitted(candidate)
        if self.best.shot.nats < np.inf:
            self._rescale()
        is_shorter = self.length(self.best) < self.length(self._fitted(known, 25))
        if not (is_shorter and stays_bounded(self.best.shot)):
            self.windows, self.guess, self.entries, self.best = before
        self._rescale()
        self._drop_terms()

    def _settle_for_close(self) -> None:
        """Where even the best misfits, more terms only patch it: a close and short one will do."""
        if (correlations(self.best.shot) * self._patterned()).max() > MISFIT:
            self._floor = GOOD_ENOUGH
            self.best = self.entries.ranked(1)[0]

    def _keep_to_bounded(self) -> None:
        """A system that blows up may lead to a better one, but cannot be the result."""
        self._explores = False
        if self._bounded and not stays_bounded(self.best.shot):
            entries = sorted([*self.entries, self._fitted(self._bounded)], key=self.length)
            sound = (e for e in entries if e.shot.nats < np.inf and stays_bounded(e.shot))
            self.best = next(sound, self.best)
            self._rescale()

    def _move_to(self, shot: Shot) -> None:
        """The leaders follow the best system into the windows of its new fit."""
        ranked = self.entries.ranked()
        of_each_size = {len(entry.shot.values): entry for entry in reversed(ranked)}
        shorter = [of_each_size[n] for n in sorted(of_each_size) if n < len(self.best.shot.values)]
        followers = {id(e): e for e in (*ranked[:FOLLOWERS], *shorter[-FOLLOWERS // 2 :])}
        leaders = [entry.candidate for entry in followers.values() if entry is not self.best]
        named, before = self.best.candidate.named(self._taken), self._enter(shot)
        self.best = self._fitted(named.at(shot.constants, self.form), 25)
        if self.best.shot.nats == np.inf:  # It was at the edge of what can be integrated.
            self.windows, self.guess, self.entries, self.best = before
            return
        self._rescale()
        self._challenge(leaders)

    def _enter(self, shot: Shot) -> tuple[Windows, Matrix, Leaderboard, Entry]:
        """Starts afresh in its windows, and gives what there was before."""
        before = self.windows, self.guess, self.entries, self.best
        self.windows, self.guess = shot.windows, shot.path
        self.entries = Leaderboard(score=self.length)
        return before

    def _patterned(self) -> Mask:
        limit = CORRELATED + 1 / np.sqrt(self.windows.counts)
        return (correlations(self.best.shot) > limit) & (self.best.shot.losses > EXACT_ERROR**2)

    def _rescale(self) -> None:
        """Errors that come in runs hold fewer independent ones, and pay for fewer terms."""
        counts, shot = self.windows.counts, self.best.shot
        # A misfit in one state spreads to the others.
        alike = np.maximum(correlations(shot), 0) * (
            self._patterned().any() & (shot.losses > EXACT_ERROR**2)
        )
        most = np.where(alike > MISFIT, MOST_IN_A_MISFIT, np.inf)
        fewest = np.minimum(FEWEST_INDEPENDENT, counts / 2)
        independent = np.clip(counts * (1 - alike) / (1 + alike), fewest, most)
        self._shares = np.minimum(independent / counts, 1)
        loss = math.exp(np.log(self.best.shot.losses + EXACT_ERROR**2).mean())
        self._digits = LEAST_DIGITS * constant_cost(loss, float(np.mean(self._shares * counts)))
