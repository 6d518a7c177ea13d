"""Columns of dates and durations, which an estimator fits as numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from lawsmith.arrays import Matrix
from lawsmith.quantities.frames import as_fitted, is_duration, is_timed
from lawsmith.quantities.time_text import TimeError
from lawsmith.quantities.times import Clock, as_times

# By position. None is for durations, which count in seconds from zero.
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
        name, unit = str(frame.columns[k]), "seconds" if k in clocks else None
        frame.isetitem(k, as_fitted(frame.iloc[:, k], name, name, unit, clocks.get(k)))
    return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()


def checked_inputs(estimator: Any, X: Any) -> Matrix:
    """For `predict`."""
    if estimator.clocks_ and isinstance(
        X, pd.DataFrame
    ):  # Its names first, as they go by position.
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return validate_data(estimator, counted(X, estimator.clocks_), dtype=np.float64, reset=False)


def _timed_columns(X: Any) -> dict[int, pd.Series]:
    is_array = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "mMO"
    frame = pd.DataFrame(X) if is_array else X
    if not isinstance(frame, pd.DataFrame):
        return {}
    columns = {
        k: frame.iloc[:, k] for k, kind in enumerate(frame.dtypes) if kind.kind not in "iufb"
    }
    return {k: column for k, column in columns.items() if is_timed(column) or is_duration(column)}
