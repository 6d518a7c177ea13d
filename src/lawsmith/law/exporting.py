"""A law in another language."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lawsmith.expression.export.code import as_c, as_numpy
from lawsmith.expression.export.latex import as_latex, as_latex_table, as_latex_text
from lawsmith.expression.export.lookup import Lookup
from lawsmith.expression.export.spreadsheet import as_spreadsheet
from lawsmith.expression.formula import UNITY, Formula, call, number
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
    clocks = {c.symbol: c.clock for c in law.used if c.clock}
    if format == "latex":
        parts = [as_latex(law.formula, law.labels, law.target.symbol)]
        parts += [as_latex_text(f"{law.labels[s]} {clock}") for s, clock in clocks.items()]
        if lookup and law.groups:
            parts.append(as_latex_table(lookup, law.groups.column))
        return ", \\quad ".join(parts)
    if format == "spreadsheet":
        positions, factors = {s: k for k, s, _ in columns}, {c.symbol: c.per_cell for c in law.used}
        return as_spreadsheet(bounded(law), positions, lookup, clocks, factors)
    write = as_c if format == "c" else as_numpy
    return write(bounded(law), {s: n for _, s, n in columns}, lookup, clocks)


def bounded(law: Law) -> Formula:
    """The equation as `predict` has it: a count is never negative, and a chance at most 1."""
    formula, ends = law.formula, []
    if law.noise.kind in ("poisson", "binomial"):
        ends = [("max", number(0)), *([("min", UNITY)] if law.noise.kind == "binomial" else [])]
    outer = {(part.kind, *part.parts[1:]) for part in (formula, *formula.parts[:1])}
    for kind, end in ends:
        if formula.kind not in ("max", "min") or (kind, end) not in outer:
            formula = call(kind, formula, end)
    return formula
