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

ACCELERATED_TERMS, LONG_TERMS = 32, 34  # For floats and long doubles. Each gains a factor 5.8.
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
        exponents, terms = self.exponents[0], self.coefficients[0]
        tapered = self._tapered(terms)
        wanted = [tapered, self._tapered(self.differentiated(1).coefficients[0])]
        bounds = 2 * np.finfo(terms.dtype).eps * np.abs(tapered).max(axis=0)
        if self.accelerated:
            wanted.append(tapered - self._tapered(terms, 1))
        else:  # The last term stands for those left out.
            bounds[:, -1] *= SLOW_TERMS / ROUNDING
        logs, centres = np.log(size), exponents.real.mean(axis=0)
        powers = _powers(size.astype(bounds.dtype) / self.reach, terms.shape[-1])
        factors = np.exp(centres[:, None] * logs)  # [h, point]
        error = np.einsum("hp,hp->p", bounds @ powers, factors)
        if bounds.dtype != float:  # The gamma functions in front are still floats.
            error += ROUNDING * (np.abs(tapered[0] @ powers) * factors).sum(axis=0)
        if len(terms) > 1:  # The highest harmonic shows what the circle does not resolve.
            wanted.append(tapered * HALF_CIRCLE[:, None, None])
        means = np.mean(wanted, axis=1).real  # [wanted, h, k]
        if len(terms) > 1:
            # x^δ is a series in log x, so the mean over the circle can be taken before any x.
            count = int(13 + 5 * CIRCLE_RADIUS * np.abs(logs).max())
            turns = np.cumprod(HALF_CIRCLE / np.arange(1, count)[:, None], axis=0) / len(terms)
            means = np.concatenate([means, (turns @ np.array(wanted)[:, :, 0]).real], axis=1)
            factors = np.vstack([factors, factors[0] * _powers(CIRCLE_RADIUS * logs, count)[1:]])
        sums = (means.reshape(-1, len(powers)) @ powers).reshape(len(means), *factors.shape)
        values, slopes, *misses = np.einsum("whp,hp->wp", sums, factors)
        return values, error + sum(map(np.abs, misses)), np.abs(values) + np.abs(slopes)

    def _tapered(self, coefficients: NDArray[Any], fewer: int = 0) -> NDArray[Any]:
        if not self.accelerated:
            return coefficients
        return coefficients * _taper(coefficients.shape[-1], fewer).astype(coefficients.real.dtype)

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
    is_whole = (zeros.real < 0) & (abs(zeros - zeros.real.round()) < ROUNDING * abs(zeros))
    zeros[is_whole] = (zeros.real.round().astype(float) * (1 - 4e-15))[is_whole]

    leading = _leading(
        family,
        sets.astype(float),
        gaps.astype(complex if np.iscomplexobj(gaps) else float),
        negative,
    )
    sign = (-1) ** (p - m - n + negative)
    accelerated = p == q and sign < 0
    if p == q:
        count = (
            (ACCELERATED_TERMS if sets.dtype == float else LONG_TERMS)
            if accelerated
            else SLOW_TERMS
        )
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


def _leading(family: Family, sets: Matrix, gaps: NDArray[Any], negative: bool) -> NDArray[Any]:
    """c_h0, as [set, point of the circle, h]."""
    m, n, p, _ = family
    for_a, for_b = gaps[..., :p], gaps[..., p:]
    leading = (
        gamma(np.eye(m) - for_b[..., :m]).prod(axis=-1)
        * gamma(1 + for_a[..., :n]).prod(axis=-1)
        * rgamma(1 + for_b[..., m:]).prod(axis=-1)
        * rgamma(-for_a[..., n:]).prod(axis=-1)
    )
    if gaps.shape[1] > 1:
        centre = gamma(1 + sets[:, p, None] - sets[:, :n])[:, None, :]
        leading = leading * (centre * rgamma(1 + for_a[:, :, 0, :n])).prod(axis=-1, keepdims=True)
    return leading * np.cos(np.pi * for_b[..., 0]) if negative else leading


def _powers(x: Vector, count: int) -> Matrix:
    """[k, point], by doubling."""
    powers, filled = np.empty((count, len(x)), x.dtype), 1
    powers[0] = 1
    while filled < count:
        more = min(filled, count - filled)
        np.multiply(powers[:more], powers[filled - 1] * x, out=powers[filled : filled + more])
        filled += more
    return powers


@cache
def _taper(count: int, fewer: int) -> Vector:
    """Weights that sum an alternating series quickly (Cohen, Rodriguez Villegas and Zagier)."""
    terms = count - fewer
    parts = [terms * math.comb(terms + j, 2 * j) * 4**j // (terms + j) for j in range(terms + 1)]
    tails = np.cumsum(np.array([str(part) for part in parts[::-1]], np.longdouble))[::-1]
    return np.pad(tails[1:] / tails[0], (0, fewer))
