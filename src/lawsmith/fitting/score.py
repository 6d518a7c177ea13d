"""The selection score: the length, in nats, of a message that states an equation and its errors.

It does not depend on the units of the data, as the paper's MSE + α · complexity does.
"""

import math
from functools import cache

import numpy as np
from numba.extending import register_jitable

from lawsmith.arrays import Vector
from lawsmith.expression.constants import Exact
from lawsmith.expression.operators import OPERATORS
from lawsmith.expression.structure import ID, LOG, PLAIN, Sum

# A relative RMS error of 1e-13 is rounding: below it, a lower error earns nothing.
EXACT_LOSS = 1e-26

LEAST_DIGITS = 0.6  # Of the usual cost, however loose the constants are.
SPREADS = 10.0  # A constant may be as large as to add this many times the target's variance.

TERM_COST = 2.0
CONSTANT_SIZE = 3.0  # For a fitted constant, where equations are ordered by size alone.
FREE_EXPONENT_COST = 3.0  # Beyond its digits: simple values are likelier for exponents.
UNUSUAL_POWER_COST = 3.0
# For each unit of an exponent beyond the first figure. Such a power is nearly always an imitation:
# of a line far from the origin, or of one wild row.
STEEP_EXPONENT, STEEPNESS_COST = 8.0, 0.5
SIGN_COST = 4.0  # |x| and sign(x) are rare in laws.
DEFINED_COST = 1.5  # A user who defines a shape expects it.
FACTOR_COSTS = np.array([*(op.cost or np.inf for op in OPERATORS), DEFINED_COST])
# For the size of an equation that is not yet snapped. A sine of free frequency and phase can
# imitate any bend; one of a plain angle cannot.
PLAIN_ANGLE_COST, FREE_ANGLE_COST = -1.5, 2.0
# By denominator, and for each unit by which a free exponent misses the fraction.
RARITIES, MISS_COST = np.array([0.0, 0.0, 2.0, 4.5, 5.5]), 20.0


def description_length(
    loss: float,
    rows: float,
    free: int,
    structure: float,
    spread: float = 1.0,
    stiffness: Vector | None = None,
) -> float:
    """The score of an equation with `free` fitted constants and a relative squared error `loss`.

    A fitted constant is stated to the precision that the data give it, so with as many
    constants as rows, a perfect fit has explained nothing. `spread` is the loss of the mean:
    where the target lies far from zero, only one constant has to state that.

    With the `stiffness` of each combination of constants, those that the rows fix only loosely take
    fewer digits.
    """
    if not math.isfinite(loss) or free >= rows:
        return math.inf
    variance = max(loss * rows / (rows - free), EXACT_LOSS)
    spared = -0.5 * math.log(min(max(SPREADS * spread, variance), 1.0)) * max(free - 1, 0)
    digits = free * constant_cost(variance, rows) - spared
    if stiffness is not None:
        needed = 0.5 * float(np.log(np.maximum(stiffness / variance, 1)).sum())
        digits = min(digits, max(needed, LEAST_DIGITS * digits))
    return 0.5 * rows * math.log(variance) + digits + structure


def r_squared(y: Vector, predicted: Vector) -> float:
    """The coefficient of determination, safe at any scale; NaN if a prediction is undefined."""
    with np.errstate(all="ignore"):
        miss = np.hypot.reduce(y - predicted, initial=0.0)
        if not np.isfinite(miss):
            return float("nan")
        return 1.0 if miss == 0 else float(1 - (miss / np.hypot.reduce(y - y.mean())) ** 2)


def constant_cost(variance: float, rows: float) -> float:
    """Nats for the digits of one fitted constant."""
    return 0.5 + 0.5 * math.log(rows / max(variance, EXACT_LOSS))


def structure_cost(equation: Sum, n_features: int) -> float:
    """Nats for all of an equation but the digits of its fitted constants."""
    cost = 0.0
    for coefficient, powers, factors in equation:
        cost += TERM_COST + (coefficient.cost if type(coefficient) is Exact else 0.0)
        for _, exponent, sign in powers:
            cost += feature_cost(n_features) + exponent_cost(exponent)
            cost += SIGN_COST * (sign != PLAIN)
        for function, argument, exponent in factors:
            cost += factor_cost(function, exponent, type(exponent) is Exact)
            cost += exponent_cost(exponent)
            cost += structure_cost(argument, n_features)
    return cost


@register_jitable
def factor_cost(function: int, exponent: float, is_fixed: bool) -> float:
    """Laws seldom raise a sum to a high whole power, or a function to any power but 1 and 2.

    Imitations often do: (1 + x/8)⁸ passes for many a curve, and so does 1/log(50x).
    """
    if function == ID:
        unusual = is_fixed and abs(exponent) > 2.5
    else:
        unusual = exponent != 1 and (function == LOG or exponent != 2)
    return float(FACTOR_COSTS[min(function, len(FACTOR_COSTS) - 1)]) + UNUSUAL_POWER_COST * unusual


@cache
def feature_cost(n_features: int) -> float:
    return 0.5 + 0.7 * math.log(max(n_features, 1))


def exponent_cost(exponent: float) -> float:
    if type(exponent) is Exact:
        return _known_cost(exponent)
    return FREE_EXPONENT_COST + _steepness_cost(exponent)


@register_jitable
def likely_exponent_cost(exponent: float, is_fixed: bool, presence: float) -> float:
    """What an exponent may cost once snapped, with `presence` added unless it would vanish."""
    if is_fixed:
        return _fraction_cost(exponent) + presence if exponent else 0.0
    if not abs(exponent) < 100:
        return 100.0
    whole, half = float(round(exponent)), round(2 * exponent) / 2
    as_whole = MISS_COST * abs(exponent - whole) + (
        presence + _fraction_cost(whole) if whole else 0
    )
    as_half = (
        MISS_COST * abs(exponent - half) + _fraction_cost(half) + RARITIES[2] * (half == whole)
    )
    return min(as_whole, presence + min(as_half, 2.5 * FREE_EXPONENT_COST))


@register_jitable
def _fraction_cost(value: float) -> float:
    below = 1
    while below < 1000 and abs(value * below - round(value * below)) > 1e-9:
        below += 1
    rarity = RARITIES[below] if below < len(RARITIES) else 6.0 * math.log(below)
    numerator = 0.5 + 0.3 * (value < 0) + 1.3 * math.log(max(abs(value * below), 1.0))
    return numerator + float(rarity) + _steepness_cost(value)


@register_jitable
def _steepness_cost(exponent: float) -> float:
    return STEEPNESS_COST * max(abs(exponent) - STEEP_EXPONENT, 0.0)


_known_cost = cache(_fraction_cost)
