"""What Python callers pass, brought to the units and the clocks that a model was fitted in."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.arrays import Vector
from lawsmith.quantities.conversion import in_unit, namesake
from lawsmith.quantities.time_text import TimeError
from lawsmith.quantities.times import Clock, as_times, in_plain_type
from lawsmith.quantities.units import stated_unit

_TIMED = ("datetime64", "datetime", "date", "period", "time")
_DURATIONS = ("timedelta64", "timedelta")


class ConversionWarning(UserWarning):
    pass


def key_for(columns: Any, name: str, unit: str | None) -> str | None:
    """Of a frame or a dict: the model's name, or the same with another unit."""
    names = [own for own in columns.keys() if isinstance(own, str)]  # noqa: SIM118
    if name in names:
        return name
    units = {own: _carried_unit(columns[own]) or stated_unit(own, names) for own in names}
    return namesake(name, unit or stated_unit(name, []), units)


def as_fitted(
    values: Any,
    key: str,
    name: str,
    unit: str | None,
    clock: Clock | None = None,
    is_log: bool = False,
) -> Vector:
    """The `values` that came under `key`, for a model's column. A conversion warns.

    Their unit is in the key, or they are durations or a quantity of Pint's.
    """
    stated, wanted = _carried_unit(values), unit or stated_unit(name, [])
    values = values.magnitude if stated else values
    if (column := np.asarray(values)).dtype.kind not in "iufb":
        column = in_plain_type(pd.Series(values if column.ndim else [values])).rename(name)
    if column.dtype.kind == "m" and not (clock and not clock.is_dated):
        if not (clock or wanted):
            raise ValueError(f'"{key}" holds durations, but the model has no unit for it.')
        column, stated = column / np.timedelta64(1, "s"), "seconds"
    elif clock and np.ndim(column):
        try:
            times = as_times(pd.Series(column, name=name), clock, is_log=is_log)
        except TimeError as error:
            raise ValueError(f'row {error.line}, column "{key}": {error}') from None
        if times.clock:
            return times.values
    elif is_timed(column):
        raise ValueError(f'"{key}" holds dates or times, but the model was fitted to numbers.')
    numbers = np.asarray(pd.to_numeric(column) if np.ndim(column) else column, dtype=float)
    if not (stated := stated or (key != name and stated_unit(key, [])) or None):
        return numbers
    numbers, notes = in_unit(numbers, key, stated, f"{clock.unit}s" if clock else wanted)
    for note in notes:
        warnings.warn(note, ConversionWarning, stacklevel=4)
    return numbers


def is_timed(column: Any) -> bool:
    return _kind(column) in _TIMED


def is_duration(column: Any) -> bool:
    return _kind(column) in _DURATIONS


def _kind(column: Any) -> str:
    return pd.api.types.infer_dtype(in_plain_type(column)) if isinstance(column, pd.Series) else ""


def _carried_unit(values: Any) -> str | None:
    return f"{values.units:D}" if hasattr(type(values), "magnitude") else None
