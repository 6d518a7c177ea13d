"""Judge candidate equations on all the rows, and choose one."""

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np

from lawsmith.equation.evaluate import evaluate
from lawsmith.equation.structure import Sum, Term, form
from lawsmith.equation.symbolic import to_sympy
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit, predictions, refine, shortest
from lawsmith.fitting.noise import under_best_noise_model
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.snapping import simplify, snap, snap_coefficients, structural_options
from lawsmith.nested.editing import release, with_small_phases
from lawsmith.nested.limits import Limits

FINALISTS = 4  # Snapping on all the rows is slow, so only these get it.
FINALIST_LAG = 40.0  # Nats. Snapping reorders close rivals, not those this far apart.
KEPT_ON_REWEIGHING = 12  # New weights seldom lift an equation from further down.
WORK_PER_FINALIST = 0.01


class Judge:
    """Keeps each form's fit to one sample."""

    def __init__(self, sample: Sample, limits: Limits, budget: Budget) -> None:
        self.sample, self.limits, self.budget = sample, limits, budget
        self.met: dict[tuple, Sum] = {}  # Every form that was on a round's front.
        self._fits: dict[tuple, Fit] = {}
        self._merits: dict[Fit, float] = {}
        self._allowed: dict[Fit, bool] = {}

    def remember(self, equations: Iterable[Sum]) -> None:
        self.met.update((form(equation), equation) for equation in equations)

    def consider(self, equations: Iterable[Sum]) -> None:
        for position, equation in enumerate(equations):
            if position > 1 and self.budget.is_late:
                return
            known = self._fits.get(form(equation))
            # A form can have several minima, so a known one gets a look from the new start.
            if (
                known is None
                or self.budget.refine(equation, self.sample, 0).loss < 0.9 * known.loss
            ):
                self._keep(self.budget.refine(equation, self.sample, 5, 1 / self.sample.rows))

    def reweigh(self, sample: Sample) -> None:
        leaders = [fit.equation for fit in self._ranked()[:KEPT_ON_REWEIGHING]]
        self.sample, self._fits, self._merits, self._allowed = sample, {}, {}, {}
        self.consider(leaders)

    def front(self) -> list[Sum]:
        """The equations that no smaller one beats."""
        front: list[Fit] = []
        for fit in sorted(self._fits.values(), key=lambda fit: fit.structure + 3 * fit.free):
            if not front or fit.loss < front[-1].loss:
                front.append(fit)
        return [fit.equation for fit in front]

    def best(self) -> Fit:
        """The shortest description, with credit for constants that are close to simple ones."""
        finalists = list(islice(filter(self.allows, self._ranked()), FINALISTS))
        for fit in finalists:
            close = fit.length < finalists[0].length + FINALIST_LAG
            if close and fit not in self._merits and not self.budget.is_late:
                self.budget.spent += WORK_PER_FINALIST
                self._merits[fit] = fit.length
                plainer = self.simplified(fit)
                if self.allows(plainer):
                    self._keep(plainer)
                    self._merits[plainer] = snap_coefficients(plainer, margin=0).length
        rivals = [*finalists, *self._merits] or [refine((Term(1.0),), self.sample)]
        return min(rivals, key=lambda fit: self._merits.get(fit, fit.length))

    def finish(self, every_row: Sample) -> Fit:
        """The best equation that is defined on every row, with its constants fitted to them."""
        final = Judge(every_row, self.limits, self.budget)
        for fit in filter(self.allows, (self.best(), *self._ranked())):
            if every_row.rows > self.sample.rows:
                fit = refine(fit.equation, every_row, 0 if self.budget.is_late else 3)
                if not np.allclose(self.sample.weights, self.sample.weights[0]):
                    fit = under_best_noise_model(fit, every_row)
            for version in (fit,) if self.budget.is_late else (snap_coefficients(fit), fit):
                if final.allows(version):
                    return version
        return snap_coefficients(simplify(refine((Term(1.0),), every_row)))

    def simplified(self, fit: Fit) -> Fit:
        """Snap and prune, also from freed exponents: a few rows may have snapped one wrongly."""
        starts = [fit]
        if not fit.is_exact:
            freed = release(fit.equation, self.sample, every_feature=False)
            starts.append(self.budget.refine(freed, self.sample, 8))
        return shortest(self._snapped(start) for start in starts if math.isfinite(start.loss))

    def allows(self, fit: Fit) -> bool:
        """Whether it is within the limits, and its printed formula is what was fitted."""
        if fit not in self._allowed:
            self._allowed[fit] = math.isfinite(fit.length) and self._check(fit.equation, fit.sample)
        return self._allowed[fit]

    def _check(self, equation: Sum, sample: Sample) -> bool:
        names = [f"x{feature}" for feature in range(len(sample.x))]
        expression = to_sympy(equation, names)
        if not self.limits.allows(expression):
            return False
        used = {symbol.name for symbol in expression.free_symbols}
        columns = {n: sample.x[j] * sample.scales[j] for j, n in enumerate(names) if n in used}
        printed = evaluate(expression, columns, sample.rows) / sample.scales[-1]
        return bool(np.allclose(printed, predictions(equation, sample), 1e-6, 1e-6))

    def _ranked(self) -> list[Fit]:
        return sorted(self._fits.values(), key=lambda fit: fit.length)

    def _snapped(self, fit: Fit) -> Fit:
        def solve(equation: Sum, start: Fit) -> Fit:
            return start if self.budget.is_late else self.budget.refine(equation, self.sample, 12)

        plainer = normalise(with_small_phases(fit.equation, self.limits.functions), self.sample)
        snapped = snap(solve(plainer, fit), structural_options, solve=solve)
        return shortest([snapped, fit])

    def _keep(self, fit: Fit) -> None:
        key = form(fit.equation)
        if math.isfinite(fit.length) and (key not in self._fits or fit.loss < self._fits[key].loss):
            self._fits[key] = fit
            self.met[key] = fit.equation
