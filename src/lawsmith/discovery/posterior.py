"""All the forms that a search met, refitted under one noise, and how likely each is."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Generic, TypeVar

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.fitting.leaderboard import are_one_function, simpler_and_richer
from lawsmith.fitting.least_squares import Fit, tangent_basis
from lawsmith.inference.probabilities import Other, Standing, chances_of, optimism, table_traits

RIVALS, LEADERS = 10, 3  # A leader that is shorter is listed, even if it fits worse.
LEAST_RIVAL = 0.005  # Of the first form's probability.
WORSE_FIT = 6.0  # Nats. A form that fits so much worse is no rival, however short it is.
CHECKED = 25  # The forms further down count without being checked for artefacts.
RECHOSEN_FORMS, RECHOSEN_ROWS = 40, 1000  # On more rows, leaving one out changes no choice.

F = TypeVar("F", bound=Any)  # A `Fit` or a `Candidate`.


class Posterior(Generic[F]):
    def __init__(
        self,
        forms: Iterable[F],
        score: Callable[[F], float],
        allows: Callable[[F], bool],
        count: Callable[[F], int],
    ) -> None:
        """All are fitted to the same rows, and `count` gives one's constants.

        To ask whether one is allowed takes long.
        """
        self.scores = {form: score(form) for form in forms if form.length < math.inf}
        self.scores = {form: own for form, own in self.scores.items() if own < math.inf}
        self.allows, self.count = allows, count

    @cached_property
    def ranked(self) -> list[F]:
        """Those that are one function count once, as the one that is shortest to write."""
        distinct, checked = list[F](), 0
        by_loss: dict[int, list[F]] = {}
        for form in sorted(self.scores, key=self.scores.__getitem__):
            place = round(1e3 * math.log(form.loss + 1e-26))
            near = (other for k in (-1, 0, 1) for other in by_loss.get(place + k, ()))
            if twin := next((other for other in near if are_one_function(form, other)), None):
                if form.size < twin.size and self.allows(form):
                    self.scores[form], distinct[distinct.index(twin)] = self.scores[twin], form
                    by_loss.setdefault(place, []).insert(0, form)
                    by_loss = {k: [f for f in own if f is not twin] for k, own in by_loss.items()}
                continue
            checked += 1
            if (len(distinct) > RIVALS and checked > CHECKED) or self.allows(form):
                distinct.append(form)
                by_loss.setdefault(place, []).append(form)
        return distinct

    def standing(self, best: F, variance: float, inputs: int, most: int = RIVALS) -> Standing[F]:
        """`best` is among the forms, and stands for any that is the same function.

        The mean leaves the loss `variance`, and there are so many `inputs`.
        """
        if best not in self.scores:
            return Standing(0.0, 1.0)
        twins = [form for form in self.ranked if are_one_function(form, best)]
        self.scores[best] = min(self.scores[form] for form in (best, *twins))
        forms = [best, *(form for form in self.ranked if all(form is not own for own in twins))]
        scores = np.array([self.scores[form] for form in forms])
        first = forms[int(scores.argmin())]
        traits = table_traits(first, self.count(first), scores, variance, inputs)
        chances = dict(zip(forms, chances_of(scores, traits).tolist(), strict=True))
        met = sum(chances.values())
        likely = (form for form in forms[1:] if chances[form] > LEAST_RIVAL * chances[best])
        kinds = dict.fromkeys(islice((f for f in likely if _fits_as_well(f, best)), most), "rival")
        shorter = (form for form in forms[1 : 1 + LEADERS] if form.size < best.size)
        kinds = dict.fromkeys(shorter, "simpler") | kinds
        for kind, form in simpler_and_richer(best, forms[1:], self.allows):
            kinds.setdefault(form, kind)
        others = [Other(kind, form, chances[form]) for form, kind in kinds.items()]
        return Standing(chances[best], met, self._optimism(forms[:RECHOSEN_FORMS]), others)

    def _optimism(self, forms: Sequence[F]) -> float:
        if forms[0].rows > RECHOSEN_ROWS or forms[0].loss <= 1e-24 or not hasattr(forms[0], "kept"):
            return 1.0
        residuals, leverages = zip(*map(_linearised, forms), strict=True)
        scores = np.array([self.scores[form] for form in forms])
        return optimism(scores, np.nan_to_num(residuals), np.nan_to_num(leverages))


def _fits_as_well(form: Any, best: Any) -> bool:
    return form.rows / 2 * math.log((form.loss + 1e-26) / (best.loss + 1e-26)) < WORSE_FIT


def _linearised(form: Any) -> Iterator[Vector]:
    """Its residuals, and each row's leverage. With groups all rows are taken to have the same."""
    rows = form.objective.working(form.values, form.kept)
    yield rows.whitened(rows.residuals(form.values))
    if isinstance(form, Fit):
        yield (tangent_basis(rows.whitened(rows.linearised(form.program)[1])) ** 2).sum(axis=0)
    else:
        yield np.full(rows.rows, form.free / rows.rows)
