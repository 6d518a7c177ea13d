"""What the rounds so far add up to: the best equation, its noise, and the next rounds' plans."""

import math
from collections.abc import Sequence

import numpy as np

from lawsmith.arrays import norm
from lawsmith.expression.constants import Exact
from lawsmith.expression.program import Program, of_equation
from lawsmith.expression.structure import Sum, Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.gauge import with_plain_scales
from lawsmith.fitting.leaderboard import front
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import (
    ROBUST_ROWS,
    NoiseModel,
    chance_of_gain,
    exact_on,
    has_bad_rows,
    likeliest_noise,
    refit_of,
)
from lawsmith.fitting.objective import SELECTION_ROWS, Objective
from lawsmith.fitting.patterns import find_pattern, is_rough
from lawsmith.fitting.prior import is_shaped
from lawsmith.fitting.score import TERM_COST
from lawsmith.fitting.snapping import snap_coefficients
from lawsmith.search import styles, tuning
from lawsmith.search.problem import Problem, Result
from lawsmith.search.readable import readable
from lawsmith.search.regression import Regression, better_regression
from lawsmith.search.round import Plan
from lawsmith.search.sampling import Smoothed, clean_sample
from lawsmith.search.selection import Selector
from lawsmith.search.shapes.steps import with_placed_steps
from lawsmith.search.shapes.survey import Survey, plane
from lawsmith.search.shapes.upright import upright
from lawsmith.search.shares import Shares
from lawsmith.search.state import Outcome, State


