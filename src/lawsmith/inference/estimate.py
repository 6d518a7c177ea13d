"""The last fit of a chosen form: to its good rows, under their noise, and within its shape."""

from typing import NamedTuple

import numpy as np

from lawsmith.fitting.data import Data
from lawsmith.inference.dependence import Dependence, with_dependence
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.validation import held_out
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.shaping import Shape
from lawsmith.search.tuning import CONTRADICTION

PASSES = 4  # Weights that follow the fit take turns with it.


class Origin(NamedTuple):
    """How a form was come by."""

    choice_cost: float | None = None  # As in `Result`, as are the others; None if it was given.
    held_out_share: float | None = None  # With it, the constants stay as they are.
    contradicted: str | None = None
    is_random_given: bool = False  # Whether the user said which constants vary between subjects.
    wants_profiles: bool = False  # However many constants there are.


class Estimate(NamedTuple):
    curve: Curve
    likelihood: Likelihood  # Of the rows that the curve is on.
    shape: Shape
    origin: Origin
    measured: Data  # Those rows as they were given, before uncertain inputs were moved.
    outliers: tuple[int, ...] = ()
    is_held: bool = False  # Whether the shape keeps it from the best fit.
    given_floor: float | None = None  # Of relative noise, where the rows have it in their weights.
    dependence: Dependence = Dependence()

    def held_out(self, curve: Curve, data: Data) -> tuple[float, float, float]:
        """Of a curve on these rows, which are some of its own."""
        return held_out(curve, self.likelihood.left, data, self.shape.mended)


def estimated(
    curve: Curve, likelihood: Likelihood, shape: Shape, origin: Origin, refits: bool = True
) -> Estimate:
    """The curve's objective has a price if it has rows to set aside."""
    data = likelihood.data
    if data.input_sigmas:  # Which rows are bad depends on those too.
        curve = likelihood.placed(curve).curve.robust(data.outlier_price)
    outliers: tuple[int, ...] = ()
    if (kept := curve.kept) is not None:
        aside, data = data.take(np.flatnonzero(~kept)), data.take(np.flatnonzero(kept))
        outliers = () if aside.lines is None else tuple(sorted(aside.lines.tolist()))
    likelihood, floor = likelihood.on(data), None
    refits &= origin.held_out_share is None
    passes = refits * (1 if likelihood.floor is None and not likelihood.strata else PASSES)

    def settled(curve: Curve) -> Curve:
        for _ in range(passes):
            curve = likelihood.weighted(curve).fitted()
        return likelihood.weighted(curve)

    if isinstance(curve, GroupCurve):
        curve = likelihood.weighted(curve).fitted(30)
    curve, likelihood, dependence = with_dependence(settled(curve), likelihood, refits)
    if isinstance(curve, GroupCurve):
        alone = curve.at(curve.pool.standing_alone()).fitted(100) if data.is_least_squares else None
        curve = settled(alone or curve.standing_alone(origin.choice_cost is None))
    elif likelihood.axis:
        curve = settled(curve)
    if data.input_sigmas:
        curve, likelihood, floor = likelihood.placed(curve)
    fit = Estimate(curve, likelihood, shape, origin, data, outliers, False, floor, dependence)
    return _shaped(fit)


def under_noise_of(lead: Estimate, fit: Estimate) -> Estimate:
    """Refitted to the rows of the lead, under its kind of noise."""
    if fit is lead:
        return fit
    likelihood, curve = lead.likelihood, fit.curve
    for _ in range(PASSES):
        curve = likelihood.weighted(curve).fitted(30)
    return _shaped(lead._replace(curve=curve, origin=fit.origin, is_held=False))


def _shaped(fit: Estimate) -> Estimate:
    if not (fault := fit.shape.broken(fit.curve)):
        return fit
    curve = fit.shape.mended(fit.curve)
    if still := fit.shape.broken(curve):
        raise ValueError(
            f"No constants were found that make the form {still} over the whole range of the data."
        )
    cost = curve.freedom * np.log((curve.misfit + 1e-13) / (fit.curve.misfit + 1e-13))
    origin = fit.origin._replace(contradicted=fault) if cost > CONTRADICTION else fit.origin
    return fit._replace(curve=curve, origin=origin, is_held=True)
