"""Columns that seem to be repeated measurements of the target."""

import re
from collections.abc import Iterable

import numpy as np

from lawsmith.tables.table import Table

CLOSE = 0.5  # Of the target's spread: the typical gap to another measurement of it.


def replicate_hints(table: Table, target: str, others: Iterable[str]) -> list[str]:
    """Their names differ only in a number or a last letter, and their values only a little."""

    def stem(name: str) -> str:
        return re.sub(r"\d+|(?<=[ _.-])[A-Za-z]$", "#", name)

    def is_close(name: str) -> bool:
        y, other = (table.unchecked(table.columns[own]) for own in (target, name))
        both = np.isfinite(y + other)
        return bool(both.sum() > 2 and np.median(np.abs(y - other)[both]) < CLOSE * y[both].std())

    alike = [n for n in others if stem(n) == stem(target) and table.columns[n].is_numeric]
    if not (alike and all(map(is_close, alike))):
        return []
    names = ",".join(name for name in table.columns if name in (target, *alike))
    return [
        f'If {names} are repeated measurements, give --replicates "{names}" to fit them as one.'
    ]
