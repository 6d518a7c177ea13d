"""The G-function and its derivatives, each value checked against an estimate of its error."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gamma, rgamma

from lawsmith.arrays import Matrix, Vector
from lawsmith.meijer.parameters import Family, Parameters
from lawsmith.meijer.precise import interpolated, precise_values
from lawsmith.meijer.series import Series, expand

MAX_ARGUMENT = 1000.0  # Beyond it the entire families overflow, or need hundreds of digits.
MAX_PARAMETER = 100.0
TOLERANCE = 3e-10
BLOCK_POINTS = 2048  # A block's powers stay in the processor's cache.
PARAMETER_STEP = 1e-5  # Balances rounding against the curvature in a central difference.


def meijerg(a: Sequence[Sequence[float]], b: Sequence[Sequence[float]], z: ArrayLike) -> Any:
    """Meijer's G-function of real parameters, at each real `z`.

    Parameters
    ----------
    a, b : pairs of lists
        As in mpmath: `[[a_1 … a_n], [a_{n+1} … a_p]]` and `[[b_1 … b_m], [b_{m+1} … b_q]]`.
    z : float or array
        For p < q, |z| may be up to 1000; for p > q, down to 0.001. For p = q, z is above −1.

    Returns
    -------
    float or array
        Good to 1e-9 of the function's size near each point or, up to |z| = 1, of its largest value
        there. For z < 0, where G is complex, it is the real part of G(z) / (−1)^b_1; with m = 1
        that is |z|^b_1 times the power series in z. Parameters that cancel are dropped first, and
        for p > q the same holds in 1/z.

    Raises
    ------
    ValueError
        Outside that domain, and wherever G is undefined or too large for a float.

    Examples
    --------
    >>> meijerg([[], []], [[0], []], [1, -1]).round(6)  # exp(−z)
    array([0.367879, 2.718282])
    """
    return derivative(read_parameters(a, b), z)


def derivative(
    parameters: Parameters, z: ArrayLike, order: int = 0, s: float = 1.0, r: float = 1.0
) -> Any:
    """dⁿ/dzⁿ of G(s·zʳ)."""
    if np.iscomplexobj(z):
        raise ValueError("z must be real.")
    points = np.asarray(z, dtype=float)
    with np.errstate(all="ignore"):
        x = (s * points**r).ravel()
        if not np.isfinite(x).all():
            raise ValueError("z must be finite.")
        values = _scaled_derivative(parameters.cancelled(), x, order, r).reshape(points.shape)
        values = values / points**order
    if not np.isfinite(values).all():
        raise ValueError(f"G has no finite value at z = {points[~np.isfinite(values)].flat[0]:g}.")
    return values[()]


def with_gradient(
    family: Family, parameters: Vector, size: Vector, negative: bool = False
) -> tuple[Vector, Vector, Matrix]:
    """G, x·dG/dx and dG/d(a, b) at x = ±`size`, for p ≤ q. Unchecked: for use inside a fit."""
    steps = PARAMETER_STEP * np.eye(len(parameters))
    sets = np.vstack([parameters, parameters + steps, parameters - steps])
    values, slope = expand(family, sets, size.max(), negative).values_and_slope(size)
    above, below = values[1 : len(steps) + 1], values[len(steps) + 1 :]
    return values[0], slope, (above - below) / (2 * PARAMETER_STEP)


def read_parameters(a: Sequence[Sequence[float]], b: Sequence[Sequence[float]]) -> Parameters:
    try:
        (alpha, gamma_), (beta, delta) = a, b
        parameters = Parameters(*(tuple(map(float, g)) for g in (alpha, gamma_, beta, delta)))
    except (TypeError, ValueError):
        raise ValueError(
            f"a and b must each be two lists of real numbers, such as [[1], []]; got {a} and {b}."
        ) from None
    if not all(abs(value) <= MAX_PARAMETER for value in parameters.flat):
        raise ValueError(f"Parameters must lie within ±{MAX_PARAMETER:g}; got {a} and {b}.")
    return parameters


def _scaled_derivative(parameters: Parameters, x: Vector, order: int, r: float) -> Vector:
    """zⁿ dⁿ/dzⁿ G, as a function of x = s·zʳ."""
    m, n, p, q = parameters.family
    for a in parameters.alpha:
        if any(a > b and (a - b).is_integer() for b in parameters.beta):
            raise ValueError(f"G is undefined: {a:g} exceeds one of b_1 … b_m by a whole number.")
    if p == q:
        flipped, outside = x > 1, (x < -1) | ((x > 1) & (m + n < p))
    else:
        flipped, outside = np.full(len(x), p > q), np.abs(x) ** np.sign(q - p) > MAX_ARGUMENT
    if outside.any():
        raise ValueError(f"{x[outside][0]:g} is outside the domain of G{(m, n, p, q)}.")
    values = np.zeros(len(x))
    if (x == 0).any():
        values[x == 0] = _at_zero(parameters)
    for flip, own in ((False, parameters), (True, parameters.reflected())):
        for sign in (1, -1):
            chosen = (flipped == flip) & (sign * x > 0)
            if chosen.any() and own.beta:  # With no poles to sum over, G is zero.
                size = np.abs(1 / x[chosen] if flip else x[chosen])
                values[chosen] = _summed(own, size, sign < 0, order, -r if flip else r)
    return values


def _summed(parameters: Parameters, size: Vector, negative: bool, order: int, r: float) -> Vector:
    """In floats; where those cancel, in long doubles; and what is then left, with mpmath."""

    def series(kind: type) -> Series:
        sets: Matrix = np.array([parameters.flat], kind)
        return expand(parameters.family, sets, size.max(), negative).differentiated(order, r)

    def trusted(x: Vector, values: Vector, errors: Vector, nearby: Vector) -> Vector:
        # Up to 1, an error may also be small beside the largest value there.
        allowed = TOLERANCE * np.where(x <= 1, np.maximum(nearby, largest), nearby)
        return np.where(errors <= allowed, values, np.nan).astype(float)

    quick = series(float)
    blocks = np.array_split(size, math.ceil(len(size) / BLOCK_POINTS))
    found = np.concatenate([quick.checked(block) for block in blocks], axis=1)
    largest = np.abs(found[0, size <= 1]).max(initial=0)
    values = trusted(size, *found)
    if quick.accelerated and (doubtful := ~np.isfinite(values)).any():
        longer = series(np.longdouble)
        values[doubtful] = interpolated(lambda x: trusted(x, *longer.checked(x)), size[doubtful])
    if (doubtful := ~np.isfinite(values)).any():
        values[doubtful] = precise_values(parameters, size[doubtful], negative, order, r)
    return values


def _at_zero(parameters: Parameters) -> float:
    alpha, gamma_, beta, delta = map(np.array, parameters)
    if (beta > 0).all():
        return 0.0
    if beta.min() < 0 or (beta == 0).sum() > 1:
        return math.nan
    above = gamma(beta[beta != 0]).prod() * gamma(1 - alpha).prod()
    return float(above * rgamma(1 - delta).prod() * rgamma(gamma_).prod())
