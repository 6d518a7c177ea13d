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


def label_columns(law: Law) -> dict[str, bool]:
    """And whether each is needed. Without its subject, a row gets the population's curve."""
    optional = [*(law.subjects.known.columns if law.subjects else ()), *(law.noise.by or ())]
    needed = [*(law.groups.columns if law.groups else ()), *(c.source for c in law.used if c.level)]
    return dict.fromkeys(optional, False) | dict.fromkeys(needed, True)


def predictions(law: Law, whole: Table, level: float) -> tuple[pd.DataFrame, list[str]]:
    """For every row; one that lacks a needed value gets none. Also gives notes."""
    numeric, labelled = [c for c in law.used if not c.level], label_columns(law)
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
    complete, rows = X.dropna(), len(whole.lines)
    if gaps := rows - len(complete):
        notes.append(f"{gaps:,} of {rows:,} rows lack a value, and have no prediction.")
    complete = complete.assign(**optional)
    for column in numeric:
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
    notes += law.newcomers(complete)
    with warnings.catch_warnings(action="ignore", category=NewGroupWarning):
        predicted = law.predict_interval(complete, level).reindex(whole.lines)
    added = [f"{law.target.name}_{ending}" for ending in ENDINGS]
    notes += match.notes_on_predicted(law.target.name)
    return predicted.set_axis(added, axis=1), notes
