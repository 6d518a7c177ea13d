"""One round of best-first search, on a few rows."""

import math
from collections import Counter
from itertools import islice

import numpy as np

from lawsmith.equation.structure import Sum, nodes
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.score import EXACT_LOSS
from lawsmith.fitting.snapping import (
    is_well_determined,
    nearly_whole,
    set_constants,
    snap,
    structural_options,
)
from lawsmith.nested.archive import Archive, Entry, Pace, likely_size
from lawsmith.nested.dictionary import Dictionary
from lawsmith.nested.editing import release, with_small_phases
from lawsmith.nested.limits import Limits
from lawsmith.nested.moves import moves

MOVES_PER_TURN = 28  # A few of each kind, and several times the cost of the scan.
FIRST_STEPS, FIRST_TOLERANCE = 20, 0.03  # Enough to see whether a move leads anywhere.
LEAST_GAIN = 0.1  # Share of the misfit that a larger equation must remove to be filed.
SNAP_ROWS = 50  # A misfit is smooth, so it holds about this many independent errors.
SPARE_ROWS = 4  # Beyond its constants, before a perfect fit is evidence of anything.
WORK_PER_SNAP = 5e-4
# Above this many nats an exact equation may have a shorter form, which is worth a little work.
SMALL_SIZE = 28.0
WORK_PER_SPARE_NAT = 0.02


