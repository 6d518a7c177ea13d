"""The search: rounds on a few rows each, whose findings are judged in a fixed order."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lawsmith.expression.constants import Exact
from lawsmith.expression.operators import OPERATORS
from lawsmith.expression.program import Program
from lawsmith.expression.structure import Sum, Term
from lawsmith.fitting.budget import Budget, watched
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.fitting.noise import exact_on, has_pattern, likeliest_floor
from lawsmith.fitting.objective import SELECTION_ROWS, Objective
from lawsmith.fitting.snapping import snap_coefficients
from lawsmith.search import tuning
from lawsmith.search.problem import Problem, Result
from lawsmith.search.readable import readable
from lawsmith.search.rounds import Brief, style_of
from lawsmith.search.sampling import Smoothed, clean_sample
from lawsmith.search.selection import Judge
from lawsmith.search.state import Outcome, State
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
    if problem.first and problem.first.is_settled:
        return replace(problem.first, state=state)
    with quiet_arithmetic(), watched():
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


def checked(problem: Problem, state: State | None) -> State:
    """A fresh state, or the given one if it is of this problem."""
    names = sorted(OPERATORS[code].name for code in problem.limits.functions)
    subject = f"{problem.fingerprint} {','.join(names)} {problem.limits.max_complexity}"
    if state is None:
        return State(subject, problem.seed, (problem.first.equation,) if problem.first else ())
    if state.subject != subject:
        same_rows = state.subject.split(" ")[0] == problem.fingerprint
        other = "functions or size" if same_rows else "rows, columns or noise"
        raise ValueError(f"The earlier search had other {other}, so it cannot go on. Start afresh.")
    return state


class Standing:
    """What the rounds so far add up to. It is rebuilt from a state by merging them again."""

    def __init__(self, problem: Problem, state: State) -> None:
        self.problem, self.budget = problem, Budget()
        rng = np.random.default_rng(problem.seed)
        self.rows = problem.objective.draw(SELECTION_ROWS, rng)
        self._few = np.sort(rng.permutation(self.rows.rows)[: tuning.JUDGED_ROWS])
        self.judge = Judge(self.rows.take(self._few), problem.limits, self.budget)
        self.judge.consider([(Term(1.0),), *state.starts])
        self.best = self.judge.best()
        self.exact: Fit | None = None
        self.is_settled = not self.rows.varying or Fit((Term(1.0),), problem.objective).is_exact
        self.costs: list[float] = []  # The work of each round.
        self.briefs: list[Brief] = []
        self._seeds: tuple[Sum, ...] = ()
        self._smoothed: Smoothed | None = None  # Once it is clear which part is noise.
        self._floor: float | None = None  # The quantile of relative noise.
        self._series_until = math.inf
        # Once only noise is left: the rounds that the best has stood, and those that it must.
        self._quiet, self._patience = 0, math.inf
        if not self.is_settled:
            self._patience = _patience(self.best) if self._weigh() else math.inf
            self._brief(state.starts)
        for outcome in state.outcomes:
            self.merge(outcome)
        self.budget.deadline = problem.deadline or math.inf

    def is_over(self, earlier: int) -> bool:
        effort, rounds = self.problem.effort, len(self.costs) - earlier
        quiet = min(self._quiet, rounds)
        return (
            self.is_settled
            or sum(self.costs[earlier:]) >= effort * min(tuning.DEFAULT_WORK, self._series_until)
            or (rounds > 0 and quiet + 1 >= (self._patience + 1) * max(effort, 1))
        )

    def report(self, earlier: int) -> None:
        if progress := self.budget.watcher.progress:
            share = sum(self.costs[earlier:]) / (self.problem.effort * tuning.DEFAULT_WORK)
            progress(self.best.equation, min(share, 1.0))

    def merge(self, outcome: Outcome) -> None:
        self.costs.append(outcome.work + tuning.WORK_PER_MERGE)
        self._seeds = outcome.seeds or self._seeds
        self.judge.remember(outcome.front)
        if self.is_settled or (outcome.exact and self._confirm(outcome)):
            return
        self.judge.consider(outcome.front[: tuning.CANDIDATES])
        previous, self.best = self.best, self.judge.best()
        has_gained = self.best.length < previous.length - 1
        is_noise = self._patience < math.inf
        if (has_gained or not (is_noise or self.costs[1:])) and not self.budget.is_late:
            is_noise = self._weigh()
        self._quiet = self._quiet + 1 if is_noise and not has_gained else 0
        self._patience = _patience(self.best) if is_noise else math.inf
        self._brief(tuple(self.judge.front()))

    def _brief(self, front: tuple[Sum, ...]) -> None:
        """The rounds that need to know no more than is known now."""
        while (number := len(self.briefs)) - _lag(number) < len(self.costs) or not number:
            rng, style = np.random.default_rng([self.problem.seed, number, 1]), style_of(number)
            sample = (
                self._smoothed.sample(rng)
                if self._smoothed
                else clean_sample(self.rows, style, rng)
            )
            self.briefs.append(Brief(number, sample, self.best.equation, front, self._seeds))

    def result(self) -> Result:
        if self.exact:
            fit = snap_coefficients(self.exact)
        else:
            if self.judge.objective.rows < self.rows.rows and not self.budget.is_late:
                self.judge.reweigh(self.rows)
            fit = self.judge.finish(self.problem.objective, self._floor)
        worded = readable(fit.equation, fit.objective)
        equation = worded if self.problem.limits.allows(worded) else fit.equation
        floor = (
            self.problem.objective.noise_floor
            if self.rows.noise_is_given
            else fit.objective.noise_floor
        )
        return Result(equation, floor, list(self.judge.met.values()), self.is_settled)

    def _confirm(self, outcome: Outcome) -> bool:
        """Whether the round's exact equation is exact on every row too, and ends the search."""
        few = Fit(outcome.exact[0], self.rows.take(self._few).tempered(0.5), 5)
        if not few.is_exact:
            return False
        judge = Judge(few.objective, self.problem.limits, self.budget)
        fit = exact_on(judge.simplified(few), self.problem.objective)
        if fit is None or not judge.allows(snap_coefficients(fit)):
            return False
        if not outcome.is_law:  # A series can reach rounding error too. Look a while for its sum.
            fit = min([fit, self.exact or fit], key=lambda each: each.structure + 5 * each.free)
            self._series_until = min(self._series_until, 2 * sum(self.costs) + tuning.SERIES_WORK)
        self.exact, self.is_settled = fit, outcome.is_law
        return outcome.is_law

    def _weigh(self) -> bool:
        """Whether only noise is left. If it is much of what is left, judge and smooth every row."""
        weighted, floor = likeliest_floor(self.best, self.rows.take(self._few))
        smooths, self._smoothed = "smoothing" not in self.problem.without, None
        if weighted.is_exact or not math.isfinite(weighted.loss):
            return False
        is_noise = _is_noise(weighted.program, weighted.objective)
        if not is_noise:  # Most laws fall in the first round, which spares them this.
            if not (self.costs and smooths and self.rows.rows > tuning.FEW_ROWS):
                return False
            if not _is_noise(weighted.program, weighted.objective, tuning.WEAK_PATTERN):
                return False
            if not _is_noise(weighted.program, Smoothed([weighted], tuning.MANY_BENDS).taken_out):
                return False
        rows, before = self.rows, self.judge.objective
        if floor is not None:
            rows = rows.tempered(floor, rows.values(weighted.program))
        if rows.rows > before.rows or not np.allclose(rows.weights, before.weights, 0.1, 0):
            self.judge.reweigh(rows)
            self.best, self._floor = self.judge.best(), floor
        leaders = [self.best, *self.judge.leaders(tuning.SMOOTHING_LEADERS)]
        self._smoothed = Smoothed(leaders, 0 if is_noise else tuning.MANY_BENDS, smooths)
        return is_noise


def _is_noise(program: Program, objective: Objective, least: float = tuning.LEAST_PATTERN) -> bool:
    return not has_pattern(program, objective, tuning.FALSE_ALARMS, least)


def _patience(best: Fit) -> float:
    """The rounds for which an equation that leaves only noise must stay the best."""
    snapped = snap_coefficients(best, margin=0)
    has_scale = all(type(term.coefficient) is not Exact for term in snapped.equation)
    rounds = best.structure // tuning.NATS_PER_QUIET_ROUND
    rounds += tuning.ROUNDS_PER_FREE_CONSTANT * max(snapped.free - has_scale, 0)
    rounds += tuning.LOUD_ROUNDS * (best.loss > tuning.LOUD_LOSS)
    is_small = best.objective.rows < tuning.FEW_ROWS
    return (rounds + 1) * tuning.FEW_ROWS_PATIENCE if is_small else rounds


def _lag(number: int) -> int:
    """Round `number` knows of the rounds up to this many before it."""
    return min(number, max(2, number // tuning.ROUNDS_PER_LAG + 1), tuning.LONGEST_LAG)
