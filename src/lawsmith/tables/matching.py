"""Find a model's columns in a new table, and bring them to the model's units."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.quantities.conversion import converted, in_unit, namesake
from lawsmith.quantities.time_text import looks_timed
from lawsmith.quantities.times import Clock
from lawsmith.quantities.units import stated_unit, stem_of
from lawsmith.tables.layout import folded
from lawsmith.tables.table import Table
from lawsmith.tables.times import times_in


@dataclass(frozen=True)
class Match:
    table: Table
    units: Mapping[str, str | None]  # Of all the model's columns, if it keeps one.

    def find(self, name: str) -> str | None:
        """The table's column for a model's: by its name, in any letter case and with any unit."""
        if name in self.table.columns:
            return name
        # Beside the model's t, a t is never its T.
        taken = {stem_of(other) for other in self.units} - {stem_of(name)}
        free = [own for own in self.table.columns if stem_of(own) not in taken]
        free = [own for own in free if own not in self.units]
        if len(alike := [own for own in free if folded(own) == folded(name)]) == 1:
            return alike[0]
        units = {own: self._stated[own] for own in free}
        return namesake(name, self._wanted(name), units, folded)

    def required(self, name: str) -> str:
        if own := self.find(name):
            return own
        raise self.table.lacks(name)

    def without_remarks(self, names: Iterable[str]) -> "Match":
        """Without the lines under the table that have words where these columns have values."""
        table = self.table
        words = [table.columns[self.required(name)].where("text") for name in names]
        last = (own[own.index.isin(table.footer)] for own in words)
        remarks = {line for own in last for line, text in own.items() if not looks_timed(text)}
        return replace(self, table=table.without(remarks)) if remarks else self

    def values(
        self,
        name: str,
        clock: Clock | None = None,
        runs: np.ndarray | None = None,
        is_log: bool = False,
    ) -> tuple[Vector, list[str]]:
        """For a model's column, as it was fitted; and notes."""
        table, own = self.table, self.required(name)
        self._require_one_unit(own)
        stated, wanted, notes = self._stated[own], self._wanted(name), table.notes_on(own)
        if table.columns[own].uncertainty:
            notes.append(
                f'What follows ± in "{own}" is not used: the value itself is predicted for.'
            )
        if clock:
            times = times_in(table, own, clock, runs, is_log)
            if times.clock or np.isnan(times.values).all():
                return times.values, [*notes, *times.notes]
            wanted = f"{clock.unit}s"
            if not (stated or is_log):  # They may be a spreadsheet's own count of days.
                raise ValueError(
                    f'{table.path}: "{own}" holds numbers, but the model was fitted to dates or '
                    f'times. Give those, or {wanted} from {clock.at(0)} under "{name} ({wanted})".'
                )
            notes.append(f'The numbers in "{own}" are counted from {clock.at(0)}.')
        values = table.values(own)
        is_in_name = stated == stated_unit(own, list(table.columns))
        if own == name and is_in_name and not (self.units.get(name) or clock):
            return values, notes  # Whatever its brackets hold, they are the model's.
        with table.in_messages():
            values, said = in_unit(values, own, stated, wanted)
        return values, [*notes, *said]

    def notes_on_predicted(self, name: str) -> list[str]:
        own, wanted = self.find(name), self._wanted(name)
        if not (own and wanted) or (stated := self._stated[own]) in (None, wanted):
            return []
        return [f'The predictions of "{own}" are in the model\'s {wanted}, not in {stated}.']

    @cached_property
    def _stated(self) -> dict[str, str | None]:
        return {own: self.table.unit(own) for own in self.table.columns}

    def _wanted(self, name: str) -> str | None:
        return self.units.get(name) or stated_unit(name, [])

    def _require_one_unit(self, own: str) -> None:
        first = self._stated[own]
        for line, other in self.table.units_beside(own).items():
            first = first or other
            if converted(1.0, other, first) not in (None, 1.0):
                raise ValueError(
                    f'{self.table.place(line, own)}: the unit changes from "{first}" to "{other}". '
                    "Convert to one unit."
                )
