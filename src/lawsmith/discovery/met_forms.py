"""A plain search's equations under the whole likelihood, from which the likeliest is chosen.

The search takes the rows for independent, leaves out those that are only limits, and has a prior
that is quick to compute. Here they are all weighed again.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from lawsmith.discovery.drift import despite_drift
from lawsmith.discovery.posterior import Posterior
from lawsmith.discovery.proposals import neighbours
from lawsmith.expression.constants import ONE, Exact
from lawsmith.expression.structure import Power, Sum, Term, features, form, nodes
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.families import BINOMIAL, NORMAL
from lawsmith.fitting.leaderboard import Leaderboard, front
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import likeliest_noise, nats_of, refit_of
from lawsmith.fitting.objective import SELECTION_ROWS, Objective
from lawsmith.fitting.patterns import find_pattern
from lawsmith.fitting.snapping import simplify, snap_coefficients
from lawsmith.fitting.traits import SHORTEST, traits_of, weighed
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.probabilities import Standing, plain_score
from lawsmith.models.curve import Curve
from lawsmith.search import tuning
from lawsmith.search.editing import freed, loosened
from lawsmith.search.mirror import Mirror
from lawsmith.search.problem import Result
from lawsmith.search.readable import readable
from lawsmith.search.selection import is_faithful
from lawsmith.search.shapes.steps import with_placed_steps
from lawsmith.search.shapes.survey import single_shapes
from lawsmith.search.shapes.upright import upright
from lawsmith.search.shapes.waves import with_phases

# So many forms are refitted: on few rows, and on many or on those that are slow to fit.
MANY_FORMS, FEW_FORMS, SIMPLIFIED_FORMS, CENSORED_FORMS = 300, 30, 12, 6
FEW_ROWS, LEADERS, RELATIVE_COST = 100, 6, 2.0
HOPELESS = 60.0  # Nats behind the best, on the first look.
STEPS, FINE = 8, 1e-6  # So that two ways to write one function come to the same values.


class MetForms:
    def __init__(self, result: Result, likelihood: Likelihood, curve: Curve) -> None:
        """The curve is the result's, and the likelihood has the noise that the search chose."""
        data, kept = likelihood.data, curve.kept
        self.data = (data if kept is None else data.take(np.flatnonzero(kept))).at_most(
            SELECTION_ROWS
        )
        self.result, self._likelihood = result, likelihood.on(self.data)
        self._origins = tuple(result.frame.origins.values())
        self._given = self._likelihood.weighted(curve).objective.with_origins(self._origins)
        # As in the search, no sign may change the choice.
        is_plain = self.data.censored is None and not result.limits.constraints
        is_plain &= self._given.family is NORMAL
        self._mirror = Mirror.of(self._given) if is_plain else Mirror()
        self.rows = self._mirror.rows(self._given)
        self.best = Fit(self._seen(result.equation or (Term(1.0),)), self.rows, STEPS, FINE)
        self.allows = cache(self._allows)

    def as_given(self, fit: Fit) -> Sum:
        """Its equation as people write it, in the table's own signs."""
        return upright(readable(self._mirror.equation(fit.equation, self._given), self._given))

    def _seen(self, equation: Sum) -> Sum:
        return self._mirror.equation(equation, self.rows)

    def under_relative_noise(self) -> Result | None:
        """If the plainest forms make that likelier. A search needs far more to believe it, since it
        would hide a wrong form's misses; and a small table never has so much.
        """
        rows, y = self.rows, self.data.y
        is_open = self.data.is_noise_open and self._is_learnt and rows.family is NORMAL
        if not is_open or self.result.noise_floor is not None or rows.censored is not None:
            return None
        if rows.rows > FEW_ROWS or y.min() * y.max() <= 0:
            return None
        plain = sorted([self.best, *filter(self.allows, self._front())], key=nats_of)[:LEADERS]
        relative = (Fit(fit.program, rows.tempered(0.0, fit.values), STEPS, FINE) for fit in plain)
        best = min(relative, key=nats_of)
        if not nats_of(best) + RELATIVE_COST < nats_of(plain[0]) or not self.allows(best):
            return None
        result = replace(self.result, equation=self.as_given(best), choice_cost=best.structure)
        return replace(result, noise_floor=best.objective.noise_floor)

    def reconsidered(self) -> Result:
        """With the likeliest form, unless no form is within the noise."""
        first = self.best
        if self.data.censored is not None:
            self._heed_limits()
        elif not self.data.input_sigmas:
            self.best = despite_drift(self.best, filter(self.allows, self._front()), self.data)
        self.rows = self.best.objective
        is_open = self._is_learnt or (self.rows.family is BINOMIAL and not self.data.input_sigmas)
        if is_open and not _has_pattern(self.best, tuning.FALSE_ALARMS):
            board = Leaderboard(
                self.posterior.ranked[: tuning.CANDIDATES], self.posterior.scores.__getitem__
            )
            self.best = board.best(self.allows, _has_pattern) or self.best
        if self.best.key == first.key and self.data.censored is None:
            return self.result
        best = with_placed_steps(self.best)
        snapped = snap_coefficients(best)
        best = snapped if self.allows(snapped) else best
        worded, plain = self.as_given(best), self._mirror.equation(best.equation, self._given)
        equation = worded if self.result.limits.allows(worded) else plain
        return replace(self.result, equation=equation, choice_cost=best.structure)

    def standing(self) -> Standing[Fit]:
        return self.posterior.standing(self.best, self.rows.variance, len(self.rows.own))

    @cached_property
    def posterior(self) -> Posterior[Fit]:
        rows, looks = self.rows, sorted(self._looks, key=lambda fit: fit.length)
        is_quick = rows.rows <= tuning.SMALL_ROWS and not rows.series and rows.censored is None
        hopeful = [fit for fit in looks if fit.length < looks[0].length + HOPELESS]
        equations = [fit.equation for fit in hopeful[: MANY_FORMS if is_quick else FEW_FORMS]]
        versions = {form(own): own for each in equations for own in self._versions(each)}
        board = Leaderboard(Fit(each, rows, STEPS, FINE) for each in versions.values())
        for fit in board.ranked(SIMPLIFIED_FORMS * is_quick):
            near = (Fit(own, rows, STEPS, FINE) for own in neighbours(fit.equation))
            board.add(simplify(fit), Fit(freed(fit.program, rows, False), rows, STEPS, FINE), *near)
        fits = Leaderboard(map(with_phases, (*board, *self._front())))
        # The best keeps its own snapped constants only where nothing can be told from them.
        forms = [*fits, *([] if fits.get(self.best.key) is self.best else [self.best])]
        first = next(filter(self.allows, sorted(forms, key=lambda fit: fit.length)), None)

        def score(fit: Fit) -> float:
            return self._score(fit) + weighed({SHORTEST: self._is_learnt and fit is first})

        return Posterior(forms, score, self.allows, lambda fit: fit.free)

    def _score(self, fit: Fit) -> float:
        is_unphased = fit is self.best and with_phases(fit) is not fit
        if not self._is_learnt:
            return plain_score(fit.length) + HOPELESS * is_unphased
        return weighed(traits_of(fit)) + HOPELESS * is_unphased

    @property
    def _is_learnt(self) -> bool:
        """Whether the costs were learnt on such rows. Counts have curves of their own."""
        return not (self.rows.family.is_counted or self.data.input_sigmas)

    @cached_property
    def _looks(self) -> list[Fit]:
        """Each as it was met, on a few of the rows."""
        rows, chosen = self.rows.correlated(None).at_most(tuning.SMALL_ROWS), self.best.equation
        lines = ((Term(1.0), Term(1.0, (Power(j, ONE),))) for j in features(chosen))
        near = [Fit(each, rows, 3) for each in [(Term(1.0),), *lines, *neighbours(chosen)]]
        met = {form(each): each for each in (*map(self._seen, self.result.met), chosen)}
        if rows.family is BINOMIAL:
            near += (
                Fit(fit.program, rows, STEPS) for fit in single_shapes(rows, self.result.limits)
            )
        looks = (*near, *(Fit(each, rows, 0) for each in met.values()))
        return [fit for fit in looks if fit.length < np.inf]

    def _front(self) -> list[Fit]:
        return [Fit(fit.program, self.rows, STEPS, FINE) for fit in front(self._looks)]

    def _versions(self, equation: Sum) -> Iterator[Sum]:
        """A round snaps boldly, which on noisy rows is mostly an accident of the units. But laws do
        have coefficients of 1.
        """
        exact = [n.coefficient for n in nodes(equation) if type(n) is Term and type(n[0]) is Exact]
        if self.best.is_exact or all(abs(each) == 1 for each in exact):
            yield equation
        if not self.best.is_exact:
            yield loosened(equation, self.rows)

    def _allows(self, fit: Fit) -> bool:
        limits = self.result.limits
        if not (any(term.coefficient for term in fit.equation) and limits.allows(fit.equation)):
            return False
        is_broken = limits.constraints.broken_by(fit.program, fit.objective)
        return not is_broken and is_faithful(fit) and not has_artefact(fit)

    def _heed_limits(self) -> None:
        data = self.data
        rows: Objective = replace(self._likelihood.objective, noise_is_given=not data.is_noise_open)
        rows = rows.relative(0.0) if data.noise == "relative" else rows
        rows = rows.with_origins(self._origins).under(NORMAL)
        leaders = sorted(filter(self.allows, self._front()), key=lambda fit: fit.length)
        refits = [refit_of(fit.program, rows) for fit in (self.best, *leaders[:CENSORED_FORMS])]
        self.best, noise = likeliest_noise(refits, rows, data.family, np.inf)
        floor = self.result.noise_floor if rows.noise_is_given else self.best.objective.noise_floor
        self.result = replace(self.result, noise_floor=floor, family=noise.family or NORMAL)


def _has_pattern(fit: Fit, false_alarms: float = tuning.SLIGHT_ALARMS) -> bool:
    rows = fit.objective.at_most(tuning.JUDGED_ROWS)
    return bool(find_pattern(fit.program, rows, false_alarms))
