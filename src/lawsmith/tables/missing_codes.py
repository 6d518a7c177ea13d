"""Numbers such as -999 that stand for a missing value, told from measurements that equal one."""

from collections.abc import Callable, Iterable

import numpy as np

from lawsmith.arrays import Indices, Mask, Vector

_NINES = [10.0**n - last for n in range(3, 9) for last in (1, 0.1, 0.01)]
# Loggers' limits, well logs' null, netCDF's fill value and a multimeter's overload.
_INSTRUMENTS = [32767, 32768, 65535, 999.25, 9.96921e36, 9.9e37, 9.91e37]
SURE = [sign * round(size, 2) for size in (*_NINES, *_INSTRUMENTS) for sign in (1, -1)]
SURE += [-99, -99.9, -99.99]
# These are measured often enough that one of them alone proves nothing.
LIKELY = [99, 99.9, 99.99, -9, -9.9, -9.99, 888, -888, 8888, -8888, 1e20, 1e30, -1e30, -1e34]
NEAREST = 4  # So many values at the end of the range show how it would go on.


def missing_codes(values: Vector, other_columns: Callable[[], Iterable[Vector]]) -> list[float]:
    is_candidate = np.isin(values, SURE + LIKELY)
    if not is_candidate.any():
        return []
    levels, counts = np.unique(values[~is_candidate & np.isfinite(values)], return_counts=True)
    return [
        code
        for code in np.unique(values[is_candidate]).tolist()
        if _stands_out(code, int((values == code).sum()), levels, counts)
        and not any(_is_extreme(column, values == code) for column in other_columns())
    ]


def _stands_out(code: float, repeats: int, levels: Vector, counts: Indices) -> bool:
    if code <= -999 and (levels >= 0).all():
        return True
    if len(levels) < (2 if code < 0 or repeats > 1 else NEAREST):
        return False
    if repeats > 1 and (counts == repeats).all():  # One more level of a design.
        return False
    if abs(code) >= 999 and repeats >= 3 * counts.max():
        return True
    # Seen from the code's side, so that it lies above them.
    ends = np.sort(levels * np.sign(code))
    gap, last = abs(code) - ends[-1], ends[-NEAREST:]
    is_apart = gap > 3 * np.median(np.diff(last))
    if len(last := last[last > 0]) > 1:  # As 999 is not after 1, 10 and 100.
        is_apart &= np.log(abs(code) / last[-1]) > 2 * np.median(np.diff(np.log(last)))
    is_far = code in SURE and (gap > np.ptp(ends) or ends[-1] <= 0)
    return bool(is_apart and (repeats > 1 or is_far))


def _is_extreme(column: Vector, rows: Mask) -> bool:
    """A row that is far out in another column too was really measured there."""
    is_measured = np.isfinite(column) & ~np.isin(column, SURE)
    own, rest = column[rows & is_measured], column[~rows & is_measured]
    if not (len(own) and len(rest) and np.ptp(rest)):
        return False
    return bool(max(own.min() - rest.max(), rest.min() - own.max()) > np.ptp(rest) / 2)
