"""Tell a real gain in fit from one that chance or rounding gives."""

import math

from scipy.special import fdtrc

from lawsmith.pursuit.backfitting import SAME_LOSS, Model
from lawsmith.pursuit.curves import NEARLY_EXACT

SIGNIFICANCE = 1e-3  # Strict, because the richer model is the best of many that were tried.
# Rounding errors have patterns, and a curve can follow them well enough to pass an F-test.
ROUNDING_RATIO = 0.5


def outdoes(richer: Model, plainer: Model) -> bool:
    if not math.isfinite(plainer.loss):
        return True
    ratio = (richer.loss + SAME_LOSS) / (plainer.loss + SAME_LOSS)
    if not ratio < (ROUNDING_RATIO if plainer.loss < NEARLY_EXACT else 1):
        return False
    added = max(_freedom(richer) - _freedom(plainer), 1)
    spare = max(len(richer.target.y) - _freedom(richer), 1)
    return bool(fdtrc(added, spare, (1 / ratio - 1) * spare / added) < SIGNIFICANCE)


def _freedom(model: Model) -> int:
    """A term's weight counts in place of its direction's length; the 1 is the intercept."""
    return 1 + sum(len(ridge.constants) for ridge in model.ridges)
