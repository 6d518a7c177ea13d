"""All that is said of a law or a system, as a terminal and the report both show it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lawsmith.categories import is_level
from lawsmith.expression.export.mathml import MATHML
from lawsmith.expression.formula import Formula, without_sign
from lawsmith.expression.names import printable
from lawsmith.expression.text import portable_text, short_text
from lawsmith.notes import unquoted

LISTED_GROUPS, LISTED_ROWS = 30, 60
AGREEMENT = "The likely forms agree"
WRAPPED = 60  # Characters. A longer sum is set in pieces, between which a line may break.
UNBREAKABLE = 110  # One with a longer piece is shown as text, which wraps.
Row = tuple[str, ...]


class Statement(NamedTuple):
    left: Formula
    right: Formula
    primes: int = 0  # The order of a derivative on the left.


class Summary(NamedTuple):
    title: str
    labels: Mapping[str, str]  # The columns' names, by their symbols.
    digits: int
    nothing_found: str  # Empty if something was.
    equations: Sequence[Statement]
    facts: Sequence[tuple[str, str]]
    forms: Sequence[Statement]  # The equations with names for their constants, if they have any.
    constants: Sequence[Row]
    groups: Sequence[Row]  # A heading, and each group's constants.
    sizes: Sequence[Row]  # A heading, and the alternatives: number, kind, size, error and equation.
    notes: Sequence[str]
    agreement: Sequence[str] = ()
    tables: Mapping[str, Sequence[Row]] = {}  # By title. Each begins with its heading.

    def line(self, statement: Statement) -> str:
        left, right = (short_text(side, self.digits) for side in statement[:2])
        return in_own_names(self.labels, left + "'" * statement.primes + f" = {right}")

    def __str__(self) -> str:
        lines = [f"No law found. {self.nothing_found}"] if self.nothing_found else []
        lines += [*map(self.line, self.equations), ""]
        lines += aligned([(f"{name}:", text) for name, text in self.facts])
        if self.agreement:
            lines += ["", AGREEMENT, *(f"  - {each}" for each in self.agreement)]
        if self.constants or self.groups:
            lines += ["", *self._constants()]
        for title, rows in self.tables.items():
            lines += ["", title, *_indented(rows[: LISTED_ROWS + 1])]
            lines += (
                [f"  and {more:,} more, which the JSON lists"]
                if (more := len(rows) - 1 - LISTED_ROWS) > 0
                else []
            )
        if self.sizes:
            lines += ["", "Best candidates" if self.nothing_found else "Alternatives"]
            lines += _indented([("", "", *self.sizes[0][2:-1], ""), *self.sizes[1:]])
        if self.notes:
            lines += ["", "Notes", *(f"  - {note}" for note in self.notes)]
        return "\n".join(map(printable, lines))

    def html(self, pictures: Mapping[str, tuple[str, str]] | None = None) -> str:
        """A whole page, with these pictures and captions; or without, a part for a notebook."""
        import jinja2
        from markupsafe import Markup

        def typeset(statement: Statement) -> list[Markup]:
            left, right, primes = statement
            is_long = right.kind == "sum" and len(self.line(statement)) > WRAPPED
            parts = [left, *(right.parts if is_long else [right])]
            first, second, *rest = (
                Markup(MATHML.write(part, self.labels, self.digits)) for part in parts
            )
            if primes:
                first = Markup("<msup>{}<mo>{}</mo></msup>").format(first, "′" * primes)
            signs = (Markup("" if without_sign(part) else "<mo>+</mo>") for part in parts[2:])
            return [
                first + Markup("<mo>=</mo>") + second,
                *(s + own for s, own in zip(signs, rest, strict=True)),
            ]

        def in_full(statement: Statement) -> str:
            left, right = short_text(statement.left), portable_text(statement.right)
            is_named = self.equations[1:] or statement.primes
            return left + "'" * statement.primes + f" = {right}" if is_named else right

        def is_unbreakable(statement: Statement) -> bool:
            parts = statement.right.parts if statement.right.kind == "sum" else [statement.right]
            return max(len(short_text(part, self.digits)) for part in parts) > UNBREAKABLE

        def shown(statements: Sequence[Statement]) -> list[list[Markup] | str]:
            return [
                self.line(each) if is_unbreakable(each) else typeset(each) for each in statements
            ]

        loader = jinja2.PackageLoader(__package__, ".")
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        return templates.get_template("summary.html" if pictures is None else "report.html").render(
            self._asdict(),
            equations=shown(self.equations),
            forms=shown(self.forms),
            notes=unquoted(self.notes),
            agreement_title=AGREEMENT,
            is_long=max(len(self.line(each)) for each in self.equations) > WRAPPED - 20,
            pictures=pictures or {},
            texts=[*map(in_full, self.equations)],
        )

    def _constants(self) -> list[str]:
        heading, forms = "Constants ± standard error", list(map(self.line, self.forms))
        if forms[1:]:
            lines = [f"{heading}, in", *(f"  {form}" for form in forms), ""]
        else:
            lines = [", in ".join([heading, *forms])]
        lines += _indented(self.constants)
        if self.constants and self.groups:
            lines.append("")
        lines += _indented(self.groups[: LISTED_GROUPS + 1])
        if (more := len(self.groups) - 1 - LISTED_GROUPS) > 0:
            lines.append(f"  and {more:,} more groups, which the JSON lists")
        return lines


def in_own_names(labels: Mapping[str, str], text: str) -> str:
    """A name that is no identifier comes back, in quotes."""
    quoted = {
        symbol: name if is_level(name) else f'"{name}"'
        for symbol, name in labels.items()
        if symbol != name
    }
    return re.sub(r"(?<![\w.])[^\W\d]\w*", lambda word: quoted.get(word[0], word[0]), text)


def aligned(rows: Sequence[Row]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _indented(rows: Sequence[Row]) -> list[str]:
    return aligned([("", *row) for row in rows])
