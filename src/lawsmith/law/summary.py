"""All that is said of a law or a system, as a terminal and the report both show it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lawsmith.categories import is_level
from lawsmith.expression.formula import Formula
from lawsmith.expression.names import printable
from lawsmith.expression.text import short_text

LISTED_GROUPS = 30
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

    def line(self, statement: Statement) -> str:
        left, right = (short_text(side, self.digits) for side in statement[:2])
        return in_own_names(self.labels, left + "'" * statement.primes + f" = {right}")

    def __str__(self) -> str:
        lines = [f"No law found. {self.nothing_found}"] if self.nothing_found else []
        lines += [*map(self.line, self.equations), ""]
        lines += aligned([(f"{name}:", text) for name, text in self.facts])
        if self.constants or self.groups:
            lines += ["", *self._constants()]
        if self.sizes:
            lines += ["", "Best candidates" if self.nothing_found else "Alternatives"]
            lines += _indented([("", "", *self.sizes[0][2:-1], ""), *self.sizes[1:]])
        if self.notes:
            lines += ["", "Notes", *(f"  - {note}" for note in self.notes)]
        return "\n".join(map(printable, lines))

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
