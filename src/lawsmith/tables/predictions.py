"""A user's table with a law's predictions: what `lawsmith predict` does."""

import warnings
from collections.abc import Sequence

import pandas as pd

from lawsmith.law.column import Column
from lawsmith.law.groups import NewGroupWarning
from lawsmith.law.law import Law
from lawsmith.law.new_rows import newcomers
from lawsmith.law.scatter import ENDINGS
from lawsmith.law.solving import solved, solved_column
from lawsmith.quantities.conversion import in_unit
from lawsmith.quantities.units import stated_unit
from lawsmith.tables.censoring import with_limits
from lawsmith.tables.labels import labels_in
from lawsmith.tables.matching import Match
from lawsmith.tables.table import Table

ROUNDING = 1e-12  # Of a conversion, which must not put a row outside the fitted range.


def label_columns(law: Law) -> dict[str, bool]:
    """And whether each is needed. Without its subject, a row gets the population's curve."""
    optional = [*(law.subjects.known.columns if law.subjects else ()), *(law.noise.by or ())]
    needed = [*(law.groups.columns if law.groups else ()), *(c.source for c in law.used if c.level)]
    return dict.fromkeys(optional, False) | dict.fromkeys(needed, True)


def inputs_of(
    law: Law, whole: Table, columns: Sequence[Column]
) -> tuple[pd.DataFrame, Match, list[str]]:
    """These columns and the law's labels, on the rows that lack none. Also gives notes."""
    numeric, labelled = [c for c in columns if not c.level], label_columns(law)
    units = {column.name: column.unit for column in (*law.features, law.target) if not column.level}
    units |= dict.fromkeys(filter(None, [*labelled, law.noise.trials]))
    match = Match(whole, units).without_remarks(column.name for column in numeric)
    table = match.table
    X, notes, optional = pd.DataFrame(index=table.lines), list(table.notes), {}
    for column in numeric:
        X[column.name], said = match.values(column.name, column.clock)
        notes += said
    for name, is_needed in labelled.items():
        if is_needed:
            labels, said = labels_in(table, match.required(name))
            X[name] = X.get(name, labels)
            notes += said if law.groups and name in law.groups.columns else []
        elif own := match.find(name):
            optional[name] = pd.Series(labels_in(table, own)[0], table.lines)
    if law.noise.trials and (trials := match.find(law.noise.trials)):
        optional[law.noise.trials] = pd.Series(table.values(trials), table.lines)
    complete, rows = X.dropna(), len(whole.lines)
    if gaps := rows - len(complete):
        notes.append(f"{gaps:,} of {rows:,} rows lack a value, and have no prediction.")
    complete = complete.assign(**{name: own[complete.index] for name, own in optional.items()})
    for column in numeric:
        slack = ROUNDING * max(abs(column.low), abs(column.high))
        is_inside = complete[column.name].between(column.low - slack, column.high + slack)
        if count := int((~is_inside).sum()):
            trust = "widen there, but are less sure" if law.bent else "assume the form holds there"
            notes.append(
                f'{count:,} of {rows:,} rows have "{column.name}" outside the fitted range, '
                f"{column.shown(column.low)} to {column.shown(column.high)}. The intervals {trust}."
            )
    return complete, match, notes + newcomers(law, complete)


def targets_of(law: Law, match: Match, name: str) -> pd.DataFrame:
    """`y` in the law's unit, and the `side` of each limit."""
    own = match.required(name)
    table, y, sides = with_limits(match.table, own)
    with table.in_messages():
        if own != law.target.name or law.target.unit:
            y = in_unit(
                y, own, table.unit(own), law.target.unit or stated_unit(law.target.name, [])
            )[0]
    return pd.DataFrame({"y": y, "side": sides}, table.lines)


def predictions(
    law: Law, whole: Table, level: float, band: str = "row"
) -> tuple[pd.DataFrame, list[str]]:
    """For every row; one that lacks a needed value gets none. Also gives notes."""
    X, match, notes = inputs_of(law, whole, law.used)
    with warnings.catch_warnings(action="ignore", category=NewGroupWarning):
        predicted = law.predict_interval(X, level, band).reindex(whole.lines)
    added = [f"{law.target.name}_{ending}" for ending in ENDINGS]
    return predicted.set_axis(added, axis=1), notes + match.notes_on_predicted(law.target.name)


def solutions(
    law: Law, whole: Table, word: str, level: float, band: str
) -> tuple[pd.DataFrame, list[str]]:
    """As `predictions`, of an input from the measured target."""
    column = solved_column(law, word)
    X, match, notes = inputs_of(law, whole, [c for c in law.used if c != column])
    targets = targets_of(law, match, law.target.name).loc[X.index]
    is_measured = targets["y"].notna() & (targets["side"] == 0)
    if count := int((~is_measured).sum()):
        notes.append(f"{count:,} rows have no measured target, and so no solution.")
    y = (targets["y"] / X.get(law.noise.trials, 1.0))[is_measured].to_numpy()
    found, said = solved(law, X[is_measured], y, column, level, band)
    added = [f"{column.name}_{ending}" for ending in ENDINGS]
    notes += [note.replace(", in row ", ", on line ") for note in said]
    return found.reindex(whole.lines).set_axis(added, axis=1), notes
