"""Which group each row belongs to."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices

MAX_GROUPS = 20_000
# 1E2 is a well, and 1e-05 is how programs write a small number.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{2})?")


class Grouping(NamedTuple):
    column: str
    labels: tuple[str, ...]
    codes: Indices  # Of each row's label.

    @classmethod
    def of(cls, column: str, labels: Any) -> "Grouping":
        """In the order in which they first appear."""
        codes, texts = pd.factorize(distinct_labels(labels))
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


def distinct_labels(labels: Any) -> np.ndarray:
    """Each one's text, in which plain numbers have one spelling. None where one is missing."""
    codes, texts = pd.factorize(label_texts(labels))
    if are_plain_numbers(texts):
        texts = [label_text(float(text)) for text in texts]
    return np.array([*texts, None], object)[codes]


def are_plain_numbers(labels: Collection[str]) -> bool:
    """2, 2.0 and 2.5 are, as are 0.50 and 1.25. Beside 1.9, 1.10 is a name, and so is 007."""
    if not all(map(_NUMBER.fullmatch, labels)):
        return False
    decimals = [label.partition(".")[2].partition("e")[0] for label in labels]
    is_padded = any(own.endswith("0") and own.strip("0") for own in decimals)
    return not is_padded or len({len(own) for own in decimals if own}) == 1


def label_texts(labels: Any) -> np.ndarray:
    """None where one is missing."""
    codes, found = pd.factorize(pd.Series(labels))
    return np.array([*(label_text(label) or None for label in found), None], object)[codes]


# Exported code has a copy of these two, so they use nothing else of the package.
def label_text(label: object) -> str:
    """Labels that look the same are the same: 2.0 is 2, and a date has no midnight."""
    if isinstance(label, float):
        return repr(float(label)).removesuffix(".0")
    text = " ".join(unicodedata.normalize("NFC", str(label)).split())
    return re.sub(r"(?<=\d{4}-\d\d-\d\d)[ T]00:00:00(\.0*)?$", "", text)


def label_key(label: object) -> str:
    """The same in any letter case, and in any spelling of a number or a moment."""
    text = label_text(label).casefold()
    if re.fullmatch(r"[-+]?(\d{1,15}\.?\d*|\.\d+)(e[-+]\d\d)?", text) and abs(float(text)) < 1e15:
        return repr(float(text))
    text = re.sub(r"^(\d{4}-\d\d-\d\d)[ t](\d\d:\d\d)(:00)?(\.0*)?$", r"\1 \2", text)
    return re.sub(r"^(\d{4}-\d\d-\d\d)[ t]([\d:]+?)(\.0*)?$", r"\1 \2", text).removesuffix(" 00:00")


def members(groups: Indices, count: int) -> list[Indices]:
    """The rows of each group."""
    ends = np.cumsum(np.bincount(groups, minlength=count))
    return np.split(np.argsort(groups, kind="stable"), ends[:-1])
