"""The groups of a law whose constants may differ from one to the next."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Matrix
from lawsmith.grouping import are_plain_numbers, label_key, label_text, label_texts
from lawsmith.law.description import listed

NEW = -1
_PADDED = re.compile(r"\.\d*[1-9]0+$")


class NewGroupWarning(UserWarning):
    pass


@dataclass(frozen=True, eq=False)
class Groups:
    column: str
    labels: tuple[str, ...]
    position: int  # Of the column in the user's table, from 0.
    roots: Matrix  # For each group, the root of the covariance of the shared constants and its own.
    freedom: int  # Of the residuals.

    def codes(self, labels: Any) -> Indices:
        """NEW for one that was not fitted. Letter case and a number's spelling count only where
        they tell two groups apart.
        """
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

    def newcomers(self, labels: Any) -> str:
        """What is said of rows whose group was not fitted; empty if there are none."""
        if not len(new := label_texts(labels)[self.codes(labels) == NEW]):
            return ""
        return (
            f"{len(new):,} of {len(labels):,} rows are of a new group: "
            f"{listed([*dict.fromkeys(map(str, new))])}. They get the mean of the fitted groups, "
            "and a wider interval."
        )

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {label: k for k, label in enumerate(self.labels)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for k, key in enumerate(map(label_key, self.labels)):
            found[key] = NEW if key in found else k
        return found
