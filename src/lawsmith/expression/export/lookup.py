"""Constants that an exported function looks up by a group's label. An unknown label gives NaN."""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lawsmith.grouping import label_key, label_text

_SAME_LABEL = """static int same_label(const char *known, const char *given)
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
RESERVED = {"GROUPS", "GROUP", "each", "float", "label_key", "label_text", "same_label"}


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

    @property
    def has_twins(self) -> bool:
        """Whether only their spelling tells two labels apart."""
        return len(set(map(label_key, self.labels))) < len(self.labels)

    def in_numpy(self, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """The lines above the function, and those inside it."""
        label, count = names[self.symbol], len(self.constants)
        key = float if self.is_numeric else label_text if self.has_twins else label_key
        # The very functions by which `predict` matches labels.
        own = [] if self.is_numeric else [*dict.fromkeys([label_text, key])]
        table = [f"    {key(text)!r}: {values!r}," for text, values in self.rows]
        found = f"GROUPS.get({key.__name__}(each), (np.nan,) * {count})"
        return [
            *(inspect.getsource(each) + "\n" for each in own),
            "GROUPS = {",
            *table,
            "}",
            "",
            "",
        ], [
            f"    {label} = np.asarray({label})",
            f"    {''.join(names[word] + ', ' for word in self.constants)}= np.reshape(",
            f"        np.transpose([{found} for each in {label}.ravel()]),",
            f"        ({count}, *{label}.shape),",
            "    )",
        ]

    def in_c(self, names: Mapping[str, str]) -> tuple[list[str], list[str]]:
        label, fields = (
            names[self.symbol],
            f"{self.c_type}label; double values[{len(self.constants)}];",
        )
        if self.is_numeric:
            keyed = [(repr(float(text)), own) for text, own in self.rows]
            above, differs = [], f"GROUPS[GROUP].label != {label}"
        else:
            keyed = [(_c_string(text), own) for text, own in self.rows]
            keyed += [
                (_c_string(other), own) for text, own in self.rows for other in _aliases(text)
            ]
            above = [
                "#include <ctype.h>",
                "",
                _SAME_LABEL.format(fold="" if self.has_twins else "tolower"),
            ]
            differs = f"!same_label(GROUPS[GROUP].label, {label})"
        rows = [f"    {{{key}, {{{', '.join(map(repr, own))}}}}}," for key, own in keyed]
        return [*above, f"static const struct {{ {fields} }} GROUPS[] = {{", *rows, "};", ""], [
            "    int GROUP = 0;",
            f"    while (GROUP < {len(rows)} && {differs}) GROUP++;",
            f"    if (GROUP == {len(rows)}) return NAN;",
            *(
                f"    const double {names[w]} = GROUPS[GROUP].values[{k}];"
                for k, w in enumerate(self.constants)
            ),
        ]

    @property
    def c_type(self) -> str:
        return "double " if self.is_numeric else "const char *"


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
