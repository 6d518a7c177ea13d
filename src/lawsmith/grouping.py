"""Which group each row belongs to."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices

MAX_GROUPS = 20_000
_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)[ T]00:00:00(\.0*)?$")


class Grouping(NamedTuple):
    column: str
    labels: tuple[str, ...]
    codes: Indices  # Of each row's label.

    @classmethod
    def of(cls, column: str, labels: Any) -> "Grouping":
        """In the order in which they first appear."""
        codes, texts = pd.factorize(label_texts(labels))
        if (codes < 0).any():
            raise ValueError(f'Row {codes.argmin()} has no label in "{column}".')
        if not 1 < len(texts) <= MAX_GROUPS:
            raise ValueError(
                f'"{column}" has {len(texts):,} different label{"s" * (len(texts) > 1)}; there may '
                f"be 2 to {MAX_GROUPS:,} groups."
            )
        if len(texts) == len(codes):
            raise ValueError(
                f'Every row has a label of its own in "{column}", so it has no groups.'
            )
        return cls(column, tuple(texts), codes)


def label_texts(labels: Any) -> np.ndarray:
    """None where one is missing."""
    codes, found = pd.factorize(pd.Series(labels))
    return np.array([*(label_text(label) or None for label in found), None], object)[codes]


def label_text(label: Any) -> str:
    """Labels that look the same are the same: 2.0 is 2, and a date has no midnight."""
    if isinstance(label, float):
        return repr(float(label)).removesuffix(".0")
    return _MIDNIGHT.sub("", " ".join(unicodedata.normalize("NFC", str(label)).split()))


def members(groups: Indices, count: int) -> list[Indices]:
    """The rows of each group."""
    ends = np.cumsum(np.bincount(groups, minlength=count))
    return np.split(np.argsort(groups, kind="stable"), ends[:-1])
