"""The verdict on an equation, with the reason for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import chdtrc

from lawsmith.arrays import norm
from lawsmith.expression.formula import Formula, number, size
from lawsmith.fitting.correlation import Series
from lawsmith.fitting.noise import chance_of_gain
from lawsmith.fitting.patterns import Pattern, find_pattern
from lawsmith.fitting.score import TERM_COST
from lawsmith.inference.constants import Constant
from lawsmith.inference.rounding import only_rounding_is_left
from lawsmith.models.curve import Curve

MEANINGS = {
    "exact": "only rounding is left",
    "consistent": "what is left cannot be told from noise",
    "approximate": "it fits, but structure remains",
    "none": "no better than the mean",
}
STEPS = "The target moves in steps, and no rows can show just where a step lies."
OVERFITTED = "It predicts held-out rows much worse than it fits: a few rows decide its constants."
SERIES = (
    "It fits to rounding, but some constants are only loosely fixed. That is the mark of a series "
    "that imitates another function."
)
CHANCE = 0.003  # An equation must beat the mean by more than noise does this often.
GIVEN_CHANCE = 0.05  # The same, for a form that was chosen in advance.
NATS_PER_NODE = 1.0  # Each node of a found equation multiplies the forms that it was picked from.
SIGMA_CHANCE, COUNT_CHANCE = 0.001, 0.02  # Real counts mostly do scatter more.
PATTERN_CELLS = 200_000
FALSE_ALARMS = 0.003  # The share of pure-noise residuals that are said to have a pattern.
STEP_LEVELS = 5
# Held-out rows may leave unexplained this many times the share that the fit leaves, and this more.
HELD_OUT_FACTOR, HELD_OUT_SLACK = 2.0, 0.15


class Judged(Protocol):
    """What a fit's likelihood can say of it. Each is asked only if the verdict depends on it."""

    def remarks(self) -> list[str]:
        """Notes that hold whatever the verdict is."""

    def is_exact(self) -> bool: ...

    def doubts(self) -> list[str]:
        """Why a fit to rounding may still be no law."""

    def explains(self) -> bool:
        """Whether it beats the plainest model by more than chance."""

    def faults(self) -> list[str]:
        """What tells the residuals from noise."""


def judge(fit: Judged) -> tuple[str, list[str]]:
    """The verdict, and its reasons."""
    if fit.is_exact():
        verdict, faults = "exact", fit.doubts()
    elif fit.explains():
        verdict, faults = "consistent", fit.faults()
    else:
        verdict, faults = "none", []
    return "approximate" if faults else verdict, [*fit.remarks(), *faults]


