"""A law in another language."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lawsmith.expression.export.code import as_c, as_numpy, as_spreadsheet
from lawsmith.expression.export.latex import as_latex, as_latex_table
from lawsmith.expression.export.lookup import Lookup
from lawsmith.expression.names import identifiers

if TYPE_CHECKING:
    from lawsmith.law.law import Law

FORMATS = ("latex", "numpy", "c", "spreadsheet")


def export(law: Law, format: str) -> str:
    if format not in FORMATS:
        raise ValueError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
    columns, lookup = [(c.position, c.symbol, c.name) for c in law.used], None
    if law.groups and law.by_group:
        taken = [*law.labels, *law.by_group]
        symbol = identifiers([*taken, law.groups.column + " " * (law.groups.column in taken)])[-1]
        lookup = Lookup(symbol, law.groups.labels, {w: v.tolist() for w, v in law.by_group.items()})
        columns = sorted([*columns, (law.groups.position, symbol, law.groups.column)])
    if format == "latex":
        equation = as_latex(law.formula, law.labels, law.target.symbol)
        return (
            f"{equation}, \\quad {as_latex_table(lookup, law.groups.column)}"
            if lookup and law.groups
            else equation
        )
    if format == "spreadsheet":
        return as_spreadsheet(law.formula, {symbol: k for k, symbol, _ in columns}, lookup)
    return (as_c if format == "c" else as_numpy)(law.formula, {s: n for _, s, n in columns}, lookup)
