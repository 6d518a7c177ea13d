"""Rows that are given to a fitted law: their columns, and whose constants each one gets."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Vector
from lawsmith.grouping import NEW, Labels, label_texts, members
from lawsmith.law.description import listed
from lawsmith.law.groups import NewGroupWarning
from lawsmith.quantities.detection_limits import with_limits
from lawsmith.quantities.frames import as_fitted, key_for

if TYPE_CHECKING:
    from lawsmith.law.law import Law

BLOCK_ROWS = 10_000


def targets_in(law: Law, frame: pd.DataFrame) -> tuple[Vector, Indices]:
    """In the law's unit; and the sides of those that are limits."""
    if (key := key_for(frame, law.target.name, law.target.unit)) is None:
        raise ValueError(f"X has no column {law.target.name!r}.")
    cells, sides = with_limits(frame[key])
    y = as_fitted(cells, key, law.target.name, law.target.unit) / frame.get(law.noise.trials, 1.0)
    return np.asarray(y), np.zeros(len(frame), int) if sides is None else sides


def newcomers(law: Law, X: Any) -> list[str]:
    """What is said of a frame's rows whose group, subject or level was not fitted."""
    notes = []
    if law.groups and (new := law.groups.newcomers(X)):
        notes.append(f"{new} They get the mean of the fitted groups, and a wider interval.")
    known = law.subjects.known if law.subjects else None
    if known and known.are_in(X) and (new := known.newcomers(X, "subject")):
        notes.append(f"{new} They get the population's curve, and a wider interval.")
    for level in {c.source: c.level for c in law.used if c.level}.values():
        labels = label_texts(X[level.column])
        is_new = np.isnan(level.indicator(labels)) & pd.notna(labels)
        if is_new.any():
            notes.append(
                f'{is_new.sum():,} of {len(labels):,} rows have a level of "{level.column}" '
                f"that was not fitted: {listed([*dict.fromkeys(labels[is_new])])}. They have "
                "no prediction."
            )
    return notes


def parts_of(law: Law, X: Any, rows: int, spreads: bool = False) -> Iterator[tuple[Law, Indices]]:
    """The rows of each subject, group and noise, with its law. A new group gets this one."""
    groups, subjects, by = law.groups, law.subjects, law.noise.by
    if groups and not groups.are_in(X):
        raise ValueError(
            f"X must be a frame with the column {groups.column!r}, for each row's group."
        )
    is_frame = isinstance(X, pd.DataFrame | Mapping)
    for note in newcomers(law, X) if is_frame else ():
        warnings.warn(note, NewGroupWarning, stacklevel=3)
    codes, strata = np.full((3, rows), NEW), [*(law.noise.scales or ())]
    if groups:
        codes[0] = groups.codes(X)
    if subjects and subjects.known.are_in(X):
        codes[1] = subjects.known.codes(X)
    if by and is_frame and by[0] in X and not (groups and groups.columns == by):
        codes[2] = Labels(strata).codes(X[by[0]])
    newcomer = law.for_new_subject() if spreads else law
    if (codes == NEW).all():
        yield newcomer, np.arange(rows)
        return
    kinds, places = np.unique(codes, axis=1, return_inverse=True)
    for (group, subject, stratum), own in zip(
        kinds.T, members(places.ravel(), kinds.shape[1]), strict=True
    ):
        label = groups.labels[group] if groups and group != NEW else None
        if subjects and subject != NEW and (not groups or subjects.homes[subject] == label):
            own_law = law.subject(subjects.known.labels[subject])
        else:
            own_law = newcomer if label is None else newcomer.group(label)
        if stratum != NEW:
            own_law = replace(own_law, noise=own_law.noise.at(strata[stratum]))
        yield own_law, own


def columns_in(law: Law, X: Any) -> tuple[dict[str, Vector], int]:
    """In the units that they were fitted in."""
    if law.groups and not isinstance(X, pd.DataFrame | Mapping):
        raise ValueError(f"X must be a frame, with each row's group in {law.groups.column!r}.")
    if isinstance(X, pd.DataFrame | Mapping) and all(isinstance(name, str) for name in X):
        keys = {c: key_for(X, c.source, c.unit) for c in law.used}
        if missing := [*dict.fromkeys(c.source for c, key in keys.items() if key is None)]:
            raise ValueError(f"X has no column {', '.join(map(repr, missing))}.")
        rows = len(X) if isinstance(X, pd.DataFrame) else _length(X)
        given = {c: (X[key], str(key)) for c, key in keys.items()}
    elif labelled := [c.source for c in law.used if c.level]:
        raise ValueError(f"X must be a frame, with each row's label in {labelled[0]!r}.")
    else:
        is_plain = not hasattr(type(X), "magnitude")  # A quantity of Pint's keeps its unit.
        table = pd.DataFrame(X) if is_plain and (isinstance(X, Mapping) or np.ndim(X) == 2) else X
        if np.shape(table)[1:] != (len(law.features),):
            names = ", ".join(column.name for column in law.features)
            raise ValueError(f"X must be a frame, or an array with the columns {names}.")
        rows, cells = len(table), table.iloc if is_plain else table
        given = {c: (cells[:, law.features.index(c)], c.name) for c in law.used}
    return {
        c.symbol: np.broadcast_to(
            c.level.indicator(own[0]) if c.level else as_fitted(*own, c.name, c.unit, c.clock),
            rows,
        )
        for c, own in given.items()
    }, rows


def blocks_of(
    rows: Indices, columns: Mapping[str, Vector]
) -> Iterator[tuple[Indices, dict[str, Vector]]]:
    for block in np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS)) if len(rows) else ():
        yield block, {symbol: x[block] for symbol, x in columns.items()}


def _length(columns: Mapping[str, Any]) -> int:
    return np.broadcast_shapes((1,), *map(np.shape, columns.values()))[0]
