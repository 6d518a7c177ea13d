"""Names for columns that can stand in a formula."""

import keyword
import re
import unicodedata
from collections.abc import Iterable


def identifiers(columns: Iterable[object]) -> list[str]:
    """A distinct identifier for each column. A name that is one already is kept.

    >>> identifiers(["T (K)", "2theta", "Δp", "T_K"])
    ['T_K_2', 'x_2theta', 'Δp', 'T_K']
    """
    names = [str(column) for column in columns]
    taken, result = {name for name in names if name.isidentifier()}, []
    for name in names:
        if not name.isidentifier():
            stem = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name)).strip("_")
            if not stem.isidentifier() or keyword.iskeyword(stem):
                stem = "_".join(filter(None, ["x", re.sub(r"\W", "", stem, flags=re.ASCII)]))
            name, copy = stem, 1
            while name in taken:
                copy += 1
                name = f"{stem}_{copy}"
            taken.add(name)
        result.append(name)
    return result
