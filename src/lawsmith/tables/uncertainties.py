"""The uncertainties of a table's target and inputs: from a column of their own, or after ±."""

from collections.abc import Iterable, Mapping

from lawsmith.arrays import Mask, Vector
from lawsmith.quantities.conversion import Measured, uncertainty_in_unit
from lawsmith.tables.table import Table


def uncertainties_of(
    table: Table, target: str, sources: Mapping[str, str], used: Iterable[str], kept: Mask
) -> tuple[dict[str, Vector], list[str]]:
    """On the `kept` rows, and notes. `sources` has the column to look in for each."""
    found, notes = {}, []
    for name in used:
        source = sources.get(name)
        if table.columns[name].uncertainty:
            use = "is its uncertainty" if source == name else "is not used"
            notes.append(f'What follows ± in "{name}" {use}.')
        if source is None:
            continue
        errors = table.uncertainties(name) if source == name else table.values(source)
        if errors is None:
            continue
        if (bad := kept & ~(errors > 0 if name == target else errors >= 0)).any():
            given = "given after ±, as in the other rows, and " * (source == name)
            least = "above zero" if name == target else "zero or more"
            place = table.place(table.lines[bad][0], source)
            raise ValueError(f"{place}: an uncertainty must be {given}{least}.")
        if source != name:
            own = Measured(errors, source, table.unit(source))
            of = Measured(table.values(name), name, table.unit(name))
            with table.in_messages():
                errors, said = uncertainty_in_unit(own, of)
            notes += said
        if errors[kept].any():
            found[name] = errors[kept]
    return found, notes
