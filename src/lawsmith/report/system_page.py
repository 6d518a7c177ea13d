"""The report of a system of rates."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from lawsmith.dynamics import description
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.system import System
from lawsmith.expression.formula import Formula, name
from lawsmith.expression.text import portable_text
from lawsmith.law.description import DIGITS, constant_rows
from lawsmith.notes import unquoted
from lawsmith.report import orbits
from lawsmith.report.mathml import MATHML
from lawsmith.report.template import filled

DATA = "Data against simulation"


def render(system: System, shot: Shot) -> str:
    names, shown = system.names, orbits.shown_runs(shot)

    def typeset(formula: Formula) -> Markup:
        return Markup(MATHML.write(formula, names.labels, DIGITS))

    def statements(rates: Sequence[Formula]) -> list[tuple[Markup, Markup]]:
        primed = Markup("<msup>{}<mo>{}</mo></msup>")
        return [
            (primed.format(typeset(name(symbol)), "′" * names.order), typeset(rate))
            for symbol, rate in zip(names.state_symbols, rates, strict=True)
        ]

    drawings = {DATA: partial(orbits.against_time, system, shot, shown)}
    if not description.is_still(system):
        drawings["Phase portrait"] = partial(orbits.phase_portrait, system, shot, shown)
    drawings["Residuals"] = partial(orbits.residuals, system, shot, shown)
    caption = "Each run is simulated from a fitted start."
    if system.stretches > system.runs:
        caption = "Each stretch is simulated from a fitted start, which a tick marks."
    if (count := sum(map(len, shown))) < system.rows:
        caption += f" The pictures span the first {count:,} of {system.rows:,} rows."
    left_sides = description.left_sides(system)
    return filled(
        drawings,
        title=f"The rates of {', '.join(names.states)}",
        has_rates=True,
        nothing_found=description.is_still(system) and description.NOTHING_FOUND,
        is_long=max(map(len, description.equations(system, system.rates))) > 50,
        statements=statements(system.rates),
        facts=description.facts(system),
        notes=unquoted(system.notes),
        forms=statements(system.forms) * bool(system.free),
        constants=constant_rows(system),
        captions={DATA: caption},
        headings=("", "Size", "Forecast R²", "Equations that differ"),
        sizes=description.size_rows(system) if system.alternatives else [],
        texts=[f"{a} = {portable_text(b)}" for a, b in zip(left_sides, system.rates, strict=True)],
    )
