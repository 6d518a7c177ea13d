"""Best-first search on a few rows."""

import math
from contextlib import suppress
from itertools import islice

import numpy as np

from lawsmith.expression.structure import Sum, features
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.dimensions import pure_groups
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.score import EXACT_LOSS
from lawsmith.fitting.snapping import (
    is_well_determined,
    nearly_whole,
    set_constants,
    snap,
    structural_options,
)
from lawsmith.search import tuning
from lawsmith.search.archive import Archive, Entry
from lawsmith.search.dictionary import Dictionary
from lawsmith.search.editing import freed, with_small_phases
from lawsmith.search.groups import find_groups
from lawsmith.search.moves import Parent, moves
from lawsmith.search.polynomials import contractions
from lawsmith.search.problem import Problem
from lawsmith.search.sampling import Sample


class Explorer:
    def __init__(
        self,
        problem: Problem,
        sample: Sample,
        style: tuning.Style,
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        self.limits, self.without, self.whole = problem.limits, problem.without, style.whole
        self.objective, self.budget, self.rng = sample.objective, budget, rng
        self.archive = Archive(sample, style.pace)
        self.exact: Entry | None = None  # The smallest exact equation so far.
        self.settled_at = math.inf  # The work at which to stop looking for a smaller one.
        self._closest: Fit | None = None
        self._largest = tuning.NATS_PER_NODE * (self.limits.max_complexity + 8)

    @property
    def is_done(self) -> bool:
        return self.settled_at < math.inf or self.budget.is_late

    def plant(self, equation: Sum) -> None:
        """File an equation to be grown as it stands, however badly it fits."""
        fit = self.budget.fit(equation, self.objective, 0)
        self.archive.base_size = self.archive.entry(fit, True).size
        self._file(fit, is_snapped=True)

    def offer(self, equation: Sum, to_beat: float = math.inf) -> bool:
        """Fit an equation as it stands and with its exponents freed. Says if it is defined."""
        if not self.limits.allows_functions(equation):
            return False
        tolerance = tuning.FIRST_TOLERANCE * (self._share(to_beat) if to_beat < math.inf else 0.3)
        rows, steps = self.objective, tuning.FIRST_STEPS
        held = self.budget.fit(equation, rows, steps, tolerance, to_beat)
        if held.loss == math.inf:
            return False
        if held.loss < to_beat or held.is_exact:
            self._file(held, is_snapped=False)
        if not (self.whole or held.is_exact):
            to_beat = min(to_beat, self._improved(held.loss))
            fit = self.budget.fit(freed(held.program, rows), rows, steps, tolerance, to_beat)
            if fit.loss < to_beat:
                self._file(fit, is_snapped=False)
        return True

    def explore(self, work: float, best: Sum | None) -> None:
        """`best` may show the law's groups better than the equations here do."""
        rows, budget = self.objective, self.budget
        if self._closest is None or budget.spent >= self.settled_at or budget.is_late:
            return
        surrogates = [self._closest] + ([] if best is None else [Fit(best, rows, 0)])
        surrogate = min(surrogates, key=lambda fit: fit.loss).equation
        groups = [] if "groups" in self.without else find_groups(surrogate, rows)
        if rows.dimensions is not None:
            pure = pure_groups(rows.dimensions, self.rng.permutation(rows.own).tolist())[0]
            compound = [tuple(map(int, group)) for group in pure if np.count_nonzero(group) > 1]
            groups = (
                [g for g in groups if not np.nan_to_num(g @ rows.dimensions[:-1]).any()]
                + compound
                + groups
            )
            groups = list(dict.fromkeys(groups))[: tuning.MAX_GROUPS]
        dictionary = Dictionary(rows, features(surrogate), groups, self.limits.functions, self.rng)
        budget.spent += tuning.WORK_PER_DICTIONARY_CELL * dictionary.atoms.values.size
        until = budget.spent + work
        while budget.spent < (until if self.settled_at == math.inf else self.settled_at):
            index = self.archive.choose(self.rng, self.exact.size - 3 if self.exact else math.inf)
            if index is None or budget.is_late:
                break
            try:
                if self.archive.entries[index].is_snapped:
                    self._grow(index, dictionary)
                else:
                    self._settle(index)
            except (ArithmeticError, np.linalg.LinAlgError):  # Its numbers are out of range.
                self.archive.retire(index)
        for index in self.archive.waiting(rows.rows) if not self.is_done else ():
            with suppress(ArithmeticError, np.linalg.LinAlgError):
                self._settle(index)
        for entry in self.archive.entries:
            entry.moves = None  # Pending moves hold the dictionary, which is most of the memory.

    def results(self) -> list[Sum]:
        """The exact equation if there is one, and otherwise the best of each size."""
        return [fit.equation for fit in ([self.exact.fit] if self.exact else self.archive.front(1))]

    def snapped(self, fit: Fit) -> Fit:
        """Converge, fix the gauge, and snap and prune as far as a misfit of this size allows."""
        objective, budget = self.objective, self.budget
        fit = budget.fit(fit.program, objective, 40, 0.003 * self._share(fit.loss))
        plainer = with_small_phases(fit.equation, self.limits.functions)
        fit = budget.fit(normalise(plainer, objective), objective, 2)
        if not math.isfinite(fit.loss):
            return fit
        share = self._share(fit.loss)
        rows = min(tuning.SNAP_ROWS * (1 + 4 * fit.loss**0.5) / share + fit.free, objective.rows)

        def length(trial: Fit) -> float:
            errors = 0.5 * (rows - fit.free) * math.log(max(trial.loss, EXACT_LOSS))
            return errors + trial.structure + 4 * trial.free

        def solve(equation: Sum, _: Fit) -> Fit:
            budget.spent += tuning.WORK_PER_SNAP
            return budget.fit(equation, objective, 10, 0.003 * share)

        budget.spent += tuning.WORK_PER_SNAP
        return snap(fit, structural_options, lambda a, b: length(a) < length(b), solve, rows)

    def _settle(self, index: int) -> None:
        """Snapping is slow, so an entry is snapped only when its turn comes."""
        self.archive.retire(index)
        fit = self.snapped(self.archive.entries[index].fit)
        whole = nearly_whole(fit, 0.5) if math.isfinite(fit.loss) else {}
        if not (self.whole and whole) or fit.is_exact:
            self._file(fit, is_snapped=True)
        if whole:  # A real exponent often stands in for a missing part, and hides it from the scan.
            rounded = normalise(set_constants(fit, whole), self.objective)
            self._file(self.budget.fit(rounded, self.objective, 10, 0.01), is_snapped=True)

    def _grow(self, index: int, dictionary: Dictionary) -> None:
        entry = self.archive.entries[index]
        self.archive.note_turn(index)
        if entry.moves is None:
            parent = Parent(
                entry.fit, dictionary, self.whole, self.budget, self.rng, self.limits.defined
            )
            entry.moves = moves(parent, self.without)
        to_beat, count = self._improved(entry.fit.loss), 0
        for equation, move in islice(entry.moves, tuning.MOVES_PER_TURN):
            self.offer(equation, to_beat if move.only_adds else math.inf)
            count += 1
            if self.budget.spent >= self.settled_at:
                return
        if count < tuning.MOVES_PER_TURN:
            self.archive.retire(index)

    def _share(self, loss: float) -> float:
        """How much of a loss is misfit, and not noise."""
        return min(self.archive.misfit(loss) / max(loss, EXACT_LOSS), 1.0)

    def _improved(self, loss: float) -> float:
        return loss - tuning.LEAST_GAIN * (1 - 0.7 * min(loss, 1)) * self.archive.misfit(loss)

    def _file(self, fit: Fit, is_snapped: bool) -> None:
        rows = self.objective.rows
        if not (len(fit.program.nodes) and fit.loss < math.inf) or fit.free >= rows - 1:
            return
        is_exact = fit.is_exact and fit.free + tuning.SPARE_ROWS <= rows
        entry = self.archive.entry(fit, is_snapped)
        if is_exact and not is_snapped:
            if self.archive.add(entry) or self.exact is None:
                self._file(self.snapped(fit), is_snapped=True)
            return
        if entry.size > self._largest * (1 + 3 * is_exact):
            return
        self.archive.add(entry)
        if self._closest is None or fit.loss < self._closest.loss:
            self._closest = fit
        if is_exact and (self.exact is None or entry.size < self.exact.size):
            self.exact = entry
            for shorter in (
                () if "contractions" in self.without else contractions(fit.equation, self.objective)
            ):
                self.offer(shorter)
            if is_well_determined(fit):
                extra = tuning.WORK_PER_SPARE_NAT * max(entry.size - tuning.SMALL_SIZE, 0)
                self.settled_at = min(self.settled_at, self.budget.spent + extra)
