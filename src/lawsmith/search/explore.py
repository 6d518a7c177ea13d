"""A search on a few rows: starting equations are offered, and a population is bred from them."""

import math

import numpy as np

from lawsmith.expression.structure import Sum, features, form
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.dimensions import pure_groups
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.leaderboard import front
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.score import EXACT_LOSS, description_length
from lawsmith.fitting.snapping import is_well_determined, snap, structural_options
from lawsmith.search import styles, tuning
from lawsmith.search.editing import freed, with_small_phases
from lawsmith.search.evolution import Population
from lawsmith.search.groups import Group, find_groups
from lawsmith.search.polynomials import contractions
from lawsmith.search.population.layout import MOST_GROUPS
from lawsmith.search.population.members import SPARE_ROWS
from lawsmith.search.problem import Problem
from lawsmith.search.sampling import Sample


class Explorer:
    def __init__(
        self,
        problem: Problem,
        sample: Sample,
        style: styles.Style,
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        self.problem, self.sample, self.style = problem, sample, style
        self.objective, self.budget, self.rng = sample.objective, budget, rng
        self.fits: list[Fit] = []
        self.exact: Fit | None = None  # The smallest so far.
        self.is_law = False  # Whether that has its constants well determined, unlike a series.
        self._starts: list[Fit] = []  # These are bred from, however badly they fit.

    @property
    def is_done(self) -> bool:
        return self.is_law or self.budget.is_late

    def plant(self, equation: Sum) -> None:
        self._starts.append(self.budget.fit(equation, self.objective, 0))
        self._file(self._starts[-1])

    def offer(self, equation: Sum) -> None:
        """Fit an equation; and unless the round keeps them whole, its exponents too."""
        if not self.problem.limits.allows_functions(equation):
            return
        rows, how = self.objective, (tuning.FIRST_STEPS, tuning.FIRST_TOLERANCE)
        held = self.budget.fit(equation, rows, *how)
        self._file(held)
        if held.loss < math.inf and not (self.style.whole or held.is_exact):
            goal = (1 - tuning.LEAST_GAIN) * held.loss
            looser = self.budget.fit(freed(held.program, rows), rows, *how, goal)
            if looser.loss < goal:
                self._file(looser)

    def explore(self, work: float, best: Sum | None) -> None:
        """`best` may show the law's groups better than the equations here do."""
        rows, budget, until = self.objective, self.budget, self.budget.spent + work
        seeds = self.fits or self._starts
        if budget.is_late or not seeds or (self.is_law and not self._spare_work()):
            return
        known = [*seeds, *([] if best is None else [Fit(best, rows, 0)])]
        closest = min(known, key=lambda fit: fit.loss).equation
        population = Population(
            self.problem,
            self.sample,
            self.style,
            features(closest),
            self._groups(closest),
            self.rng,
        )
        population.seed([fit.equation for fit in self._starts], [f.equation for f in self.fits])
        if not self.is_law:
            population.breed(work, budget)
        if population.has_exact:
            population.breed(tuning.SHRINKING_WORK, budget)
            self._take(population.exact)
            population.breed(self._spare_work() if self.is_law else until - budget.spent, budget)
            self._take(population.exact)
        if not self.is_law:
            for equation in population.leaders(self.length):
                self._take(equation)

    def length(self, loss: float, free: int, structure: float) -> float:
        """The score that all the rows would give, if these are smoothed."""
        hidden = self.sample.hidden_loss
        rows = self.problem.objective.rows if hidden else self.objective.rows
        return description_length(loss + hidden, rows, free, structure)

    def front(self) -> list[Fit]:
        """The best of each size, and those that come near; the shortest description first."""

        def length(fit: Fit) -> float:
            return self.length(fit.loss, fit.free, fit.structure)

        ranked = sorted(self.fits, key=length)
        if self.sample.resolution and not self.is_done:
            ranked = sorted([*ranked, *map(self.snapped, ranked[: tuning.LAST_SNAPS])], key=length)
        kept = {*ranked[: tuning.RUNNERS_UP if self.sample.resolution else 1], *front(ranked)}
        distinct = {form(fit.equation): fit for fit in reversed(ranked) if fit in kept}
        return sorted(distinct.values(), key=length)

    def results(self) -> list[Sum]:
        """The exact equation if there is one, and otherwise the best of each size."""
        return [fit.equation for fit in ([self.exact] if self.exact else front(self.fits))]

    def snapped(self, fit: Fit) -> Fit:
        """Converge, fix the gauge, and snap and prune as far as a misfit of this size allows."""
        objective, budget = self.objective, self.budget
        fit = budget.fit(fit.program, objective, 40, 0.003 * self._share(fit.loss))
        fit = budget.fit(self._plain(fit.equation), objective, 2)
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

    def _plain(self, equation: Sum) -> Sum:
        return normalise(with_small_phases(equation, self.problem.limits.functions), self.objective)

    def _take(self, bred: Sum) -> None:
        self.budget.spent += tuning.WORK_PER_SNAP
        self._file(self.budget.fit(self._plain(bred), self.objective, 8))

    def _file(self, fit: Fit) -> None:
        rows = self.objective.rows
        if not (len(fit.program.nodes) and fit.loss < math.inf) or fit.free >= rows - 1:
            return
        if not (fit.is_exact and fit.free + SPARE_ROWS <= rows):
            self.fits.append(fit)
            return
        self.fits.append(fit := min(self.snapped(fit), fit, key=lambda own: not own.is_exact))
        if self.exact and fit.size >= self.exact.size:
            return
        self.exact, self.is_law = fit, self.is_law or is_well_determined(fit)
        if "contractions" not in self.problem.without:
            for shorter in contractions(fit.equation, self.objective):
                self.offer(shorter)

    def _spare_work(self) -> float:
        """For finding a shorter way to write the exact equation."""
        size = self.exact.size if self.exact else 0.0
        return tuning.WORK_PER_SPARE_NAT * max(size - tuning.SMALL_SIZE, 0)

    def _groups(self, surrogate: Sum) -> list[Group]:
        rows = self.objective
        groups = [] if "groups" in self.problem.without else find_groups(surrogate, rows)
        if rows.dimensions is None:
            return groups
        pure = pure_groups(rows.dimensions, self.rng.permutation(rows.own).tolist())[0]
        compound = [tuple(map(int, group)) for group in pure if np.count_nonzero(group) > 1]
        balanced = [g for g in groups if not np.nan_to_num(g @ rows.dimensions[:-1]).any()]
        return list(dict.fromkeys([*balanced, *compound, *groups]))[:MOST_GROUPS]

    def _share(self, loss: float) -> float:
        """How much of a loss is misfit, and not noise."""
        misfit = max(loss - self.sample.noise_loss, 0.0) + max(self.sample.resolution, EXACT_LOSS)
        return min(misfit / max(loss, EXACT_LOSS), 1.0)
