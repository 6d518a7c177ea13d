"""Find a model's columns in a new table, and bring them to the model's units."""

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.quantities.conversion import converted, in_unit, namesake
from lawsmith.quantities.time_text import looks_timed
from lawsmith.quantities.times import Clock
from lawsmith.quantities.units import stated_unit
from lawsmith.tables.layout import folded
from lawsmith.tables.table import Table
from lawsmith.tables.times import times_in


def counterpart(table: Table, name: str, unit: str | None) -> str | None:
    """The table's column for a model's: by its name, in any letter case and with any unit."""
    if name in table.columns:
        return name
    if folded(name) in map(folded, table.columns):
        return table.find(name)
    return namesake(name, _or_named(unit, name), {own: table.unit(own) for own in table.columns})


def required(table: Table, name: str, unit: str | None) -> str:
    return counterpart(table, name, unit) or table.find(name)


def without_remarks(table: Table, names: list[str]) -> Table:
    """Without the lines under the table that have words where these columns have values."""
    words = (table.columns[name].where("text") for name in names if table.footer)
    last = (own[own.index.isin(table.footer)] for own in words)
    remarks = {line for own in last for line, text in own.items() if not looks_timed(text)}
    return table.without(remarks) if remarks else table


def as_fitted(
    table: Table,
    name: str,
    unit: str | None,
    clock: Clock | None = None,
    runs: np.ndarray | None = None,
    is_log: bool = False,
) -> tuple[Vector, list[str]]:
    """The values for a model's column, and notes."""
    own = required(table, name, unit)
    _require_one_unit(table, own)
    stated, wanted, notes = table.unit(own), _or_named(unit, name), table.notes_on(own)
    if table.columns[own].uncertainty:
        notes.append(
            f'What follows ± in "{own}" is not used: a prediction is for the value itself.'
        )
    if clock:
        times = times_in(table, own, clock, runs, is_log)
        if times.clock:
            return times.values, [*notes, *times.notes]
        wanted = f"{clock.unit}s"
        if not (stated or is_log or np.isnan(times.values).all()):  # Perhaps a spreadsheet's days.
            raise ValueError(
                f'{table.path}: "{own}" holds numbers, but the model was fitted to dates or times. '
                f'Give those, or {wanted} from {clock.at(0)} under "{name} ({wanted})".'
            )
        notes.append(f'The numbers in "{own}" are counted from {clock.at(0)}.')
    values = table.values(own)
    if own == name and not unit and stated == stated_unit(own, list(table.columns)) and not clock:
        return values, notes  # Whatever its brackets hold, they are the model's.
    with table.in_messages():
        values, said = in_unit(values, own, stated, wanted)
    return values, [*notes, *said]


def unit_notes(table: Table, name: str, unit: str | None) -> list[str]:
    """For a predicted column that the table has in another unit."""
    own, wanted = counterpart(table, name, unit), _or_named(unit, name)
    if own and wanted and table.unit(own) not in (None, wanted):
        return [
            f'The predictions of "{own}" are in the model\'s {wanted}, not in {table.unit(own)}.'
        ]
    return []


def _or_named(unit: str | None, name: str) -> str | None:
    return unit or stated_unit(name, [])


def _require_one_unit(table: Table, name: str) -> None:
    units = table.units_beside(name)
    for line, other in units.iloc[1:].items():
        if converted(1.0, other, units.iloc[0]) is not None:
            raise ValueError(
                f'{table.place(line, name)}: the unit changes from "{units.iloc[0]}" to "{other}". '
                "Convert to one unit."
            )
