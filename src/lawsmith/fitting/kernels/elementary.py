"""Elementary functions without branches or calls, so that loops over them vectorise.

Each is good to a few units in the last place. Subnormal numbers count as zero.
"""

import math

import numpy as np

from lawsmith.compiling import inline
from lawsmith.fitting.kernels.machine import fma

ROUNDER = 1.5 * 2.0**52  # Adding it rounds to a whole number, which is left in the lowest bits.
# In pieces that end in zeros, so that their whole multiples are exact.
LN2 = 0.6931471803691238, 1.9082149292705877e-10
PI = 3.1415926534682512, 1.2154201012607932e-10, 4.0445324975919014e-21
# The coefficients of series, the highest first.
EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
SIN_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, 0, -1))
LOG_SERIES = tuple(2 / (2 * k + 1) for k in range(10, 0, -1))
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inline
def _series(coefficients: tuple[float, ...], x: float) -> float:
    """In two interleaved halves, which the processor works on side by side."""
    odd, even, square = coefficients[0], coefficients[1], x * x
    for k in range(2, len(coefficients), 2):
        odd, even = fma(odd, square, coefficients[k]), fma(even, square, coefficients[k + 1])
    return fma(odd, x, even)


@inline
def _split(x: float) -> tuple[float, float]:
    """exp(x) = 2 · half · (1 + rest)."""
    shifted = fma(x, 1 / math.log(2), ROUNDER)
    twos = shifted - ROUNDER
    r = fma(twos, -LN2[1], fma(twos, -LN2[0], x))
    half = np.int64((np.float64(shifted).view(np.int64) + 1022) << 52).view(np.float64)
    return half, fma(r * r, _series(EXP_SERIES, r), r)


@inline
def exp(x: float) -> float:
    half, rest = _split(-707.0 if x < -707 else 710.0 if x > 710 else x)
    value = fma(half, rest, half) * 2
    return 0.0 if x < -707 else value


@inline
def _expm1(x: float) -> float:
    half, rest = _split(x)
    return 2 * fma(half, rest, half - 0.5)


@inline
def log(x: float) -> float:
    bits = np.float64(x).view(np.int64) - ROOT_HALF_BITS
    m = np.int64((bits & (2**52 - 1)) + ROOT_HALF_BITS).view(np.float64)
    biased = np.int64(np.uint64(bits + (1023 << 52)) >> np.uint64(52))
    twos = np.int64(biased | (1075 << 52)).view(np.float64) - (2.0**52 + 1023)
    s = (m - 1) / (m + 1)
    value = fma(twos, LN2[0], fma(s, fma(s * s, _series(LOG_SERIES, s * s), 2.0), twos * LN2[1]))
    value = value if x < np.inf else x
    value = -np.inf if x < 2.3e-308 else value
    return np.nan if x < 0 else value


@inline
def _wave(x: float, lead: float) -> float:
    """sin(x + lead·π)."""
    shifted = fma(x, 1 / np.pi, lead) + ROUNDER
    turns = shifted - ROUNDER - lead
    r = fma(turns, -PI[2], fma(turns, -PI[1], fma(turns, -PI[0], x)))
    value = fma(r * r * r, _series(SIN_SERIES, r * r), r) if abs(x) < 1e15 else np.nan
    flip = np.float64(shifted).view(np.int64) << 63
    return np.int64(np.float64(value).view(np.int64) ^ flip).view(np.float64)


@inline
def sin(x: float) -> float:
    return _wave(x, 0.0)


@inline
def cos(x: float) -> float:
    return _wave(x, 0.5)


@inline
def tan(x: float) -> float:
    return sin(x) / cos(x)


@inline
def sinh(x: float) -> float:
    grown = _expm1(710.0 if abs(x) > 710 else abs(x))
    return math.copysign(0.5 * (grown + (1.0 if grown > 1e17 else grown / (grown + 1))), x)


@inline
def cosh(x: float) -> float:
    grown = exp(abs(x))
    return 0.5 * (grown + 1 / grown)


@inline
def tanh(x: float) -> float:
    grown = _expm1(40.0 if abs(x) > 20 else 2 * abs(x))
    return math.copysign(grown / (grown + 2), x)


@inline
def heaviside(x: float, at_zero: float) -> float:
    return at_zero if x == 0 else 0.5 + 0.5 * np.sign(x)


QUICKER = {own.__name__: own for own in (exp, log, sin, cos, tan, sinh, cosh, tanh)}
