"""A system in another language."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lawsmith.dynamics.field import first_order, observations
from lawsmith.expression.export.code import rates_in_c, rates_in_numpy
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import name
from lawsmith.expression.text import full_text

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

FORMATS = ("latex", "numpy", "c")


def export(system: System, format: str) -> str:
    if format not in FORMATS:
        raise ValueError(f"A system can be exported as {', '.join(FORMATS)}; not as {format}.")
    if format == "latex":
        return as_latex_system(system)
    names = system.names
    rates = system.rates if names.is_map else first_order(system.rates, names)
    moving = {
        names.symbol(s): rate
        for s, rate in zip(names.carried, rates, strict=True)
        if s in names.moving
    }
    used, inputs = (
        {symbol for rate in moving.values() for symbol in rate.names},
        names.symbols[len(rates) :],
    )
    time = next((symbol for symbol in inputs if names.labels[symbol] == names.time), "")
    drives = [symbol for symbol in inputs if symbol in used and symbol != time]
    remarks, typical = ["It gives the next state, and no rate."] * names.is_map, system.group().free
    remarks += [
        f"{names.symbols[k]} = {full_text(own)}"
        for k, own in observations(system.rates, names).items()
    ]
    remarks += [
        f"{names.symbol(s)} starts at {full_text(own.at(typical))}"
        for s, own in names.starts.items()
    ]
    write = rates_in_c if format == "c" else rates_in_numpy
    return write(
        moving,
        time,
        drives,
        _labels(system),
        [word for word in system.by_group if word in used],
        remarks,
    )


def as_latex_system(system: System, digits: int | None = None) -> str:
    names, labels, lines = system.names, _labels(system), []
    time = as_latex(name("t"), {"t": names.time})
    for state, rate in zip(names.solved, system.rates, strict=True):
        left, power = (
            as_latex(name(names.symbol(state)), labels),
            "^{2}" * (names.primes(state) == 2),
        )
        if names.primes(state):
            left = rf"\frac{{d{power}\,{left}}}{{d\,{time}{power}}}"
        elif state not in names.observed:
            left = f"{{{left}}}_{{n+1}}"
        lines.append(f"{left} &= {as_latex(rate, labels, digits=digits)}")
    return r"\begin{aligned} " + r" \\ ".join(lines) + r" \end{aligned}"


def _labels(system: System) -> dict[str, str]:
    """With the fitted delays."""
    names = system.names
    fitted = (own._replace(amount=own.amount.at(system.free)) for own in names.delays)
    return names.labels | {
        names.symbol(str(a)): str(b) for a, b in zip(names.delays, fitted, strict=True)
    }
