"""Choose the target, the features and the rows of a table."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.grouping import Grouping
from lawsmith.tables.cells import NO_VALUE, RECALCULATE
from lawsmith.tables.dependence import without_copies
from lawsmith.tables.labels import labels_in, looks_like_labels, spelling_notes
from lawsmith.tables.layout import folded
from lawsmith.tables.notation import UNCALCULATED
from lawsmith.tables.reader import Table

MIN_ROWS, SUGGESTED_LABELS = 3, 2
_UNITS = re.compile(r"(.*[ _])?(units?|unité|unidade?|einheit)($| \(column)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Selection:
    X: pd.DataFrame  # Indexed by the file's lines, as is `y`.
    y: pd.Series
    sigma: Vector | None
    positions: dict[str, int]  # Of each column in the file.
    notes: list[str]
    trials: pd.Series | None = None
    groups: Grouping | None = None
    input_sigmas: dict[str, Vector] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)


def select(
    table: Table,
    target: str,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    sigma: str | None = None,
    trials: str | None = None,
    by: str | None = None,
    sigma_of: Mapping[str, str] = {},
    suggests_groups: bool = True,
) -> Selection:
    """Without `features`, every other column of numbers is one."""
    target, notes = table.find(target), list(table.notes)
    special = [target, *(table.find(name) for name in (sigma, trials) if name)]
    chosen, ignored = named(table, features), named(table, ignore)
    by, sigma_of = (
        by and table.find(by),
        {table.find(x): table.find(s) for x, s in sigma_of.items()},
    )
    # One column may hold the uncertainties of several, or its own after ±.
    apart = [s for x, s in sigma_of.items() if s != x and (s not in special[1:] or not sigma)]
    roles = [*special, *dict.fromkeys(apart), *filter(None, [by])]
    if clash := [name for name in roles if name in chosen or roles.count(name) > 1]:
        raise ValueError(
            f'{table.path}: "{clash[0]}" can be only one of target, sigma, trials, group and '
            "feature."
        )
    names = [name for name in chosen or table.columns if name not in (*roles, *ignored)]
    labelled = [
        name for name in names if suggests_groups and not by and looks_like_labels(table, name)
    ]
    if not chosen:
        notes += [left_out(table, name) for name in names if not table.columns[name].is_numeric]
        names = [name for name in names if table.columns[name].is_numeric]
    values = {name: table.values(name, name in names) for name in (*special, *apart, *names)}
    if not names:
        why = "".join(f" {note}" for note in notes if NO_VALUE in note)
        raise ValueError(f'{table.path} has no column of numbers to explain "{target}" with.{why}')
    require_one_unit(table, values, ignored)
    notes += [
        f'"{name}" looks like a label. For one law with constants for each of its groups, give '
        f'--by "{name}".'
        for name in labelled[:SUGGESTED_LABELS]
    ]
    if strangers := [x for x in sigma_of if x not in names]:
        raise ValueError(
            f'{table.path}: "{strangers[0]}" is not an input, so --sigma-of cannot name it.'
        )

    gaps = {name: np.isnan(column) for name, column in values.items()}
    if by:
        labels = labels_in(table, by)
        gaps[by] = pd.isna(labels)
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
    errors = values[special[1]] if sigma else table.uncertainties(target)
    errors = errors if sigma or errors is None else errors[kept]
    lines = table.lines[kept] if dropped else table.lines
    if errors is not None and (bad := ~(errors > 0)).any():
        raise ValueError(
            f"{table.place(lines[bad][0], special[bool(sigma)])}: an uncertainty must be "
            + ("above zero." if sigma else "given after ±, as in the other rows, and above zero.")
        )
    for name in values:
        notes += table.notes_on(name)
        if table.columns[name].uncertainty:
            is_used = (name == target and not sigma) or sigma_of.get(name) == name
            use = "is its uncertainty" if is_used else "is not used"
            notes.append(f'What follows ± in "{name}" {use}.')
    X = pd.DataFrame({name: values[name] for name in names}, lines, copy=False)
    y, last = (pd.Series(values[n], lines, name=n, copy=False) for n in (target, special[-1]))
    input_sigmas = {}
    for x, column in sigma_of.items():
        own = values[column] if column != x else table.uncertainties(x)
        if own is None:
            raise ValueError(
                f'{table.path}: "{x}" has no ± in its cells. Name a column of uncertainties.'
            )
        input_sigmas[x] = own = own if column != x else own[kept]
        if (bad := ~(own >= 0)).any():
            raise ValueError(
                f"{table.place(lines[bad][0], column)}: an uncertainty must be zero or more."
            )
    try:
        groups = Grouping.of(by, labels[kept]) if by else None
    except ValueError as error:
        raise ValueError(f"{table.path}: {error}") from None
    notes += spelling_notes(groups.column, groups.labels) if groups else []
    own_trials = last if trials else None
    return Selection(
        X, y, errors, table.positions, notes, own_trials, groups, input_sigmas, table.units
    )


def independent(selection: Selection, needed: Collection[str] = ()) -> Selection:
    """Without the features that a search could not tell from a constant or from another."""
    names, notes = without_copies(selection.X)
    names = [name for name in selection.X if name in {*names, *needed, *selection.input_sigmas}]
    return replace(selection, X=selection.X[names], notes=selection.notes + notes)


def named(table: Table, words: Iterable[str]) -> list[str]:
    """A word is one name or, failing that, a list of them with commas between."""
    whole = set(map(folded, table.columns))
    parts = ([word] if folded(word) in whole else word.split(",") for word in words)
    return list(dict.fromkeys(table.find(n.strip()) for part in parts for n in part if n.strip()))


def require_one_unit(table: Table, used: Collection[str], ignored: Collection[str]) -> None:
    """A column of units, beside the numbers that it belongs to, must not change."""
    for name, beside in pairwise(table.columns):
        if name in used and beside not in ignored and _UNITS.match(beside):
            units = table.columns[beside].where("text").drop_duplicates()
            if len(units) > 1:
                raise ValueError(
                    f'{table.place(units.index[1], name)}: the unit changes from "{units.iloc[0]}" '
                    f'to "{units.iloc[1]}". Convert to one unit, or give --ignore "{beside}".'
                )


def left_out(table: Table, name: str) -> str:
    text = table.columns[name].where("text")
    reason = f'holds text or dates, such as "{text.iloc[0][:30]}"' if len(text) else "is empty"
    if (text == UNCALCULATED).any():
        return f'Left out the column "{name}", which holds {NO_VALUE}. {RECALCULATE}'
    return f'Left out the column "{name}", which {reason}.'
