"""A system in another language."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lawsmith.dynamics.windows import first_order
from lawsmith.expression.export.code import rates_in_c, rates_in_numpy
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import name

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

FORMATS = ("latex", "numpy", "c")


def export(system: System, format: str) -> str:
    if format not in FORMATS:
        raise ValueError(f"A system can be exported as {', '.join(FORMATS)}; not as {format}.")
    if format == "latex":
        return as_latex_system(system)
    names, rates = system.names, first_order(system.rates, system.names)
    used = {symbol for rate in rates for symbol in rate.names}
    carried, inputs = names.symbols[: len(rates)], names.symbols[len(rates) :]
    time = next((symbol for symbol in inputs if names.labels[symbol] == names.time), "")
    drives = [symbol for symbol in inputs if symbol in used and symbol != time]
    write = rates_in_c if format == "c" else rates_in_numpy
    return write(dict(zip(carried, rates, strict=True)), time, drives, names.labels)


def as_latex_system(system: System, digits: int | None = None) -> str:
    names, lines = system.names, []
    time, power = as_latex(name("t"), {"t": names.time}), "^{2}" * (names.order == 2)
    for symbol, rate in zip(names.state_symbols, system.rates, strict=True):
        left = rf"\frac{{d{power}\,{as_latex(name(symbol), names.labels)}}}{{d\,{time}{power}}}"
        lines.append(f"{left} &= {as_latex(rate, names.labels, digits=digits)}")
    return r"\begin{aligned} " + r" \\ ".join(lines) + r" \end{aligned}"
