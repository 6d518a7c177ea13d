"""A law in words and figures, for a terminal and for the report."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from lawsmith.expression.formula import Formula, name
from lawsmith.expression.text import short_text
from lawsmith.inference.constants import Constant
from lawsmith.inference.verdict import MEANINGS
from lawsmith.law.summary import Statement, Summary, in_own_names
from lawsmith.notes import as_runs

if TYPE_CHECKING:
    from lawsmith.law.derived import Derived
    from lawsmith.law.law import Law
    from lawsmith.law.others import Alternative, Compared

DIGITS, SHORT_DIGITS = 6, 4  # Shown for a law and for its alternatives, unless they need more.
LISTED_OUTLIERS, LISTED_NAMES = 50, 8
SURE, SIGNIFICANT = 0.8, 0.05
LOPSIDED = 0.3  # In errors.
LONGEST_MIMIC = 70  # Characters of each formula in a black box's front.


class Fitted(Protocol):
    @property
    def constants(self) -> Sequence[Constant]: ...
    @property
    def labels(self) -> dict[str, str]: ...


def summary(law: Law) -> Summary:
    """A black box's formula is followed by the variables that it is written in."""
    equations = [Statement(name(law.target.symbol), law.formula)]
    if own := law.surrogate:
        parts = {law.target.symbol: own.formula, **own.definitions}
        equations = [Statement(name(word), part) for word, part in parts.items()]
    figures = ["fidelity" if law.surrogate else "held-out RMSE"]
    if law.probability is not None:
        figures.append("likely")
    heading = ("number", "", "size", *figures, "equation")
    return Summary(
        f"The equation of {law.target.name}",
        law.labels,
        digits_of(law),
        nothing_found(law) if is_the_mean(law) else "",
        equations,
        facts(law),
        [Statement(law.left_side, law.right_side)] if law.right_side != law.formula else [],
        constant_rows(law),
        group_rows(law),
        [heading, *size_rows(law)] if law.alternatives else [],
        law.notes,
        law.agreement,
        further_tables(law.derived, law.comparison, law.differences),
    )


def verdict_of(verdict: str, meaning: str, rivals: int) -> tuple[str, str]:
    fitting = "a rival form fits" if rivals == 1 else f"{rivals} rival forms fit"
    return "Verdict", f"{verdict} ({meaning})" + (f"; {fitting} equally well" if rivals else "")


def how_sure(probability: float | None, unmet: float, rivals: int) -> str:
    own = percent(probability or 0)
    rest = f"; {percent(unmet)} is left to forms that were not met" if unmet >= 0.005 else ""
    if (probability or 0) >= SURE:
        return f"this form is {own} likely to be the one that made the rows{rest}"
    others = "1 other fits" if rivals == 1 else f"{rivals} others fit"
    beside = f", and {others} as well" if rivals else ""
    return f"these rows do not fix the form: this one is {own} likely{beside}{rest}"


def percent(share: float) -> str:
    return "under 1%" if share < 0.005 else "over 99%" if share >= 0.995 else f"{share:.0%}"


def further_tables(
    derived: Sequence[Derived],
    comparison: Sequence[Compared],
    differences: Mapping[str, float] = {},
) -> dict[str, list[tuple[str, ...]]]:
    """By title. Each begins with its heading."""
    tables: dict[str, list[tuple[str, ...]]] = {}
    if derived:
        rows: list[tuple[str, ...]] = [
            (
                own.name,
                own.group or "",
                with_error(own.value, own.stderr) + _unit(own),
                _between(own),
            )
            for own in derived
        ]
        tables["Derived values"] = [("", "", "± standard error", "95% interval"), *rows]
    if differences:
        words = {True: "they differ", False: "no clear difference"}
        rows = [(word, _p_text(p), words[p < SIGNIFICANT]) for word, p in differences.items()]
        tables["Between the groups"] = [("", "p-value", ""), *rows]
    if comparison:
        rows = [
            (
                f"{c.log_likelihood:.2f}",
                f"{c.aicc:.2f}",
                f"{c.weight:.3f}",
                _p_text(c.p_value),
                c.form,
            )
            for c in comparison
        ]
        tables["Comparison"] = [("log-likelihood", "AICc", "weight", "p-value", "form"), *rows]
    return tables


def _p_text(chance: float | None) -> str:
    return "" if chance is None else "< 1e-10" if chance < 1e-10 else f"{chance:.3g}"


