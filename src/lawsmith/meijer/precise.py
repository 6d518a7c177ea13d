"""G in extended precision, for the points where its series cancels too much for a float."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import mpmath
import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial.chebyshev import chebpts1
from scipy.ndimage import maximum_filter1d

from lawsmith.arrays import Vector
from lawsmith.meijer.parameters import Parameters

NODES = 28
TOLERANCE = 1e-11


def precise_values(
    parameters: Parameters, size: Vector, negative: bool, order: int, r: float
) -> Vector:
    """zⁿ dⁿ/dzⁿ G(s·zʳ), where s·zʳ is ±`size`."""
    digits = 20
    if any((b - c).is_integer() for b, c in combinations(parameters.beta, 2)):
        # mpmath's own limit at coinciding poles can be wrong if a zero falls on them too. So part
        # them by unrelated amounts, too small to be seen beside a growing solution.
        smallness = 20 + int(size.max())
        digits += 2 * smallness
        with mpmath.workdps(digits):
            tiny = mpmath.mpf(10) ** -smallness
            moved = [v + tiny * mpmath.exp(j / 3) for j, v in enumerate(parameters.flat)]
        parameters = Parameters.of(parameters.family, moved)

    def g(x: Any) -> Any:
        value = mpmath.meijerg(*parameters.nested, -x if negative else x, zeroprec=2000)
        return mpmath.re(value * mpmath.expjpi(-parameters.beta[0]) if negative else value)

    def at(x: float) -> float:
        return float(mpmath.diff(lambda z: g(x * z**r), 1, order) if order else g(x))

    try:
        with mpmath.workdps(digits):
            return interpolated(lambda x: np.array([at(point) for point in x]), size)
    except (mpmath.libmp.NoConvergence, ZeroDivisionError, ValueError) as error:
        raise ValueError(f"G cannot be evaluated accurately here: {error}") from None


def interpolated(function: Callable[[Vector], Vector], x: Vector) -> Vector:
    """The function at `x`, from its values at far fewer points wherever it is smooth in log x."""
    distinct, places = np.unique(x, return_inverse=True)
    return _interpolated(function, distinct)[places]


def _interpolated(function: Callable[[Vector], Vector], x: Vector) -> Vector:
    if len(x) <= 2 * NODES:
        return function(x)
    logs = np.log(x)
    nodes = logs[0] + (logs[-1] - logs[0]) * (chebpts1(NODES) + 1) / 2
    values = function(np.exp(nodes))
    if np.isfinite(values).all() and nodes[-1] - nodes[0] > 1e-9:
        curve = Chebyshev.fit(nodes, values, NODES - 1, domain=[logs[0], logs[-1]])
        smallest = maximum_filter1d(np.abs(values), 5).min()
        if np.abs(curve.coef[-2:]).max() <= TOLERANCE * smallest:
            return curve(logs)
    return np.concatenate([_interpolated(function, half) for half in np.array_split(x, 2)])
