"""A system in words and figures, for a terminal and for the report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lawsmith.expression.formula import Formula, name
from lawsmith.expression.text import short_text
from lawsmith.law import description as words
from lawsmith.law.summary import Statement, Summary, in_own_names

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

NOTHING_FOUND = "No system that was tried follows the rows better than standing still does."
MEANINGS = {
    "exact": "the simulation passes through the rows",
    "consistent": "what the simulation leaves cannot be told from noise",
    "approximate": "the simulation follows the rows, but structure remains",
    "none": "no better than standing still",
}


def summary(system: System) -> Summary:
    def statements(rates: Sequence[Formula]) -> list[Statement]:
        pairs = zip(system.names.state_symbols, rates, strict=True)
        return [Statement(name(symbol), rate, system.names.order) for symbol, rate in pairs]

    heading = ("number", "", "size", "forecast R²", "equations that differ")
    return Summary(
        f"The rates of {', '.join(system.names.states)}",
        system.labels,
        words.DIGITS,
        NOTHING_FOUND if is_still(system) else "",
        statements(system.rates),
        facts(system),
        statements(system.forms) if system.free else [],
        words.constant_rows(system),
        [],
        [heading, *size_rows(system)] if system.alternatives else [],
        system.notes,
    )


def is_still(system: System) -> bool:
    return system.verdict == "none" and not system.constants


def left_sides(system: System) -> list[str]:
    return [symbol + "'" * system.names.order for symbol in system.names.state_symbols]


def equations(system: System, rates: Sequence[Formula], digits: int = words.DIGITS) -> list[str]:
    pairs = zip(left_sides(system), rates, strict=True)
    return [in_own_names(system.labels, f"{a} = {short_text(b, digits)}") for a, b in pairs]


def facts(system: System) -> list[tuple[str, str]]:
    states, rivals = dict(zip(system.names.states, system.states, strict=True)), len(system.rivals)
    errors = ", ".join(f"{own.rmse:.3g} in {state}" for state, own in states.items())
    where = "the run" if system.runs == 1 else f"each of {system.runs:,} runs"
    where = where if system.stretches == system.runs else f"each of {system.stretches:,} stretches"
    noises = [f"{state}: {own.noise}" for state, own in states.items()]
    return [
        words.verdict_of(system.verdict, MEANINGS[system.verdict], rivals),
        ("Held out", f"R² = {words.near_one(system.r2)}, forecasting the last quarter of {where}"),
        ("RMSE", errors),
        *(("Noise", text) for text in noises if system.verdict != "exact"),
        *([("Time", str(system.clock))] if system.clock else []),
        *[("Set aside", f"a value on {words.set_aside(system.outliers)}")] * bool(system.outliers),
    ]


def size_rows(system: System) -> list[tuple[str, ...]]:
    """Number, kind, size, R² and equations. An alternative has only those in which it differs."""
    chosen = ("", "chosen", system.complexity, system.r2, [""])
    blocks = [chosen] * (not is_still(system))
    for other in system.alternatives:
        texts = equations(system, other.rates, words.SHORT_DIGITS)
        own = zip(texts, other.rates, system.rates, strict=True)
        differing = [text for text, a, b in own if _form(a) != _form(b)]
        blocks.append(
            (str(other.number), other.kind, other.complexity, other.r2, differing or texts)
        )
    return [
        (number, kind, str(size), words.near_one(r2), text) if not k else ("", "", "", "", text)
        for number, kind, size, r2, texts in sorted(blocks, key=lambda block: block[2])
        for k, text in enumerate(texts)
    ]


def _form(rate: Formula) -> list[str]:
    """Its terms, whatever their order and their fitted numbers."""
    bare = rate.mapped(lambda node: node._replace(value=2) if type(node.value) is float else None)
    return sorted(map(short_text, bare.parts if bare.kind == "sum" else (bare,)))
