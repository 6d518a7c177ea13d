"""A frame's columns of labels, its replicates, and a target that holds limits."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_integer_dtype

from lawsmith.arrays import Indices
from lawsmith.categories import category_labels, is_category, is_named_as
from lawsmith.grouping import distinct_labels
from lawsmith.models.form import has_open_hole, hole_columns, label_columns, mentioned_columns
from lawsmith.quantities.frames import is_duration, is_timed


def text_columns(X: Any) -> list[str]:
    """Categorical ones too. Numbers that were read as text are numbers."""

    def is_text(column: pd.Series) -> bool:
        if isinstance(column.dtype, pd.CategoricalDtype):
            return not (is_timed(column) or is_duration(column))
        is_string = column.dtype.kind not in "iufbmM" and infer_dtype(column) == "string"
        return is_string and pd.to_numeric(column, errors="coerce").count() < column.count() / 2

    is_named = isinstance(X, pd.DataFrame) and X.columns.is_unique
    return [name for name in X if isinstance(name, str) and is_text(X[name])] if is_named else []


def categories_in(X: Any, form: str, apart: Collection[str]) -> dict[str, tuple[np.ndarray, bool]]:
    """The inputs among them, each with its labels and whether the form names it."""
    if not isinstance(X, pd.DataFrame):
        return {}
    names, texts = (
        [name for name in X if isinstance(name, str) and name not in apart],
        text_columns(X),
    )
    named = {*label_columns(form, names), *set(texts).intersection(mentioned_columns(form, names))}
    named |= set(texts).intersection(hole_columns(form, names))
    found = {
        n: category_labels(X[n])
        for n in names
        if n in named or (n in texts and has_open_hole(form))
    }
    return {n: (own, n in named) for n, own in found.items() if n in named or is_category(n, own)}


def other_labels(X: Any, apart: Collection[str]) -> dict[str, np.ndarray]:
    """Of any column by which rows may cluster."""
    texts, names = text_columns(X), X.columns.unique() if isinstance(X, pd.DataFrame) else ()
    numbered = (
        n for n in names if isinstance(n, str) and is_named_as(n) and is_integer_dtype(X[n])
    )
    return {name: distinct_labels(X[name]) for name in (*texts, *numbered) if name not in apart}


def stacked(X: Any, y: Any, replicates: Sequence[str]) -> tuple[pd.DataFrame, pd.Series, Indices]:
    """One row for each measurement that is there; and the rows of X that they come from."""
    if missing := [name for name in replicates if name not in getattr(X, "columns", ())]:
        raise ValueError(f"X must be a frame with the replicate {missing[0]!r}.")
    if not (y is None or isinstance(y, str)):
        raise ValueError("With replicates, y is only the name of what they measure.")
    target = pd.concat([X[name] for name in replicates], ignore_index=True).rename(y or "y")
    rows = np.tile(np.arange(len(X)), len(replicates))[target.notna()]
    return X.drop(columns=list(replicates)).iloc[rows], target.dropna(), rows
