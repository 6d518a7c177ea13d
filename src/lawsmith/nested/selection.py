"""Judge the candidates of every round on all the rows, and choose one."""

import math
from collections.abc import Iterable

from lawsmith.equation.constants import Exact
from lawsmith.equation.structure import ID, Factor, Sum, Term, form
from lawsmith.equation.symbolic import to_sympy
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit, refine, shortest
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.snapping import snap, snap_coefficients, structural_options
from lawsmith.nested.editing import release, with_small_phases
from lawsmith.nested.limits import Limits

FINALISTS = 4
FINALIST_LAG = 60.0  # Nats. Snapping reorders close rivals, not those this far apart.


class Judge:
    """Keeps each form's fit to one sample."""

    def __init__(self, sample: Sample, limits: Limits, budget: Budget) -> None:
        self.sample, self.limits, self.budget = sample, limits, budget
        self.fits: dict[tuple, Fit] = {}
        self._merits: dict[Fit, float] = {}

    def consider(self, equations: Iterable[Sum]) -> None:
        for equation in equations:
            if self.fits and self.budget.is_late:
                return
            known = self.fits.get(form(equation))
            # A form can have several minima, so a known one gets a look from the new start.
            if known is None or self.budget.refine(equation, self.sample, 0).loss < 0.9 * known.loss:
                self._keep(self.budget.refine(equation, self.sample, 5, 1 / self.sample.rows))

    def best(self) -> Fit:
        """The shortest description, with credit for constants that are close to simple ones."""
        ranked = sorted(self.fits.values(), key=lambda fit: fit.length)
        allowed = (fit for fit in ranked if self.allows(fit))
        finalists = [fit for fit, _ in zip(allowed, range(FINALISTS), strict=False)]
        for fit in finalists:
            close = fit.length < finalists[0].length + FINALIST_LAG
            if close and fit not in self._merits and not self.budget.is_late:
                self._merits[fit] = fit.length
                plainer = self.simplified(fit)
                if self.allows(plainer):
                    self._keep(plainer)
                    self._merits[plainer] = snap_coefficients(plainer, margin=0).length
        mean = refine((Term(1.0),), self.sample)
        return min([*finalists, *self._merits, mean], key=lambda f: self._merits.get(f, f.length))

    def simplified(self, fit: Fit) -> Fit:
        """Snap and prune, also from freed exponents: a few rows may have snapped one wrongly."""
        starts = [fit]
        if not fit.is_exact:
            starts.append(self.budget.refine(release(fit.equation, self.sample, False), self.sample, 8))
        return shortest(self._snapped(start) for start in starts if math.isfinite(start.loss))

    def allows(self, fit: Fit) -> bool:
        names = [f"x{feature}" for feature in range(len(self.sample.x))]
        return math.isfinite(fit.length) and self.limits.allows(to_sympy(fit.equation, names))

    def _snapped(self, fit: Fit) -> Fit:
        def solve(equation: Sum, _: Fit | None = None) -> Fit:
            return self.budget.refine(equation, self.sample, 12)

        def is_better(trial: Fit, best: Fit) -> bool:
            return trial.length < best.length

        plainer = normalise(with_small_phases(fit.equation, self.limits.functions), self.sample)
        return shortest([snap(solve(plainer), structural_options, is_better, solve), fit])

    def _keep(self, fit: Fit) -> None:
        key = form(fit.equation)
        if math.isfinite(fit.length) and (key not in self.fits or fit.loss < self.fits[key].loss):
            self.fits[key] = fit
