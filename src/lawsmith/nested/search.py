"""The nested search: rounds on a few rows each, judged on all of them."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import count, cycle

import numpy as np

from lawsmith.equation.structure import Sum, Term, features
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit, refine
from lawsmith.fitting.noise import exact_on, leaves_structure, under_best_noise_model
from lawsmith.fitting.sample import SELECTION_ROWS, Sample
from lawsmith.fitting.snapping import snap_coefficients
from lawsmith.nested.archive import HASTY, THOROUGH
from lawsmith.nested.combinations import combined_inputs
from lawsmith.nested.dictionary import Dictionary, focused
from lawsmith.nested.explore import Round
from lawsmith.nested.groups import find_groups
from lawsmith.nested.limits import Limits
from lawsmith.nested.rows import clean_rows, telling_rows
from lawsmith.nested.seeds import LINKS, Link, linked_seeds, plain_seeds, transformed
from lawsmith.nested.selection import Judge
from lawsmith.nested.sweep import bent_monomials

# Most laws fall in the first short rounds. Later, several fresh starts beat one long search.
FIRST_ROUND_WORK, ROUND_GROWTH, LONGEST_ROUND_WORK = 0.5, 1.3, 1.1
SIDE_WORK, FIRST_LINK_ROUND = 0.4, 1  # The first round is left to find the easy laws quickly.
SHALLOW_SEED_TERMS, DEEP_SEED_TERMS = 3, 9  # Long seeds are slow: one round in four has them.
CLEAN_CANDIDATES, NOISY_CANDIDATES = 8, 25  # Of a round's equations, those that see every row.
# Under noise, the search ends when its best has stood for two rounds, and one more for each
# so many nats of its size: a larger equation has more rivals.
NATS_PER_QUIET_ROUND = 12
FEW_ROWS, FEW_ROWS_PATIENCE = 200, 3
SWEEP_STEPS = 40
WORK_PER_DICTIONARY, WORK_PER_DICTIONARY_CELL, WORK_PER_NOISE_CHECK = 0.03, 2.5e-8, 0.06


class Search:
    def __init__(
        self, sample: Sample, limits: Limits, budget: Budget, rng: np.random.Generator
    ) -> None:
        self.sample, self.limits, self.budget, self.rng = sample, limits, budget, rng
        self._rows = sample.draw(SELECTION_ROWS, rng)
        self.judge = Judge(self._rows, limits, budget)
        self._familiar: Counter[tuple] = Counter()
        self._only_noise_left = False
        allowed = (link for link in LINKS if limits.allows_functions(link.wrap(())))
        self._links = [
            link for link in allowed if link is LINKS[0] or transformed(link, self._rows)
        ]
        # A target that happens to lie in the range of an angle or a share is the better clue.
        self._links_in_turn = cycle(sorted(self._links[1:], key=lambda link: link.scale_free))

    def run(self, starts: Sequence[Sum] = ()) -> Fit:
        """The selected equation, fitted to every row. `starts` compete, and seed the search."""
        self.judge.consider([(Term(1.0),), *starts])
        best, exact, quiet, noisy = self.judge.best(), None, 0, 0
        if not self.sample.varying or refine((Term(1.0),), self.sample).is_exact:
            return self.judge.finish(self.sample)
        for number in count():
            self.budget.report(best.equation)
            if self.budget.is_spent or quiet >= self._patience(best):
                break
            search = self._round(number, noisy, best, starts if number == 0 else ())
            noisy += self._only_noise_left
            front = search.archive.front(3 if self._only_noise_left else 1)
            front.sort(key=lambda entry: entry.fit.length)
            self.judge.remember(entry.fit.equation for entry in front)
            if found := self._confirmed(search):
                if search.settled_at < math.inf:
                    return snap_coefficients(found)
                # It may be a series that has reached rounding error. Look a while for its sum.
                exact = min([found, exact or found], key=lambda fit: fit.structure + 5 * fit.free)
                self.budget.total = min(self.budget.total, 2 * self.budget.spent + 3)
            kept = NOISY_CANDIDATES if self._only_noise_left else CLEAN_CANDIDATES
            self.judge.consider(entry.fit.equation for entry in front[:kept])
            if number == 1 and self.sample.rows < FEW_ROWS:
                self._sweep(features(best.equation))
            previous, best = best, self.judge.best()
            if (best is not previous or number == 0) and not self.budget.is_spent:
                best = self._with_noise_model(best)
            stood = self._only_noise_left and best.length > previous.length - 1
            quiet = quiet + 1 if stood else 0
        return snap_coefficients(exact) if exact else self.judge.finish(self.sample)

    def _sweep(self, inputs: Sequence[int]) -> None:
        rows = self.judge.sample
        fits = [
            self.budget.refine(equation, rows, SWEEP_STEPS)
            for equation in bent_monomials(inputs, rows)
            if self.limits.allows_functions(equation) and not self.budget.is_late
        ]
        fits = sorted(
            (fit for fit in fits if math.isfinite(fit.length)), key=lambda fit: fit.length
        )
        self.judge.consider(self.judge.simplified(fit).equation for fit in fits[:CLEAN_CANDIDATES])

    def _patience(self, best: Fit) -> float:
        rounds = 2 + best.structure // NATS_PER_QUIET_ROUND
        # On few rows, a long imitation soon leaves nothing but noise, and rounds are cheap.
        few_and_long = self.sample.rows < FEW_ROWS and best.structure > 2 * NATS_PER_QUIET_ROUND
        return rounds * (FEW_ROWS_PATIENCE if few_and_long else 1)

    def _round(self, number: int, noisy: int, best: Fit, starts: Sequence[Sum]) -> Round:
        """Odd rounds keep exponents whole. Every other pair of rounds starts afresh."""
        if self._only_noise_left:
            rows = telling_rows(best, noisy, self.rng)
            noise_loss = self.budget.refine(best.equation, rows, 5).loss * (1 - 5 / rows.rows)
            noise_loss = max(noise_loss, 0.0) if math.isfinite(noise_loss) else 0.0
        else:
            rows, noise_loss = clean_rows(self._rows, number, self.rng), 0.0
        work = min(FIRST_ROUND_WORK * ROUND_GROWTH ** min(number, 20), LONGEST_ROUND_WORK)
        carried = self.judge.front() if number % 4 >= 2 - self._only_noise_left else []
        whole, deep = number % 2 == 1, number % 4 == 2
        pace = HASTY if number % 5 in (0, 3) else THOROUGH

        def new_round(sample: Sample, familiar: Counter[tuple], noise: float = noise_loss) -> Round:
            return Round(sample, noise, whole, pace, self.limits, familiar, self.budget, self.rng)

        # Two side searches hand their results to the main one, which would crowd them out.
        if number % 3 and (combined := combined_inputs(best.equation, rows)):
            side = new_round(combined.sample, Counter())
            self._seed(side, self._links, deep)
            self._explore(side, None, SIDE_WORK)
            carried += [normalise(combined.in_original_inputs(e), rows) for e in side.results()]
        link = next(self._links_in_turn, None) if number >= FIRST_LINK_ROUND else None
        if link and (linked := transformed(link, rows)):
            side = new_round(linked, Counter(), 0.0)
            self._seed(side, LINKS[:1], deep=True)
            self._explore(side, None, SIDE_WORK)
            carried += [normalise(link.wrap(equation), rows) for equation in side.results()]
        search = new_round(rows, self._familiar)
        for equation in (*starts, *carried):
            search.offer(equation)
        self._seed(search, self._links, deep)
        self._explore(search, best.equation, work)
        return search

    def _seed(self, search: Round, links: Sequence[Link], deep: bool) -> None:
        rows = search.sample
        for equation in plain_seeds(rows):
            search.plant(equation)
        for link in links:
            if search.settled_at < math.inf or self.budget.is_late:
                return
            terms = DEEP_SEED_TERMS if deep and link.scale_free else SHALLOW_SEED_TERMS
            for equation in linked_seeds(link, rows, terms - search.whole, self.budget, self.rng):
                search.offer(normalise(equation, rows))

    def _explore(self, search: Round, best: Sum | None, work: float) -> None:
        rows, budget = search.sample, self.budget
        if search.closest is None or budget.spent >= search.settled_at or budget.is_late:
            return
        surrogates = [search.closest] + ([] if best is None else [refine(best, rows, 0)])
        surrogate = min(surrogates, key=lambda fit: fit.loss).equation
        groups = find_groups(surrogate, rows)
        dictionary = Dictionary(
            focused(rows, features(surrogate), self.rng), groups, self.limits.functions, self.rng
        )
        cells = dictionary.atom_columns.values.size
        budget.spent += WORK_PER_DICTIONARY + WORK_PER_DICTIONARY_CELL * cells
        search.explore(dictionary, min(budget.spent + work, budget.total))
        if search.settled_at < math.inf:
            search.explore(dictionary, math.inf)
        for entry in search.archive.entries:
            entry.moves = None  # Pending moves hold the dictionary, which is most of the memory.

    def _confirmed(self, search: Round) -> Fit | None:
        """The round's exact equation, if it is exact on every row too."""
        fit = exact_on(search.exact.fit, self.sample) if search.exact else None
        if fit is None:
            return None
        judge = Judge(fit.sample, self.limits, self.budget)
        fit = judge.simplified(fit)
        return fit if judge.allows(snap_coefficients(fit)) else None

    def _with_noise_model(self, best: Fit) -> Fit:
        """See whether only noise is left and, if so, judge under the weights that suit it."""
        self.budget.spent += WORK_PER_NOISE_CHECK
        weighted = under_best_noise_model(best, self._rows)
        self._only_noise_left = not (weighted.is_exact or leaves_structure(weighted, self.rng))
        if self._only_noise_left and not np.allclose(
            weighted.sample.weights, best.sample.weights, 0.1, 0
        ):
            self.judge.reweigh(weighted.sample)
            return self.judge.best()
        return best