def _between(own: Constant | Derived) -> str:
    size = own.stderr if 0 < own.stderr < math.inf else abs(own.interval[1] - own.interval[0]) / 100
    ratio = abs(own.value) / size if 0 < size < math.inf and math.isfinite(own.value) else 0
    digits = min(max(int(math.log10(ratio + 1)) + 2, 3), 12)

    def shown(end: float) -> str:
        text = f"{end:.{digits}g}" if math.isfinite(end) else "open"
        return f"{float(text):.0f}" if "e+" in text and abs(end) < 1e6 else text

    low, high = map(shown, own.interval)
    return "open at both ends" if low == high == "open" else f"{low} to {high}"


def _is_lopsided(own: Constant) -> bool:
    """Whether its interval is not what ± 2 errors would suggest."""
    gaps = [abs(end - own.value) / (own.stderr or 1) for end in own.interval]
    is_plain = own.snapped_to is not None or not 1e-9 * abs(own.value) < own.stderr < math.inf
    return not is_plain and max(abs(gap - 2) for gap in gaps) > LOPSIDED


def digits_of(law: Law) -> int:
    return law.digits or (SHORT_DIGITS if law.surrogate else DIGITS)


def facts(law: Law) -> list[tuple[str, str]]:
    noise, rivals = law.noise, sum(each.kind == "rival" for each in law.alternatives)
    is_weighed = law.probability is not None and law.verdict != "none"
    verdict = verdict_of(law.verdict, MEANINGS[law.verdict], 0 if is_weighed else rivals)
    errors = f"R² = {near_one(law.r2)}, RMSE = {law.rmse:.3g}"
    dates = [("Time", f'"{c.name}" is {c.clock}') for c in law.mentioned if c.clock]
    if own := law.surrogate:
        fidelity = f"R² = {own.fidelity:.4f}; a plane has {own.linear_fidelity:.4f}"
        return [
            *dates,
            verdict,
            ("Black box", own.black_box),
            ("Fidelity", f"{fidelity}, against the black box on held-out rows"),
            ("Held out", f"{errors}, against {in_own_names(law.labels, law.target.symbol)}"),
        ]
    return [
        *dates,
        verdict,
        *(
            [("Form", how_sure(law.probability, law.unmet_probability, rivals))]
            if is_weighed
            else []
        ),
        ("Held out", f"{errors}, cross-validated on {law.rows:,} rows"),
        *[("Noise", str(noise))] * (law.verdict != "exact"),
        *([("Groups", _groups(law))] if law.groups else []),
        *([("Subjects", _subjects(law))] if law.subjects else []),
        *[("Set aside", set_aside(law.outliers))] * bool(law.outliers),
    ]


def set_aside(outliers: Sequence[int]) -> str:
    count = len(outliers)
    lines = as_runs(outliers, LISTED_OUTLIERS)
    if re.fullmatch(r"\d+ to \d+", lines):
        return f"lines {lines}, a run of rows that lie too far from the fit to be noise"
    if count == 1:
        return f"line {lines}, which lies too far from the fit to be noise"
    return f"lines {lines}, which lie too far from the fit to be noise"


def _groups(law: Law) -> str:
    assert law.groups
    differing = ", ".join(law.by_group) or "no constant"
    verb = "differ" if len(law.by_group) > 1 else "differs"
    return f'{len(law.groups.labels):,}, by "{law.groups.column}"; {differing} {verb} between them'


def _subjects(law: Law) -> str:
    own = law.subjects
    assert own
    verb, count = "vary" if own.words[1:] else "varies", len(own.known.labels)
    return f'{count:,}, by "{own.known.column}"; {", ".join(own.words)} {verb} between them'


def listed(names: Sequence[str]) -> str:
    more = len(names) - LISTED_NAMES
    return ", ".join(f'"{each}"' for each in names[:LISTED_NAMES]) + f" and {more:,} more" * (
        more > 0
    )


def nothing_found(law: Law) -> str:
    whose = "each group's" if law.by_group else "the"
    return f"Nothing that was tried beats {whose} mean."


def constant_rows(law: Fitted) -> list[tuple[str, str]]:
    """Of those that do not differ by group."""
    return [_constant_row(law, constant) for constant in law.constants if constant.group is None]


def group_rows(law: Law) -> list[tuple[str, ...]]:
    """A heading, and the constants of each group."""
    return rows_by_group(law.constants, law.groups.column, law.groups.labels) if law.groups else []


