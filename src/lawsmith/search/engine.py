"""The search: rounds on a few rows each, whose findings are judged in a fixed order."""

from collections.abc import Callable
from dataclasses import replace

from lawsmith.expression.defined import operator_of
from lawsmith.expression.operators import CODES, SEARCHED
from lawsmith.expression.program import of_equation
from lawsmith.expression.structure import features
from lawsmith.fitting.budget import watched
from lawsmith.fitting.dimensions import dimensioned
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.search.problem import Problem, Result
from lawsmith.search.standing import Standing
from lawsmith.search.state import State
from lawsmith.search.tuning import ROUND_ROWS
from lawsmith.search.workers import Players


def search(
    problem: Problem,
    state: State | None = None,
    jobs: int = 1,
    keep: Callable[[State], None] = lambda _: None,
) -> Result:
    """The equation with the shortest description. It is the same for any number of `jobs`.

    An unfinished `state` is finished, and a finished one gets `problem.effort` more. `keep` is
    given the state after each round.
    """
    state = checked(problem, state)
    with quiet_arithmetic(), watched():
        if problem.first and settles(problem.first, problem):
            return replace(problem.first, state=state)
        if "origins" not in problem.without:
            problem = replace(problem, objective=problem.objective.with_origins())
        standing = Standing(replace(problem, seed=state.seed, first=None), state)
        keep(state)
        with Players(replace(standing.problem, objective=standing.rows), jobs) as players:
            while not (standing.is_over(state.earlier) or standing.budget.is_late):
                standing.report(state.earlier)
                outcome = players.play(len(standing.costs), standing.briefs)
                if not standing.budget.is_late:  # Otherwise the round was cut short.
                    state = replace(state, outcomes=(*state.outcomes, outcome))
                    keep(state)
                standing.merge(outcome)
        if standing.is_over(state.earlier) and len(standing.costs) == len(state.outcomes):
            state = replace(state, earlier=len(state.outcomes))
        return replace(standing.result(), state=state)


def settles(first: Result, problem: Problem) -> bool:
    """Whether an earlier stage leaves nothing to search for."""
    rows = problem.objective
    if not first.is_settled or problem.family:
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


def checked(problem: Problem, state: State | None) -> State:
    """A fresh state, or the given one if it is of this problem."""
    names = sorted(name for name in SEARCHED if CODES[name] in problem.limits.functions)
    names += [operator_of(code).name for code in problem.limits.defined]
    names += [probes.words for probes in problem.limits.constraints.probes]
    subject = f"{problem.fingerprint} {','.join(names)} {problem.limits.max_complexity}"
    if state is None:
        return State(subject, problem.seed, (problem.first.equation,) if problem.first else ())
    if state.subject != subject:
        same_rows = state.subject.split(" ")[0] == problem.fingerprint
        other = "functions, size or constraints" if same_rows else "rows, columns or noise"
        raise ValueError(f"The earlier search had other {other}, so it cannot go on. Start afresh.")
    return state
