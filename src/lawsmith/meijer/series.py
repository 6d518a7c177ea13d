"""Slater's theorem: G(x) = Σ_h x^b_h Σ_k c_hk x^k, for p < q, and for p = q up to x = 1.

The coefficients depend on the parameters alone, so one matrix product serves every point.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gamma, rgamma

from lawsmith.arrays import Matrix, Vector
from lawsmith.meijer.parameters import Family

# Where b₁ − b₂ is whole, two series are infinite and their sum is not. G / Π Γ(1 + b₁ − α) is
# entire in b₁, so it equals its mean over a circle. The lower half mirrors this upper half.
COINCIDENT = 0.01
HALF_CIRCLE = np.exp(1j * np.pi * (np.arange(6) + 0.5) / 6)
CIRCLE_RADIUS = 0.03

ACCELERATED_TERMS = 32  # Each gains a factor 5.8.
SLOW_TERMS = 200  # For p = q with terms of one sign, which reach about x = 0.85.
ROUNDING = 2 * np.finfo(float).eps
NEGLIGIBLE = 1e-20


@dataclass(frozen=True)
class Series:
    """The expansions of several parameter sets of one family, for |x| up to `reach`."""

    exponents: NDArray[Any]  # [set, point of the circle, h]
    coefficients: NDArray[Any]  # [set, point of the circle, h, k], of (|x| / reach)^k
    reach: float
    accelerated: bool

    def differentiated(self, order: int, r: float = 1.0) -> "Series":
        """The series of zⁿ dⁿ/dzⁿ G(s·zʳ), in x = s·zʳ."""
        powers = r * (self.exponents[..., None] + np.arange(self.coefficients.shape[-1]))
        falling = math.prod(powers - step for step in range(order))
        return Series(self.exponents, self.coefficients * falling, self.reach, self.accelerated)

    def values_and_slope(self, size: Vector) -> tuple[Matrix, Vector]:
        """G for each set, [set, point], and x·dG/dx for the first."""
        slope = self.differentiated(1).coefficients[:1]
        sums = self._sums(
            np.concatenate([self.exponents, self.exponents[:1]]),
            self._tapered(np.concatenate([self.coefficients, slope])),
            size,
        )
        means = sums.real.mean(axis=1)
        return means[:-1], means[-1]

    def values(self, size: Vector) -> Matrix:
        return self._sums(self.exponents, self._tapered(self.coefficients), size).real.mean(axis=1)

    def checked(self, size: Vector) -> tuple[Vector, Vector, Vector]:
        """The first set's values, their errors, and the function's size near each point."""
        exponents, terms = self.exponents[:1], self.coefficients[:1]
        tapered = self._tapered(terms)
        slope = self._tapered(self.differentiated(1).coefficients[:1])
        bounds = ROUNDING * np.abs(tapered).max(axis=1, keepdims=True)
        wanted = [tapered, slope]
        if self.accelerated:
            wanted.append(tapered - terms * _taper(ACCELERATED_TERMS - 1))
        else:
            bounds[..., -1] *= SLOW_TERMS / ROUNDING  # The last term stands for those left out.
        around, slopes, *misses = self._sums(exponents, np.concatenate(wanted), size)
        error = self._sums(exponents[:, :1].real, bounds, size)[0, 0]
        error += sum(np.abs(miss.real.mean(axis=0)) for miss in misses)
        if len(around) > 1:  # The highest harmonic shows what the circle does not resolve.
            error += np.abs((HALF_CIRCLE @ around).real) / len(around)
        values = around.real.mean(axis=0)
        nearby = np.abs(values) + np.abs(slopes.real.mean(axis=0))
        return values, error, nearby

    def _tapered(self, coefficients: NDArray[Any]) -> NDArray[Any]:
        return coefficients * _taper(ACCELERATED_TERMS) if self.accelerated else coefficients

    def _sums(
        self, exponents: NDArray[Any], coefficients: NDArray[Any], size: Vector
    ) -> NDArray[Any]:
        """[set, point of the circle, point]"""
        powers = _powers(size / self.reach, coefficients.shape[-1])
        flat = coefficients.reshape(-1, len(powers))
        sums = flat.real @ powers
        if np.iscomplexobj(flat):
            sums = sums + 1j * (flat.imag @ powers)
        sums = sums.reshape(*coefficients.shape[:-1], len(size))
        sums *= np.exp(exponents[..., None] * np.log(size))
        return sums.sum(axis=2)


def expand(family: Family, sets: Matrix, reach: float, negative: bool = False) -> Series:
    """`sets` holds one row (a_1 … a_p, b_1 … b_q) for each parameter set."""
    m, n, p, q = family
    around: NDArray[Any] = sets[:, None, :]
    if m > 1 and abs(math.remainder(sets[0, p] - sets[0, p + 1], 1)) < COINCIDENT:
        around = around + CIRCLE_RADIUS * np.outer(HALF_CIRCLE, np.arange(p + q) == p)
    exponents = around[..., p : p + m]
    gaps = exponents[..., None] - around[..., None, :]  # b_h less each parameter
    for_a, for_b = gaps[..., :p], gaps[..., p:]
    # A whole negative gap gives 0 × ∞ below. Its limit is a nudge away.
    zeros = for_b[..., m:]
    zeros += np.where((zeros.real < 0) & (zeros == zeros.real.round()), 4e-15 * abs(zeros), 0)

    leading = (
        gamma(np.eye(m) - for_b[..., :m]).prod(axis=-1)
        * gamma(1 + for_a[..., :n]).prod(axis=-1)
        * rgamma(1 + zeros).prod(axis=-1)
        * rgamma(-for_a[..., n:]).prod(axis=-1)
    )
    if around.shape[1] > 1:
        centre = gamma(1 + sets[:, p, None] - sets[:, :n])[:, None, :]
        leading = leading * (centre * rgamma(1 + for_a[:, :, 0, :n])).prod(axis=-1, keepdims=True)
    if negative:
        leading = leading * np.cos(np.pi * for_b[..., 0])
    sign = (-1) ** (p - m - n + negative)
    accelerated = p == q and sign < 0
    if p == q:
        count = ACCELERATED_TERMS if accelerated else SLOW_TERMS
    else:
        count = int(20 + 3.6 * reach ** (1 / (q - p)) + np.abs(gaps).max(initial=0))
    k = np.arange(1, count)
    ratios = (for_a[..., None] + k).prod(axis=-2) / (for_b[..., None] + k).prod(axis=-2)
    steps = np.concatenate([leading[..., None], sign * reach * ratios], axis=-1)
    coefficients = steps.cumprod(axis=-1)
    if not accelerated:
        sizes = np.abs(coefficients[0, 0])
        needed = (sizes > NEGLIGIBLE * sizes.max(axis=1, keepdims=True)).any(axis=0)
        coefficients = coefficients[..., : count + 1 - needed[::-1].argmax()]
    return Series(exponents, coefficients, reach, accelerated)


def _powers(x: Vector, count: int) -> Matrix:
    """[k, point], by doubling."""
    powers, filled = np.empty((count, len(x))), 1
    powers[0] = 1
    while filled < count:
        more = min(filled, count - filled)
        np.multiply(powers[:more], powers[filled - 1] * x, out=powers[filled : filled + more])
        filled += more
    return powers


@cache
def _taper(terms: int) -> Vector:
    """Weights that sum an alternating series quickly (Cohen, Rodriguez Villegas and Zagier)."""
    parts = [terms / (terms + j) * math.comb(terms + j, 2 * j) * 4.0**j for j in range(terms + 1)]
    tails = np.cumsum(parts[::-1])[::-1]
    return np.pad(tails[1:] / tails[0], (0, ACCELERATED_TERMS - terms))