class Scheduler:
    """It is rebuilt from a state by merging the rounds again."""

    def __init__(self, problem: Problem, state: State) -> None:
        self.problem, self.budget = problem, Budget()
        rng = np.random.default_rng(problem.seed)
        self.rows = problem.objective.draw(SELECTION_ROWS, rng)
        self._few = np.sort(rng.permutation(self.rows.rows)[: tuning.JUDGED_ROWS])
        price = problem.outlier_price if self.rows.rows <= ROBUST_ROWS else math.inf
        self._noise = NoiseModel(None, problem.family or NORMAL, price)
        judged = self.rows.take(self._few).under(problem.family or NORMAL, price)
        self.selector = Selector(judged, problem.limits, self.budget)
        self.selector.consider([(Term(1.0),), *state.starts])
        self.best = self.selector.best()
        self.exact: Fit | None = None
        self.is_settled = not self.rows.varying or Fit((Term(1.0),), problem.objective).is_exact
        self.costs: list[float] = []  # The work of each round.
        self.plans: list[Plan] = []
        self._shares = Shares(problem.without)
        self._smoothed: Smoothed | None = None  # Once it is clear which part is noise.
        self._surveyed: list[NoiseModel] = []  # The noise under which shapes began afresh.
        self._series_until, self._next_survey = math.inf, 0.0
        # Once only noise is left: the rounds that the best has stood, and those that it must.
        self._quiet, self._patience = 0.0, math.inf
        if not self.is_settled:
            self._patience = self._wait() if self._weigh() else math.inf
            self._plan(state.starts)
        for outcome in state.outcomes:
            self.merge(outcome)
        self.budget.deadline = problem.deadline or math.inf

    def is_over(self, earlier: int) -> bool:
        effort, rounds = self.problem.effort, len(self.costs) - earlier
        quiet = min(self._quiet, rounds)
        return (
            self.is_settled
            or sum(self.costs[earlier:]) >= effort * self._work
            or (rounds > 0 and quiet + 1 >= (self._patience + 1) * max(effort, 1))
        )

    @property
    def _work(self) -> float:
        """The budget at an effort of 1, by what the best equation leaves."""
        left = self.best.loss / (self.best.objective.variance or 1)
        if self._patience < math.inf:
            work = tuning.LAWLESS_WORK if left > tuning.LAWLESS_SHARE else tuning.DEFAULT_WORK
        else:
            work = tuning.PROMISING_WORK if left < tuning.PROMISING_SHARE else tuning.DEFAULT_WORK
        return min(work, self._series_until)

    def report(self, state: State) -> None:
        if progress := self.budget.watcher.progress:
            share = sum(self.costs[state.earlier :]) / (self.problem.effort * self._work)
            rows = state.mirror.rows(self.best.objective)
            progress(Fit(state.mirror.equation(self.best.equation, rows), rows, 0), min(share, 1.0))

    def merge(self, outcome: Outcome) -> None:
        if len(self.costs) < len(self.plans):
            self._shares.settle(self.plans[len(self.costs)].turns.keys(), outcome.accounts)
        self.costs.append(outcome.work + tuning.WORK_PER_MERGE)
        self.selector.remember([*outcome.front, *outcome.shaped])
        if self.is_settled or (outcome.exact and self._confirm(outcome)):
            return
        self.selector.consider([*outcome.shaped, *outcome.front[: tuning.CANDIDATES]])
        previous, self.best = self.best, self.selector.best()
        has_gained = self.best.length < previous.length - 1
        is_noise = self._patience < math.inf
        # An equation that is poor under this noise may be the best under another.
        others = outcome.shaped if self.rows.rows <= ROBUST_ROWS else ()
        if (has_gained or others or not (is_noise or self.costs[1:])) and not self.budget.is_late:
            before, is_noise = self._noise, self._weigh(others)
            has_gained |= bool(others) and before != self._noise
        self._quiet = (
            self._quiet + min(outcome.work / tuning.QUIET_WORK, 1)
            if is_noise and not has_gained
            else 0
        )
        self._patience = self._wait() if is_noise else math.inf
        self._plan(tuple(fit.equation for fit in front(self.selector.board)))

    def _plan(self, starts: tuple[Sum, ...]) -> None:
        """The rounds that need to know no more than is known now."""
        while (number := len(self.plans)) - _lag(number) < len(self.costs) or not number:
            rng = np.random.default_rng([self.problem.seed, number, 1])
            style = styles.style_of(number)
            rows = self.rows
            if number % 2 and self.best.kept is not None and self.best.objective.rows == rows.rows:
                rows = rows.take(np.flatnonzero(self.best.kept))
            # Smoothing would take a fast wave or a pole out with the noise.
            is_raw = not self._smoothed or (number == tuning.RAW_ROUND and self._is_rough())
            sample = clean_sample(rows, style, rng) if is_raw else self._smoothed.sample(rng)  # type: ignore[union-attr]
            work = sum(self.costs) + sum(map(tuning.round_work, range(len(self.costs), number)))
            due = self._survey(work, rng), self._shares.due(work)
            self.plans.append(Plan(number, sample, self.best.equation, starts, *due))

    def _survey(self, work: float, rng: np.random.Generator) -> Survey | None:
        """Shapes begin afresh whenever the noise looks different, and add to the best at times."""
        rows, columns = self.selector.objective, len(self.rows.own)
        is_small = self.rows.rows <= tuning.SMALL_ROWS
        wait = tuning.FIRST_SURVEY[min(columns, len(tuning.FIRST_SURVEY)) - 1][not is_small]
        if (work < wait and not self.problem.limits.defined) or "shapes" in self.problem.without:
            return None
        afresh = self._noise not in self._surveyed and len(self._surveyed) < (
            tuning.MOST_SURVEYS if columns == 1 else tuning.MOST_WIDE_SURVEYS
        )
        if not afresh and work < self._next_survey:
            return None
        self._surveyed += [self._noise] * afresh
        self._next_survey = work + tuning.WORK_PER_SURVEY
        count = max(min(tuning.SHAPE_ROWS, tuning.SHAPE_CELLS // columns), tuning.FEW_ROWS)
        return Survey(rows.draw(count, rng).under(rows.family, self.problem.outlier_price), afresh)

    def _is_rough(self) -> bool:
        return is_rough(self.best.objective, self.best.values)

    def _wait(self) -> float:
        """The rounds for which an equation that leaves only noise must stay the best."""
        best, snapped = self.best, snap_coefficients(self.best, margin=0)
        has_scale = all(type(term.coefficient) is not Exact for term in snapped.equation)
        rounds = max(best.structure - tuning.PLAIN_NATS, 0) // tuning.NATS_PER_QUIET_ROUND
        rounds += tuning.ROUNDS_PER_FREE_CONSTANT * max(snapped.free - has_scale, 0)
        rounds += tuning.LOUD_ROUNDS * (best.loss > tuning.LOUD_LOSS)
        rounds += tuning.ROUGH_ROUNDS * self._is_rough()
        rounds += tuning.SIGNED_ROUNDS * (any(self.rows.signed) and best.loss > tuning.LOUD_LOSS)
        if best.objective.rows < tuning.FEW_ROWS:
            rounds = (rounds + 1) * tuning.FEW_ROWS_PATIENCE
        if best.objective.rows <= tuning.SMALL_ROWS:
            most = tuning.SMALL_TABLE_PATIENCE.get(len(self.rows.own), rounds)
            if best.objective.rows >= tuning.DOUBTED_ROWS and not is_shaped(best.equation):
                most += tuning.UNUSUAL_ROUNDS
                rounds += tuning.UNUSUAL_ROUNDS * (
                    best.free > 2 or len(best.equation) > 1 or snapped.free > 1
                )
            return min(rounds, most + tuning.UNSHAPED_ROUNDS * (not is_shaped(best.equation)))
        return rounds

    def result(self) -> Result:
        every_row, choice = self.problem.objective, math.inf
        if self.exact:
            plainer = Fit(with_plain_scales(self.exact.equation), self.exact.objective, 2)
            fit = snap_coefficients(with_placed_steps(plainer if plainer.is_exact else self.exact))
        else:
            if self.selector.objective.rows < self.rows.rows and not self.budget.is_late:
                self.selector.reweigh(self._noise.on(self.rows, self.best.program))
            fit = self.selector.finish(every_row, self._noise)
            rows, price = fit.objective, self.problem.outlier_price
            if (
                self._patience < math.inf
                and rows.outlier_price > price
                and has_bad_rows(fit, price)
            ):
                fit = Fit(fit.program, rows.under(rows.family, price))
            choice = fit.structure
            if rival := self._regression(fit):
                return Result(
                    rival.equation,
                    every_row.noise_floor,
                    [*self.selector.met.values()],
                    frame=rows.frame,
                    choice_cost=rival.choice_cost,
                    held_out_share=rival.held_out_share,
                )
            if flat := self._plane(fit):
                fit, choice = flat, 0.0
        worded, rows = upright(readable(fit.equation, fit.objective)), fit.objective
        return Result(
            worded if self.problem.limits.allows(worded) else fit.equation,
            every_row.noise_floor if self.rows.noise_is_given else rows.noise_floor,
            list(self.selector.met.values()),
            self.is_settled,
            frame=rows.frame,
            family=rows.family,
            outlier_price=rows.outlier_price,
            choice_cost=choice,
            contradicted=None if self.exact else self.selector.contradicted(fit),
        )

    def _regression(self, best: Fit) -> Regression | None:
        problem, budget = self.problem, self.budget
        # On so many rows, a slight effect would have paid for its own term.
        is_sure = self._patience < math.inf and self.rows.rows > tuning.JUDGED_ROWS
        is_barred = problem.family or problem.limits.constraints or "regression" in problem.without
        if is_sure or is_barred or budget.watcher.interrupted:
            return None
        return better_regression(best, self.rows, problem.limits, extends=not budget.is_late)

    def _plane(self, best: Fit) -> Fit | None:
        """Many weak effects may beat the mean together, though none pays for its own term."""
        rows = best.objective
        if not 1 <= len(rows.own) < rows.rows / 4 or best.kept is not None or self.budget.is_late:
            return None
        if _chance(best) * math.exp(min(best.structure - TERM_COST, 500)) < tuning.PLANE_CHANCE:
            return None
        fit = plane(rows.under(rows.family))
        return fit if _chance(fit) < tuning.PLANE_CHANCE and self.selector.allows(fit) else None

    def _confirm(self, outcome: Outcome) -> bool:
        """Whether the round's exact equation is exact on every row too, and ends the search."""
        few = Fit(outcome.exact[0], self.rows.take(self._few).tempered(0.5), 5)
        if not few.is_exact:
            return False
        selector = Selector(few.objective, self.problem.limits, self.budget)
        fit = exact_on(selector.simplified(few), self.problem.objective)
        if fit is None or not selector.allows(snap_coefficients(fit)):
            self.selector.consider(outcome.exact if self.problem.limits.constraints else ())
            return False
        if not outcome.is_law:  # A series can reach rounding error too. Look a while for its sum.
            fit = min([fit, self.exact or fit], key=lambda each: each.structure + 5 * each.free)
            self._series_until = min(self._series_until, 2 * sum(self.costs) + tuning.SERIES_WORK)
        self.exact, self.is_settled = fit, outcome.is_law
        return outcome.is_law

    def _weigh(self, others: Sequence[Sum] = ()) -> bool:
        """Whether only noise is left. If it is much of what is left, judge and smooth every row."""
        problem, few = self.problem, self.rows.take(self._few)
        fits = [refit_of(own, few) for own in (self.best.program, *map(of_equation, others))]
        weighted, noise = likeliest_noise(fits, few, problem.family, problem.outlier_price)
        if others and not self.selector.allows(weighted):
            weighted, noise = likeliest_noise(fits[:1], few, problem.family, problem.outlier_price)
        smooths, self._smoothed = "smoothing" not in problem.without, None
        if (weighted.is_exact and weighted.kept is None) or not math.isfinite(weighted.loss):
            return False
        is_noise = _is_noise(weighted.program, weighted.objective)
        # Most laws fall in the first round, which spares them the smoothing.
        is_faint = is_noise or bool(
            self.costs
            and smooths
            and self.rows.rows > tuning.FEW_ROWS
            and _is_noise(weighted.program, weighted.objective, tuning.WEAK_PATTERN)
            and _is_noise(weighted.program, _smoothed([weighted], tuning.MANY_BENDS).taken_out)
        )
        if not (is_faint or others or noise.outlier_price != self._noise.outlier_price):
            return False
        rows, before = noise.on(self.rows, weighted.program), self.selector.objective
        is_other = rows.rows > before.rows or noise[1:] != self._noise[1:]
        if is_other or not np.allclose(rows.weights, before.weights, 0.1, 0):
            self.selector.reweigh(rows, [weighted.equation, *others])
            self.best, self._noise = self.selector.best(), noise
        if is_faint:
            leaders = [self.best, *self.selector.board.ranked(tuning.SMOOTHING_LEADERS)]
            self._smoothed = _smoothed(leaders, 0 if is_noise else tuning.MANY_BENDS, smooths)
        return is_noise


def _smoothed(leaders: Sequence[Fit], bends: int, smooth: bool = True) -> Smoothed:
    """A round fits by plain least squares, so it gets the best fit's weights and good rows."""
    if not leaders[0].objective.is_plain:
        rows = leaders[0].frozen()
        leaders = [Fit(fit.program, rows, 0) for fit in leaders]
    return Smoothed(leaders, bends, smooth)


def _chance(fit: Fit) -> float:
    return chance_of_gain(fit.objective, norm(fit.objective.misses(fit.values)), fit.free)


def _is_noise(program: Program, objective: Objective, least: float = tuning.LEAST_PATTERN) -> bool:
    return not find_pattern(program, objective, tuning.FALSE_ALARMS, least)


def _lag(number: int) -> int:
    """Round `number` knows of the rounds up to this many before it."""
    return min(
        number,
        max(2, min(number - 1, tuning.SHORTEST_LAG), number // tuning.ROUNDS_PER_LAG + 1),
        tuning.LONGEST_LAG,
    )
