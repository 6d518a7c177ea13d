"""The verdict on an equation, with the reason for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from lawsmith.equation.symbolic import complexity
from lawsmith.inference.constants import Constant
from lawsmith.inference.curve import Curve, Rows, norm
from lawsmith.inference.patterns import has_pattern
from lawsmith.inference.rounding import only_rounding_is_left

MEANINGS = {
    "exact": "only rounding is left",
    "consistent": "what is left cannot be told from noise",
    "approximate": "it fits, but structure remains",
    "none": "no better than the mean",
}
CHANCE = 0.003  # An equation must beat the mean by more than noise does this often.
NATS_PER_NODE = 1.0  # Each node of a found equation multiplies the forms that it was picked from.
SIGMA_CHANCE = 0.001
PATTERN_CELLS = 500_000
STEP_LEVELS = 5


@dataclass(frozen=True)
class Evidence:
    curve: Curve
    rows: Rows
    constants: Sequence[Constant]
    held_out_gain: bool  # Whether it predicts held-out rows better than their mean does.
    searched: bool  # Whether the form was found on these rows, and not given.
    sigma_known: bool


def judge(evidence: Evidence) -> tuple[str, list[str]]:
    curve, rows = evidence.curve, evidence.rows
    freedom = len(rows) - len(curve.names)
    notes = []
    if len(rows) < 2 * len(evidence.constants) + 4 and np.ptp(rows.y):
        notes.append(
            f"{len(rows)} rows are too few to justify this form; others may fit them as well."
        )
    if freedom >= 2 and only_rounding_is_left(curve, rows):
        doubt = _doubt_about_exactness(evidence)
        return ("approximate", [*notes, doubt]) if doubt else ("exact", notes)
    if not _beats_the_mean(evidence):
        return "none", notes
    if evidence.sigma_known and (ratio := excess_over_sigma(curve, rows)):
        notes.append(
            f"The residuals are {ratio:.3g} times the stated uncertainties, so the standard errors "
            "are widened by that factor."
        )
        return "approximate", notes
    few = rows.at_most(PATTERN_CELLS // max(len(rows.columns), 5))
    fitted, names = curve.values(few.columns, len(few)), _used(evidence)
    used, others = (
        np.reshape([x for n, x in few.columns.items() if (n in names) == side], (-1, len(few)))
        for side in (True, False)
    )
    patterned = has_pattern(curve.residuals(few), fitted, used, others)
    return "approximate" if patterned or _is_a_step(evidence) else "consistent", notes


def excess_over_sigma(curve: Curve, rows: Rows) -> float | None:
    """The residuals' size in units of sigma, if that is too large to be chance."""
    misfit, freedom = min(curve.misfit(rows), 1e150), max(len(rows) - len(curve.names), 1)
    return misfit / math.sqrt(freedom) if chdtrc(freedom, misfit**2) < SIGMA_CHANCE else None


def weighted_mean(rows: Rows) -> float:
    shares = (rows.weights / rows.weights.max()) ** 2
    return float(rows.y @ (shares / shares.sum()))


def _used(evidence: Evidence) -> set[str]:
    return {symbol.name for symbol in evidence.curve.form.free_symbols} - set(evidence.curve.names)


def _beats_the_mean(evidence: Evidence) -> bool:
    curve, rows = evidence.curve, evidence.rows
    freedom, extra = len(rows) - len(curve.names), max(len(curve.names) - 1, 1)
    if not (_used(evidence) and evidence.held_out_gain and freedom > 0):
        return False
    spread = norm(rows.weights * (rows.y - weighted_mean(rows)))
    ratio = min(spread / max(curve.misfit(rows), 1e-300), 1e100) ** 2
    chance = fdtrc(extra, freedom, max(ratio - 1, 0) * freedom / extra)
    if evidence.searched:
        forms = NATS_PER_NODE * max(complexity(curve.form) - 3, 0)
        chance *= math.exp(min(forms, 500)) * len(rows.columns) ** len(_used(evidence))
    return bool(chance < CHANCE)


def _doubt_about_exactness(evidence: Evidence) -> str | None:
    if _is_a_step(evidence):
        return "The target moves in steps, and no rows can show just where a step lies."
    # The constants of a law come out about as fine as the data. Those of a series fade.
    error = evidence.curve.misfit(evidence.rows) / (
        norm(evidence.rows.weights * evidence.rows.y) or 1
    )
    fine = 3 * math.sqrt(max(error, 1e-16))
    if evidence.searched and any(c.stderr > fine * abs(c.value) for c in evidence.constants):
        return (
            "It fits to rounding, but some constants are only loosely fixed. That is the mark of a "
            "series that imitates another function."
        )
    return None


def _is_a_step(evidence: Evidence) -> bool:
    few = evidence.rows.at_most(5000)
    levels = len(np.unique(few.y))
    settings = max((len(np.unique(few.columns[name])) for name in _used(evidence)), default=0)
    return 1 < levels <= min(STEP_LEVELS, settings / 4)
