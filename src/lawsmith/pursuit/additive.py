"""A second start: one term for each feature, if the values are a sum of such terms.

A greedy search begins with a direction that blends them, and seldom untangles it exactly.
"""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from lawsmith.arrays import Vector
from lawsmith.pursuit.backfitting import Ridge
from lawsmith.pursuit.curves import ranked_curves
from lawsmith.pursuit.projection import Affine
from lawsmith.pursuit.shapes import LINEAR, Shape

DEGREE = 12
ADDITIVE_LOSS = 1e-4
MAX_FEATURES = 40  # The trial regression grows with the square of this.


def additive_ridges(
    projection: Affine, y: Vector, shapes: Sequence[Shape], max_terms: int
) -> list[Ridge]:
    """None at all unless polynomials of single features leave next to nothing of `y`."""
    features, points = projection.x.shape
    if not 1 < features <= min(MAX_FEATURES, points / (3 * DEGREE)):
        return []
    basis = chebvander(2 * projection.x - 1, DEGREE)[..., 1:]  # [feature, point, degree]
    basis -= basis.mean(axis=1, keepdims=True)
    weights = np.linalg.lstsq(np.hstack(list(basis)), y - y.mean(), rcond=1e-9)[0]
    weights = weights.reshape(features, DEGREE)
    parts = np.einsum("fpd,fd->fp", basis, weights)
    loss = float(np.var(y - parts.sum(axis=0)))
    bends = np.var(parts - basis[..., 0] * weights[:, :1], axis=1)
    curved = bends > loss + 1e-20
    sloped = ~curved & (parts.var(axis=1) > loss + 1e-20)
    if loss > ADDITIVE_LOSS or curved.sum() + sloped.any() > max_terms:
        return []
    ridges = [Ridge(LINEAR, np.empty(0), weights[:, 0] * sloped)] if sloped.any() else []
    for axis, part in zip(np.eye(features)[curved], parts[curved], strict=True):
        ridges += ranked_curves(projection, axis, part, loss, shapes)[:1]
    return ridges
