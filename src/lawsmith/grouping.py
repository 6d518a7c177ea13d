"""Which group each row belongs to."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices

MAX_GROUPS, NEW = 20_000, -1  # The second is the code of a label that was not fitted.
_PADDED = re.compile(r"\.\d*[1-9]0+$")
# 1E2 is a well, and 1e-05 is how programs write a small number.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{2})?")


class Grouping(NamedTuple):
    """With several columns, each combination is a group, and its label is theirs `joined`."""

    columns: tuple[str, ...]
    labels: tuple[str, ...]
    codes: Indices  # Of each row's label.

    @classmethod
    def of(cls, cells: Mapping[str, Any], kind: str = "group") -> "Grouping":
        """In the order in which they first appear."""
        parts = {column: distinct_labels(own) for column, own in cells.items()}
        for column, own in parts.items():
            if (gaps := pd.isna(own)).any():
                raise ValueError(f'Row {gaps.argmax()} has no label in "{column}".')
        codes, keys = pd.MultiIndex.from_arrays([*parts.values()]).factorize()
        found = cls(tuple(cells), tuple(map(joined, keys)), codes)
        if not 1 < len(keys) <= MAX_GROUPS:
            raise ValueError(
                f'"{found.column}" has {len(keys):,} different label{"s" * (len(keys) > 1)}; there '
                f"may be 2 to {MAX_GROUPS:,} {kind}s."
            )
        if len(keys) == len(codes):
            raise ValueError(
                f'Every row has a label of its own in "{found.column}", so it has no {kind}s.'
            )
        return found

    @property
    def column(self) -> str:
        return joined(self.columns)

    def sorted(self) -> "Grouping":
        codes = np.argsort(np.argsort(self.labels))[self.codes]
        return Grouping(self.columns, tuple(sorted(self.labels)), codes)

    def take(self, rows: Indices) -> "Grouping":
        return self._replace(codes=self.codes[rows])


class Labels:
    """Letter case and a number's spelling count only where they tell two labels apart."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels

    def codes(self, labels: Any) -> Indices:
        """NEW for one that is not among them."""
        places, texts = pd.factorize(label_texts(labels))
        # Beside 1.9, 1.10 is a plot of its own, and no way to write 1.1.
        are_names = not are_plain_numbers([text for text in texts if re.fullmatch(r"[\d.]+", text)])
        codes = [
            self._exact.get(text, NEW) if are_names and _PADDED.search(text) else self.code(text)
            for text in texts
        ]
        return np.array([*codes, NEW])[places]

    def code(self, label: Any) -> int:
        text = label_text(label)
        return self._exact[text] if text in self._exact else self._loose.get(label_key(text), NEW)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {label: k for k, label in enumerate(self.labels)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for k, key in enumerate(map(label_key, self.labels)):
            found[key] = NEW if key in found else k
        return found


def joined(parts: Iterable[str]) -> str:
    """As a line of CSV, so that `parted` can undo it. One part stays as it is."""
    if len(own := list(parts)) == 1:
        return own[0]
    return ", ".join('"' + p.replace('"', '""') + '"' if re.search('[,"]', p) else p for p in own)


def parted(label: str, count: int) -> list[str]:
    return [label] if count == 1 else next(csv.reader([label], skipinitialspace=True), [])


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
