"""Choose the target, the features and the rows of a table."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Mask, Vector
from lawsmith.categories import category_labels, is_category, without_comparisons
from lawsmith.grouping import Grouping
from lawsmith.models.form import has_open_hole, hole_columns, label_columns, mentioned_columns
from lawsmith.quantities.times import Clock
from lawsmith.tables.censoring import with_limits
from lawsmith.tables.columns import left_out, named, require_one_unit, require_unignored
from lawsmith.tables.dependence import without_copies
from lawsmith.tables.labels import (
    holds_words,
    label_hints,
    labels_in,
    looks_like_labels,
    spelling_notes,
)
from lawsmith.tables.replicates import replicate_hints
from lawsmith.tables.table import Table
from lawsmith.tables.times import holds_times, times_in
from lawsmith.tables.uncertainties import uncertainties_of

MIN_ROWS = 3
MOST_LABELS = 12  # The columns by which residuals are checked for clusters.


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
    subject: dict[str, np.ndarray] = field(default_factory=dict)  # Its column, if there is one.
    censored: Indices | None = None  # As in `Objective`.
    # The labels of those that are inputs, with whether the user named each; and of any others.
    categories: dict[str, tuple[np.ndarray, bool]] = field(default_factory=dict)
    labels: dict[str, np.ndarray] = field(default_factory=dict)


def select(
    table: Table,
    target: str,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    sigma: str | None = None,
    trials: str | None = None,
    by: Sequence[str] = (),
    sigma_of: Mapping[str, str] = {},
    form: str | None = None,
    shaped: Sequence[str] = (),
    other_targets: Sequence[str] = (),
    is_plain: bool = False,
    subject: str | None = None,
    replicates: Sequence[str] = (),
) -> Selection:
    """Without `features`, every other column of numbers is one, and so is one with a few labels.

    The law has a required shape in the `shaped` columns. With `replicates`, `target` is only a
    name for them. A selection that `is_plain` has neither labels, limits nor uncertainties.
    """
    targets = named(table, replicates) or [target := table.find(target)]
    sigma, trials, subject = (name and table.find(name) for name in (sigma, trials, subject))
    by, sigma_of = named(table, by), {table.find(x): table.find(s) for x, s in sigma_of.items()}
    # One column may hold the uncertainties of several, or its own after ±.
    apart = dict.fromkeys(own for x, own in sigma_of.items() if own not in (x, sigma))
    measures = [name for name in (sigma, trials, *apart) if name]
    parting = [*by, *filter(None, [subject])]
    roles, ignored = [*targets, *measures, *parting], named(table, ignore)
    chosen, others = named(table, features), [table.find(name) for name in other_targets]
    if clash := [name for name in roles if name in chosen or roles.count(name) > 1]:
        raise ValueError(
            f'{table.path}: "{clash[0]}" can be only one of target, sigma, trials, group, subject '
            "and feature."
        )
    if target in table.columns and target not in targets:
        raise ValueError(
            f'{table.path}: "{target}" is a column already. With --replicates, --target is a new '
            "name for them."
        )
    require_unignored(table, [*roles, *chosen, *others], ignored)
    unused = [name for name in table.columns if name not in (*roles, *ignored, *others)]
    allowed, measured = chosen or unused, list[Any]()
    for name in targets:
        table, *own = (table, table.values(name), 0) if is_plain else with_limits(table, name)
        measured.append(own)
    categories = {} if is_plain else _categories(table, allowed, chosen, form)
    needed, spare = _inputs(table, targets, allowed, bool(chosen), form, shaped, categories)
    _require_uncertain_inputs(table, sigma_of, needed)
    labels, notes = {name: labels_in(table, name) for name in parting}, list(table.notes)
    values, clocks = {name: table.values(name) for name in measures}, {}
    runs = labels[parting[-1]][0] if parting else None
    for name in needed:
        is_optional = form is None and name not in chosen
        values[name], clocks[name] = _input(table, name, runs, is_optional)
    require_one_unit(table, [*targets, *values], ignored)
    _require_same_unit(table, targets)
    # Each replicate has a row of its own.
    rows, y = (
        np.tile(np.arange(len(table.lines)), len(targets)),
        np.hstack([o[0] for o in measured]),
    )
    cells = {name: own[0] for name, own in (categories | labels).items()}
    gaps = {name: pd.isna(column)[rows] for name, column in (values | cells).items()}
    kept, dropped = _complete_rows(table, {target: np.isnan(y)} | gaps)
    rows = rows[kept] if dropped or replicates else slice(None)  # type: ignore[assignment]
    # A column that the form does not use is only shown beside the residuals, if it is whole.
    for name in spare:
        with suppress(ValueError):
            column, clock = _input(table, name, runs, True)
            if not np.isnan(column[rows]).any():
                values[name], clocks[name] = column, clock
    names = [name for name in allowed if name in values]
    notes += _on_unused(table, [*names, *categories], allowed, form)
    if not (names or categories):
        why = "".join(f" {note}" for note in notes if "saved value" in note)
        raise ValueError(f'{table.path} has no column of numbers to explain "{target}" with.{why}')
    notes += [note for _, said in labels.values() for note in said]
    if not (is_plain or parting or replicates):
        unnamed = [name for name in allowed if not categories.get(name, (0, False))[1]]
        notes += [*label_hints(table, unnamed), *replicate_hints(table, target, needed)]
    notes += [
        *dropped,
        *(n for name in (*targets, *measures, *needed) for n in table.notes_on(name)),
    ]
    sources = {} if is_plain else {name: name for name in (*targets, *needed)}
    sources |= sigma_of | (dict.fromkeys(targets, sigma) if sigma else {})
    each = zip(targets, np.split(kept, len(targets)), strict=True)
    found = [uncertainties_of(table, name, sources, [name, *needed], own) for name, own in each]
    errors = _stacked_errors(table, [own for own, _ in found], targets, target)
    with table.in_messages():
        groups = Grouping.of({name: cells[name][rows] for name in by}) if by else None
    notes += dict.fromkeys(note for _, said in found for note in said)
    notes += [note for name in cells for note in spelling_notes(name, pd.unique(cells[name][rows]))]
    lines = table.lines[rows]
    candidates = [] if is_plain else [name for name in unused if looks_like_labels(table, name)]
    units = {name: table.unit(name) for name in names} | {target: table.unit(targets[0])}
    return Selection(
        pd.DataFrame({name: values[name][rows] for name in names}, lines, copy=False),
        pd.Series(y[kept] if dropped else y, lines, name=target, copy=False),
        errors.pop(target, None),
        {target: table.positions[targets[0]]} | table.positions,
        notes,
        pd.Series(values[trials][rows], lines, name=trials) if trials else None,
        groups,
        errors,
        {name: unit for name, unit in units.items() if unit},
        {name: clock for name, clock in clocks.items() if clock},
        {name: table.per_cell(name) for name in names},
        {subject: cells[subject][rows]} if subject else {},
        None if is_plain else np.hstack([own[1] for own in measured])[kept],
        {name: (own[rows], is_named) for name, (own, is_named) in categories.items()},
        {name: labels_in(table, name)[0][rows] for name in candidates[:MOST_LABELS]},
    )


def _categories(
    table: Table, allowed: list[str], chosen: list[str], form: str | None
) -> dict[str, tuple[np.ndarray, bool]]:
    """The columns of labels that are inputs; and whether the user named each."""
    compared, is_open = label_columns(form or "", allowed), form is None or has_open_hole(form)
    asked = {*compared, *hole_columns(form or "", allowed), *(chosen if is_open else ())}
    found = {}
    for name in allowed:
        if name in compared or ((is_open or name in asked) and holds_words(table, name)):
            labels = category_labels(labels_in(table, name)[0])
            if name in asked or is_category(name, labels):
                found[name] = labels, name in asked
    return found


def _on_unused(table: Table, used: list[str], allowed: list[str], form: str | None) -> list[str]:
    unused = [name for name in allowed if name not in used]
    if form is None or has_open_hole(form) or not used:
        return [left_out(table, name) for name in unused]
    # Its name may be what a constant was meant to be.
    alike = mentioned_columns(form.lower(), [name.lower() for name in allowed])
    return [
        f'"{name}" is not in the form, which has that name only in another letter case.'
        for name in unused
        if name.lower() in alike
    ]


def _require_uncertain_inputs(table: Table, sigma_of: Mapping[str, str], inputs: list[str]) -> None:
    if strangers := [x for x in sigma_of if x not in inputs]:
        raise ValueError(
            f'{table.path}: "{strangers[0]}" is not an input of the fit, so --sigma-of cannot '
            "name it."
        )
    if bare := [x for x, own in sigma_of.items() if own == x and table.uncertainties(x) is None]:
        raise ValueError(
            f'{table.path}: "{bare[0]}" has no ± in its cells. Name a column of uncertainties.'
        )


def _require_same_unit(table: Table, replicates: list[str]) -> None:
    if len(units := {table.unit(name): name for name in replicates if table.unit(name)}) > 1:
        first, second = list(units.values())[:2]
        raise ValueError(f'{table.path}: "{first}" and "{second}" differ in unit. Convert to one.')


def _stacked_errors(
    table: Table, found: list[dict[str, Vector]], targets: list[str], target: str
) -> dict[str, Vector]:
    own = [
        {target if name == column else name: errors for name, errors in each.items()}
        for each, column in zip(found, targets, strict=True)
    ]
    if any(each.keys() != own[0].keys() for each in own):
        raise ValueError(f"{table.path}: only some of the replicates have a ±. Give all or none.")
    return {name: np.hstack([each[name] for each in own]) for name in own[0]}


def independent(selection: Selection, needed: Collection[str] = ()) -> Selection:
    """Without the features that a search could not tell from a constant or from another."""
    if selection.X.columns.empty:
        return selection
    names, notes = without_copies(selection.X)
    names = [name for name in selection.X if name in {*names, *needed, *selection.input_sigmas}]
    return replace(selection, X=selection.X[names], notes=selection.notes + notes)


def _inputs(
    table: Table,
    targets: list[str],
    allowed: list[str],
    are_chosen: bool,
    form: str | None,
    shaped: Iterable[str],
    categories: Collection[str],
) -> tuple[list[str], list[str]]:
    """The columns that the law may use, and the other columns of numbers."""
    numeric = [name for name in allowed if table.columns[name].is_numeric]
    mentioned = [name for name in table.mentioned_in(form or "") if name not in targets]
    if barred := [name for name in mentioned if name not in allowed]:
        raise ValueError(
            f'{table.path}: the form uses the column "{barred[0]}", which the options keep from '
            "being an input. If a constant is meant, give it another name."
        )
    wanted = {*mentioned, *shaped}
    bare = mentioned_columns(
        re.sub(r"\?\s*\([^()]*\)", "", without_comparisons(form or "")), allowed
    )
    if words := [name for name in bare if holds_words(table, name)]:
        text = table.columns[words[0]].where("text")
        raise ValueError(
            f'{table.place(text.index[0], words[0])}: "{text.iloc[0][:30]}" is not a number. '
            f"If it is a label, compare with it, as in ({words[0]} == {text.iloc[0][:30]!r})."
        )
    if form is None or has_open_hole(form):
        # A date is mostly a record of when a row was taken, unless nothing else could be an input.
        usual = numeric or [name for name in allowed if holds_times(table, name)]
        wanted |= {*(allowed if are_chosen else usual)}
    wanted -= set(categories) - set(bare)
    spare = [name for name in numeric if name not in {*wanted, *categories}]
    return [name for name in allowed if name in wanted], spare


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
