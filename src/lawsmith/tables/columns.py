"""What every command does with the columns that a user names, or leaves out."""

from collections.abc import Collection, Iterable

from lawsmith.notes import Quoting
from lawsmith.tables.cells import NO_VALUE, RECALCULATE
from lawsmith.tables.layout import folded
from lawsmith.tables.notation import UNCALCULATED
from lawsmith.tables.table import Table
from lawsmith.tables.times import holds_times


def named(table: Table, words: Iterable[str]) -> list[str]:
    """A word is one name or, failing that, a list of them with commas between."""
    whole = set(map(folded, table.columns))
    parts = ([word] if folded(word) in whole else word.split(",") for word in words)
    return list(dict.fromkeys(table.find(n.strip()) for part in parts for n in part if n.strip()))


def require_unignored(table: Table, used: Iterable[str], ignored: Collection[str]) -> None:
    if both := [name for name in used if name in ignored]:
        raise ValueError(
            f'{table.path}: "{both[0]}" is under --ignore and another option. Name it once.'
        )


def require_one_unit(table: Table, used: Iterable[str], ignored: Collection[str]) -> None:
    """A column of units, beside the numbers that it belongs to, must not change."""
    for name in used:
        if len(units := table.units_beside(name)) > 1 and units.name not in ignored:
            raise ValueError(
                f'{table.place(units.index[1], name)}: the unit changes from "{units.iloc[0]}" '
                f'to "{units.iloc[1]}". Convert to one unit, or give --ignore "{units.name}".'
            )


def left_out(table: Table, name: str) -> Quoting:
    text = table.columns[name].where("text")
    if not len(text):
        reason, detail = "is empty", "."
    elif (text == UNCALCULATED).any():
        reason, detail = f"holds {NO_VALUE}", f". {RECALCULATE}"
    elif holds_times(table, name):
        reason, detail = "holds dates or times", ". It is an input only if you name it as one."
    else:
        reason, detail = "holds text", f', such as "{text.iloc[0][:30]}".'
    return Quoting(
        f'Left out the column "{name}", which {reason}{detail}',
        f"Left out column {table.positions[name] + 1}, which {reason}.",
    )
