"""From a fitted curve and its rows to a `Law`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix, norm
from lawsmith.expression.constants import short_decimal
from lawsmith.expression.formula import Formula, size
from lawsmith.expression.formula import values as formula_values
from lawsmith.expression.landmarks import LANDMARKS
from lawsmith.fitting.arrow import root_of
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import NORMAL
from lawsmith.grouping import Grouping
from lawsmith.inference.balance import balanced, can_balance, imbalance
from lawsmith.inference.bends import with_bends
from lawsmith.inference.comparison import group_differences
from lawsmith.inference.constants import (
    Constant,
    free_constants,
    snapped_constants,
    with_snapped_names,
)
from lawsmith.inference.dependence import is_smooth
from lawsmith.inference.errors import Errors, errors_of
from lawsmith.inference.estimate import Estimate
from lawsmith.inference.probabilities import Standing
from lawsmith.inference.profiles import with_intervals
from lawsmith.inference.straying import straying
from lawsmith.inference.verdict import Evidence, judge, step_places
from lawsmith.law.agreement import agreement
from lawsmith.law.column import columns_of
from lawsmith.law.description import SHORT_DIGITS
from lawsmith.law.faithful import checked, digits_for
from lawsmith.law.groups import Groups, Subjects
from lawsmith.law.intervals import Refit
from lawsmith.law.law import Law
from lawsmith.law.others import Alternative
from lawsmith.law.remarks import noise_of, remarks
from lawsmith.law.scatter import Noise
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve

TESTED_GROUPS = 200  # More always differ, and would take long to show it.
VALIDATED_ROWS = 20_000  # These give an error to half a percent.


def analysed(fit: Estimate) -> Law:
    curve, likelihood, choice_cost = fit.curve, fit.likelihood, fit.origin.choice_cost
    data, family, rows = likelihood.data, likelihood.family, curve.objective
    (*features, target), errors = columns_of(fit.measured), errors_of(fit)
    constants, searched, groups, subjects = errors.constants, choice_cost is not None, None, None
    root: Matrix = errors.roots[0]
    if isinstance(curve, GroupCurve) and data.groups:
        groups = groups_of(data.groups, len(features) + 1, errors.roots, curve.freedom)
        root = np.zeros((0, 0))
    if isinstance(curve, GroupCurve) and curve.random:
        subjects = subjects_of(curve, data, errors)
        spreads = dict(
            zip(subjects.words, np.linalg.norm(subjects.root, axis=1).tolist(), strict=True)
        )
        constants = [replace(each, spread=spreads.get(each.name)) for each in constants]
    if searched and not isinstance(curve, GroupCurve):
        snapped = snapped_constants(curve, errors.known, _landmarks(curve))
        constants += (replace(c, stderr=c.stderr * errors.widening) for c in snapped)
    constants = with_intervals(constants, fit, errors)
    r2, rmse, share = _validated(curve, fit)
    axis, _, is_bent = fit.dependence
    series = axis.series(data) if axis and not is_bent else None
    is_smoothed = series and not likelihood.axis and is_smooth(series, rows.misses(curve.values))
    facts = searched, data.noise == "sigma", data.names, choice_cost or 0.0
    evidence = Evidence(
        curve, constants, share, r2, *facts, None if is_smoothed else series, is_bent
    )
    verdict, notes = judge(evidence)
    notes += _unfixed(
        curve.form, [*dict.fromkeys(c.name for c in constants if not np.isfinite(c.stderr))]
    )
    noise = noise_of(fit, errors, verdict == "exact")
    constants = [replace(each, value=short_decimal(each.value)) for each in constants]
    values = {c.name: c.value for c in constants if c.snapped_to is None and c.group is None}
    formula = likelihood.solved(curve.form.at(values))
    constants, unit_notes = _with_units(constants, fit)
    notes += [*unit_notes, *remarks(fit, errors, verdict == "exact")]
    law = Law(
        formula, verdict, r2, rmse, size(formula), tuple(constants), (), tuple(notes), noise,
        rows.rows, target, tuple(features), likelihood.left, curve.form, root,
        outliers=fit.outliers, groups=groups, subjects=subjects, degrees=curve.freedom,
    )  # fmt: skip
    if groups and len(groups.labels) <= TESTED_GROUPS and verdict != "exact" and not fit.is_held:
        law = replace(law, differences=group_differences(fit, errors.widening))
    if verdict == "approximate" or (verdict == "consistent" and axis):
        # A form that was chosen had seen the last rows too, which a further bend makes up for.
        bent = _with_bends(fit, noise) if searched else None
        law = replace(law, straying=straying(bent or curve))
    unit = rows.scales[-1]
    misfit = norm(rows.target() - curve.values * unit) if family is not NORMAL else None
    misfit = misfit or curve.misfit * unit / rows.weights.max()
    fitted = curve.values * unit
    if subjects:  # What is written is the population's curve.
        own = _with_constants(curve, data).columns
        fitted = formula_values(curve.formula, own, rows.rows)
    return checked(law, _with_constants(curve, data), fitted, misfit)


def groups_of(grouping: Grouping, place: int, roots: Matrix, freedom: int) -> Groups:
    """Their columns stand from `place` on, until a file says where."""
    places = tuple(range(place, place + len(grouping.columns)))
    return Groups(grouping.columns, grouping.labels, places, roots, freedom)


def subjects_of(curve: GroupCurve, data: Data, errors: Errors) -> Subjects:
    equations, effects = curve.equations, curve.pool.effects
    marginal = equations.marginal
    assert data.subjects and effects and marginal
    units, own = equations.units, np.flatnonzero(effects.varies)
    order, size = np.argsort(curve.pool.differs, kind="stable"), len(units)
    # A subject's own constants make up for a part of any error in the population's.
    through = np.tile(np.eye(size), (len(effects.table), 1, 1))
    through[:, own] -= marginal.links[..., :-1] * units / units[own, None]
    shared = through[:, order][:, :, order] @ errors.roots[equations.homes]
    apart = np.zeros_like(through)
    apart[:, own[:, None], own] = (
        errors.scale**2 * marginal.covariances / np.outer(*[units[own]] * 2)
    )
    roots = root_of(
        np.nan_to_num(shared @ shared.transpose(0, 2, 1) + apart[:, order][:, :, order])
    )
    known = groups_of(data.subjects, len(data.names) + 1, roots, curve.freedom)
    homes = [data.groups.labels[k] for k in equations.homes] if data.groups else []
    root = errors.scale * marginal.root / units[own, None]
    return Subjects(known, homes, tuple(curve.random), effects.table, root)


def with_alternatives(law: Law, standing: Standing[Curve], fit: Estimate) -> Law:
    """Each is refitted as the law was. The held-out errors then allow for the choice among them."""
    some, found, errors = _validation_rows(fit), [], errors_of(fit)
    rows = fit.likelihood.on(some).weighted(fit.curve).objective
    factor = standing.factor(law.verdict)
    for kind, other, chance in standing.others:
        rival = other.on(rows).fitted(3)
        if isinstance(rival, GroupCurve):
            rival = rival.standing_alone(fit.origin.choice_cost is None)
        formula, (r2, rmse, _) = fit.likelihood.solved(rival.formula), fit.held_out(rival, some)
        is_apt = kind == "rival" or (size(formula) <= law.complexity) == (kind == "simpler")
        if is_apt and np.isfinite(rmse) and not fit.shape.broken(rival):
            digits = digits_for(formula, _with_constants(rival, some), SHORT_DIGITS)
            r2, rmse = _after_choice(r2, rmse, standing.optimism)
            found.append(
                Alternative(
                    kind, formula, size(formula), r2, rmse, digits,
                    by_group=rival.by_group, named=(rival.form, rival.constants),
                    probability=factor * chance,
                    refit=_refit(rival, errors) if kind == "rival" else None,
                )
            )  # fmt: skip
    law = replace(law, alternatives=numbered(found))
    if standing.probability is None:
        return law
    is_regression = fit.origin.held_out_share
    r2, rmse = _after_choice(law.r2, law.rmse, 1.0 if is_regression else standing.optimism)
    law = replace(
        law, r2=r2, rmse=rmse, probability=0.0 if is_regression else factor * standing.probability
    )
    bent = None if law.verdict == "exact" or is_regression else _bent(fit, errors, law.noise)
    return replace(law, bent=bent, agreement=tuple(agreement(law, some)))


def numbered(others: Iterable[Alternative]) -> tuple[Alternative, ...]:
    """The rivals from the likeliest, and then the others from the smallest."""
    ranked = sorted(
        others,
        key=lambda each: -(each.probability or 0) if each.kind == "rival" else each.complexity,
    )
    return tuple(replace(each, number=k) for k, each in enumerate(ranked, 1))


def _after_choice(r2: float, rmse: float, optimism: float) -> tuple[float, float]:
    return 1 - (1 - r2) * optimism**2, rmse * optimism


def _refit(curve: Curve, errors: Errors) -> Refit | None:
    if isinstance(curve, GroupCurve):
        return None
    root = errors.widening * free_constants(curve, errors.scale)[1]
    return Refit(curve.form, curve.constants, root) if np.isfinite(root).all() else None


def _bent(fit: Estimate, errors: Errors, noise: Noise) -> Refit | None:
    if fit.is_held or any(c.bound for c in errors.constants):
        return None
    return _refit(bent, errors) if (bent := _with_bends(fit, noise)) else None


def _with_bends(fit: Estimate, noise: Noise) -> Curve | None:
    if isinstance(fit.curve, GroupCurve):
        return None
    some = fit.likelihood.on(_validation_rows(fit)).weighted(fit.curve)
    return with_bends(some, noise.is_relative or noise.kind == "poisson")


def _validation_rows(fit: Estimate) -> Data:
    data = fit.likelihood.data
    return data if data.groups or data.subjects else data.at_most(VALIDATED_ROWS)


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


def _unfixed(form: Formula, names: list[str]) -> list[str]:
    """Notes on the constants that have no standard error."""
    places = [word for word in names if word in step_places(form)]
    loose = [word for word in names if word not in places]
    notes = {
        "The rows do not fix {}: other values fit just as well.": loose,
        "A step can lie anywhere between two rows. The bands span all that {} can be.": places,
    }
    return [note.format(", ".join(words)) for note, words in notes.items() if words]