@dataclass(frozen=True)
class Evidence:
    """Of a curve on a table's rows."""

    curve: Curve
    constants: Sequence[Constant]
    held_out_share: float  # Of the squared error that the mean makes on held-out rows.
    held_out_r2: float
    searched: bool  # Whether the form was found on these rows, and not given.
    sigma_known: bool
    names: Sequence[str]  # Of the features.
    choice_cost: float = math.inf  # As in `Result`.
    series: Series | None = None  # If the errors follow each other, and no bend explains that.
    is_bent: bool = False

    def remarks(self) -> list[str]:
        curve, rows = self.curve, self.curve.objective
        count = rows.rows - curve.freedom if curve.by_group else len(self.constants)
        few = f"{rows.rows} rows are too few to justify this form; others may fit them as well."
        is_few = bool(rows.rows < 2 * count + 4 and np.ptp(rows.target()))
        return [few] * is_few + ([] if self._scatter(SIGMA_CHANCE) else self._scatter())

    def _scatter(self, chance: float | None = None) -> list[str]:
        is_stated = self.sigma_known or self.curve.objective.family.is_counted
        if not (is_stated and (ratio := excess_scatter(self.curve, chance))):
            return []
        expected = "the stated uncertainties" if self.sigma_known else "what counts would have"
        return [
            f"The residuals are {ratio:.3g} times {expected}, so the standard errors are widened "
            "by that factor."
        ]

    def is_exact(self) -> bool:
        return self.curve.freedom >= 2 and only_rounding_is_left(self.curve)

    def doubts(self) -> list[str]:
        if _is_a_step(self.curve):
            return [STEPS]
        # The constants of a law come out about as fine as the data. Those of a series fade.
        error = self.curve.misfit / math.sqrt(self.curve.objective.rows)
        fine, places = 3 * math.sqrt(max(error, 1e-16)), step_places(self.curve.form)
        measured = (each for each in self.constants if each.name not in places)
        is_loose = self.searched and any(each.stderr > fine * abs(each.value) for each in measured)
        return [SERIES] if is_loose else []

    def explains(self) -> bool:
        curve, rows = self.curve, self.curve.objective
        if not (curve.used and curve.freedom > 0) or (self.searched and self.held_out_share >= 1):
            return False
        chance = chance_of_gain(rows, curve.misfit, rows.rows - curve.freedom)
        if self.searched:
            forms = NATS_PER_NODE * max(size(curve.form) - 3, 0)
            forms += len(curve.used) * math.log(len(curve.symbols))
            chance *= math.exp(min(forms, max(self.choice_cost - 1.5 * TERM_COST, 0), 500))
        return bool(chance < (CHANCE if self.searched else GIVEN_CHANCE))

    def faults(self) -> list[str]:
        curve, rows = self.curve, self.curve.objective
        few = rows.correlated(self.series).at_most(PATTERN_CELLS // max(len(rows.x), 5))
        faults = self._scatter(SIGMA_CHANCE)
        pattern = find_pattern(curve.program, few, FALSE_ALARMS)
        if pattern := pattern or (Pattern("trend") if self.is_bent and curve.used else None):
            faults.append(_described(pattern, curve.on(few), self.names))
        if _is_a_step(curve):
            faults.append(STEPS)
        left = (curve.misfit / norm(rows.misses(rows.mean()))) ** 2
        if self.held_out_share > HELD_OUT_FACTOR * left + HELD_OUT_SLACK or self.held_out_r2 <= 0:
            faults.append(OVERFITTED)
        return faults


def excess_scatter(curve: Curve, chance: float | None = None) -> float | None:
    """The residuals' size against sigma, or against that of counts, if too large to be chance."""
    rows = curve.objective
    if (
        rows.family.high == 1 and rows.given_weights().max() < 1.001
    ):  # Yes or no cannot scatter more.
        return None
    misfit, freedom = min(curve.noise * rows.unit / rows.reference, 1e150), max(curve.freedom, 1)
    misfit *= math.sqrt(freedom)
    if (
        rows.family.is_counted
    ):  # The deviance is too large where counts are few, and Pearson's χ² wild.
        pearson = norm(rows.working(curve.values).residuals(curve.values))
        misfit = min(misfit, pearson * rows.unit / rows.reference)
    chance = chance or (COUNT_CHANCE if rows.family.is_counted else SIGMA_CHANCE)
    return misfit / math.sqrt(freedom) if chdtrc(freedom, misfit**2) < chance else None


def _described(pattern: Pattern, curve: Curve, names: Sequence[str]) -> str:
    """Which test failed, and the stretch of an input or of the fit that is furthest off."""
    rows = curve.objective
    feature = curve.used[0] if pattern.feature is None and len(rows.own) == 1 else pattern.feature
    line = "the fitted value" if feature is None else f'"{names[feature]}"'
    x = (
        curve.values * rows.scales[-1]
        if feature is None
        else rows.x[feature] * rows.scales[feature]
    )
    (places, at), misses = (
        np.unique(x, return_inverse=True),
        np.nan_to_num(rows.misses(curve.values)),
    )
    misses = np.clip(misses, *np.quantile(misses, [0.02, 0.98]))
    sums = np.append(0, np.cumsum(np.bincount(at, misses - misses.mean())))
    first, last = sorted([int(sums.argmin()), int(sums.argmax())])
    test = {
        "trend": f"The residuals follow a trend along {line}",
        "runs": f"The residuals come in runs along {line}",
        "neighbours": "Rows with similar inputs have similar residuals",
        "repeats": "The fit misses repeated rows by more than they differ from each other",
    }[pattern.kind]
    side = "above" if sums[last] > sums[first] else "below"
    ends = places[[min(first, len(places) - 1), last - 1]]
    low, high = (format(end, ".4g" if feature is None else ".6g") for end in ends)
    stretch = low if low == high else f"from {low} to {high}"
    return f"{test}. The data lie mostly {side} the fit where {line} is {stretch}."


def step_places(form: Formula) -> set[str]:
    """The names that stand only inside steps."""
    smooth = form.mapped(lambda node: number(1) if node.kind in ("step", "sign") else None)
    return form.names - smooth.names


def _is_a_step(curve: Curve) -> bool:
    """Whether the target has a few levels, which the form only imitates."""
    kinds = {node.kind for node in curve.form.walk()}
    if "step" in kinds or curve.objective.family.is_counted:
        return False
    few = curve.objective.at_most(5000)
    levels = len(np.unique(few.target()))
    settings = max((len(np.unique(few.x[j])) for j in curve.used), default=0)
    return 1 < levels <= min(STEP_LEVELS, settings / 4)