def rows_by_group(
    constants: Sequence[Constant], column: str, labels: Sequence[str]
) -> list[tuple[str, ...]]:
    if not (own := [each for each in constants if each.group is not None]):
        return []
    count = len(labels)
    heading = (c.name + f" ({_unit(c).strip()})" * bool(_unit(c)) for c in own[::count])
    rows = [(label, *(_measured(c) for c in own[k::count])) for k, label in enumerate(labels)]
    if any(each.spread is not None for each in own):
        spreads = ("" if c.spread is None else f"{c.spread:.3g}" for c in own[::count])
        rows.append(("spread between subjects", *spreads))
    return [(column, *heading), *rows]


def _unit(constant: Constant | Derived) -> str:
    return "" if constant.unit in (None, "dimensionless") else f" {constant.unit}"


def _measured(constant: Constant, unit: str = "") -> str:
    if constant.interval_kind == "gap":
        return "{:.6g}{}; anywhere from {:.6g} to {:.6g}".format(
            constant.value, unit, *constant.interval
        )
    if not constant.bound:
        text = with_error(constant.value, constant.stderr) + unit
        return f"{text} (95%: {_between(constant)})" if _is_lopsided(constant) else text
    low, high = constant.interval
    reach = f"at most {high:.3g}" if constant.bound == "lower" else f"at least {low:.3g}"
    return (
        f"{constant.value:.6g}{unit}, on its {constant.bound} bound"
        + f"; {reach} (95%)" * math.isfinite(constant.stderr)
    )


def _constant_row(law: Fitted, constant: Constant) -> tuple[str, str]:
    measured = _measured(constant, _unit(constant))
    if constant.spread is not None:
        measured += f"; spread between subjects {constant.spread:.3g}"
    if constant.snapped_to is not None:
        measured = f"snapped to {constant.snapped_to}; when free, {measured}"
    words = constant.name.split(" of ", 1)
    return " of ".join(
        [words[0], *(in_own_names(law.labels, rest) for rest in words[1:])]
    ), measured


def size_rows(law: Law) -> list[tuple[str, ...]]:
    def row(number: str, kind: str, own: Law | Alternative, fidelity: float) -> tuple[str, ...]:
        text = shown(law, own.formula, digits_of(law) if own is law else own.digits or SHORT_DIGITS)
        if not law.surrogate:
            chance = (
                []
                if law.probability is None
                else [percent(own.probability or 0).replace("under ", "<")]
            )
            return number, kind, str(own.complexity), f"{own.rmse:.3g}", *chance, text
        text = text if len(text) <= LONGEST_MIMIC else text[:LONGEST_MIMIC] + " …"
        return number, kind, str(own.complexity), f"{fidelity:.4f}", text

    rows = [row(str(each.number), each.kind, each, each.r2) for each in law.alternatives]
    rows.append(row("", "chosen", law, law.surrogate.fidelity if law.surrogate else law.r2))
    return (
        sorted(rows, key=lambda own: int(own[2]))
        if law.probability is None
        else [rows[-1], *rows[:-1]]
    )


def with_error(value: float, error: float) -> str:
    """The error to two digits, and the value to the same place.

    >>> with_error(1.50312, 0.00123), with_error(6.67431e-11, 1.5e-15)
    ('1.5031 ± 0.0012', '(6.67431 ± 0.00015)e-11')
    """
    if not math.isfinite(error):
        return f"{value:.6g} (the rows do not fix it)"
    if error <= 1e-10 * abs(value):
        return f"{value:.11g} ± {error:.1g}"
    if error > 10 * abs(value) > 0:  # Its place would leave nothing of the value.
        return f"{value:.2g} ± {error:.2g}"
    last, first = math.floor(math.log10(error)) - 1, math.floor(math.log10(max(abs(value), error)))
    if -4 <= first < 6:
        return " ± ".join(f"{round(each, -last):.{max(-last, 0)}f}" for each in (value, error))
    unit, places = 10.0**first, first - last
    return f"({value / unit:.{places}f} ± {error / unit:.{places}f})e{first}"


def shown(law: Law, formula: Formula, digits: int | None = None) -> str:
    return in_own_names(law.labels, short_text(formula, digits or digits_of(law)))


def is_the_mean(law: Law) -> bool:
    return law.verdict == "none" and not law.formula.names - set(law.by_group)


def near_one(r2: float) -> str:
    """With enough digits to show how far it is from 1."""
    digits = 2 - math.floor(math.log10(1 - r2)) if 0.9 < r2 < 1 - 1e-12 else 3
    return f"{r2:.{digits}g}"
