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
    columns, lookups = [(c.position, c.symbol, c.name) for c in law.used if not c.level], []
    taken = [*law.labels, *law.by_group]

    def labelled(column: str, position: int) -> str:
        taken.append(symbol := identifiers([*taken, column + " " * (column in taken)])[-1])
        columns.append((position, symbol, column))
        return symbol

    if (groups := law.groups) and law.by_group:
        symbols = [*map(labelled, groups.columns, groups.positions)]
        lookups.append(
            Lookup(symbols, groups.keys, {w: v.tolist() for w, v in law.by_group.items()})
        )
    for k, (source, first) in enumerate({c.source: c for c in law.used if c.level}.items(), 1):
        assert first.level
        labels, own = first.level.labels, [c for c in law.used if c.level and c.source == source]
        table = {c.symbol: c.level.indicator(labels).tolist() for c in own if c.level}
        symbols = [labelled(source, first.position)]
        lookups.append(Lookup(symbols, [(label,) for label in labels], table, f"LEVELS{k}"))
    columns.sort()
    clocks = {c.symbol: c.clock for c in law.used if c.clock}
    if format == "latex":
        parts = [as_latex(law.formula, law.labels, law.target.symbol)]
        parts += [as_latex_text(f"{law.labels[s]} {clock}") for s, clock in clocks.items()]
        if groups and law.by_group:
            parts.append(as_latex_table(lookups[0], groups.columns))
        return ", \\quad ".join(parts)
    if format == "spreadsheet":
        positions, factors = {s: k for k, s, _ in columns}, {c.symbol: c.per_cell for c in law.used}
        return as_spreadsheet(bounded(law), positions, lookups, clocks, factors)
    write = as_c if format == "c" else as_numpy
    return write(bounded(law), {s: n for _, s, n in columns}, lookups, clocks)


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
