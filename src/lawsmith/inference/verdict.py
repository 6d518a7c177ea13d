"""The verdict on an equation, with the reason for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from lawsmith.expression.formula import size
from lawsmith.fitting.noise import has_pattern
from lawsmith.fitting.objective import norm
from lawsmith.inference.constants import Constant
from lawsmith.inference.curve import Curve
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
PATTERN_CELLS = 200_000
FALSE_ALARMS = 0.003  # The share of pure-noise residuals that are said to have a pattern.
STEP_LEVELS = 5


@dataclass(frozen=True)
class Evidence:
    curve: Curve
    constants: Sequence[Constant]
    held_out_gain: bool  # Whether it predicts held-out rows better than their mean does.
    searched: bool  # Whether the form was found on these rows, and not given.
    sigma_known: bool


def judge(evidence: Evidence) -> tuple[str, list[str]]:
    curve, rows, notes = evidence.curve, evidence.curve.objective, []
    if rows.rows < 2 * len(evidence.constants) + 4 and np.ptp(rows.target()):
        notes.append(
            f"{rows.rows} rows are too few to justify this form; others may fit them as well."
        )
    if curve.freedom >= 2 and only_rounding_is_left(curve):
        doubt = _doubt_about_exactness(evidence)
        return ("approximate", [*notes, doubt]) if doubt else ("exact", notes)
    if not _beats_the_mean(evidence):
        return "none", notes
    if evidence.sigma_known and (ratio := excess_over_sigma(curve)):
        notes.append(
            f"The residuals are {ratio:.3g} times the stated uncertainties, so the standard errors "
            "are widened by that factor."
        )
        return "approximate", notes
    few = rows.at_most(PATTERN_CELLS // max(len(rows.x), 5))
    patterned = has_pattern(curve.program, few, FALSE_ALARMS)
    return "approximate" if patterned or _is_a_step(evidence) else "consistent", notes


def excess_over_sigma(curve: Curve) -> float | None:
    """The residuals' size in units of sigma, if that is too large to be chance."""
    misfit, freedom = min(curve.misfit * curve.objective.unit, 1e150), max(curve.freedom, 1)
    return misfit / math.sqrt(freedom) if chdtrc(freedom, misfit**2) < SIGMA_CHANCE else None


def _beats_the_mean(evidence: Evidence) -> bool:
    curve, rows = evidence.curve, evidence.curve.objective
    freedom, extra = curve.freedom, max(len(curve.constants) - 1, 1)
    if not (curve.used and evidence.held_out_gain and freedom > 0):
        return False
    ratio = min(norm(rows.residuals(rows.mean())) / max(curve.misfit, 1e-300), 1e100) ** 2
    chance = fdtrc(extra, freedom, max(ratio - 1, 0) * freedom / extra)
    if evidence.searched:
        forms = NATS_PER_NODE * max(size(curve.form) - 3, 0) + len(curve.used) * math.log(
            len(rows.x)
        )
        chance *= math.exp(min(forms, 500))
    return bool(chance < CHANCE)


def _doubt_about_exactness(evidence: Evidence) -> str | None:
    if _is_a_step(evidence):
        return "The target moves in steps, and no rows can show just where a step lies."
    # The constants of a law come out about as fine as the data. Those of a series fade.
    error = evidence.curve.misfit / math.sqrt(evidence.curve.objective.rows)
    fine = 3 * math.sqrt(max(error, 1e-16))
    if evidence.searched and any(c.stderr > fine * abs(c.value) for c in evidence.constants):
        return (
            "It fits to rounding, but some constants are only loosely fixed. That is the mark of a "
            "series that imitates another function."
        )
    return None


def _is_a_step(evidence: Evidence) -> bool:
    few = evidence.curve.objective.at_most(5000)
    levels = len(np.unique(few.target()))
    settings = max((len(np.unique(few.x[j])) for j in evidence.curve.used), default=0)
    return 1 < levels <= min(STEP_LEVELS, settings / 4)
