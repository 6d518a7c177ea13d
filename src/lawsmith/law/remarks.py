"""What is said of a fit beside its constants: its noise, and notes."""

from dataclasses import replace

import numpy as np

from lawsmith.fitting.families import NORMAL
from lawsmith.inference.constants import repeat_ratio
from lawsmith.inference.errors import Errors
from lawsmith.inference.estimate import Estimate
from lawsmith.law.description import listed
from lawsmith.law.scatter import Noise
from lawsmith.models.grouped import GroupCurve

NOTICED = 1.05  # A smaller widening of the errors goes unmentioned.


def noise_of(fit: Estimate, errors: Errors, is_exact: bool) -> Noise:
    curve, likelihood = fit.curve, fit.likelihood
    data, rows, family = likelihood.data, curve.objective, likelihood.family
    scale, typical = errors.scale * rows.unit, float(np.median(data.weights))
    if family is not NORMAL:
        typical = 1.0 if family.is_counted else typical
        noise = Noise(family.name, float(scale / rows.reference / typical))
    elif fit.given_floor is not None:
        sizes = np.hypot(curve.values * rows.scales[-1], fit.given_floor) * data.weights
        noise = Noise("relative", float(scale / np.median(sizes)), fit.given_floor)
    elif likelihood.floor is None:
        typical = float(np.median(likelihood.objective.given_weights()))
        noise = Noise("absolute" if errors.known is None else "sigma", float(scale / typical))
    else:
        kind, power = ("relative", None) if likelihood.power == 1 else ("power", likelihood.power)
        noise = Noise(kind, float(scale / typical), likelihood.floor, power=power)
    if likelihood.strata:
        columns, labels, _ = likelihood.labels
        scales = (noise.scale * likelihood.factors(curve)).tolist()
        noise = replace(noise, by=columns, scales=dict(zip(labels, scales, strict=True)))
    is_allowed_for = likelihood.axis or (errors.widening > NOTICED and not curve.random)
    if (axis := fit.dependence.axis) and is_allowed_for and not is_exact:
        along = None if axis.feature is None else data.names[axis.feature]
        noise = replace(noise, correlation=float(np.exp(-1 / axis.reach)), along=along)
    is_plain = not (errors.known or is_exact or likelihood.strata)
    repeated = repeat_ratio(curve, errors.scale) if is_plain else None
    return replace(noise, repeats=repeated and repeated * noise.scale, trials=data.trials)


def remarks(fit: Estimate, errors: Errors, is_exact: bool) -> list[str]:
    notes, curve, data = [], fit.curve, fit.measured
    if fit.origin.held_out_share:
        notes.append(
            "This is a regression, not a law: no equation beat a sum of many slight effects by "
            "more than the pick of thousands would by luck. Its coefficients are shrunken towards "
            "zero, and their errors ignore that and the choice of terms."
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
    return notes if is_exact else notes + _on_rows(fit, errors)


def _on_rows(fit: Estimate, errors: Errors) -> list[str]:
    data, notes = fit.measured, []
    wider = f"so the errors are widened, by up to {errors.widening:.2g} times"
    if clusters := fit.dependence.clusters:
        notes.append(
            f'The residuals cluster by "{clusters.column}", {wider}. If those are sampled '
            f'individuals, give --subject "{clusters.column}".'
        )
    elif errors.widening > NOTICED and not fit.curve.random:
        notes.append(f"The residuals follow each other, {wider}.")
    if data.subjects and not fit.curve.random:
        notes.append("No constant varies between the subjects by more than the noise explains.")
    if data.subjects and len(data.subjects.columns) > 1:
        notes.append(
            "A subject counts anew in each group, so the groups' differences are not paired. For "
            "that, compare the column with a label in the form, and leave out --by."
        )
    if data.censored is not None:
        notes.append(
            f"{np.count_nonzero(data.censored):,} of {len(data.y):,} values are limits, and are "
            "fitted as censored. The held-out error is of the others."
        )
    return notes
