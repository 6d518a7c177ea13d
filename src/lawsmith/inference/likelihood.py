"""How a table's rows scatter around a curve: their weights, their family, and uncertain inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from lawsmith.expression.formula import Formula
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import NORMAL, Family
from lawsmith.fitting.noise import F, Refit, likeliest_noise
from lawsmith.fitting.objective import Objective
from lawsmith.inference.input_errors import at_true_inputs
from lawsmith.models.curve import Curve
from lawsmith.models.form import solved_for

INPUT_PASSES, STEADY = 50, 1e-9
C = TypeVar("C", bound=Curve)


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
        """On these rows, with the errors that its own values would have."""
        return curve.weighted(self.objective, self.floor)

    def solved(self, right: Formula) -> Formula:
        """The target, from the right-hand side."""
        return solved_for(self.left, self.data.symbols[-1], right)

    def likeliest(self, models: Sequence[Refit[F]], best: Curve) -> tuple[F, Self]:
        """The model and the noise that state the rows most briefly, as far as the noise is open."""
        data, own = self.data, self.of(self.data, self.left)
        rows = own.weighted(best).objective.plain()
        rows = replace(rows, noise_is_given=data.noise not in ("auto", "robust"))
        if data.input_sigmas:
            rows = replace(self.placed(best).curve.objective.plain(), noise_is_given=True)
        fit, noise = likeliest_noise(models, rows, data.family, data.outlier_price)
        floor = own.floor if rows.noise_is_given else fit.objective.noise_floor
        return fit, replace(self, family=noise.family or NORMAL, floor=floor)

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
