"""A user's table with a law's predictions beside it: what `lawsmith predict` does."""

import warnings
from contextlib import suppress

import pandas as pd

from lawsmith.law.groups import NewGroupWarning
from lawsmith.law.law import Law
from lawsmith.law.scatter import ENDINGS
from lawsmith.tables.labels import labels_in
from lawsmith.tables.notation import KINDS
from lawsmith.tables.reader import Table


def with_predictions(law: Law, table: Table, level: float) -> tuple[pd.DataFrame, list[str]]:
    """Every row is kept; one that lacks a needed value gets no prediction. Also gives notes."""
    require_unused(table, added := [f"{law.target.name}_{ending}" for ending in ENDINGS])
    X = pd.DataFrame({c.name: table.values(table.find(c.name)) for c in law.used}, table.lines)
    if law.groups:
        X[law.groups.column] = labels_in(table, table.find(law.groups.column))
    complete, notes = X.dropna(), list(table.notes)
    notes += [note for column in law.used for note in table.notes_on(table.find(column.name))]
    if gaps := len(X) - len(complete):
        notes.append(f"{gaps:,} of {len(X):,} rows lack a value, and have no prediction.")
    for column in law.used:
        if count := int((~complete[column.name].between(column.low, column.high)).sum()):
            notes.append(
                f'{count:,} of {len(X):,} rows have "{column.name}" outside the fitted range, '
                f"{column.low:g} to {column.high:g}. The intervals assume the form holds there."
            )
    if law.noise.trials and law.noise.trials in table.columns:
        complete = complete.join(
            pd.Series(table.values(law.noise.trials), table.lines, name=law.noise.trials)
        )
    if law.groups and (new := law.groups.newcomers(complete[law.groups.column])):
        notes.append(new)
    with warnings.catch_warnings(action="ignore", category=NewGroupWarning):
        predictions = law.predict_interval(complete, level).reindex(table.lines)
    return beside(table, predictions.set_axis(added, axis=1)), notes


def require_unused(table: Table, names: list[str]) -> None:
    if taken := [name for name in names if name in table.columns]:
        raise ValueError(f'{table.path} has a column "{taken[0]}" already. Rename it.')


def beside(table: Table, added: pd.DataFrame) -> pd.DataFrame:
    frame = pd.concat([*(_as_written(table, name) for name in table.columns), added], axis=1)
    frame.columns = pd.Index(as_text(pd.Series([*table.columns, *added])))
    return frame


def _as_written(table: Table, name: str) -> pd.Series:
    """Numbers get a decimal point, as the output is plain CSV. All else keeps its spelling."""
    cells = table.columns[name]
    text = cells.text.str.replace("−", "-", regex=False)
    is_text = text.index.isin(cells.where("text").index) | bool(cells.uncertainty)
    text, numbers = as_text(text).where(is_text, text), cells.stored
    is_plain = cells.count("whole", "point", "point or thousands") == cells.count(*KINDS)
    is_plain &= table.separator != ";" and (table.decimal or cells.mark(table.kinds)) == "point"
    is_label = cells.count("whole") == cells.count(*KINDS)
    if cells.is_numeric and not (is_plain or is_label or cells.uncertainty):
        with suppress(ValueError):  # A column with a slip in it keeps its spelling too.
            numbers = pd.Series(table.values(name), table.lines)
    written = numbers.astype(str).str.removesuffix(".0")
    return written.where(numbers.notna(), text.reindex(table.lines, fill_value=""))


def as_text(texts: pd.Series) -> pd.Series:
    """A spreadsheet would run a cell that begins like a formula."""
    return texts.mask(texts.str.match("[=+@-]"), "'" + texts)
