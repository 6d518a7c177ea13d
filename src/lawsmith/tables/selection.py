"""Choose the target, the features and the rows of a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.tables.dependence import without_copies
from lawsmith.tables.layout import folded
from lawsmith.tables.reader import Table

MIN_ROWS = 3


@dataclass(frozen=True, eq=False)
class Selection:
    X: pd.DataFrame
    y: pd.Series
    sigma: Vector | None
    positions: dict[str, int]  # Of each column in the file.
    notes: list[str]


def select(
    table: Table,
    target: str,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    sigma: str | None = None,
) -> Selection:
    """Without `features`, every other column of numbers is one."""
    target, notes = table.find(target), list(table.notes)
    special = [target, *([table.find(sigma)] if sigma else [])]
    chosen, ignored = _named(table, features), _named(table, ignore)
    if clash := [name for name in special if name in chosen or special.count(name) > 1]:
        raise ValueError(
            f'{table.path}: "{clash[0]}" can be only one of target, sigma and feature.'
        )
    names = [name for name in chosen or table.columns if name not in (*special, *ignored)]
    if not chosen:
        notes += [_left_out(table, name) for name in names if not table.columns[name].is_numeric]
        names = [name for name in names if table.columns[name].is_numeric]
    values = {name: table.values(name, name in names) for name in (*special, *names)}
    if not names:
        raise ValueError(f'{table.path} has no column of numbers to explain "{target}" with.')

    gaps = {name: np.isnan(column) for name, column in values.items()}
    kept = ~np.any(list(gaps.values()), axis=0)
    where = ", ".join(f'{gap.sum():,} in "{name}"' for name, gap in gaps.items() if gap.any())
    if kept.sum() < MIN_ROWS:
        raise ValueError(
            f"{table.path} has {kept.sum()} complete rows; a fit needs {MIN_ROWS}."
            + f" Values are missing: {where}." * bool(where)
        )
    if dropped := int((~kept).sum()):
        notes.append(f"Left out {dropped:,} of {len(kept):,} rows for missing values: {where}.")
        values = {name: column[kept] for name, column in values.items()}
    if sigma and (bad := values[special[1]] <= 0).any():
        place = table.place(table.lines[kept][bad][0], special[1])
        raise ValueError(f"{place}: an uncertainty must be above zero.")
    notes += [
        f'Read the percentages of "{name}" as hundredths.'
        for name in values
        if table.columns[name].text.iloc[:100].str.endswith("%").any()
    ]
    X = pd.DataFrame({name: values[name] for name in names})
    y = pd.Series(values[target], name=target)
    return Selection(X, y, values[special[1]] if sigma else None, table.positions, notes)


def independent(selection: Selection) -> Selection:
    """Without the features that a search could not tell from a constant or from another."""
    names, notes = without_copies(selection.X)
    return replace(selection, X=selection.X[names], notes=selection.notes + notes)


def _named(table: Table, words: Iterable[str]) -> list[str]:
    """A word is one name or, failing that, a list of them with commas between."""
    whole = set(map(folded, table.columns))
    parts = ([word] if folded(word) in whole else word.split(",") for word in words)
    return list(dict.fromkeys(table.find(n.strip()) for part in parts for n in part if n.strip()))


def _left_out(table: Table, name: str) -> str:
    text = table.columns[name].where("text")
    reason = f'holds text or dates, such as "{text.iloc[0][:30]}"' if len(text) else "is empty"
    return f'Left out the column "{name}", which {reason}.'
