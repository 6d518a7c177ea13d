"""From a fitted curve and its rows to a `Law`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.expression.constants import short_decimal
from lawsmith.expression.formula import Formula, size
from lawsmith.expression.landmarks import LANDMARKS
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.objective import norm
from lawsmith.inference.balance import balanced, can_balance, imbalance
from lawsmith.inference.constants import (
    Constant,
    free_constants,
    group_constants,
    repeat_ratio,
    snapped_constants,
    with_snapped_names,
)
from lawsmith.inference.estimate import Estimate
from lawsmith.inference.verdict import Evidence, excess_scatter, judge, step_places
from lawsmith.law.column import columns_of
from lawsmith.law.description import SHORT_DIGITS, listed
from lawsmith.law.faithful import checked, digits_for
from lawsmith.law.groups import Groups
from lawsmith.law.law import Alternative, Law
from lawsmith.law.scatter import Noise
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve

VALIDATED_ROWS = 20_000  # These give an error to half a percent.


def analysed(fit: Estimate) -> Law:
    curve, likelihood, choice_cost = fit.curve, fit.likelihood, fit.origin.choice_cost
    data, floor, family = likelihood.data, likelihood.floor, likelihood.family
    (*features, target), rows, known = columns_of(fit.measured), curve.objective, None
    if data.noise == "sigma" or family.is_counted:
        known = (excess_scatter(curve) or 1.0) * rows.reference / rows.unit
    scale = known or (curve.misfit / np.sqrt(curve.freedom) if curve.freedom > 0 else np.inf)
    searched, groups = choice_cost is not None, None
    shape = fit.shape if fit.is_held else None
    root: Matrix = np.zeros((0, 0))
    if isinstance(curve, GroupCurve) and data.groups:
        constants, roots = group_constants(curve, scale, data.groups.labels, shape)
        groups = Groups(*data.groups[:2], len(features) + 1, roots, curve.freedom)
    else:
        constants, root = free_constants(curve, scale, shape)
    if searched and not groups:
        constants += snapped_constants(curve, known, _landmarks(curve))
    r2, rmse, share = _validated(curve, fit)
    facts = searched, data.noise == "sigma", data.names, choice_cost or 0.0
    verdict, notes = judge(Evidence(curve, constants, share, r2, *facts))
    notes += _unfixed(
        curve.form, [*dict.fromkeys(c.name for c in constants if not np.isfinite(c.stderr))]
    )
    if family is not NORMAL:
        typical = 1.0 if family.is_counted else np.median(data.weights)
        noise = Noise(family.name, float(scale * rows.unit / rows.reference / typical))
    elif fit.given_floor is not None:
        sizes = np.hypot(curve.values * rows.scales[-1], fit.given_floor) * data.weights
        noise = Noise("relative", float(scale * rows.unit / np.median(sizes)), fit.given_floor)
    elif floor is None:
        typical = scale * rows.scales[-1] / np.median(rows.weights)
        noise = Noise("absolute" if known is None else "sigma", float(typical))
    else:
        noise = Noise("relative", float(scale * rows.unit / np.median(data.weights)), floor)
    repeated = None if known or verdict == "exact" else repeat_ratio(curve, scale)
    noise = replace(noise, repeats=repeated and repeated * noise.scale, trials=data.trials)
    constants = [replace(each, value=short_decimal(each.value)) for each in constants]
    values = {c.name: c.value for c in constants if c.snapped_to is None and c.group is None}
    formula = likelihood.solved(curve.form.at(values))
    constants, unit_notes = _with_units(constants, fit)
    notes += [*unit_notes, *_remarks(fit)]
    law = Law(
        formula, verdict, r2, rmse, size(formula), tuple(constants), (), tuple(notes), noise,
        rows.rows, target, tuple(features), likelihood.left, curve.form, root,
        outliers=fit.outliers, groups=groups,
    )  # fmt: skip
    unit = rows.scales[-1]
    misfit = norm(rows.target() - curve.values * unit) if family is not NORMAL else None
    misfit = misfit or curve.misfit * unit / rows.weights.max()
    return checked(law, _with_constants(curve, data), curve.values * unit, misfit)


def with_alternatives(law: Law, others: Iterable[tuple[str, Curve]], fit: Estimate) -> Law:
    """Each is refitted as the law was. They are numbered from the smallest."""
    some, found = _validation_rows(fit), []
    rows = fit.likelihood.on(some).weighted(fit.curve).objective
    for kind, other in others:
        rival = other.on(rows).fitted(3)
        if isinstance(rival, GroupCurve):
            rival = rival.standing_alone(fit.origin.choice_cost is None)
        formula, (r2, rmse, _) = (
            fit.likelihood.solved(rival.formula),
            fit.held_out(rival, some),
        )
        is_apt = kind == "rival" or (size(formula) <= law.complexity) == (kind == "simpler")
        if is_apt and np.isfinite(rmse) and not fit.shape.broken(rival):
            digits = digits_for(formula, _with_constants(rival, some), SHORT_DIGITS)
            own = rival.by_group, (rival.form, rival.constants)
            found.append(Alternative(kind, formula, size(formula), r2, rmse, digits, 0, *own))
    return replace(law, alternatives=numbered(found))


def numbered(others: Iterable[Alternative]) -> tuple[Alternative, ...]:
    in_order = sorted(others, key=lambda each: each.complexity)
    return tuple(replace(each, number=k) for k, each in enumerate(in_order, 1))


def _validation_rows(fit: Estimate) -> Data:
    data = fit.likelihood.data
    return data if data.groups else data.at_most(VALIDATED_ROWS)


def _validated(curve: Curve, fit: Estimate) -> tuple[float, float, float]:
    some = _validation_rows(fit)
    if share := fit.origin.held_out_share:
        return 1 - share, float(np.std(some.y)) * share**0.5, share
    own = curve if some is fit.likelihood.data else fit.likelihood.on(some).weighted(curve)
    return fit.held_out(own, some)


def _with_constants(curve: Curve, data: Data) -> Data:
    """With a column for each constant that differs by group."""
    codes = data.groups.codes if data.groups else None
    return data.with_columns({word: own[codes] for word, own in curve.by_group.items()})


def _landmarks(curve: Curve) -> list[str]:
    return [word for word in curve.constants if word.rstrip("0123456789") in LANDMARKS]


def _with_units(constants: list[Constant], fit: Estimate) -> tuple[list[Constant], list[str]]:
    data, curve = fit.measured, fit.curve
    if not any(data.units):
        return constants, []
    columns = dict(zip(data.symbols, data.units, strict=True))
    units, fault = balanced(fit.likelihood.left, curve.form, columns, curve.constants)
    is_pure = all(data.units[j] for j in (*curve.used, -1)) and not fault
    # A snapped 5 may be 5 %/h. A 1 does not show in the equation, so its unit needs the note.
    if fault and (snapped := [c.name for c in constants if c.snapped_to not in (None, "1", "-1")]):
        form, values = with_snapped_names(curve, snapped, _landmarks(curve))
        freed, still = balanced(fit.likelihood.left, form, columns, values)
        units, fault = (units, fault) if still else (freed, None)

    def unit(constant: Constant) -> str | None:
        if constant.name in units:
            return units[constant.name]
        return "dimensionless" if is_pure or constant.name.startswith("exponent") else None

    labels = dict(zip(data.symbols, [*data.names, data.target], strict=True))
    searched, notes = fit.origin.choice_cost is not None, []
    if fault:
        notes.append(imbalance(fault, curve.form, labels, searched))
    elif searched and all(data.units) and curve.used and not can_balance(data.units):
        notes.append("No product of the inputs balances the target's unit, so a constant does.")
    return [replace(each, unit=unit(each)) for each in constants], notes


def _remarks(fit: Estimate) -> list[str]:
    notes, curve, data = [], fit.curve, fit.measured
    if fit.origin.held_out_share:
        notes.append(
            "This is a regression, not a law: a sum of many slight effects predicted better than "
            "any equation that was found. Its coefficients are shrunken towards zero, and their "
            "errors ignore that and the choice of terms."
        )
    if fault := fit.origin.contradicted:
        notes.append(
            f"The data contradict the required shape: an equation that does not {fault} "
            "fits them clearly better."
        )
    elif fit.is_held:
        notes.append(
            "The required shape holds the constants back, and their errors allow for that."
        )
    if data.input_sigmas:
        names = listed([data.names[j] for j in data.input_sigmas])
        own = "" if data.knows_noise else "; the target's own noise is estimated from what is left"
        notes.append(f"The fit allows for the uncertainty of {names}{own}.")
    if isinstance(curve, GroupCurve) and data.groups and curve.by_group:
        leaning = [data.groups.labels[k] for k in np.flatnonzero(curve.equations.leaning)]
        names = listed(leaning)
        one = f"The group {names} has too few rows to fix its constants, so it leans"
        many = f"The groups {names} have too few rows to fix their constants, so they lean"
        notes += [f"{many if leaning[1:] else one} on the others."] * bool(leaning)
    return notes


def _unfixed(form: Formula, names: list[str]) -> list[str]:
    """Notes on the constants that have no standard error."""
    places = [word for word in names if word in step_places(form)]
    loose = [word for word in names if word not in places]
    notes = {
        "The rows do not fix {}: other values fit just as well.": loose,
        "A step can lie anywhere between two rows. The intervals take {} as known.": places,
    }
    return [note.format(", ".join(words)) for note, words in notes.items() if words]
