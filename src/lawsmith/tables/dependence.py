"""Columns that the rows cannot tell from a constant, or from one another."""

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.notes import Quoting

TOLERANCE = 2e-4  # Of a column's spread: a copy in other units is often rounded.
SCREENED_ROWS = 2000


def without_copies(X: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns to keep, and a note on each ambiguity.

    A shifted copy is kept, since a law may be simple in kelvin and not in degrees Celsius.
    """
    constant = [name for name in X if X[name].min() == X[name].max()]
    hidden = "in every row, so any effect of it is hidden in the constants."
    notes: list[str] = [
        Quoting(f'"{name}" is {X[name].iloc[0]:g} {hidden}', f'"{name}" is the same {hidden}')
        for name in constant
    ]
    names = [name for name in X if name not in constant]
    if not names:
        return constant[:1], notes
    few = X[names].iloc[:: len(X) // SCREENED_ROWS + 1]
    alike = (few / few.abs().max()).corr().abs().to_numpy() > 1 - TOLERANCE**2
    copies = []
    for later, earlier in zip(*np.nonzero(np.tril(alike, -1)), strict=True):
        name, original = names[later], names[earlier]
        if name in copies or original in copies:
            continue
        if (ratio := _ratio(X[name].to_numpy(), X[original].to_numpy())) is not None:
            copies.append(name)
            notes.append(
                f'"{name}" is {ratio:.6g} times "{original}", so the rows cannot say which of them '
                f'matters. "{original}" is used.'
            )
        else:
            notes.append(
                f'"{name}" is a linear function of "{original}", so the rows cannot say which of '
                "them matters."
            )
    return [name for name in names if name not in copies], notes


def _ratio(copy: Vector, original: Vector) -> float | None:
    sizes = np.abs(copy).max(), np.abs(original).max()
    copy, original = copy / sizes[0], original / sizes[1]
    ratio = copy @ original / (original @ original)
    is_multiple = np.sqrt(np.mean((copy - ratio * original) ** 2)) < TOLERANCE * copy.std()
    return float(ratio * sizes[0] / sizes[1]) if is_multiple else None
