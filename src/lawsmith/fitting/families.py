"""The kinds of scatter that a target can have around its mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc, gammaincc, gammaln, xlogy

from lawsmith.arrays import Vector


@dataclass(frozen=True, eq=False)
class Family:
    """Each function takes the target and its mean, in the target's own units."""

    name: str
    spread: Callable[[Any], Any]  # The standard deviation at a mean, apart from a factor.
    miss: Callable[[Vector, Any], Vector]  # The signed root of a row's deviance.
    working: Callable[[Vector, Vector], Vector] = lambda y, _: y  # What least squares then fits.
    average: Callable[[Vector, Vector], float] = lambda y, shares: float(y @ shares)
    low: float = -np.inf
    high: float = np.inf
    margin: float = 0.0  # Of a typical variance: no row's weight is taken from a smaller one.
    # For counts: the chance of at most k in n trials or units of exposure, at this mean.
    cumulative: Callable[[Vector, Vector, Vector], Vector] | None = None

    @property
    def is_counted(self) -> bool:
        """Then the mean fixes the spread, and no factor is left to estimate."""
        return self.cumulative is not None

    def inside(self, mean: Any, margin: float) -> Any:
        return np.clip(mean, self.low + margin, self.high - margin)

    def __reduce__(self) -> tuple[Callable[[str], "Family"], tuple[str]]:
        return family_named, (self.name,)


def _signed_root(deviance: Vector, y: Vector, mean: Any, high: float) -> Vector:
    possible = (mean >= 0) & (mean <= high * (1 + 1e-12))
    return np.where(possible, np.sign(y - mean) * np.sqrt(2 * np.maximum(deviance, 0)), np.nan)


def _poisson_miss(y: Vector, mean: Any) -> Vector:
    return _signed_root(xlogy(y, y) - xlogy(y, mean) - y + mean, y, mean, np.inf)


def _binomial_miss(y: Vector, mean: Any) -> Vector:
    rest, expected = np.maximum(1 - y, 0), np.maximum(1 - mean, 0)
    deviance = xlogy(y, y) - xlogy(y, mean) + xlogy(rest, rest) - xlogy(rest, expected)
    return _signed_root(deviance, y, mean, 1.0)


NORMAL = Family("normal", np.ones_like, lambda y, mean: y - mean)
# Errors by a factor, so that half the mean is as far off as twice it. The "mean" is the median.
LOGNORMAL = Family(
    "lognormal",
    np.abs,
    lambda y, mean: np.sign(y) * np.log(y / mean),
    lambda y, mean: mean * (1 + np.log(y / mean)),
    lambda y, shares: float(np.sign(y[0]) * np.exp(np.log(np.abs(y)) @ shares)),
)
POISSON = Family(
    "poisson",
    np.sqrt,
    _poisson_miss,
    low=0.0,
    margin=1e-6,
    cumulative=lambda k, n, mean: np.where(k < 0, 0.0, gammaincc(k + 1, n * mean)),
)
BINOMIAL = Family(
    "binomial",
    lambda mean: np.sqrt(mean * (1 - mean)),
    _binomial_miss,
    low=0.0,
    high=1.0,
    margin=1e-6,
    cumulative=lambda k, n, mean: np.where(
        (k < 0) | (k >= n), k >= n, betainc(np.maximum(n - k, 1e-9), k + 1, 1 - mean)
    ),
)
FAMILIES = {family.name: family for family in (NORMAL, LOGNORMAL, POISSON, BINOMIAL)}


def family_named(name: str) -> Family:
    return FAMILIES[name]


def poisson_floor(counts: Vector) -> float:
    """The nats that the counts take even where every mean is right."""
    return float(np.sum(counts - xlogy(counts, counts) + gammaln(counts + 1)))
