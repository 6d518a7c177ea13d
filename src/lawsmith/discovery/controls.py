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
    return (
        f"Lines {as_runs(lines[is_impossible].tolist(), LISTED)} are left out. An input is 0 "
        "there, and no constants let the form give their counts. To fit them, give it a background."
    )
