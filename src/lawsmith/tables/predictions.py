"""A user's table with a law's predictions: what `lawsmith predict` does."""

import warnings

import pandas as pd

from lawsmith.law.groups import NewGroupWarning
from lawsmith.law.law import Law
from lawsmith.law.scatter import ENDINGS
from lawsmith.tables.labels import labels_in
from lawsmith.tables.matching import Match
from lawsmith.tables.table import Table

ROUNDING = 1e-12  # Of a conversion, which must not put a row outside the fitted range.


def predictions(law: Law, whole: Table, level: float) -> tuple[pd.DataFrame, list[str]]:
    """For every row; one that lacks a needed value gets none. Also gives notes."""
    units = {column.name: column.unit for column in (*law.features, law.target)}
    units |= dict.fromkeys(
        filter(None, [law.groups.column if law.groups else None, law.noise.trials])
    )
    match = Match(whole, units).without_remarks(column.name for column in law.used)
    table = match.table
    X, notes = pd.DataFrame(index=table.lines), list(table.notes)
    for column in law.used:
        X[column.name], said = match.values(column.name, column.clock)
        notes += said
    if law.groups:
        X[law.groups.column], said = labels_in(table, match.required(law.groups.column))
        notes += said
    complete, rows = X.dropna(), len(whole.lines)
    if gaps := rows - len(complete):
        notes.append(f"{gaps:,} of {rows:,} rows lack a value, and have no prediction.")
    for column in law.used:
        slack = ROUNDING * max(abs(column.low), abs(column.high))
        is_inside = complete[column.name].between(column.low - slack, column.high + slack)
        if count := int((~is_inside).sum()):
            notes.append(
                f'{count:,} of {rows:,} rows have "{column.name}" outside the fitted range, '
                f"{column.shown(column.low)} to {column.shown(column.high)}. The intervals assume "
                "the form holds there."
            )
    if law.noise.trials and (trials := match.find(law.noise.trials)):
        complete[law.noise.trials] = pd.Series(table.values(trials), table.lines)
    if law.groups and (new := law.groups.newcomers(complete[law.groups.column])):
        notes.append(new)
    with warnings.catch_warnings(action="ignore", category=NewGroupWarning):
        predicted = law.predict_interval(complete, level).reindex(whole.lines)
    added = [f"{law.target.name}_{ending}" for ending in ENDINGS]
    notes += match.notes_on_predicted(law.target.name)
    return predicted.set_axis(added, axis=1), notes
