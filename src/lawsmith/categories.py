"""Columns of labels as inputs. Each level is a feature that is 1 on its rows, and 0 elsewhere."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.grouping import NEW, Labels, distinct_labels

FEW_LEVELS, MOST_LEVELS = 12, 100  # Of a column that is an input unasked, and of any.
ROWS_PER_LEVEL, MOST_GAPS = 3, 0.1  # The second is a share of the rows, which are then left out.
NOT_AVAILABLE = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"}
INDIVIDUALS = "id|subject|patient|animal|plant|tree|specimen|participant|individual|sample|name"
_SETS = "run|group|batch|trial|rep|replicate|site|plot|experiment|series|lot|plate|well"
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_COMPARISON = re.compile(
    rf"(?P<column>{_QUOTED}|[^\W\d]\w*)\s*(?P<sign>[=!]=)\s*(?P<label>{_QUOTED}|-?[\w.]+)"
)


class Level(NamedTuple):
    column: str
    label: str
    labels: tuple[str, ...]  # All of its column's. The first is the one that others are told from.

    def __str__(self) -> str:
        return f"{self.column} == {self.label!r}"

    def indicator(self, labels: Any) -> Vector:
        """NaN where a label is missing, or was not fitted."""
        codes = Labels(self.labels).codes(labels)
        return np.where(codes == NEW, np.nan, codes == self.labels.index(self.label))


def is_level(name: str) -> bool:
    return bool(re.fullmatch(r"""\(.* == (['"]).*\1\)""", name))


def is_named_as(name: str, words: str = f"{INDIVIDUALS}|{_SETS}") -> bool:
    parted = re.sub("([a-z])([A-Z])", r"\1 \2", name).lower()
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", parted))


def category_labels(cells: Any) -> np.ndarray:
    """None where one is missing. A few NA are gaps; many may be North America."""
    labels = distinct_labels(cells)
    is_gap = pd.Series(labels).isin(NOT_AVAILABLE).to_numpy()
    return np.where(is_gap, None, labels) if is_gap.mean() <= MOST_GAPS else labels  # type: ignore[call-overload]


def is_category(name: str, labels: np.ndarray) -> bool:
    """Whether it is an input unasked: a few levels that repeat, and no identifier."""
    counts = pd.Series(labels).value_counts()
    is_repeated = (counts > 1).sum() > 1 and counts.sum() >= ROWS_PER_LEVEL * len(counts)
    is_whole = counts.sum() >= (1 - MOST_GAPS) * len(labels)
    is_few = len(counts) <= FEW_LEVELS and not is_named_as(name, INDIVIDUALS)
    return bool(is_few and is_repeated and is_whole)


def levels_of(name: str, labels: np.ndarray, is_named: bool) -> tuple[list[Level], list[str]]:
    """And the labels that have one row. Those get no level, or are refused in a named column."""
    counts = pd.Series(labels).value_counts().sort_index()
    if is_named and not 1 < len(counts) <= MOST_LEVELS:
        raise ValueError(
            f'"{name}" has {len(counts):,} different label{"s" * (len(counts) > 1)}; an input may '
            f"have 2 to {MOST_LEVELS}."
        )
    lone = [*counts.index[counts == 1]]
    if lone and is_named:
        raise ValueError(
            f'The level "{lone[0]}" of "{name}" has only one row, which cannot show its effect. '
            "Correct that label, or leave the row out."
        )
    every = (*counts.index[counts > 1], *lone)
    return [Level(name, label, every) for label in every if label not in lone], lone


def compared_columns(form: str) -> list[str]:
    """Those that the form compares with a label, as it spells them."""
    return [_bare(found["column"]) for found in _COMPARISON.finditer(form)]


def without_comparisons(form: str, put: Callable[[str, str], str] = lambda *_: "0") -> str:
    """`put` gives the text for a column and its label."""

    def replaced(found: re.Match[str]) -> str:
        text = put(_bare(found["column"]), _bare(found["label"]))
        return f" {text} " if found["sign"] == "==" else f" (1 - {text}) "

    return _COMPARISON.sub(replaced, form)


def level_in(levels: Collection[Level], columns: Sequence[str], label: str) -> Level:
    """`columns` are the names that the form's word may mean."""
    if not (own := [level for level in levels if level.column in columns]):
        raise ValueError(f'The form compares "{columns[0]}" with a label, but it is no column.')
    code, first = Labels(own[0].labels).code(label), own[0]
    if code == NEW:
        known = ", ".join(f'"{each}"' for each in first.labels[:FEW_LEVELS])
        raise ValueError(f'"{first.column}" has no level "{label}". It has {known}.')
    return first._replace(label=first.labels[code])


def _bare(word: str) -> str:
    return word[1:-1] if word[0] in "'\"`" else word
