"""Constants that an exported formula looks up by a group's label. An unknown label gives NaN."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

MAX_NESTED = 55  # A spreadsheet allows 64 levels of functions.


class Lookup(NamedTuple):
    symbol: str  # Of the column of labels.
    labels: Sequence[str]
    constants: Mapping[str, Sequence[float]]

    @property
    def rows(self) -> list[tuple[str, tuple[float, ...]]]:
        return list(zip(self.labels, zip(*self.constants.values(), strict=True), strict=True))

    @property
    def is_numeric(self) -> bool:
        return all(
            re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", label) for label in self.labels
        )

    def in_numpy(self, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """The lines above the function, and those inside it."""
        key, label, count = (
            float if self.is_numeric else str,
            names[self.symbol],
            len(self.constants),
        )
        table = [f"    {key(text)!r}: {own!r}," for text, own in self.rows]
        found = f"[GROUPS.get(each, (np.nan,) * {count}) for each in {label}.ravel().tolist()]"
        return ["GROUPS = {", *table, "}", "", ""], [
            f"    {label} = np.asarray({label}, dtype={key.__name__})",
            f"    {''.join(names[word] + ', ' for word in self.constants)}= np.reshape(",
            f"        np.transpose({found}),",
            f"        ({count}, *{label}.shape),",
            "    )",
        ]

    def in_c(self, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
        label, count = names[self.symbol], len(self.labels)
        keys = [repr(float(text)) if self.is_numeric else _c_string(text) for text in self.labels]
        rows = [
            f"    {{{key}, {{{', '.join(map(repr, own))}}}}},"
            for key, (_, own) in zip(keys, self.rows, strict=True)
        ]
        fields = f"{self.c_type}label; double values[{len(self.constants)}];"
        head = f"static const struct {{ {fields} }} GROUPS[] = {{"
        differs = (
            f"GROUPS[GROUP].label != {label}"
            if self.is_numeric
            else f"strcmp(GROUPS[GROUP].label, {label}) != 0"
        )
        return [*["#include <string.h>", ""] * (not self.is_numeric), head, *rows, "};", ""], [
            "    int GROUP = 0;",
            f"    while (GROUP < {count} && {differs}) GROUP++;",
            f"    if (GROUP == {count}) return NAN;",
            *(
                f"    const double {names[w]} = GROUPS[GROUP].values[{k}];"
                for k, w in enumerate(self.constants)
            ),
        ]

    @property
    def c_type(self) -> str:
        return "double " if self.is_numeric else "const char *"

    def in_spreadsheet(self, word: str, cell: str) -> str:
        if len(self.labels) > MAX_NESTED:
            raise ValueError(
                f"A spreadsheet formula can hold {MAX_NESTED} groups, and this law has "
                f"{len(self.labels):,}. Export it as numpy or c."
            )
        # A spreadsheet's = ignores letter case.
        is_cased = len({label.casefold() for label in self.labels}) < len(self.labels)
        text = "NA()"
        for label, value in reversed(list(zip(self.labels, self.constants[word], strict=True))):
            is_number = self._replace(labels=[label]).is_numeric
            own = label if is_number else '"' + label.replace('"', '""') + '"'
            text = f"IF({f'EXACT({cell},{own})' if is_cased else f'{cell}={own}'},{value!r},{text})"
        return text


def _c_string(text: str) -> str:
    plain = re.compile(r"[\w .,+-]", re.ASCII)
    return (
        '"' + "".join(chr(b) if plain.match(chr(b)) else f"\\{b:03o}" for b in text.encode()) + '"'
    )
