"""Several forms on the same rows, under the same noise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from lawsmith.discovery.findings import Findings
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.inference.comparison import aicc, constant_count, log_likelihood, p_value
from lawsmith.inference.errors import errors_of
from lawsmith.inference.estimate import Estimate, under_noise_of
from lawsmith.law.others import Compared
from lawsmith.models.curve import Curve
from lawsmith.models.starts import fit_form

NESTED = 1e-5  # Of a curve's spread: what another form may miss it by, and still hold it.
PROBED_ROWS = 150
ASIDE_COST = 25.0  # In AICc, which is that of a row five errors off.
NOT_DERIVED = "What was to be derived takes the constants of another form. Fit that one alone."
SEARCHED = (
    "A form that was searched for had the pick of thousands, so its weight flatters it, and it has "
    "no p-value."
)


@quiet_arithmetic()
def compared(forms: Sequence[str], found: Sequence[Findings]) -> Findings:
    """The best by AICc. The noise, and any rows set aside, are those of the form that fits best."""
    lead = min((each.estimate for each in found), key=_lead_score)
    fits = [under_noise_of(lead, each.estimate) for each in found]
    scores = np.nan_to_num([aicc(fit) for fit in fits], nan=np.inf, posinf=np.inf)
    if not np.isfinite(scores).any():
        raise ValueError("The rows are too few to compare these forms.")
    weights, widening = softmax(-scores / 2), errors_of(lead).widening
    chances = [None, *(_test(*pair, widening) for pair in pairwise(fits))]
    known = lead.likelihood.data.noise == "sigma" or lead.likelihood.family.is_counted
    table = tuple(
        Compared(text, log_likelihood(fit.curve, known), float(score), float(weight), chance)
        for text, fit, score, weight, chance in zip(
            forms, fits, scores, weights, chances, strict=True
        )
    )
    notes = [SEARCHED] * any(fit.origin.choice_cost is not None for fit in fits)
    state = next((each.state for each in found if each.state), None)
    best = int(scores.argmin())
    chosen = replace(found[best], state=state, refitted=fits[best], comparison=table)
    if chosen.derive and not _derives(chosen) and any(map(_derives, found)):
        chosen, notes = replace(chosen, derive=()), [*notes, NOT_DERIVED]
    return replace(chosen, notes=tuple(notes))


def _derives(found: Findings) -> bool:
    try:
        return bool(found.chosen.with_derived(found.derive))
    except ValueError:
        return False


def _lead_score(fit: Estimate) -> float:
    aside = len(fit.outliers)
    own = aicc(fit) * (1 + aside / fit.curve.objective.rows) + ASIDE_COST * aside
    return own if math.isfinite(own) else math.inf


def _test(first: Estimate, second: Estimate, widening: float) -> float | None:
    if first.origin.choice_cost is not None or second.origin.choice_cost is not None:
        return None
    small, large = sorted((first.curve, second.curve), key=constant_count)
    return p_value(small, large, first, widening) if _holds(large, small) else None


def _holds(large: Curve, small: Curve) -> bool:
    """Whether some constants give the other's curve, at the rows and between them."""
    if len(large.random) < len(small.random):
        return False
    rows = replace(large.objective.plain(), groups=None, subjects=None).at_most(PROBED_ROWS)
    x = rows.x[: len(large.symbols)]
    x = np.hstack([x, *(x + share * (np.roll(x, 1, axis=1) - x) for share in (0.3, 0.7))])
    points = rows.with_columns(len(x), np.zeros((0, rows.rows))).at_points(x)
    values = points.values(Curve.of(small.form, small.constants, small.symbols, points).program)
    points = points.with_residuals(values, 0 * values).take(np.flatnonzero(np.isfinite(values)))
    start = Curve.of(large.form, large.constants, large.symbols, points, large.bounds)
    try:
        fitted = fit_form(start, large.constants, Budget(), np.random.default_rng(0))
    except ValueError:
        return False
    return fitted.misfit**2 / points.rows <= NESTED**2 * points.variance + 1e-24
