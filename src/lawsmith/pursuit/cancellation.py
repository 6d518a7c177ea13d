"""Lower a G-function's order with the lasso of the supplement's equation 25."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.meijer.parameters import Parameters
from lawsmith.pursuit.backfitting import Ridge, backfit
from lawsmith.pursuit.curves import Profile
from lawsmith.pursuit.g_shapes import GShape, g_shape

# λ climbs this path, in units of the term's variance, until a pole meets a zero.
LASSO_PATH = (1e-7, 1e-5, 1e-3, 1e-1)
CANCELLED_GAP = 1e-2


def lower_orders(ridge: Ridge, view: Profile) -> Iterator[Ridge]:
    """The ridge with one more pole cancelled each time, refitted to the profile."""
    while isinstance(ridge.shape, GShape) and (pairs := _pairs(ridge.shape, ridge)):
        shape, penalty = ridge.shape, _penalty(pairs, len(ridge.parameters))
        spread = view.target.centred(view.target.y)
        curve = replace(ridge, direction=np.empty(0), held=frozenset())
        for strength in LASSO_PATH:
            target = replace(view.target, lasso=strength * (spread @ spread) * penalty)
            (curve,) = backfit([curve], target, 20, 1e-3).ridges
            gaps = [abs(curve.parameters[i] - curve.parameters[j]) for i, j in pairs]
            if min(gaps) < CANCELLED_GAP:
                break
        else:
            return
        pole, zero = pairs[int(np.argmin(gaps))]
        curve.parameters[zero] = curve.parameters[pole]
        lower = Parameters.of(shape.fitted, curve.parameters[:-3].tolist()).cancelled()
        fit = view.fitted(
            g_shape(lower.family, shape.negative, shape.can_shift),
            np.concatenate([lower.flat, curve.parameters[-3:]]),
        )
        ridge = view.ridge(fit)
        yield ridge


def _pairs(shape: GShape, ridge: Ridge) -> list[tuple[int, int]]:
    """The places of the nearest α and δ, and of the nearest β and γ.

    Each of equation 25's sums has at most one term in the paper's families, and the order within
    a group is free. G vanishes without a β, so the last is kept.
    """
    m, n, p, q = shape.fitted
    groups = [(range(n), range(p + m, p + q)), (range(p, p + m), range(n, p) if m > 1 else ())]
    values = ridge.parameters
    return [
        min(
            ((i, j) for i in poles for j in zeros),
            key=lambda ij: abs(values[ij[0]] - values[ij[1]]),
        )
        for poles, zeros in groups
        if poles and zeros
    ]


def _penalty(pairs: list[tuple[int, int]], count: int) -> Matrix:
    unit = np.eye(count)
    return np.array([unit[pole] - unit[zero] for pole, zero in pairs])
