"""A system in words and figures, for a terminal and for the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from lawsmith.dynamics.expansion import collected
from lawsmith.dynamics.names import Delay
from lawsmith.dynamics.reactions import as_reactions
from lawsmith.expression.formula import Formula, name
from lawsmith.expression.text import short_text
from lawsmith.law import description as words
from lawsmith.law.summary import Statement, Summary, in_own_names

if TYPE_CHECKING:
    from lawsmith.dynamics.system import OtherSystem, System

NOTHING_FOUND = "No system that was tried follows the rows better than standing still does."
MEANINGS = {
    "exact": "the simulation passes through the rows",
    "consistent": "what the simulation leaves cannot be told from noise",
    "approximate": "the simulation follows the rows, but structure remains",
    "none": "no better than standing still",
}


def summary(system: System) -> Summary:
    names, chance = system.names, ["likely"] * (system.probability is not None)
    heading = ("number", "", "size", "forecast R²", *chance, "equations that differ")
    moment, starts = f"{names.start_time or 0:g}", []
    for symbol, own in ((names.symbol(state), own) for state, own in names.starts.items()):
        starts += [Statement(name(f"{symbol}({moment})"), own)] * (own != name(f"{symbol}_0"))
    tables = words.further_tables(system.derived, system.comparison)
    if reactions := as_reactions(system.forms, names) if system.verdict != "none" else []:
        rows = ((text, short_text(rate)) for text, rate in reactions)
        shown = (tuple(in_own_names(system.labels, cell) for cell in row) for row in rows)
        tables = {"As reactions": [("", "rate constant"), *shown], **tables}
    return Summary(
        f"The rates of {', '.join(names.states)}",
        system.labels,
        words.DIGITS,
        NOTHING_FOUND if is_still(system) else "",
        statements(system, system.rates, system.free),
        facts(system),
        [*statements(system, system.forms, {}), *starts] if system.free else [],
        words.constant_rows(system),
        words.rows_by_group(system.constants, str(names.by), system.run_labels),
        [heading, *size_rows(system)] if system.alternatives else [],
        system.notes,
        tables=tables,
    )


def statements(
    system: System, rates: Sequence[Formula], constants: Mapping[str, float]
) -> list[Statement]:
    """A delay is written with these constants. What is observed comes last."""
    names = system.names
    earlier = {
        names.symbol(str(own)): name(str(Delay(names.symbol(own.input), own.amount.at(constants))))
        for own in names.delays
    }

    def left(state: str) -> Formula:
        return name(names.symbol(state) + "[n+1]" * (names.is_map and state not in names.observed))

    pairs = sorted(zip(names.solved, rates, strict=True), key=lambda own: own[0] in names.observed)
    return [
        Statement(left(s), collected(rate).substituted(earlier), names.primes(s))
        for s, rate in pairs
    ]


def is_still(system: System) -> bool:
    return system.verdict == "none" and not system.constants


def equations(system: System, rates: Sequence[Formula], digits: int = words.DIGITS) -> list[str]:
    return [
        in_own_names(
            system.labels, short_text(left) + "'" * primes + f" = {short_text(right, digits)}"
        )
        for left, right, primes in statements(system, rates, system.free)
    ]


def _runs(system: System) -> list[tuple[str, str]]:
    if not (varying := [*system.by_group, *system.subjects]):
        return []
    how = f"{', '.join(varying)} {'differ' if varying[1:] else 'differs'} between them"
    return [
        (
            "Subjects" if system.subjects else "Runs",
            f'{len(system.run_labels):,}, by "{system.names.by}"; {how}',
        )
    ]


def facts(system: System) -> list[tuple[str, str]]:
    states, rivals = dict(zip(system.names.states, system.states, strict=True)), len(system.rivals)
    errors = ", ".join(f"{own.rmse:.3g} in {state}" for state, own in states.items())
    where = "the run" if system.runs == 1 else f"each of {system.runs:,} runs"
    where = where if system.stretches == system.runs else f"each of {system.stretches:,} stretches"
    is_weighed = system.probability is not None
    noises = [f"{state}: {own.noise}" for state, own in states.items()]
    return [
        words.verdict_of(system.verdict, MEANINGS[system.verdict], 0 if is_weighed else rivals),
        *[("Form", words.how_sure(system.probability, system.unmet_probability, rivals))]
        * is_weighed,
        ("Held out", f"R² = {words.near_one(system.r2)}, forecasting the last quarter of {where}"),
        ("RMSE", errors),
        *(("Noise", text) for text in noises if system.verdict != "exact"),
        *_runs(system),
        *([("Time", str(system.clock))] if system.clock else []),
        *[("Set aside", f"a value on {words.set_aside(system.outliers)}")] * bool(system.outliers),
    ]


def size_rows(system: System) -> list[tuple[str, ...]]:
    """An alternative has only the equations in which it differs."""

    def rows(
        number: str, kind: str, own: System | OtherSystem, texts: list[str]
    ) -> list[tuple[str, ...]]:
        chance = [words.percent(own.probability or 0).replace("under ", "<")]
        first = [number, kind, str(own.complexity), words.near_one(own.r2)]
        first += chance * (system.probability is not None)
        return [(*([""] * len(first) if k else first), text) for k, text in enumerate(texts)]

    found, chosen = (
        rows("", "chosen", system, [""] * (not is_still(system))),
        statements(system, system.rates, {}),
    )
    for other in system.alternatives:
        texts = equations(system, other.rates, words.SHORT_DIGITS)
        own = zip(texts, statements(system, other.rates, {}), chosen, strict=True)
        differing = [text for text, a, b in own if _form(a.right) != _form(b.right)]
        found += rows(str(other.number), other.kind, other, differing or texts)
    return found


def _form(rate: Formula) -> list[str]:
    """Its terms, whatever their order and their fitted numbers."""
    bare = rate.mapped(lambda node: node._replace(value=2) if type(node.value) is float else None)
    return sorted(map(short_text, bare.parts if bare.kind == "sum" else (bare,)))
