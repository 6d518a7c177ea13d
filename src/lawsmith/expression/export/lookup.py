"""Constants that an exported function looks up by a group's label. An unknown label gives NaN."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product
from operator import call
from typing import Any, NamedTuple

from lawsmith.grouping import label_key, label_text

_SAME_LABEL = """static int {name}(const char *known, const char *given)
{{
    while (isspace((unsigned char)*given)) given++;
    for (; *known; known++) {{
        if (*known == ' ' && isspace((unsigned char)*given))
            while (isspace((unsigned char)*given)) given++;
        else if ({fold}((unsigned char)*known) != {fold}((unsigned char)*given++))
            return 0;
    }}
    while (isspace((unsigned char)*given)) given++;
    return !*given;
}}
"""
_RESERVED = {"each", "float", "label_key", "label_text", "same_label", "same_text", "zip"}


class Lookup(NamedTuple):
    symbols: Sequence[str]  # Of the columns of labels.
    keys: Sequence[tuple[str, ...]]  # A label for each of them.
    constants: Mapping[str, Sequence[float]]
    table: str = "GROUPS"  # What the code calls it.

    @property
    def reserved(self) -> set[str]:
        return {*_RESERVED, self.table, f"{self.table}_ROW"}

    @property
    def rows(self) -> list[tuple[tuple[str, ...], tuple[float, ...]]]:
        return list(zip(self.keys, zip(*self.constants.values(), strict=True), strict=True))

    @property
    def matchers(self) -> list[Callable[[Any], Any]]:
        """For each column, what two labels must agree in. They are those of `predict`."""
        return [_matcher(set(labels)) for labels in zip(*self.keys, strict=True)]

    def in_numpy(self, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """The blocks above the function, and the lines inside it."""
        labels, count, matchers = (
            [names[s] for s in self.symbols],
            len(self.constants),
            self.matchers,
        )
        own = {label_text, *matchers} - {float} if set(matchers) - {float} else set()
        table = (
            f"    {tuple(map(call, matchers, key))!r}: {values!r}," for key, values in self.rows
        )
        key = "".join(f"{match.__name__}(each[{k}]), " for k, match in enumerate(matchers))
        found = f"{self.table}.get(({key.strip()}), (np.nan,) * {count})"
        cells = ", ".join(f"{label}.ravel()" for label in labels)
        return [
            *(inspect.getsource(each) + "\n" for each in (label_text, label_key) if each in own),
            "\n".join([f"{self.table} = {{", *table, "}", "", ""]),
        ], [
            f"    {', '.join(labels)}, = np.broadcast_arrays({', '.join(labels)})",
            f"    {''.join(names[word] + ', ' for word in self.constants)}= np.reshape(",
            f"        np.transpose([{found} for each in zip({cells})]),",
            f"        ({count}, *{labels[0]}.shape),",
            "    )",
        ]

    def in_c(self, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
        table, row, matchers = self.table, f"{self.table}_ROW", self.matchers
        fields = " ".join(f"{kind}label{k};" for k, kind in enumerate(self.c_types.values()))
        above, tests = [], []
        for k, (symbol, match) in enumerate(zip(self.symbols, matchers, strict=True)):
            known, same = (
                f"{table}[{row}].label{k}",
                "same_label" if match is label_key else "same_text",
            )
            if match is float:
                tests.append(f"{known} == {names[symbol]}")
                continue
            tests.append(f"{same}({known}, {names[symbol]})")
            fold = "tolower" if match is label_key else ""
            above += ["#include <ctype.h>\n", _SAME_LABEL.format(name=same, fold=fold)]
        rows = [
            f"    {{{', '.join(key)}, {{{', '.join(map(repr, own))}}}}},"
            for labels, own in self.rows
            for key in product(*map(_in_c, labels, matchers))
        ]
        fields += f" double values[{len(self.constants)}];"
        head = f"static const struct {{ {fields} }} {table}[] = {{"
        return [*above, "\n".join([head, *rows, "};", ""])], [
            f"    int {row} = 0;",
            f"    while ({row} < {len(rows)} && !({' && '.join(tests)})) {row}++;",
            f"    if ({row} == {len(rows)}) return NAN;",
            *(
                f"    const double {names[w]} = {table}[{row}].values[{k}];"
                for k, w in enumerate(self.constants)
            ),
        ]

    @property
    def c_types(self) -> dict[str, str]:
        pairs = zip(self.symbols, self.matchers, strict=True)
        return {symbol: "double " if match is float else "const char *" for symbol, match in pairs}


def _matcher(labels: Collection[str]) -> Callable[[Any], Any]:
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", label) for label in labels):
        return float
    return label_text if len(set(map(label_key, labels))) < len(labels) else label_key


def _in_c(label: str, match: Callable[[Any], Any]) -> list[str]:
    return [repr(float(label))] if match is float else [*map(_c_string, [label, *_aliases(label)])]


def _aliases(label: str) -> list[str]:
    """How programs write the same date."""
    if not (
        found := re.fullmatch(r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?(?:\.0*)?)?", label)
    ):
        return []
    written = (f"{found[1]}{gap}{found[2] or '00:00'}{found[3] or ':00'}" for gap in " T")
    return [other for other in written if other != label]


def _c_string(text: str) -> str:
    plain = re.compile(r"[\w .,:+-]", re.ASCII)
    return (
        '"' + "".join(chr(b) if plain.match(chr(b)) else f"\\{b:03o}" for b in text.encode()) + '"'
    )
