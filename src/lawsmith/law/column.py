"""What a law keeps of a column."""

import math
from dataclasses import dataclass, replace

from lawsmith.categories import Level
from lawsmith.fitting.data import Data
from lawsmith.quantities.times import Clock
from lawsmith.quantities.units import unit_of

UNKNOWN_UNIT_LENGTH = 12  # Longer text under a header is a remark, which a model does not keep.


@dataclass(frozen=True)
class Column:
    name: str  # As the user has it.
    symbol: str  # As it stands in the equation: an identifier.
    position: int  # In the user's table, from 0.
    low: float
    high: float
    unit: str | None = None  # As it was written.
    clock: Clock | None = None  # If it held dates or clock times.
    per_cell: float = 1.0  # Its value where a spreadsheet's cell holds 1.
    level: Level | None = None  # If it is 1 where a column has this label, and else 0.

    @property
    def title(self) -> str:
        """For an axis."""
        if self.clock:
            return f"{self.name}, {self.clock}"
        return (
            f"{self.name} ({self.unit})" if self.unit and self.name[-1] not in ")]" else self.name
        )

    @property
    def source(self) -> str:
        """The user's column that it comes from."""
        return self.level.column if self.level else self.name

    def shown(self, value: float) -> str:
        return self.clock.at(value) if self.clock else f"{value:g}"

    def blurred(self) -> "Column":
        """For one that no equation uses. It may be an identifier, or a date of birth."""
        step = 10.0 ** math.floor(math.log10(max(abs(self.low), abs(self.high)) or 1))
        low, high = math.floor(self.low / step) * step, math.ceil(self.high / step) * step
        low, high = (float(f"{end:.2g}") for end in (low, high))
        return replace(self, low=low, high=high, clock=None)


def columns_of(data: Data) -> list[Column]:
    """The features', then the target's."""
    described = zip([*data.names, data.target], data.columns.items(), data.unit_texts, strict=True)
    return [
        Column(
            name,
            symbol,
            k,
            float(x.min()),
            float(x.max()),
            _kept(unit, name),
            data.clocks.get(name),
            level=data.levels.get(name),
        )
        for k, (name, (symbol, x), unit) in enumerate(described)
    ]


def _kept(unit: str | None, name: str) -> str | None:
    if unit is None or unit_of(unit):
        return unit
    return unit if len(unit) <= UNKNOWN_UNIT_LENGTH and name[-1] not in ")]" else None
