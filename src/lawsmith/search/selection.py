"""Judge candidate equations on many rows, and choose one."""

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np

from lawsmith.expression.formula import values
from lawsmith.expression.structure import Sum, Term, features, form
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.leaderboard import Leaderboard
from lawsmith.fitting.least_squares import Fit, shortest
from lawsmith.fitting.noise import AS_GIVEN, NoiseModel
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.patterns import find_pattern
from lawsmith.fitting.snapping import (
    COINCIDENCE_MARGIN,
    simplify,
    snap,
    snap_coefficients,
    structural_options,
)
from lawsmith.search import tuning
from lawsmith.search.editing import freed, loosened, with_small_phases
from lawsmith.search.problem import Limits
from lawsmith.search.shapes.steps import with_placed_steps


class Selector:
    """Keeps a leaderboard of equations that are fitted to one objective."""

    def __init__(self, objective: Objective, limits: Limits, budget: Budget) -> None:
        self.objective, self.limits, self.budget = objective, limits, budget
        self.met: dict[tuple, Sum] = {}  # Every form that was on a round's front.
        self.board = Leaderboard[Fit]()
        self._merits: dict[Fit, float] = {}
        self._allowed: dict[Fit, bool] = {}

    def remember(self, equations: Iterable[Sum]) -> None:
        self.met.update((form(equation), equation) for equation in equations)

    def consider(self, equations: Iterable[Sum]) -> None:
        rows = self.objective
        for position, equation in enumerate(equations):
            if position > 1 and self.budget.is_late:
                return
            known = self.board.get(form(equation))
            # A form can have several minima, so a known one gets a look from the new start.
            if known is None or Fit(equation, rows, 0).loss < 0.9 * known.loss:
                self._keep(self._strict(Fit(equation, rows, 5, 1 / rows.rows)))

    def reweigh(self, objective: Objective, starts: Iterable[Sum] = ()) -> None:
        kept = [fit for fit in self.board.ranked() if self._allowed.get(fit, True)]
        leaders = [*starts, *(fit.equation for fit in kept[: tuning.KEPT_ON_REWEIGHING])]
        self.objective, self.board, self._merits, self._allowed = objective, Leaderboard(), {}, {}
        self.consider([*leaders, (Term(1.0),)])

    def best(self) -> Fit:
        """The shortest description, with credit for constants that are close to simple ones."""
        # On few rows, the credit for simple constants outweighs many a gap.
        count = tuning.FINALISTS * (1 + (self._is_small and len(self.objective.own) > 1))
        for fit in self.board.ranked(tuning.FINALISTS):
            # A pole may cancel against a zero, once their constants are simple numbers.
            if fit not in self._allowed and not self.budget.is_late and not self.allows(fit):
                self._keep(snap_coefficients(fit, margin=0))
        finalists = list(islice(filter(self.allows, self.board.ranked()), count))
        for fit in finalists:
            is_close = fit.length < finalists[0].length + tuning.FINALIST_LAG
            if is_close and fit not in self._merits and not self.budget.is_late:
                self._merits[fit] = fit.length
                plainer = self._strict(self.simplified(fit))
                if self.allows(plainer):
                    self._keep(plainer)
                    margin = COINCIDENCE_MARGIN * self._is_small
                    saving = plainer.length - snap_coefficients(plainer, margin).length
                    self._merits[plainer] = plainer.length - tuning.SNAP_CREDIT * saving

        def has_pattern(fit: Fit) -> bool:
            is_asked = self._is_small and not self.budget.is_late
            return is_asked and bool(find_pattern(fit.program, fit.objective, tuning.SLIGHT_ALARMS))

        merited = Leaderboard([*finalists, *self._merits], self._merit)
        return merited.best(self.allows, has_pattern) or Fit((Term(1.0),), self.objective)

    def finish(self, every_row: Objective, noise: NoiseModel = AS_GIVEN) -> Fit:
        """The best equation that is defined on every row, with its constants fitted to them."""
        for fit in filter(self.allows, (self.best(), *self.board.ranked())):
            if (rows := every_row).rows > self.objective.rows:
                fit = Fit(fit.program, noise.on(rows, fit.program), 0 if self.budget.is_late else 3)
            fit = with_placed_steps(fit) if math.isfinite(fit.loss) else fit
            for version in (fit,) if self.budget.is_late else (snap_coefficients(fit), fit):
                if self.allows(version):
                    return version
        return snap_coefficients(simplify(Fit((Term(1.0),), every_row)))

    def simplified(self, fit: Fit) -> Fit:
        """Snap and prune, also from freed exponents: a few rows may have snapped one wrongly."""
        starts = [fit]
        if not fit.is_exact:
            looser = Fit(freed(fit.program, self.objective, False), self.objective, 8)
            starts += [looser] * (
                looser.loss < fit.loss * (1 - 2 * looser.free / self.objective.rows)
            )
        return shortest(map(self._snapped, starts))

    def allows(self, fit: Fit) -> bool:
        """Whether it is within the limits, is written as it was fitted, and has no artefact."""
        if fit not in self._allowed:
            is_within = math.isfinite(fit.length) and self.limits.allows(fit.equation)
            is_within = is_within and not self._broken(fit)
            self._allowed[fit] = is_within and is_faithful(fit) and not has_artefact(fit)
        return self._allowed[fit]

    def contradicted(self, chosen: Fit) -> str | None:
        """The constraint that a far shorter description breaks."""
        length = Fit(chosen.program, self.objective, 3).length - tuning.CONTRADICTION
        shorter = (fit for fit in self.board.ranked() if fit.length < length and self._broken(fit))
        return next((self._broken(fit) for fit in shorter if not has_artefact(fit)), None)

    def _broken(self, fit: Fit) -> str | None:
        return self.limits.constraints.broken_by(fit.program, fit.objective)

    def _merit(self, fit: Fit) -> float:
        return self._merits.get(fit, fit.length)

    @property
    def _is_small(self) -> bool:
        return self.objective.rows <= tuning.SMALL_ROWS

    def _strict(self, fit: Fit) -> Fit:
        """A round snaps boldly. On few noisy rows that is mostly an accident of the units."""
        if not self._is_small or fit.is_exact or fit.loss == math.inf:
            return fit
        if form(loose := loosened(fit.equation, self.objective)) == fit.key:
            return fit
        return snap_coefficients(Fit(loose, self.objective, 8))

    def _snapped(self, fit: Fit) -> Fit:
        def solve(equation: Sum, start: Fit) -> Fit:
            return start if self.budget.is_late else Fit(equation, self.objective, 12)

        plainer = normalise(with_small_phases(fit.equation, self.limits.functions), self.objective)
        return shortest([snap(solve(plainer, fit), structural_options, solve=solve), fit])

    def _keep(self, fit: Fit) -> None:
        self.board.add(fit)
        if self.board.get(fit.key) is fit:
            self.met[fit.key] = fit.equation


def is_faithful(fit: Fit) -> bool:
    rows = fit.objective
    columns = {f"x{j}": rows.x[j] * rows.scales[j] for j in features(fit.equation)}
    printed = values(to_formula(fit.equation), columns, rows.rows) / rows.scales[-1]
    return bool((np.abs(printed - fit.values) <= 1e-6 * (1 + np.abs(printed))).all())
