"""How a table's rows scatter around a curve: their weights, family, correlation and inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.formula import Formula
from lawsmith.fitting.correlation import SHORTEST_REACH, Series
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import NORMAL, Family
from lawsmith.fitting.noise import F, Refit, likeliest_noise
from lawsmith.fitting.objective import Objective
from lawsmith.grouping import Grouping
from lawsmith.inference.input_errors import at_true_inputs
from lawsmith.inference.variance import label_factors
from lawsmith.models.curve import Curve
from lawsmith.models.form import solved_for

INPUT_PASSES, STEADY = 50, 1e-9
C = TypeVar("C", bound=Curve)


class Axis(NamedTuple):
    """Along which errors follow each other, within each subject or else each group."""

    feature: int | None  # None for the order of the file.
    by_rank: bool
    reach: float = SHORTEST_REACH

    def column(self, data: Data) -> Any:
        return data.lines if self.feature is None else data.X[:, self.feature]

    def series(self, data: Data, rows: Any = slice(None)) -> Series:
        runs = data.subjects or data.groups
        codes = runs.codes[rows] if runs else None
        return Series.along(self.column(data)[rows], codes, self.by_rank)._replace(reach=self.reach)


class Placed(NamedTuple):
    """A curve, fitted to rows whose uncertain inputs are at their likeliest places."""

    curve: Curve
    likelihood: "Likelihood"  # Of those rows. Their weights hold the inputs' uncertainties.
    floor: float | None  # Of relative noise, which those weights hold too.


@dataclass(frozen=True, eq=False)
class Likelihood:
    data: Data
    left: Formula  # What is fitted: the target, or a function of it.
    family: Family = NORMAL
    floor: float | None = None  # As in `Objective`.
    power: float = 1.0  # Of the mean, as which errors grow beyond that floor.
    strata: str | None = None  # The column of labels by which the noise differs.
    axis: Axis | None = None

    @classmethod
    def of(cls, data: Data, left: Formula) -> Self:
        """With the noise that the user named, or else errors of one size."""
        return cls(data, left, data.family or NORMAL, 0.0 if data.noise == "relative" else None)

    @cached_property
    def objective(self) -> Objective:
        """With the given weights alone."""
        return self.data.for_form(self.left).under(self.family)

    def on(self, data: Data) -> Self:
        return self if data is self.data else replace(self, data=data)

    def weighted(self, curve: C) -> C:
        """On these rows, with the errors that its own values and residuals would have."""
        rows = self._by_mean(curve)
        if self.strata:
            rows = rows.weighted(rows.weights / self.factors(curve)[self.labels.codes])
        return curve.on(rows.correlated(self._series))

    @property
    def labels(self) -> Grouping:
        """Of the strata."""
        return self.data.labels.get(str(self.strata)) or self._groups

    def factors(self, curve: Curve) -> Vector:
        """Each stratum's noise over the whole table's."""
        own, (_, labels, codes) = curve.on(self._by_mean(curve)), self.labels
        misses = np.nan_to_num(own.objective.completed(own.values))
        return label_factors(misses, codes, len(labels), self.spent_in_label(curve))

    def spent_in_label(self, curve: Curve) -> float:
        """How many of a stratum's rows the constants take."""
        own = len(curve.by_group) * (self.labels is self.data.groups)
        return own + (len(curve.constants) - own) / len(self.labels.labels)

    @property
    def _groups(self) -> Grouping:
        assert self.data.groups
        return self.data.groups

    @cached_property
    def _series(self) -> Series | None:
        return self.axis and self.axis.series(self.data)

    def _by_mean(self, curve: Curve) -> Objective:
        rows = self.objective
        if self.floor is None:
            return rows
        return rows.relative(self.floor, curve.on(rows).values, self.power)

    def solved(self, right: Formula) -> Formula:
        """The target, from the right-hand side."""
        return solved_for(self.left, self.data.symbols[-1], right)

    def likeliest(self, models: Sequence[Refit[F]], best: Curve) -> tuple[F, Self]:
        """The model and the noise that state the rows most briefly, as far as the noise is open."""
        data, own = self.data, self.of(self.data, self.left)
        rows = own.weighted(best).objective.under(NORMAL)
        rows = replace(rows, noise_is_given=not data.is_noise_open)
        if data.input_sigmas:
            rows = replace(self.placed(best).curve.objective.under(NORMAL), noise_is_given=True)
        fit, noise = likeliest_noise(models, rows, data.family, data.outlier_price)
        floor = own.floor if rows.noise_is_given else fit.objective.noise_floor
        return fit, replace(own, family=noise.family or NORMAL, floor=floor)

    def placed(self, curve: Curve) -> Placed:
        data, is_counted = self.data, self.family.is_counted
        floor = self.floor if self.family is NORMAL or is_counted else 0.0
        family = self.family if is_counted else NORMAL
        given = replace(self, floor=floor, family=family)
        raw = replace(data, noise=family.name) if is_counted else data
        # How much the target changes with the left-hand side.
        exact = replace(data, noise="sigma", weights=np.ones(len(data.y)))
        slopes = exact.for_form(self.left).given_weights()
        for _ in range(INPUT_PASSES):
            measured = given.weighted(curve)
            sizes = slopes / measured.objective.given_weights()
            sizes *= family.spread(
                family.inside(measured.values * given.objective.scales[-1], 1e-3)
            )
            true = at_true_inputs(raw, self.solved(curve.form), measured, sizes)
            moved = replace(given, data=true, floor=None)
            before = curve.on(moved.objective)
            curve = before.fitted()
            if np.abs(curve.values - before.values).max() < STEADY:
                break
        return Placed(curve, moved, floor)