class Round:
    def __init__(
        self,
        sample: Sample,
        noise_loss: float,
        whole: bool,
        pace: Pace,
        limits: Limits,
        familiar: Counter[tuple],
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        """In a `whole` round, exponents move by whole steps only. That is quick, and it leaves
        no room for the real exponents with which an approximation buys its digits.
        """
        self.whole = whole
        self.sample, self.limits, self.budget, self.rng = sample, limits, budget, rng
        self.archive = Archive(noise_loss, sample.rows, pace, familiar)
        self.exact: Entry | None = None  # The smallest exact equation so far.
        self.settled_at = math.inf  # The work at which to stop looking for a smaller one.
        self.closest: Fit | None = None

    def plant(self, equation: Sum) -> None:
        """File an equation to be grown as it stands, however badly it fits."""
        self.archive.base_size = likely_size(equation, len(self.sample.varying))
        self._file(self.budget.refine(equation, self.sample, 0), is_snapped=True)

    def offer(self, equation: Sum, to_beat: float = math.inf) -> None:
        """Fit an equation as it stands and with its exponents freed, and file the results."""
        if not self.limits.allows_functions(equation):
            return
        tolerance = FIRST_TOLERANCE * (self._share(to_beat) if to_beat < math.inf else 0.3)
        held = self.budget.refine(equation, self.sample, FIRST_STEPS, tolerance)
        if not math.isfinite(held.loss):
            return
        if held.loss < to_beat or held.is_exact:
            self._file(held, is_snapped=False)
        for every_feature in () if self.whole else (True, False):
            freed = release(held.equation, self.sample, every_feature)
            if 2 * sum(1 for _ in nodes(freed)) < self.sample.rows or not every_feature:
                fit = self.budget.refine(freed, self.sample, FIRST_STEPS, tolerance)
                if fit.loss < min(to_beat, self._improved(held.loss)):
                    self._file(fit, is_snapped=False)
                break

    def explore(self, dictionary: Dictionary, until: float) -> None:
        """Search until the budget has spent `until`."""
        while self.budget.spent < min(until, self.settled_at) and not self.budget.is_late:
            index = self.archive.choose(self.rng, self.exact.size - 3 if self.exact else math.inf)
            if index is None:
                return
            try:
                if self.archive.entries[index].is_snapped:
                    self._grow(index, dictionary)
                else:
                    self._settle(index)
            except (ArithmeticError, np.linalg.LinAlgError):  # Its numbers are out of range.
                self.archive.retire(index)

    def _settle(self, index: int) -> None:
        """Snapping is slow, so an entry is snapped only when its turn comes."""
        self.archive.retire(index)
        fit = self.snapped(self.archive.entries[index].fit)
        whole = nearly_whole(fit, 0.5) if math.isfinite(fit.loss) else {}
        if not (self.whole and whole) or fit.is_exact:
            self._file(fit, is_snapped=True)
        if whole:  # A real exponent often stands in for a missing part, and hides it from the scan.
            rounded = normalise(set_constants(fit, whole), self.sample)
            self._file(self.budget.refine(rounded, self.sample, 10, 0.01), is_snapped=True)

    def _grow(self, index: int, dictionary: Dictionary) -> None:
        entry = self.archive.entries[index]
        self.archive.note_turn(index)
        entry.moves = entry.moves or moves(entry.fit, dictionary, self.whole, self.budget, self.rng)
        batch = list(islice(entry.moves, MOVES_PER_TURN))
        if len(batch) < MOVES_PER_TURN:
            self.archive.retire(index)
        for equation, only_adds in batch:
            if self.budget.is_late or self.budget.spent >= self.settled_at:
                break
            self.offer(equation, self._improved(entry.fit.loss) if only_adds else math.inf)

    def _share(self, loss: float) -> float:
        """How much of a loss is misfit, and not noise."""
        return min(self.archive.misfit(loss) / max(loss, EXACT_LOSS), 1.0)

    def _improved(self, loss: float) -> float:
        return loss - LEAST_GAIN * (1 - 0.7 * min(loss, 1)) * self.archive.misfit(loss)

    def results(self) -> list[Sum]:
        """The exact equation if there is one, and otherwise the best of each size."""
        return [
            entry.fit.equation for entry in ([self.exact] if self.exact else self.archive.front(1))
        ]

    def snapped(self, fit: Fit) -> Fit:
        """Converge, fix the gauge, and snap and prune as far as a misfit of this size allows."""
        fit = self.budget.refine(fit.equation, self.sample, 40, 0.003 * self._share(fit.loss))
        plainer = with_small_phases(fit.equation, self.limits.functions)
        fit = self.budget.refine(normalise(plainer, self.sample), self.sample, 2)
        if not math.isfinite(fit.loss):
            return fit
        share = self._share(fit.loss)
        rows = min(SNAP_ROWS * (1 + 4 * math.sqrt(fit.loss)) / share + fit.free, self.sample.rows)

        def length(trial: Fit) -> float:
            errors = 0.5 * (rows - fit.free) * math.log(max(trial.loss, EXACT_LOSS))
            return errors + trial.structure + 4 * trial.free

        def solve(equation: Sum, _: Fit) -> Fit:
            self.budget.spent += WORK_PER_SNAP
            return self.budget.refine(equation, self.sample, 10, 0.003 * share)

        self.budget.spent += WORK_PER_SNAP
        return snap(fit, structural_options, lambda a, b: length(a) < length(b), solve, rows)

    def _file(self, fit: Fit, is_snapped: bool) -> None:
        if not (fit.start and math.isfinite(fit.loss)) or fit.free >= self.sample.rows - 1:
            return
        is_exact = fit.is_exact and fit.free + SPARE_ROWS <= self.sample.rows
        size = likely_size(fit.equation, len(self.sample.varying))
        if is_exact and not is_snapped:
            if self.archive.add(Entry(fit, size, False)) or self.exact is None:
                self._file(self.snapped(fit), is_snapped=True)
            return
        if size > self.limits.largest_size:
            return
        entry = Entry(fit, size, is_snapped)
        self.archive.add(entry)
        if self.closest is None or fit.loss < self.closest.loss:
            self.closest = fit
        if is_exact and (self.exact is None or size < self.exact.size):
            self.exact = entry
            if is_well_determined(fit):
                extra = WORK_PER_SPARE_NAT * max(size - SMALL_SIZE, 0)
                self.settled_at = min(self.settled_at, self.budget.spent + extra)
