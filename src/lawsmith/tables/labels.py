"""Columns that say which group a row belongs to."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from lawsmith.grouping import label_texts
from lawsmith.tables.layout import folded
from lawsmith.tables.reader import Table

NO_LABEL = ("", "na", "n/a", "nan", "null", "#n/a", "<na>")  # "none" may well name a treatment.
LARGEST_WHOLE = 2**53
ROWS_PER_LABEL = 3
_LABEL_WORDS = re.compile(
    r"(?<![a-z])(id|run|subject|patient|group|batch|trial|rep|replicate|sample|site|plot|experiment"
    r"|animal|plant|tree|series|lot|plate|well|specimen|participant)(?![a-z])"
)


def labels_in(table: Table, name: str) -> np.ndarray:
    """None where a row has none."""
    cells = table.columns[name]
    numbers = table.unchecked(cells)
    is_long = np.abs(np.nan_to_num(numbers)) >= LARGEST_WHOLE
    if (lost := is_long & cells.stored.notna().to_numpy()).any():
        raise ValueError(
            f"{table.place(table.lines[lost.argmax()], name)}: this label has too many digits to "
            "be read as a number. Put a letter before each."
        )
    labels = pd.Series(label_texts(numbers), table.lines, dtype=object)
    is_written = cells.unit or is_long.any() or not cells.is_numeric
    text = cells.text if is_written else cells.where("text", "missing")
    labels[text.index] = text.astype(object).mask(text.str.lower().isin(NO_LABEL), None)
    return label_texts(labels.to_numpy())


def spelling_notes(name: str, labels: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for label in labels:
        if (other := first.setdefault(folded(label), label)) != label:
            return [f'In "{name}", "{other}" and "{label}" are taken for different groups.']
    return []


def looks_like_labels(table: Table, name: str) -> bool:
    """Few values, each repeated: words, or whole numbers named or laid out as labels are."""
    cells = table.columns[name]
    own = cells.where("text").to_numpy() if not cells.is_numeric else table.unchecked(cells)
    if cells.is_numeric and (cells.unit or np.nan_to_num(own[:1000] % 1).any()):
        return False
    codes, found = pd.factorize(own)
    if not 2 <= len(found) <= len(own) / ROWS_PER_LABEL:
        return False
    if not cells.is_numeric or _LABEL_WORDS.search(
        re.sub("([a-z])([A-Z])", r"\1 \2", name).lower()
    ):
        return True
    is_counted = found[0] in (0, 1) and (np.diff(found) == 1).all()
    return bool(
        is_counted and (np.diff(codes) >= 0).all() and len(own) > 4 * len(found) and "(" not in name
    )
