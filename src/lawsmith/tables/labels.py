"""Columns that say which group a row belongs to."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from lawsmith.categories import NOT_AVAILABLE, ROWS_PER_LEVEL, is_named_as
from lawsmith.grouping import label_key, label_texts
from lawsmith.notes import Quoting
from lawsmith.tables.notation import FRACTIONS, KINDS, UNCALCULATED
from lawsmith.tables.number_formats import percent_text
from lawsmith.tables.table import Table
from lawsmith.tables.times import holds_times

SUGGESTED_LABELS = 2
_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])|<NA>")  # A program wrote these for the lack of a value.


def labels_in(table: Table, name: str) -> tuple[np.ndarray, list[str]]:
    """None where a row has none; and notes. `read_table` must have been told of the column."""
    cells, notes = table.columns[name], []
    text = cells.text
    if cells.is_numeric and table.mark(cells) == "comma" and not cells.count("text"):
        text = text.str.replace(",", ".", regex=False)
    stored = cells.stored.map(percent_text, "ignore") if cells.unit in FRACTIONS else cells.stored
    labels = pd.Series(label_texts(stored), table.lines, dtype=object)
    labels[text.index] = label_texts(text)
    is_blank, words = labels.isna(), labels.dropna().unique()
    # Na is sodium, and NA may be Namibia. Only among numbers does such a word mean no label.
    is_among_numbers = cells.is_numeric and not cells.count("text")
    gaps = [
        word
        for word in words
        if _ERROR.fullmatch(word) or (is_among_numbers and word.upper() in ("NA", "N/A", "NAN"))
    ]
    notes += [
        f'"{word}" in "{name}" is taken for a group. If it means no label, empty those cells.'
        for word in words
        if word in NOT_AVAILABLE and word not in gaps
    ]
    is_repeat = labels.notna() & (labels == labels.shift())
    if 2 * is_blank.sum() >= len(labels) and not (is_blank.iloc[0] or is_repeat.any()):
        labels = labels.ffill()
        notes.append(f'Each label in "{name}" is written once, and holds until the next.')
    return labels.mask(labels.isin(gaps)).to_numpy(object, na_value=None), notes


def spelling_notes(name: str, labels: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for label in labels:
        if (other := first.setdefault(label_key(label), label)) != label:
            return [f'In "{name}", "{other}" and "{label}" are taken for different groups.']
    return []


def label_hints(table: Table, names: Iterable[str]) -> list[str]:
    hint = "looks like a label. For one law with constants for each of its groups, give --by"
    places = {name: table.positions[name] + 1 for name in names if looks_like_labels(table, name)}
    return [
        Quoting(f'"{name}" {hint} "{name}".', f"Column {place} {hint} {place}.")
        for name, place in islice(places.items(), SUGGESTED_LABELS)
    ]


def looks_like_labels(table: Table, name: str) -> bool:
    """Few values, each repeated: words, or whole numbers named or laid out as labels are."""
    cells = table.columns[name]
    own = cells.where("text").to_numpy() if not cells.is_numeric else table.unchecked(cells)
    if cells.is_numeric and (cells.unit or np.nan_to_num(own[:1000] % 1).any()):
        return False
    codes, found = pd.factorize(own)
    if not 2 <= len(found) <= len(own) / ROWS_PER_LEVEL:
        return False
    if not cells.is_numeric or is_named_as(name):
        return True
    is_counted = found[0] in (0, 1) and (np.diff(found) == 1).all()
    return bool(
        is_counted and (np.diff(codes) >= 0).all() and len(own) > 4 * len(found) and "(" not in name
    )


def holds_words(table: Table, name: str) -> bool:
    """Whether it may be a column of labels, and not one of numbers or dates with slips in it."""
    cells = table.columns[name]
    if cells.is_numeric or not cells.count("text") or holds_times(table, name):
        return False
    words = cells.where("text").iloc[:1000]
    has_numbers = cells.count(*KINDS) or cells.stored.count()
    return not ((words == UNCALCULATED).any() or (has_numbers and words.str.match(r"\W*\d").any()))
