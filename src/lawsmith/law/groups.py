"""The groups of a law whose constants may differ from one to the next, and its subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from lawsmith.arrays import Indices, Matrix
from lawsmith.grouping import NEW, Labels, joined, label_texts, parted
from lawsmith.law.description import listed


class NewGroupWarning(UserWarning):
    pass


@dataclass(frozen=True, eq=False)
class Groups:
    """With several columns, a label is theirs `joined`."""

    columns: tuple[str, ...]
    labels: tuple[str, ...]
    positions: tuple[int, ...]  # Of the columns in the user's table, from 0.
    roots: Matrix  # For each group, the root of the covariance of the shared constants and its own.
    freedom: int  # Of the residuals.

    @property
    def column(self) -> str:
        return joined(self.columns)

    @cached_property
    def keys(self) -> list[tuple[str, ...]]:
        """Each group's label in each column."""
        return [tuple(parted(label, len(self.columns))) for label in self.labels]

    def are_in(self, X: Any) -> bool:
        return isinstance(X, pd.DataFrame | Mapping) and all(own in X for own in self.columns)

    def codes(self, X: Any) -> Indices:
        """Of a frame's rows; NEW for a group that was not fitted."""
        own = (
            known.codes(X[column]) for column, known in zip(self.columns, self._known, strict=True)
        )
        return self._combinations.get_indexer(pd.MultiIndex.from_arrays([*own]))

    def code(self, label: Any) -> int:
        """With several columns, the label may be a tuple."""
        count = len(self.columns)
        parts = (
            label if isinstance(label, tuple) else parted(label, count) if count > 1 else [label]
        )
        if len(parts) != count:
            return NEW
        key = tuple(known.code(part) for known, part in zip(self._known, parts, strict=True))
        return self._places.get(key, NEW)

    def newcomers(self, X: Any, kind: str = "group") -> str:
        """Which rows were not fitted; empty if all were."""
        is_new = self.codes(X) == NEW
        parts = zip(*(label_texts(X[column])[is_new] for column in self.columns), strict=True)
        new = [*dict.fromkeys(joined(map(str, own)) for own in parts)]
        count = f"{is_new.sum():,} of {len(is_new):,} rows"
        return f"{count} are of a new {kind}: {listed(new)}." if new else ""

    @cached_property
    def _known(self) -> list[Labels]:
        return [Labels([*dict.fromkeys(own)]) for own in zip(*self.keys, strict=True)]

    @cached_property
    def _places(self) -> dict[tuple[int, ...], int]:
        return {tuple(map(Labels.code, self._known, key)): k for k, key in enumerate(self.keys)}

    @cached_property
    def _combinations(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_tuples(self._places)


@dataclass(frozen=True, eq=False)
class Subjects:
    """Sampled individuals, each with constants of its own around the population's."""

    known: Groups  # Its roots are of all of a subject's constants.
    homes: Sequence[str]  # Each one's group, if the law has groups.
    words: tuple[str, ...]  # The constants that vary.
    effects: Matrix  # [subject, word]: how far its own is from the population's.
    root: Matrix  # Of the covariance of those.
