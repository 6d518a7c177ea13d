"""Counts at a dose of zero, where a form gives a chance of 0 or 1 whatever its constants are."""

import numpy as np

from lawsmith.arrays import Mask
from lawsmith.expression.formula import values
from lawsmith.fitting.data import Data
from lawsmith.models.curve import Curve
from lawsmith.notes import as_runs

LISTED = 10


def impossible_rows(curve: Curve, data: Data) -> Mask:
    """Those whose counts the form rules out. They say nothing of its constants."""
    if not (data.family and data.is_counted):
        return np.zeros(len(data.y), bool)
    is_impossible = (data.X[:, curve.used] == 0).any(axis=1)
    signs = {word: float(np.sign(value)) for word, value in curve.constants.items()}
    for constants in (curve.constants, signs):
        means = values(curve.form.at(constants), data.columns, len(data.y))
        is_impossible &= np.isinf(data.family.miss(data.y, means))
    return is_impossible


def note_on(data: Data, is_impossible: Mask) -> str:
    lines = np.arange(len(data.y)) if data.lines is None else data.lines
    own = lines[is_impossible].tolist()
    named = f"Lines {as_runs(own, LISTED)} are" if own[1:] else f"Line {own[0]} is"
    return (
        f"{named} left out: an input is 0, and no constants let the form give the count there. "
        "To fit it, give the form a background."
    )
