"""One round of the search. It depends on its plan alone, so it can be played anywhere."""

import math
from collections.abc import Sequence

from lawsmith.expression.constants import Exact
from lawsmith.expression.structure import all_factors, features
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.snapping import is_well_determined
from lawsmith.search import tuning
from lawsmith.search.explore import Explorer
from lawsmith.search.population.members import SPARE_ROWS
from lawsmith.search.problem import Problem
from lawsmith.search.proposers import PROPOSERS
from lawsmith.search.round import Plan, Round
from lawsmith.search.seeds import bent_monomials
from lawsmith.search.shapes.survey import shaped
from lawsmith.search.state import Account, Outcome
from lawsmith.search.unit_groups import unit_seeds

# What `Problem.without` may name, beside the proposers, the moves and the links.
RULES = ("sweep", "groups", "smoothing", "shapes", "origins", "units", "contractions", "regression")


def play(problem: Problem, plan: Plan) -> Outcome:
    number, without, round = plan.number, problem.without, Round(problem, plan)
    main, style, budget, rng = round.main, round.style, round.budget, round.rng
    rows, is_noisy = round.rows, not round.is_clean
    for equation in () if number or "units" in without else unit_seeds(rows):
        main.offer(equation)
    accounts = [_turn(round, *due) for due in plan.turns.items() if not main.is_done]
    for equation in plan.front if style.carries or is_noisy or not number else ():
        main.offer(equation)
    round.seed(main, [] if number else round.links, False)
    main.explore(min(tuning.round_work(number), problem.effort * tuning.DEFAULT_WORK), plan.best)
    fits = main.front()
    if number == 1 and problem.objective.rows < tuning.FEW_ROWS and "sweep" not in without:
        fits[:0] = _swept(problem, features(plan.best) or rows.varying, main)
    exact, is_law = main.exact, main.is_law
    shapes: list[Fit] = []
    is_imitated = not (is_noisy or exact) and len(rows.own) > 1 and round.is_close
    if plan.survey and not is_imitated and not (exact and _is_plainly_written(exact)):
        # Shapes that are added to a close fit only imitate what it lacks.
        starts = (
            []
            if exact or (round.is_close and not is_noisy)
            else [plan.best, *(fit.equation for fit in fits[:1])]
        )
        shapes = shaped(problem, plan.survey, starts, budget, rng)
    if shapes and shapes[0].is_exact and shapes[0].free + SPARE_ROWS <= rows.rows:
        size = min(fit.structure + 4 * fit.free for fit in (shapes[0], exact or shapes[0]))
        if shapes[0].structure + 4 * shapes[0].free <= size and is_well_determined(shapes[0]):
            exact, is_law = shapes[0], True
    return Outcome(
        (*round.finalists, *(fit.equation for fit in fits)),
        (exact.equation,) if exact else (),
        is_law,
        budget.spent,
        tuple(fit.equation for fit in shapes),
        tuple(account for account in accounts if account.work),
    )


def _turn(round: Round, name: str, turn: int) -> Account:
    main, work, known = round.main, round.budget.spent, len(round.main.fits)
    for equation in PROPOSERS[name].propose(round, turn):
        main.offer(equation)
    work, best = round.budget.spent - work, Fit(round.plan.best, round.rows, 2)
    return Account(name, work, any(fit.length < best.length - 1 for fit in main.fits[known:]))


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
