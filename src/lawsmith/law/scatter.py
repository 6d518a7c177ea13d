"""How a new measurement scatters around a law."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrik, expit, logit, ndtri, pdtrik, stdtrit

from lawsmith.arrays import Vector
from lawsmith.fitting.families import FAMILIES, NORMAL
from lawsmith.grouping import joined

KINDS = ("absolute", "relative", "power", "sigma", *list(FAMILIES)[1:])
LISTED_SCALES = 6
TINY = 1e-12  # A mean count or a chance is kept this far from impossible.
NORMAL_COUNTS = 1e5  # From here on, a count's quantiles are the normal ones.

ENDINGS = ("predicted", "lower", "upper")  # Of the columns of an interval.


@dataclass(frozen=True)
class Noise:
    """One row's standard deviation is `scale` times a size that depends on the `kind`.

    absolute, sigma      1; "sigma" if the user stated it
    relative             √(y² + floor²)
    power                that, to the `power`
    lognormal            1, for log y
    poisson, binomial    that of a count, so `scale` is 1 unless they scatter more
    """

    kind: str
    scale: float
    floor: float = 0.0
    repeats: float | None = None  # The `scale` among rows with the same inputs.
    trials: str | None = None  # The column that a binomial target was divided by.
    power: float | None = None
    by: tuple[str, ...] | None = None  # The columns by whose labels it differs.
    scales: Mapping[str, float] | None = None  # For each of those; `scale` is then the pooled one.
    correlation: float | None = None  # Of errors a typical step apart,
    along: str | None = None  # along this column, or else in the order of the rows.

    @property
    def is_known(self) -> bool:
        return self.kind in ("sigma", "poisson", "binomial")

    @property
    def is_relative(self) -> bool:
        return self.kind in ("relative", "lognormal", "power")

    def at(self, label: str) -> "Noise":
        """Where it has this label."""
        return replace(self, scale=(self.scales or {}).get(label, self.scale), by=None, scales=None)

    def of(self, centre: Vector) -> Vector:
        if self.kind in ("relative", "power"):
            return self.scale * np.hypot(centre, self.floor) ** (self.power or 1)
        return self.scale * FAMILIES.get(self.kind, NORMAL).spread(centre)

    def within_range(self, values: Vector) -> Vector:
        family = FAMILIES.get(self.kind, NORMAL)
        return family.inside(values, 0.0) if family.is_counted else values

    def interval(
        self, centre: Vector, doubt: Vector, level: float, freedom: int, trials: Vector | None
    ) -> tuple[Vector, Vector]:
        """For a new row, given the standard error of the centre. Without trials, for a chance."""
        if self.kind in ("poisson", "binomial"):
            return self._of_count(self.within_range(centre), doubt, (1 + level) / 2, trials)
        reach = stdtrit(1e9 if self.kind == "sigma" else freedom, (1 + level) / 2)
        if self.kind == "lognormal":
            factor = np.exp(reach * np.hypot(doubt / centre, self.scale)) ** np.sign(centre)
            return centre / factor, centre * factor
        reach = reach * np.hypot(doubt, self.of(centre))
        return centre - reach, centre + reach

    def _of_count(
        self, centre: Vector, doubt: Vector, share: float, trials: Vector | None
    ) -> tuple[Vector, Vector]:
        high, ends = FAMILIES[self.kind].high, []
        mean = np.clip(centre, TINY, high - TINY)
        for tail in (1 - share, share):
            step = ndtri(tail) * doubt
            # On the link's scale, but not without limit where the mean is at an edge of its range.
            if self.kind == "poisson":
                moved = mean * np.exp(
                    np.minimum(step / mean, np.log(20 + 20 * np.abs(step) / mean))
                )
                count = pdtrik(tail, np.minimum(mean, NORMAL_COUNTS))
                count = np.where(mean < NORMAL_COUNTS, count, mean + ndtri(tail) * np.sqrt(mean))
                own = np.where(count > 0, count + 0.5, 0.5 * (tail > 0.5)) - mean
            else:
                moved = expit(logit(mean) + step / (mean * (1 - mean)))
                moved = mean + np.clip(moved - mean, -20 * np.abs(step), 20 * np.abs(step))
                own = np.zeros(len(mean))
                if trials is not None:
                    count = np.nan_to_num(bdtrik(tail, trials, mean))
                    own = np.where(count > 0, count + 0.5, 0.5 * (tail > 0.5)) / trials - mean
            reach = np.hypot(moved - mean, self.scale * np.nan_to_num(own))
            ends.append(np.clip(centre + np.sign(tail - 0.5) * reach, 0, high))
        return ends[0], ends[1]

    def __str__(self) -> str:
        def size(scale: float) -> str:
            if self.kind == "lognormal":
                return f"a factor of {np.exp(min(scale, 700)):.3g}"
            return f"{100 * scale:.3g}% of the value" if self.kind == "relative" else f"{scale:.3g}"

        wider = f", but {self.scale:.3g} times as wide" * (self.scale > 1.001)
        text = {
            "absolute": f"absolute, σ = {size(self.scale)}",
            "relative": f"relative, σ = {size(self.scale)}"
            + f", levelling off below {self.floor:.3g}" * (self.floor > 0),
            "power": f"σ = {size(self.scale)} × value^{self.power}"
            + f", levelling off below {self.floor:.3g}" * (self.floor > 0),
            "sigma": f"as stated for each row; typically σ = {size(self.scale)}",
            "lognormal": f"log-normal, σ = {size(self.scale)}",
            "poisson": f"Poisson{wider}; the equation is the mean count",
            "binomial": f"binomial{wider}; the equation is the chance of "
            + (f'a success in each of "{self.trials}"' if self.trials else "a 1"),
        }.get(self.kind, f"{self.kind}, with a scale of {size(self.scale)}")
        if self.scales and self.by:
            ranked = sorted(self.scales.items(), key=lambda each: each[1])
            shown = ranked if len(ranked) <= LISTED_SCALES else [ranked[0], ranked[-1]]
            each = (", " if shown is ranked else " to ").join(f"{size(s)} ({k})" for k, s in shown)
            text += f' overall; by "{joined(self.by)}", {each}'
        if self.correlation:
            along = f'along "{self.along}"' if self.along else "in the order of the rows"
            text += f"; neighbours {along} have a correlation of {self.correlation:.2f}"
        return f"{text}; among repeated rows, {size(self.repeats)}" if self.repeats else text
