"""Choose the target, the features and the rows of a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lawsmith.arrays import Mask, Vector
from lawsmith.grouping import Grouping
from lawsmith.models.form import has_open_hole, mentioned_columns
from lawsmith.quantities.times import Clock
from lawsmith.tables.columns import left_out, named, require_one_unit, require_unignored
from lawsmith.tables.dependence import without_copies
from lawsmith.tables.labels import label_hints, labels_in, spelling_notes
from lawsmith.tables.table import Table
from lawsmith.tables.times import holds_times, times_in
from lawsmith.tables.uncertainties import uncertainties_of

MIN_ROWS = 3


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
    clocks: dict[str, Clock] = field(default_factory=dict)  # Of the features that are dates.
    per_cell: dict[str, float] = field(default_factory=dict)  # As in `Table`.


def select(
    table: Table,
    target: str,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    sigma: str | None = None,
    trials: str | None = None,
    by: str | None = None,
    sigma_of: Mapping[str, str] = {},
    form: str | None = None,
    shaped: Sequence[str] = (),
    other_targets: Sequence[str] = (),
    is_plain: bool = False,
) -> Selection:
    """Without `features`, every other column of numbers is one.

    The law has a required shape in the `shaped` columns. A selection that `is_plain` is for a
    caller that takes neither groups nor uncertainties.
    """
    target, notes = table.find(target), list(table.notes)
    sigma, trials, by = (name and table.find(name) for name in (sigma, trials, by))
    sigma_of = {table.find(x): table.find(column) for x, column in sigma_of.items()}
    # One column may hold the uncertainties of several, or its own after ±.
    apart = dict.fromkeys(own for x, own in sigma_of.items() if own not in (x, sigma))
    measures = [name for name in (target, sigma, trials, *apart) if name]
    roles, ignored = [*measures, *filter(None, [by])], named(table, ignore)
    chosen, others = named(table, features), [table.find(name) for name in other_targets]
    if clash := [name for name in roles if name in chosen or roles.count(name) > 1]:
        raise ValueError(
            f'{table.path}: "{clash[0]}" can be only one of target, sigma, trials, group and '
            "feature."
        )
    require_unignored(table, [*roles, *chosen, *others], ignored)
    allowed = [name for name in chosen or table.columns if name not in (*roles, *ignored, *others)]
    needed, spare = _inputs(table, target, allowed, bool(chosen), form, shaped)
    if strangers := [x for x in sigma_of if x not in needed]:
        raise ValueError(
            f'{table.path}: "{strangers[0]}" is not an input of the fit, so --sigma-of cannot '
            "name it."
        )
    if bare := [x for x, own in sigma_of.items() if own == x and table.uncertainties(x) is None]:
        raise ValueError(
            f'{table.path}: "{bare[0]}" has no ± in its cells. Name a column of uncertainties.'
        )
    labels, said = labels_in(table, by) if by else (None, [])
    values, clocks = {name: table.values(name) for name in measures}, {}
    for name in needed:
        is_optional = form is None and name not in chosen
        values[name], clocks[name] = _input(table, name, labels, is_optional)
    require_one_unit(table, values, ignored)
    gaps = {name: np.isnan(column) for name, column in values.items()}
    kept, dropped = _complete_rows(table, gaps | ({by: pd.isna(labels)} if by else {}))
    # A column that the form does not use is only shown beside the residuals, if it is whole.
    for name in spare:
        with suppress(ValueError):
            column, clock = _input(table, name, labels, True)
            if not np.isnan(column[kept]).any():
                values[name], clocks[name] = column, clock
    names = [name for name in allowed if name in values]
    if form is None or has_open_hole(form) or not names:
        notes += [left_out(table, name) for name in allowed if name not in names]
    else:  # Its name may be what a constant was meant to be.
        alike = mentioned_columns(form.lower(), [name.lower() for name in allowed])
        notes += [
            f'"{name}" is not in the form, which has that name only in another letter case.'
            for name in allowed
            if name.lower() in alike and name not in names
        ]
    if not names:
        why = "".join(f" {note}" for note in notes if "saved value" in note)
        raise ValueError(f'{table.path} has no column of numbers to explain "{target}" with.{why}')
    notes += [*said, *([] if is_plain or by else label_hints(table, allowed)), *dropped]
    notes += [note for name in (*measures, *needed) for note in table.notes_on(name)]
    sources = {} if is_plain else {name: name for name in (target, *needed)}
    sources |= sigma_of | ({target: sigma} if sigma else {})
    errors, said = uncertainties_of(table, target, sources, [target, *needed], kept)
    if dropped:
        values = {name: column[kept] for name, column in values.items()}
    with table.in_messages():
        groups = Grouping.of(by, labels[kept]) if by and labels is not None else None
    notes += [*said, *(spelling_notes(groups.column, groups.labels) if groups else [])]
    lines = table.lines[kept] if dropped else table.lines
    return Selection(
        pd.DataFrame({name: values[name] for name in names}, lines, copy=False),
        pd.Series(values[target], lines, name=target, copy=False),
        errors.pop(target, None),
        table.positions,
        notes,
        pd.Series(values[trials], lines, name=trials) if trials else None,
        groups,
        errors,
        {name: unit for name in (*names, target) if (unit := table.unit(name))},
        {name: clock for name, clock in clocks.items() if clock},
        {name: table.per_cell(name) for name in names},
    )


def independent(selection: Selection, needed: Collection[str] = ()) -> Selection:
    """Without the features that a search could not tell from a constant or from another."""
    names, notes = without_copies(selection.X)
    names = [name for name in selection.X if name in {*names, *needed, *selection.input_sigmas}]
    return replace(selection, X=selection.X[names], notes=selection.notes + notes)


def _inputs(
    table: Table,
    target: str,
    allowed: list[str],
    are_chosen: bool,
    form: str | None,
    shaped: Iterable[str],
) -> tuple[list[str], list[str]]:
    """The columns that the law may use, and the other columns of numbers."""
    numeric = [name for name in allowed if table.columns[name].is_numeric]
    mentioned = [name for name in table.mentioned_in(form or "") if name != target]
    if barred := [name for name in mentioned if name not in allowed]:
        raise ValueError(
            f'{table.path}: the form uses the column "{barred[0]}", which the options keep from '
            "being an input. If a constant is meant, give it another name."
        )
    wanted = {*mentioned, *shaped}
    if form is None or has_open_hole(form):
        # A date is mostly a record of when a row was taken, unless nothing else could be an input.
        usual = numeric or [name for name in allowed if holds_times(table, name)]
        wanted |= {*(allowed if are_chosen else usual)}
    return [name for name in allowed if name in wanted], [n for n in numeric if n not in wanted]


def _input(
    table: Table, name: str, runs: np.ndarray | None, is_optional: bool
) -> tuple[Vector, Clock | None]:
    if not (table.columns[name].is_numeric or holds_times(table, name)):
        return table.values(name, is_optional), None  # Which names the cell that is no number.
    return times_in(table, name, None, runs, is_log=False, optional=is_optional)[:2]


def _complete_rows(table: Table, gaps: Mapping[str, Mask]) -> tuple[Mask, list[str]]:
    kept = ~np.any(list(gaps.values()), axis=0)
    where = ", ".join(f'{gap.sum():,} in "{name}"' for name, gap in gaps.items() if gap.any())
    if kept.sum() < MIN_ROWS:
        raise ValueError(
            f"{table.path} has {kept.sum()} complete rows; a fit needs {MIN_ROWS}."
            + f" Values are missing: {where}." * bool(where)
        )
    if kept.all():
        return kept, []
    return kept, [f"Left out {(~kept).sum():,} of {len(kept):,} rows for missing values: {where}."]
