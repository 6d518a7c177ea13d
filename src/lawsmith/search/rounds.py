"""One round of the search. It depends on its brief alone, so it can be played anywhere."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lawsmith.expression.constants import Exact
from lawsmith.expression.structure import COS, SIN, Sum, all_factors, features
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import description_length
from lawsmith.fitting.snapping import is_well_determined
from lawsmith.search import tuning
from lawsmith.search.explore import Explorer
from lawsmith.search.problem import Problem
from lawsmith.search.reduction import reduction, unit_seeds
from lawsmith.search.relations import relations
from lawsmith.search.sampling import Sample
from lawsmith.search.seeds import IDENTITY, LINKS, Link, bent_monomials, linked_seeds, plain_seeds
from lawsmith.search.shapes.round import Survey, shaped
from lawsmith.search.state import Outcome

# What `Problem.without` may name, beside the moves and the links.
RULES = (
    "linked searches",
    "sweep",
    "groups",
    "smoothing",
    "shapes",
    "origins",
    "units",
    "relations",
)
RELATED = ("y", "y²", "cos y", "sin y", "tan y", "exp y")  # The links whose relations are sought.


class Brief(NamedTuple):
    """What a round knows of the earlier ones."""

    number: int
    sample: Sample
    best: Sum
    front: tuple[Sum, ...]
    seeds: tuple[Sum, ...] = ()
    survey: Survey | None = None


def style_of(number: int) -> tuning.Style:
    return tuning.STYLES[number % len(tuning.STYLES)]


def play(problem: Problem, brief: Brief) -> Outcome:
    number, without, budget = brief.number, problem.without, Budget(problem.deadline)
    rng = np.random.default_rng([problem.seed, number])
    style, sample, rows = style_of(number), brief.sample, brief.sample.objective
    is_noisy = sample.resolution > 0
    links = [
        link
        for link in LINKS
        if link.name not in without and problem.limits.allows_functions(link.wrap(()))
    ]
    links = [link for link in links if link.on(rows)]
    main = Explorer(problem, sample, style, budget, rng)

    def seed(explorer: Explorer, ways: Sequence[Link], deep: bool) -> list[Sum]:
        grown: list[Sum] = []
        for equation in plain_seeds(explorer.objective):
            explorer.plant(equation)
        for link in ways:
            terms = tuning.DEEP_SEED_TERMS if deep and link.unitless else tuning.SHALLOW_SEED_TERMS
            for equation in linked_seeds(
                link, explorer.objective, terms - style.whole, budget, rng
            ):
                if explorer.is_done:
                    return grown
                grown += [equation] * explorer.offer(equation)
        return grown

    # A target that happens to lie in the range of an angle or a share is the better clue.
    others = sorted(
        (link for link in links if link is not IDENTITY), key=lambda link: link.unitless
    )
    fewer = None if "units" in without else reduction(rows, rng)

    def through(link: Link, find: Callable[[Objective], Iterable[Sum]]) -> None:
        """Offer what is found for the link's rows, among the units' groups if there are any."""
        own = fewer if fewer and (link.unitless or not fewer.monomial.any()) else None
        linked = None if main.is_done else link.on(rows.reduced(*own) if own else rows)
        for equation in map(link.wrap, find(linked) if linked else ()):
            main.offer(own.expanded(equation, rows) if own else normalise(equation, rows))

    def aside(linked: Objective, seeds: Sequence[Link], work: float) -> list[Sum]:
        """A search of its own, since the main one would crowd its results out."""
        side = Explorer(problem, sample._replace(objective=linked), style, budget, rng)
        seed(side, seeds, number > 0)
        side.explore(work, None)
        return side.results()

    for equation in () if number or "units" in without else unit_seeds(rows):
        main.offer(equation)
    is_due = 0 < number <= (tuning.RELATION_ROUNDS if fewer else 1)
    waves = [wave for wave in (COS, SIN) if wave in problem.limits.functions]
    for link in links if is_due and not is_noisy and "relations" not in without else ():
        if link.name in RELATED:
            through(link, partial(relations, waves=waves, budget=budget))
    if number and others and "linked searches" not in without:
        link = others[(number - 1) % len(others)]
        through(link, partial(aside, seeds=[IDENTITY], work=tuning.SIDE_WORK))
    if fewer:
        work = tuning.REDUCED_WORK if number else tuning.SIDE_WORK
        through(
            IDENTITY, partial(aside, seeds=[link for link in links if link.unitless], work=work)
        )
    for equation in brief.front if style.carries or is_noisy or not number else ():
        main.offer(equation)
    is_fresh = style.deep or not brief.seeds
    seeds = seed(main, links if is_fresh else [IDENTITY], style.deep)
    for equation in () if is_fresh else brief.seeds:
        main.offer(equation)
    work = min(
        tuning.FIRST_ROUND_WORK * tuning.ROUND_GROWTH ** min(number, 20), tuning.LONGEST_ROUND_WORK
    )
    main.explore(min(work, problem.effort * tuning.DEFAULT_WORK), brief.best)

    def length(fit: Fit) -> float:
        judged = problem.objective.rows if sample.hidden_loss else rows.rows
        return description_length(fit.loss + sample.hidden_loss, judged, fit.free, fit.structure)

    fits = sorted(main.archive.front(3 if is_noisy else 1), key=length)
    if number == 1 and problem.objective.rows < tuning.FEW_ROWS and "sweep" not in without:
        fits[:0] = _swept(problem, features(brief.best) or rows.varying, main)
    exact, is_law = main.exact and main.exact.fit, main.settled_at < math.inf
    shapes: list[Fit] = []
    if brief.survey and not (exact and _is_plainly_written(exact)):
        starts = [] if exact else [brief.best, *(fit.equation for fit in fits[:1])]
        shapes = shaped(problem, brief.survey, starts, budget, rng)
    if shapes and shapes[0].is_exact and shapes[0].free + tuning.SPARE_ROWS <= rows.rows:
        size = min(fit.structure + 4 * fit.free for fit in (shapes[0], exact or shapes[0]))
        if shapes[0].structure + 4 * shapes[0].free <= size and is_well_determined(shapes[0]):
            exact, is_law = shapes[0], True
    return Outcome(
        tuple(fit.equation for fit in fits),
        (exact.equation,) if exact else (),
        () if style.deep else tuple(seeds) * is_fresh,
        is_law,
        budget.spent,
        tuple(fit.equation for fit in shapes),
    )


def _is_plainly_written(exact: Fit) -> bool:
    """With an origin, or a fitted constant inside a function, it may be a shape in disguise."""
    inner = [term for factor in all_factors(exact.equation) for term in factor.argument]
    is_moved = set(features(tuple(inner))) & set(exact.objective.frame.origins)
    is_plain = not is_moved and all(type(term.coefficient) is Exact for term in inner)
    return is_plain and is_well_determined(exact)


def _swept(problem: Problem, inputs: Sequence[int], main: Explorer) -> list[Fit]:
    fits = [
        main.budget.fit(equation, main.objective)
        for equation in bent_monomials(inputs, main.objective)
        if problem.limits.allows_functions(equation) and not main.budget.is_late
    ]
    fits = sorted((fit for fit in fits if math.isfinite(fit.length)), key=lambda fit: fit.length)
    return [main.snapped(fit) for fit in fits[: tuning.CANDIDATES // 2]]
