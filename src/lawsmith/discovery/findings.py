"""What is said of a chosen form. Each part is worked out when it is first asked for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lawsmith.discovery.choices import Choice
from lawsmith.discovery.subjects import mixed
from lawsmith.expression.formula import Formula, name
from lawsmith.fitting.data import Data
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.inference.estimate import Estimate, Origin, estimated
from lawsmith.law.analysis import analysed, groups_of, numbered, with_alternatives
from lawsmith.law.derived import usual_values
from lawsmith.law.law import Law
from lawsmith.law.others import PICKED, Alternative, Compared, kind_beside, require_alternative
from lawsmith.models.curve import Curve, constant_names
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.model import Model
from lawsmith.models.shaping import Shape
from lawsmith.models.symmetries import swaps, with_small_angles
from lawsmith.quantities.units import stem_of
from lawsmith.search.problem import Result
from lawsmith.search.state import State

CANDIDATES = 5  # That are listed where no law was found.
DERIVED_GROUPS = 200  # With more, a search derives nothing unasked.


@dataclass(frozen=True, eq=False)
class Findings:
    choice: Choice
    model: Model
    shape: Shape
    data: Data  # As it was given. The choice has its rows and groups in their standard order.
    state: State | None = None  # To go on from.
    result: Result | None = None  # Of a plain search.
    was_late: bool = False  # Whether the time limit ended the search.
    refitted: Estimate | None = None  # Under the noise of another form, to which it was compared.
    comparison: tuple[Compared, ...] = ()
    notes: tuple[str, ...] = ()
    derive: Sequence[str] = ()
    wants_profiles: bool = False

    @cached_property
    def formula(self) -> Formula:
        """The law's. A search's equation that is not refitted needs no analysis."""
        if self.result and not (self.choice.refits or self.refitted):
            return self.result.formula(self.data.symbols[:-1])
        return self.chosen.formula

    @cached_property
    def chosen(self) -> Law:
        """The law without its alternatives: all that a prediction needs."""
        return self._as_given(self._shown)

    @cached_property
    def law(self) -> Law:
        """If no law was found, the mean; the search's choice is then one of the candidates."""
        return self._finished(self._whole)

    def pick(self, number: int) -> Law:
        """An alternative as the model. The others keep their numbers; the search's choice is 0."""
        law, (_, likelihood, origin, *_) = self._whole, self.choice
        require_alternative(number, len(law.alternatives))
        if not number:
            return self.law
        own = law.alternatives[number - 1]
        assert own.named
        (form, constants), data = own.named, likelihood.data
        with quiet_arithmetic():
            curve = Curve.of(
                form, constants, data.symbols[:-1], likelihood.objective, self.model.bounds
            )
            if data.groups:
                table = constants | own.by_group
                curve = GroupCurve.starting(curve, table, own.by_group, data.group_count)
            if data.subjects:
                curve = mixed(likelihood.weighted(curve), likelihood, self.model.random)
            curve = likelihood.weighted(curve).robust(
                data.outlier_price if law.outliers else np.inf
            )
            anew = Origin(
                None if origin.choice_cost is None else np.inf, wants_profiles=self.wants_profiles
            )
            chosen = analysed(estimated(curve, likelihood, self.shape, anew))
        every = [_as_alternative(law, "rival"), *law.alternatives]
        others = [replace(each, kind=kind_beside(each, own)) for each in every if each is not own]
        others.sort(key=lambda each: each.number)
        chosen = replace(chosen, alternatives=tuple(others), probability=own.probability)
        chosen = replace(chosen, r2=own.r2, rmse=own.rmse)  # These allow for the choice of form.
        return self._finished(chosen.noted(PICKED.format(number)))

    @cached_property
    @quiet_arithmetic()
    def estimate(self) -> Estimate:
        curve, likelihood, origin, _, refits = self.choice
        if self.refitted:
            return self.refitted
        origin = origin._replace(
            is_random_given=bool(self.model.random), wants_profiles=self.wants_profiles
        )
        fit = estimated(curve, likelihood, self.shape, origin, refits)
        if origin.choice_cost is not None:
            return fit
        if not np.isfinite(fit.curve.misfit):
            raise ValueError(
                "The form is undefined on some of the rows, or rules their counts out."
            )
        return (
            fit
            if isinstance(fit.curve, GroupCurve)
            else fit._replace(curve=with_small_angles(fit.curve))
        )

    @cached_property
    @quiet_arithmetic()
    def _found(self) -> Law:
        law = analysed(self.estimate)
        if self.choice.origin.choice_cost is not None:
            return law
        unused = {
            word.lower(): column.symbol
            for column in law.features
            if column.symbol not in law.formula.names
            for word in (column.symbol, stem_of(column.name))
        }
        return law.noted(
            *(() if self.model.uses else swaps(next(self.estimate.curve.each()))),
            *(
                f"{word} was fitted as a constant. The column is spelt {unused[word.lower()]}."
                for word in self.model.constants
                if word.lower() in unused
            ),
        )

    @cached_property
    @quiet_arithmetic()
    def _mean(self) -> Estimate | None:
        """If it stands in for a found equation that does no better."""
        law, (_, likelihood, origin, _, refits) = self._found, self.choice
        is_the_mean = law.free and not law.formula.names
        if law.verdict != "none" or is_the_mean or not (refits and self.result):
            return None
        data, likelihood = likelihood.data, replace(likelihood, floor=None, power=1.0, strata=None)
        word, level = (
            next(constant_names(data.symbols)),
            np.median(data.y[data.y != 0] if data.y.any() else 1),
        )
        priced = likelihood.objective.under(likelihood.family, self.result.outlier_price)
        curve = Curve.of(name(word), {word: float(level)}, data.symbols[:-1], priced)
        return estimated(curve, likelihood, self.shape, Origin(origin.choice_cost))

    @cached_property
    @quiet_arithmetic()
    def _shown(self) -> Law:
        return replace(analysed(self._mean), verdict="none") if self._mean else self._found

    @cached_property
    @quiet_arithmetic()
    def _whole(self) -> Law:
        found, standing = self._found, self.choice.standing(self.estimate)
        means = sum(own.probability for own in standing.others if not own.form.used)
        if self.estimate.curve.used and not self._mean:
            return with_alternatives(found, standing, self.estimate)
        richer = [own._replace(kind="richer") for own in standing.others if own.form.used]
        own_chance, standing = standing.probability, standing._replace(others=richer[:CANDIDATES])
        if not self._mean:
            return with_alternatives(self._shown, standing, self.estimate)
        law = with_alternatives(self._shown, standing._replace(probability=means), self._mean)
        kept = [each for each in law.alternatives if each.complexity != found.complexity]
        if found.formula.names:
            kept.append(_as_alternative(replace(found, probability=own_chance), "richer"))
        return replace(law, alternatives=numbered(kept))

    @quiet_arithmetic()
    def _finished(self, law: Law) -> Law:
        law = replace(self._as_given(law), comparison=self.comparison).noted(*self.notes)
        usual = [text for use in self.model.uses for text in use.derived]
        if self.model.is_open and not (law.groups and len(law.groups.labels) > DERIVED_GROUPS):
            typical = law.free | {word: float(own.min()) for word, own in law.by_group.items()}
            usual += usual_values(law.right_side, typical)
        for text in usual:
            with suppress(ValueError):
                law = law.with_derived([text])
        return law.with_derived(self.derive)

    def _as_given(self, law: Law) -> Law:
        """With the groups of the table, in its order; and only the levels that are in use."""
        features = (c for c in law.features if not c.level or c in law.mentioned)
        law = replace(law, features=tuple(features))
        if not (groups := self.data.groups):
            return law
        if law.groups:
            return law.with_group_order(groups.labels)
        roots = np.tile(law.covariance_root, (len(groups.labels), 1, 1))
        shared = groups_of(groups, len(self.data.names) + 1, roots, law.freedom)
        return replace(law, groups=shared, covariance_root=np.zeros((0, 0)))


def _as_alternative(law: Law, kind: str) -> Alternative:
    figures = law.complexity, law.r2, law.rmse, law.digits
    return Alternative(
        kind, law.formula, *figures, 0, law.by_group, (law.right_side, law.free), law.probability
    )
