"""What an experiment says of its rows beside their numbers: labels, subjects and limits."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lawsmith.arrays import Indices
from lawsmith.categories import Level, levels_of
from lawsmith.fitting.data import Data
from lawsmith.grouping import Grouping, parted
from lawsmith.notes import Quoting

FEWEST_MEASURED = 3


def with_labels(
    data: Data, inputs: Mapping[str, tuple[Any, bool]], others: Mapping[str, Any]
) -> tuple[Data, list[str]]:
    """Each of the `inputs` has its rows' labels, and whether the user named it. Gives notes."""
    columns, levels, notes = dict[str, Any](), dict[str, Level](), list[str]()
    for column, (cells, is_named) in inputs.items():
        own, lone = levels_of(column, cells, is_named)
        levels |= {str(level): level for level in own}
        columns |= {str(level): 1.0 * (cells == level.label) for level in own}
        effect = "only one row, so it gets no effect of its own."
        notes += (
            Quoting(f'The level "{label}" of "{column}" has {effect}', f"A level has {effect}")
            for label in lone
        )
    labels = {}
    for column, cells in {**others, **{c: own for c, (own, _) in inputs.items()}}.items():
        with suppress(ValueError):  # One with gaps, or without repeats, parts no rows.
            labels[column] = Grouping.of({column: cells})
    return replace(data.with_columns(columns), levels=levels, labels=labels), notes


def with_subjects(data: Data, column: str, cells: Any) -> Data:
    """One that is met in several groups counts anew in each."""
    subjects = Grouping.of({column: cells}, "subject")
    if groups := data.groups:
        parts = [parted(label, len(groups.columns)) for label in groups.labels]
        own = dict(zip(groups.columns, np.array(parts, object)[groups.codes].T, strict=True))
        nested = Grouping.of(own | {column: cells}, "subject")
        subjects = subjects if len(nested.labels) == len(subjects.labels) else nested
        if len(subjects.labels) == len(groups.labels):
            raise ValueError("Each group has one subject, which cannot show how they vary.")
    return replace(data, subjects=subjects)


def with_limits(data: Data, sides: Indices | None) -> Data:
    if sides is None or not sides.any():
        return data
    if data.is_counted:
        raise ValueError(f'"{data.target}" holds limits, which {data.noise} noise cannot take.')
    if (count := int(np.sum(sides == 0))) < FEWEST_MEASURED:
        raise ValueError(
            f'All but {count} values of "{data.target}" are limits; a fit needs '
            f"{FEWEST_MEASURED} that were measured."
        )
    if groups := data.groups:
        counts = np.bincount(groups.codes, sides == 0)
        if not counts.all():
            raise ValueError(
                f'Every value of the group "{groups.labels[counts.argmin()]}" is a limit, so '
                "nothing fixes its constants. Leave its rows out."
            )
    return replace(data, censored=sides)
