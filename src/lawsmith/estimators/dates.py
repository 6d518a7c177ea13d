"""Columns of dates and durations, which an estimator fits as numbers."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from lawsmith.arrays import Matrix
from lawsmith.quantities.conversion import converted
from lawsmith.quantities.frames import ConversionWarning, as_fitted, is_duration, is_timed
from lawsmith.quantities.time_text import TimeError
from lawsmith.quantities.times import Clock, as_times
from lawsmith.quantities.units import stated_unit

# By position. None is for durations, which count from zero.
Clocks = dict[int, Clock | None]


def clocks_for(X: Any) -> Clocks:
    try:
        return {
            k: None if is_duration(column) else as_times(column, is_log=False).clock
            for k, column in _timed_columns(X).items()
        }
    except TimeError as error:
        raise ValueError(f"row {error.line}: {error}") from None


def counted(X: Any, clocks: Clocks) -> Any:
    """With numbers in the place of its dates. Any that the clocks do not cover are refused."""
    if not (places := {*clocks, *_timed_columns(X)}):
        return X
    frame = pd.DataFrame(X).copy()
    for k in places & {*range(frame.shape[1])}:
        name, column = str(frame.columns[k]), frame.iloc[:, k]
        unit = duration_unit(name) if k in clocks else None
        with warnings.catch_warnings(action="ignore", category=ConversionWarning):
            frame.isetitem(k, as_fitted(column, name, name, unit, clocks.get(k)))
    return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()


def duration_unit(name: str) -> str:
    unit = stated_unit(name, [])
    return unit if unit and converted(1.0, "seconds", unit) else "seconds"


def checked_inputs(estimator: Any, X: Any) -> Matrix:
    """For `predict`."""
    if estimator.clocks_ and isinstance(
        X, pd.DataFrame
    ):  # Its names first, as they go by position.
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return validate_data(estimator, counted(X, estimator.clocks_), dtype=np.float64, reset=False)


def _timed_columns(X: Any) -> dict[int, pd.Series]:
    rows = np.asarray(X[:1]) if isinstance(X, list) else X
    is_array = isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "mMO"
    frame = pd.DataFrame(X) if is_array else X
    if not isinstance(frame, pd.DataFrame):
        return {}
    columns = {
        k: frame.iloc[:, k] for k, kind in enumerate(frame.dtypes) if kind.kind not in "iufb"
    }
    return {k: column for k, column in columns.items() if is_timed(column) or is_duration(column)}
