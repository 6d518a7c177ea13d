"""What a round tries before its main search: the table through links, in other terms, or peeled."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from lawsmith.expression.structure import COS, EXP, LOG, SIN, Sum, Term, features, form
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.snapping import simplify
from lawsmith.search import tuning, viewpoints
from lawsmith.search.editing import with_free_scales
from lawsmith.search.enumeration import CLEAN_ROWS, MOST_INPUTS, NOISY_ROWS, Formulas
from lawsmith.search.explore import Explorer
from lawsmith.search.peeling import Peeler, trimmed
from lawsmith.search.phases import bilinear_waves, fast_waves
from lawsmith.search.problem import Problem
from lawsmith.search.reduction import reduction
from lawsmith.search.relations import quotient, root, variable_sets
from lawsmith.search.sampling import Sample
from lawsmith.search.seeds import IDENTITY, LINKS, REMAINDER_LINKS, Link, linked_seeds, plain_seeds
from lawsmith.search.shapes.round import Survey
from lawsmith.search.stand_ins import stand_ins
from lawsmith.search.views import UNIT, View, column, values_of

RELATED = ("y", "y²", "cos y", "sin y", "tan y", "exp y")  # The links whose relations are sought.
# A search with few functions meets fewer imitations.
FUNCTION_SETS: tuple[frozenset[int], ...] = (
    frozenset(),
    frozenset({EXP}),
    frozenset({EXP, LOG}),
    frozenset({SIN, COS}),
)


class Brief(NamedTuple):
    """What a round knows of the earlier ones."""

    number: int
    sample: Sample
    best: Sum
    front: tuple[Sum, ...]
    seeds: tuple[Sum, ...] = ()
    survey: Survey | None = None


def style_of(number: int, problem: Problem) -> tuning.Style:
    """A real power of an input that changes sign is seldom right, and imitates much."""
    style, rows = tuning.STYLES[number % len(tuning.STYLES)], problem.objective
    two_sided = sum(rows.signed[j] and rows.x[j].max() > 0 for j in rows.own)
    is_signed = 2 * two_sided >= len(rows.own) and "whole signed" not in problem.without
    return style._replace(whole=True) if is_signed and number % tuning.SIGNED_ROUNDS != 4 else style


class Detours:
    def __init__(self, problem: Problem, brief: Brief) -> None:
        self.problem, self.brief, self.rows = problem, brief, brief.sample.objective
        self.style, self.budget = style_of(brief.number, problem), Budget(problem.deadline)
        self.rng = np.random.default_rng([problem.seed, brief.number])
        self.links = [link for link in self._allowed(LINKS) if link.on(self.rows)]
        self.main = Explorer(problem, brief.sample, self.style, self.budget, self.rng)
        self.finds: list[Sum] = []  # Fitted to many rows, and so sure to see the judge.
        self._units = None if "units" in problem.without else reduction(self.rows, self.rng)

    def take(self) -> None:
        number, without, units = self.brief.number, self.problem.without, self._units
        is_clean = not self.brief.sample.resolution
        if is_clean and "relations" not in without:
            if 0 < number <= (tuning.RELATION_ROUNDS if units else 1):
                self._relate(units or View(), self.rows, tuning.FEW_COLUMNS)
            if number in tuning.WIDE_RELATION_ROUNDS:
                self._relate(self._base, self._many, tuning.MOST_COLUMNS, wide=True)
        turn, rest = divmod(number - tuning.FIRST_PEELING, tuning.ROUNDS_PER_PEELING)
        if is_clean and turn >= 0 and not rest:
            self._peel(turn)
        if number in tuning.WAVE_ROUNDS and len(self.rows.own) > 1 and "waves" not in without:
            self._waves()
        # A target that happens to lie in the range of an angle or a share is the better clue.
        others = sorted((k for k in self.links if k is not IDENTITY), key=lambda k: k.unitless)
        if number and others and "linked searches" not in without:
            search = partial(self._aside, seeds=[IDENTITY], work=tuning.SIDE_WORK)
            self._through(units or View(), others[(number - 1) % len(others)], search)
        if units:
            self._search(units, tuning.REDUCED_WORK if number else tuning.SIDE_WORK)
        if number > tuning.FIRST_LISTING and not is_clean and self.rows.rows < tuning.DOUBTED_ROWS:
            return  # So few rows would not tell what the rest finds from its imitations.
        turn, rest = divmod(number - tuning.FIRST_LISTING, tuning.ROUNDS_PER_LISTING)
        if turn >= 0 and not rest and "listing" not in without and not self.main.is_done:
            view = self._base if turn % 2 == 0 or len(self.rows.own) > MOST_INPUTS else View()
            link = others[turn // 3 % len(others)] if turn % 3 == 2 and others else IDENTITY
            self._through(view, link, self._listed)
        if (
            turn >= 0
            and rest
            and number > tuning.FIRST_VIEW
            and is_clean
            and "stand-ins" not in without
        ):
            self._shorten()
        if number >= tuning.FIRST_VIEW and "views" not in without and not self.main.is_done:
            view = self._view(number)
            if is_clean and "relations" not in without:
                self._relate(view, self._many, tuning.SOME_COLUMNS, plain=True)
            fewer = FUNCTION_SETS[self.rng.integers(len(FUNCTION_SETS))]
            self._search(view, tuning.VIEW_WORK, fewer if self.rng.random() < 0.6 else None)

    def seed(self, explorer: Explorer, ways: Sequence[Link], deep: bool) -> list[Sum]:
        grown: list[Sum] = []
        for equation in plain_seeds(explorer.objective):
            explorer.plant(equation)
        for link in ways:
            terms = tuning.DEEP_SEED_TERMS if deep and link.unitless else tuning.SHALLOW_SEED_TERMS
            terms -= self.style.whole
            for equation in linked_seeds(link, explorer.objective, terms, self.budget, self.rng):
                if explorer.is_done:
                    return grown
                grown += [equation] * explorer.offer(equation)
        return grown

    def _allowed(self, links: Iterable[Link]) -> list[Link]:
        limits, without = self.problem.limits, self.problem.without
        return [k for k in links if k.name not in without and limits.allows_functions(k.wrap(()))]

    @cached_property
    def _many(self) -> Objective:
        return self.problem.objective.plain().draw(tuning.DETOUR_ROWS, self.rng)

    @cached_property
    def _base(self) -> View:
        """The fewest quantities that the units or the best equation suggest."""
        if self._units or "groups" in self.problem.without:
            return self._units or View()
        groups = viewpoints.in_groups(self.brief.best, self.rows)
        views = [viewpoints.without_prefactor(self._many)]
        views += [groups] * (self.is_close or not views[0])
        return min(filter(None, views), key=lambda view: len(view.quantities or ()), default=View())

    @cached_property
    def is_close(self) -> bool:
        loss = Fit(self.brief.best, self.rows, 2).loss
        return bool(loss < max(tuning.CLOSE_LOSS, 2 * self.brief.sample.noise_loss))

    def _view(self, number: int) -> View:
        rows, rng, front = self.rows, self.rng, self.brief.front
        view = self._base if rng.random() < 0.75 else View()
        kind = tuning.VIEW_KINDS[(number - tuning.FIRST_VIEW) % len(tuning.VIEW_KINDS)]
        if kind == "level":
            return viewpoints.without_level(front, rows) or view
        kinds: dict[str, Callable[[], list[Sum]]] = {
            "groups": list,
            "sums": partial(viewpoints.shifted, view, rows, rng),
            "functions": partial(viewpoints.functions_of, view, rows, rng),
            "parts": partial(viewpoints.parts, front, rng),
        }
        for quantity in kinds[kind]()[: 1 + (len(rows.own) > 2 and rng.random() < 0.5)]:
            if self.problem.limits.allows_functions(quantity):
                view = viewpoints.with_quantity(view, rows, quantity, rng.random() < 0.5)
        return view

    def _through(
        self,
        view: View,
        link: Link,
        find: Callable[[Objective], Iterable[Sum]],
        rows: Objective | None = None,
    ) -> None:
        """Offer what is found for the link of the view's rows."""
        if self.main.is_done:
            return
        view = view if link.unitless or view.quantities is None or not view.scale.powers else View()
        seen = view.on(rows or self.rows)
        if not (seen and (linked := link.on(seen))):
            return
        for equation in find(linked):
            whole = view.expanded(link.sized(equation, seen), self.rows)
            if not self.main.offer(whole) and view.level:
                self.main.offer(trimmed(whole, self.rows, self.budget)[1])

    def _search(self, view: View, work: float, functions: frozenset[int] | None = None) -> None:
        seeds = [link for link in self.links if link.unitless]
        self._through(
            view, IDENTITY, partial(self._aside, seeds=seeds, work=work, functions=functions)
        )

    def _aside(
        self,
        rows: Objective,
        seeds: Sequence[Link],
        work: float,
        functions: frozenset[int] | None = None,
    ) -> list[Sum]:
        """A search of its own, since the main one would crowd its results out."""
        problem, limits = self.problem, self.problem.limits
        if functions is not None:
            problem = replace(
                problem, limits=replace(limits, functions=limits.functions & functions)
            )
        sample = self.brief.sample._replace(objective=rows)
        side = Explorer(problem, sample, self.style, self.budget, self.rng)
        self.seed(side, seeds, self.brief.number > 0 and len(seeds) == 1)
        side.explore(work, None)
        return side.results()

    def _waves(self) -> None:
        rows, best = self._many.draw(tuning.WAVE_ROWS, self.rng), self.brief.best
        start = Fit(best, rows, 2)
        if (
            self.main.is_done
            or SIN not in self.problem.limits.functions
            or start.loss < tuning.WAVE_LOSS * rows.variance
        ):
            return
        used = {rows.column_of(j) for j in features(best)}
        fits = [fit for fit in bilinear_waves(rows, sorted(used), self.budget) if fit.loss < np.inf]
        if fits and (fit := min(fits, key=lambda fit: fit.loss)).loss < 1.5 * start.loss:
            self.finds.append(simplify(fit).equation)
            self.main.offer(self.finds[-1])

    def _shorten(self) -> None:
        if not (self.is_close and (options := stand_ins(self.brief.best))):
            return
        part, replaced = options[min(self.rng.geometric(0.6), len(options)) - 1]
        view = View(tuple((column(j),) for j in features(part)))
        values = values_of(part, self.rows)
        if own := view.on(self.rows.with_target(values, 1 / (np.abs(values) + np.std(values)))):
            seeds = [link for link in self.links if link.unitless]
            for found in (*self._aside(own, seeds, tuning.SIDE_WORK), *self._listed(own)):
                fit = self.budget.fit(found, own, 8)
                if fit.loss < tuning.STAND_IN_LOSS * own.variance and not self.main.is_done:
                    shorter = replaced(view.expanded(fit.equation, self.rows))
                    self.main.offer(normalise(shorter, self.rows))

    def _listed(self, rows: Objective) -> Iterable[Sum]:
        if not 0 < len(rows.own) <= MOST_INPUTS:
            return
        sample = self.brief.sample
        few = rows.draw(NOISY_ROWS if sample.resolution else CLEAN_ROWS, self.rng)
        formulas = Formulas(few, self.problem.limits.functions, self.budget, self.rng)
        noise = sample.noise_loss * (rows.unit / few.unit) ** 2
        for found in (formulas.products, formulas.sums):
            for equation in found(noise, tuning.LISTED_PICKS):
                if self.main.is_done:
                    return
                yield equation
                if form(looser := with_free_scales(equation)) != form(equation):
                    yield looser

    def _relate(
        self, view: View, rows: Objective, columns: int, wide: bool = False, plain: bool = False
    ) -> None:
        """If `plain`, with no function of an input among the variables."""

        def relations(link: Link, linked: Objective) -> Iterable[Sum]:
            is_main = link.unitless
            sets = variable_sets(linked, self.problem.limits.functions, wide and is_main)
            for k, terms in enumerate(sets):
                count = columns if k < 2 and is_main else min(columns, tuning.SOME_COLUMNS)
                found = quotient(terms, linked, count, self.budget)
                if not found and link is IDENTITY and (wide or not k):
                    found = root(terms, linked, count, self.budget)
                yield from [found] if found else []
                if plain or self.main.is_done:
                    return

        for link in self._allowed(LINKS):
            if link.name in RELATED:
                self._through(view, link, partial(relations, link), rows)

    def _peel(self, turn: int) -> None:
        problem, main, many = self.problem, self.main, self._many
        if "peeling" in problem.without or main.is_done or many.rows < tuning.ROUND_ROWS:
            return
        best = Fit(self.brief.best, many, 2)
        if not turn and SIN in problem.limits.functions and "waves" not in problem.without:
            for wave in fast_waves(many, many.residuals(best.values), self.budget):
                main.offer((*self.brief.best, *wave))
        if self.is_close or len(many.own) < 2 or main.is_done:
            # A close fit has the plain terms already.
            plain = tuple(term for term in self.brief.best if not term.factors)
            if 0 < len(plain) < len(self.brief.best):
                self._search(View(None, UNIT, plain), tuning.SIDE_WORK)
            return
        if turn != 1 and not any(many.signed[j] for j in many.own):
            return  # Without signs there is seldom a pole or an edge, and seeds see the rest.
        peeler = Peeler(many, problem.limits.functions, self.budget, self.rng)
        views = peeler.views(self.brief.best, turn % 2 == 1)
        tried = []
        for view, link in product(views[: tuning.MOST_PEELINGS], self._allowed(REMAINDER_LINKS)):
            tried.append((*peeler.solved(view, link), view, link))
            if tried[-1][0] < 1e-12:
                break
        tried.sort(key=lambda each: each[0])
        for _, equation, view, link in tried[: tuning.PEELING_FINALISTS]:
            # With the plain terms nearer their true sizes, the remainder is plainer.
            forms = {term.powers for term in view.level if not term.factors}
            level = tuple(t for t in equation if t.powers in forms and not t.factors)
            rest = tuple(t for t in view.level if t.factors)
            main.offer(equation)
            if not main.is_done and link is not IDENTITY:
                main.offer(
                    peeler.solved(view._replace(level=level + rest), link)[1] or (Term(1.0),)
                )
        if not tried or main.is_done:
            return
        if turn < 2 and "relations" not in problem.without:
            self._relate(views[min(turn, len(views) - 1)], many, tuning.MOST_COLUMNS, plain=True)
        *_, view, link = tried[min(turn // 2, len(tried) - 1)]
        link = link if turn % 2 == 0 else IDENTITY
        search = partial(self._aside, seeds=[IDENTITY], work=tuning.VIEW_WORK)
        self._through(view, link, search, peeler.rows.draw(tuning.ROUND_ROWS, self.rng))
