"""The search: rounds on a few rows each, whose findings are judged in a fixed order."""

from collections.abc import Callable
from dataclasses import replace

from lawsmith.expression.program import of_equation
from lawsmith.expression.structure import features
from lawsmith.fitting.budget import watched
from lawsmith.fitting.dimensions import dimensioned
from lawsmith.fitting.families import NORMAL, POISSON
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.fitting.objective import Objective
from lawsmith.search.mirror import Mirror
from lawsmith.search.problem import Problem, Result
from lawsmith.search.readable import readable
from lawsmith.search.scheduler import Scheduler
from lawsmith.search.shapes.upright import upright
from lawsmith.search.state import State
from lawsmith.search.tuning import ROUND_ROWS
from lawsmith.search.workers import Workers

Keeper = Callable[[State], None]


def search(
    problem: Problem, state: State | None = None, jobs: int = 1, keep: Keeper = lambda _: None
) -> Result:
    """The equation with the shortest description. It is the same for any number of `jobs`.

    An unfinished `state` is finished, and a finished one gets `problem.effort` more. `keep` is
    given the state after each round.
    """
    state, first, limits = state or State(seed=problem.seed), problem.first, problem.limits
    with quiet_arithmetic(), watched():
        if first and settles(first, problem):
            return replace(first, state=state)
        is_fresh = not (state.starts or state.outcomes)
        mirror = Mirror.of(problem.objective, limits.constraints) if is_fresh else state.mirror
        rows = mirror.rows(problem.objective)
        rows = rows if "origins" in problem.without else rows.with_origins()
        if is_fresh:
            starts = (mirror.equation(first.equation, rows),) if first else ()
            state = replace(state, starts=starts, mirror=mirror)
        limits = replace(limits, constraints=mirror.constraints(limits.constraints))
        own = replace(problem, objective=rows, limits=limits, seed=state.seed, first=None)
        result = _in_rounds(own, state, jobs, keep)
        return _unmirrored(result, mirror, mirror.rows(rows)) if mirror else result


def settles(first: Result, problem: Problem) -> bool:
    """Whether an earlier stage leaves nothing to search for."""
    rows = problem.objective
    if not first.is_settled or problem.family or not problem.limits.allows(first.equation):
        return False
    if {j for j, _ in rows.absolute_zeros} & set(features(first.equation)) and first.equation[1:]:
        return False  # Its terms may be one, in kelvin.
    if (
        rows.dimensions is not None
        and dimensioned(first.equation, rows.dimensions)
        and not Fit(first.equation, rows.at_most(ROUND_ROWS), 0).is_exact
    ):
        return False
    return not problem.limits.constraints.broken_by(of_equation(first.equation), rows)


def _in_rounds(problem: Problem, state: State, jobs: int, keep: Keeper) -> Result:
    scheduler = Scheduler(problem, state)
    keep(state)
    with Workers(replace(problem, objective=scheduler.rows), jobs) as workers:
        while not (scheduler.is_over(state.earlier) or scheduler.budget.is_late):
            scheduler.report(state)
            outcome = workers.play(len(scheduler.costs), scheduler.plans)
            if not scheduler.budget.is_late:  # Otherwise the round was cut short.
                state = replace(state, outcomes=(*state.outcomes, outcome))
                keep(state)
            scheduler.merge(outcome)
    if scheduler.is_over(state.earlier) and len(scheduler.costs) == len(state.outcomes):
        state = replace(state, earlier=len(state.outcomes))
    return replace(scheduler.result(), state=state)


def _unmirrored(result: Result, mirror: Mirror, rows: Objective) -> Result:
    return replace(
        result,
        equation=upright(readable(mirror.equation(result.equation, rows), rows)),
        met=[mirror.equation(each, rows) for each in result.met],
        frame=rows.frame,
        family=NORMAL if mirror.target and result.family is POISSON else result.family,
    )
