"""The selection score: the length, in nats, of a message that states an equation and its errors.

It does not depend on the units of the data, as the paper's MSE + α · complexity does.
"""

import math
from functools import cache

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.equation.constants import Exact
from lawsmith.equation.structure import FUNCTIONS, ID, LOG, PLAIN, Sum

# A relative RMS error of 1e-13 is rounding: below it, a lower error earns nothing.
EXACT_LOSS = 1e-26

TERM_COST = 2.0
FREE_EXPONENT_COST = 3.0  # Beyond its digits: simple values are likelier for exponents.
UNUSUAL_POWER_COST = 3.0
SIGN_COST = 4.0  # |x| and sign(x) are rare in laws.
# By function, from how common each is in laws. The first is a plain power of a sum.
FACTOR_COSTS = tuple(
    {"id": 1.0, "exp": 3.0, "log": 3.5, "sin": 4.0, "cos": 4.0}.get(name, 5.5) for name in FUNCTIONS
)


def description_length(loss: float, rows: float, free: int, structure: float) -> float:
    """The score of an equation with `free` fitted constants and a relative squared error `loss`.

    A fitted constant is stated to the precision that the data give it, so with as many
    constants as rows, a perfect fit has explained nothing.
    """
    if not math.isfinite(loss) or free >= rows:
        return math.inf
    variance = max(loss * rows / (rows - free), EXACT_LOSS)
    return 0.5 * rows * math.log(variance) + free * constant_cost(variance, rows) + structure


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
            cost += factor_cost(function, exponent) + exponent_cost(exponent)
            cost += structure_cost(argument, n_features)
    return cost


def factor_cost(function: int, exponent: float) -> float:
    """Laws seldom raise a sum to a high whole power, or a function to any power but 1 and 2.

    Imitations often do: (1 + x/8)⁸ passes for many a curve, and so does 1/log(50x).
    """
    if function == ID:
        unusual = type(exponent) is Exact and abs(exponent) > 2.5
    else:
        unusual = exponent != 1 and (function == LOG or exponent != 2)
    return FACTOR_COSTS[function] + UNUSUAL_POWER_COST * unusual


@cache
def feature_cost(n_features: int) -> float:
    return 0.5 + 0.7 * math.log(max(n_features, 1))


def exponent_cost(exponent: float) -> float:
    if type(exponent) is not Exact:
        return FREE_EXPONENT_COST
    return _fraction_cost(exponent.numerator, exponent.denominator)


def likely_exponent_cost(exponent: float, presence: float) -> float:
    """What an exponent may cost once snapped, with `presence` added unless it would vanish."""
    if type(exponent) is Exact:
        return exponent_cost(exponent) + presence if exponent else 0.0
    if not abs(exponent) < 100:
        return 100.0
    whole, halves = round(exponent), round(2 * exponent)
    as_whole = (presence + _fraction_cost(whole, 1) if whole else 0.0) + 20 * abs(exponent - whole)
    as_half = _fraction_cost(halves, 2) + 20 * abs(exponent - halves / 2)
    return min(as_whole, presence + min(as_half, 2.5 * FREE_EXPONENT_COST))


@cache
def _fraction_cost(numerator: int, denominator: int) -> float:
    rarity = {1: 0.0, 2: 2.0, 3: 4.5, 4: 5.5}.get(denominator, 6.0 * math.log(denominator))
    return 0.5 + 0.3 * (numerator < 0) + 1.3 * math.log(max(abs(numerator), 1)) + rarity
