"""The last fit of a chosen form: to its good rows, under their noise, and within its shape."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.expression.formula import Formula
from lawsmith.fitting.constraints import ANY_SHAPE, Constraints
from lawsmith.fitting.families import NORMAL, Family
from lawsmith.fitting.objective import Objective
from lawsmith.inference.curve import Curve
from lawsmith.inference.data import Data
from lawsmith.inference.form import solved_for
from lawsmith.inference.grouped import GroupCurve
from lawsmith.inference.input_errors import at_true_inputs
from lawsmith.inference.shaping import broken, in_shape
from lawsmith.inference.validation import held_out
from lawsmith.search.tuning import CONTRADICTION

INPUT_PASSES, STEADY = 50, 1e-9


class Setting(NamedTuple):
    """How a curve meets its rows."""

    left: Formula
    floor: float | None
    family: Family
    choice_cost: float | None  # As in `Result`; None for a form that was given.
    constraints: Constraints = ANY_SHAPE
    held_out_share: float | None = None  # As in `Result`. With it, the constants stay as they are.

    def rows(self, data: Data) -> Objective:
        return data.for_form(self.left).under(self.family)

    def solved(self, right: Formula, data: Data) -> Formula:
        return solved_for(self.left, data.symbols[-1], right)

    def mended(self, curve: Curve, data: Data) -> Curve:
        if self.allows(curve, data):
            return curve
        return in_shape(curve, self.constraints, lambda right: self.solved(right, data))

    def held_out(self, curve: Curve, data: Data) -> tuple[float, float, float]:
        return held_out(curve, self.left, data, lambda each: self.mended(each, data))

    def allows(self, curve: Curve, data: Data) -> bool:
        return not self.broken(curve, data)

    def broken(self, curve: Curve, data: Data) -> str | None:
        return broken(curve, self.constraints, lambda right: self.solved(right, data))


class Settled(NamedTuple):
    curve: Curve
    data: Data  # The rows that the curve is on. Uncertain inputs are at their likeliest places.
    setting: Setting
    measured: Data  # Those rows as they were given.
    outliers: tuple[int, ...] = ()
    contradicted: str | None = None  # As in `Result`.
    is_held: bool = False  # Whether a constraint keeps it from the best fit.
    given_floor: float | None = None  # Of relative noise, where `data` has it in its weights.


def settled(curve: Curve, data: Data, setting: Setting, refits: int) -> Settled:
    """The curve's objective has a price if it has rows to set aside."""
    if data.input_sigmas:  # Which rows are bad depends on those too.
        curve = _with_input_errors(curve, data, setting).curve.robust(data.outlier_price)
    outliers: tuple[int, ...] = ()
    if (kept := curve.kept) is not None:
        aside, data = data.take(np.flatnonzero(~kept)), data.take(np.flatnonzero(kept))
        outliers = () if aside.lines is None else tuple(aside.lines.tolist())
    is_same = kept is None and setting.floor is None and not data.input_sigmas
    plain = curve.objective.under(setting.family) if is_same else setting.rows(data)
    curve = curve.weighted(plain, setting.floor)
    if isinstance(curve, GroupCurve):
        curve = curve.fitted(30).standing_alone(setting.choice_cost is None)
    for _ in range(refits * (setting.held_out_share is None) * (1 if setting.floor is None else 4)):
        curve = curve.weighted(plain, setting.floor).fitted()
    fit = Settled(curve.weighted(plain, setting.floor), data, setting, data)
    fit = _with_input_errors(fit.curve, data, setting) if data.input_sigmas else fit
    return _shaped(fit._replace(outliers=outliers))


def _with_input_errors(curve: Curve, data: Data, setting: Setting) -> Settled:
    floor = setting.floor if setting.family is NORMAL or setting.family.is_counted else 0.0
    family = setting.family if setting.family.is_counted else NORMAL
    given, moved = (
        setting._replace(floor=floor, family=family),
        setting._replace(floor=None, family=family),
    )
    plain, raw = given.rows(data), replace(data, noise=family.name) if family.is_counted else data
    # How much the target changes with the left-hand side.
    slopes = (
        replace(data, noise="sigma", weights=np.ones(len(data.y)))
        .for_form(setting.left)
        .given_weights()
    )
    for _ in range(INPUT_PASSES):
        measured = curve.weighted(plain, floor)
        sizes = slopes / measured.objective.given_weights()
        sizes *= family.spread(family.inside(measured.values * plain.scales[-1], 1e-3))
        true = at_true_inputs(raw, setting.solved(curve.form, data), measured, sizes)
        before = curve.on(moved.rows(true))
        curve = before.fitted()
        if np.abs(curve.values - before.values).max() < STEADY:
            break
    return Settled(curve, true, moved, data, given_floor=floor)


def _shaped(fit: Settled) -> Settled:
    if not (fault := fit.setting.broken(fit.curve, fit.data)):
        return fit
    curve = fit.setting.mended(fit.curve, fit.data)
    if still := fit.setting.broken(curve, fit.data):
        raise ValueError(
            f"No constants were found that make the form {still} over the whole range of the data."
        )
    cost = curve.freedom * np.log((curve.misfit + 1e-13) / (fit.curve.misfit + 1e-13))
    return fit._replace(
        curve=curve, contradicted=fault if cost > CONTRADICTION else None, is_held=True
    )
