"""Numbers such as -999 that stand for a missing value, told from measurements that equal one."""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np

from lawsmith.arrays import Indices, Mask, Vector
from lawsmith.tables.statistics import last_digit

_NINES = [10.0**n - last for n in range(3, 9) for last in (1, 0.1, 0.01, 0.001)]
# Loggers' limits, well logs' null, netCDF's and rasters' fill values, and a multimeter's overload.
_INSTRUMENTS = [6999, 7999, 32767, 32768, 65535, 999.25, 9.96921e36, 3.402823e38, 9.9e37, 9.91e37]
SURE = [sign * round(size, 3) for size in (*_NINES, *_INSTRUMENTS) for sign in (1, -1)]
SURE += [-99, -99.9, -99.99, -99.999]
# These are measured often enough that one of them alone proves nothing.
LIKELY = [99, 99.9, 99.99, -9, -9.9, -9.99, 888, -888, 8888, -8888, 1e20, 1e30, -1e30, -1e34]
TREND = 0.9  # The share of the variance that a line must explain, to be followed.
AXES: tuple[np.ufunc, ...] = np.positive, np.log
NEAREST = 4  # So many values at the end of the range show how it would go on.


def missing_codes(values: Vector, other_columns: Callable[[], Iterable[Vector]]) -> list[float]:
    is_candidate = _is_among(values, SURE + LIKELY)
    if not is_candidate.any():
        return []
    is_plain = ~is_candidate & np.isfinite(values)
    levels, counts = np.unique(values[is_plain], return_counts=True)
    found = []
    for code in np.unique(values[is_candidate]).tolist():
        repeats = int((values == code).sum())
        if _repeats_oddly(code, repeats, levels, counts) or (
            _lies_apart(code, repeats, levels, counts)
            and not any(_foretells(column, values, is_plain, code) for column in other_columns())
        ):
            found.append(code)
    return found


def _is_among(values: Vector, codes: list[float]) -> Mask:
    """The huge ones are written with more digits or fewer."""
    found, is_huge = np.isin(values, codes), np.abs(values) > 1e35
    found[is_huge] = np.isclose(values[is_huge, None], codes, 1e-6, 0).any(axis=1)
    return found


@np.errstate(all="ignore")
def _repeats_oddly(code: float, repeats: int, levels: Vector, counts: Indices) -> bool:
    """Among measurements that have more digits, and that hardly repeat."""
    if abs(code) < 999 or len(levels) < NEAREST or repeats < 3 * counts.max():
        return False
    step = np.median(last_digit(levels[:: len(levels) // 100 + 1]))
    return bool(step < last_digit(np.array(code)) and np.median(np.diff(levels)) > 10 * step)


def _lies_apart(code: float, repeats: int, levels: Vector, counts: Indices) -> bool:
    if code <= -999 and (levels >= 0).all():
        return True
    if len(levels) < (2 if code < 0 or repeats > 1 else NEAREST):
        return False
    if repeats > 1 and (counts == repeats).all():  # One more level of a design.
        return False
    # Seen from the code's side, so that it lies above them.
    ends = np.sort(levels * np.sign(code))
    gap, last = abs(code) - ends[-1], ends[-NEAREST:]
    is_apart = gap > 3 * np.median(np.diff(last))
    if len(last := last[last > 0]) > 1:  # As 999 is not after 1, 10 and 100.
        is_apart &= np.log(abs(code) / last[-1]) > 2 * np.median(np.diff(np.log(last)))
    is_far = _is_among(np.array([code]), SURE)[0] and (gap > np.ptp(ends) or ends[-1] <= 0)
    return bool(is_apart and (repeats > 1 or is_far))


def _foretells(column: Vector, values: Vector, is_plain: Mask, code: float) -> bool:
    """Whether the other rows' trend leads to about the code, on linear or logarithmic axes."""
    own, rest = column[values == code], is_plain & np.isfinite(column)
    if rest.sum() < 3:
        return False
    with np.errstate(all="ignore"):
        for across, up in product(AXES, repeat=2):
            x, y = across(column[rest]), up(values[rest])
            (variance, covariance), (_, spread) = np.cov(x, y)
            expected = y.mean() + covariance / variance * (across(own) - x.mean())
            ratios = (np.exp(expected) if up is np.log else expected) / code
            if covariance**2 > TREND * variance * spread and (np.abs(np.log2(ratios)) < 1).all():
                return True
    return False
