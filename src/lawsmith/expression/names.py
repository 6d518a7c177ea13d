"""Names for columns that can stand in a formula."""

import keyword
import re
import unicodedata
from collections.abc import Iterable


def is_plain(name: str) -> bool:
    return name.isidentifier() and re.fullmatch(r"[^\W\d]\w*", name) is not None


def printable(text: str) -> str:
    """Without the control characters that would steer a terminal or break a line."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def identifiers(columns: Iterable[object]) -> list[str]:
    """A distinct identifier for each column. A name that is one already is kept.

    >>> identifiers(["T (K)", "2theta", "Δp", "T_K"])
    ['T_K_2', 'x_2theta', 'Δp', 'T_K']
    """
    names = [str(column) for column in columns]
    taken, result = {name for name in names if is_plain(name)}, []
    for name in names:
        if not is_plain(name):
            stem = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name)).strip("_")
            if not is_plain(stem) or keyword.iskeyword(stem):
                stem = "_".join(filter(None, ["x", re.sub(r"\W", "", stem, flags=re.ASCII)]))
            name, copy = stem, 1
            while name in taken:
                copy += 1
                name = f"{stem}_{copy}"
            taken.add(name)
        result.append(name)
    return result
