"""Whether a row is a statistic of other rows, or equals one by chance.

3 is 1 + 2, and a design's centre point is its mean. So each match gets odds against chance, which
must be higher where no label or gap sets the row apart.
"""

from functools import cached_property

import numpy as np

from lawsmith.arrays import Mask, Matrix, Vector

ODDS_IF_APART, ODDS = 75, 5000
USUAL = ("sum", "mean", "minimum", "maximum", "median")
OTHERS = 20  # About so many other statistics are tried, so they need odds as much higher.
SHOWN_ROWS = 200  # These show how labels and digits are written.


class Statistics:
    """Of the columns of `body`. The caller silences NumPy's warnings about gaps."""

    def __init__(self, body: Matrix) -> None:
        self.body, self.mean, self.spread = body, np.nanmean(body, 0), np.nanstd(body, 0)
        self.digit = np.nanmin(last_digit(body[-SHOWN_ROWS:]), axis=0)
        ordered = np.sort(body - self.mean, axis=0)
        self.levels = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
        self.is_symmetric = np.abs(ordered + ordered[::-1]).max(axis=0) <= 1e-6 * self.spread

    def judge(self, row: Vector, is_apart: bool) -> tuple[str, bool]:
        """The statistic that the row equals, if any, and whether that is beyond chance."""
        filled, found, n = (~np.isnan(row)).sum(), "", len(self.body)
        is_factor = self.is_symmetric & (self.levels > 1) & (2 * self.levels <= n)
        is_centre = (
            is_factor.any() and (np.abs(row - self.mean) < 1e-6 * self.spread)[is_factor].all()
        )
        total = self._values[0][1]
        either = np.where(np.abs(row - total) < np.abs(row - self.mean), total, self.mean)
        for name, value in [*self._values, ("sum or mean", either)]:
            # The statistic may be that of digits which the file does not show.
            hidden = np.where(self.digit < 1, self.digit, 0) * n ** (0.5 if "sum" in name else -0.5)
            miss = np.abs(row - value)
            fits = miss <= 0.5 * last_digit(row) + 0.7 * hidden + 1e-9 * np.abs(value)
            if 2 * fits.sum() <= filled:
                continue
            is_whole = fits.sum() == filled
            is_trusted = bool(is_apart and is_whole and not is_centre)
            if (is_apart or (is_whole and filled > 1)) and self._is_sure(
                name, row, miss, fits, is_trusted
            ):
                return name, True
            found = found or name * int(is_whole)
        return found, False

    def _is_sure(self, name: str, row: Vector, miss: Vector, fits: Mask, is_trusted: bool) -> bool:
        # 1, 2, 3, 4, 10 could be a scan in growing steps, but 1, 2, … 9, 45 hardly is.
        is_far = np.abs(row) > (1 if is_trusted else 3) * np.nanmax(np.abs(self.body), axis=0)
        if name == "sum" and (fits & is_far).sum() >= 2 - is_trusted:
            return True
        same = self.body == row
        is_new, step = ~same.any(axis=0), np.minimum(last_digit(row), self.digit)
        n, width = len(self.body), np.maximum(2 * miss, step)
        if not is_trusted:
            is_new &= ~self.is_symmetric | (name == "sum")
            odds = np.where(is_new, self._own_spread / width, 1)
        elif name == "mean" and (miss <= 1e-9 * self.spread)[fits].all():
            odds = n * self.spread / step
        else:
            # A median is some row's value, which is rare for a measurement if none repeats.
            is_rare = (self.levels == n).all() and name in USUAL and not same.all(axis=1).any()
            odds = np.where(is_new, self.spread / width / 2, n if is_rare else 1)
        needed = (ODDS_IF_APART if is_trusted else ODDS) * (1 if name in USUAL else OTHERS)
        return bool(np.fmax(odds, 1)[fits].prod() >= needed)

    @cached_property
    def _own_spread(self) -> Vector:
        """What a plane through the columns before leaves of each: y = 2x matches if x does."""
        order, spread = np.argsort(~self.is_symmetric, kind="stable"), np.zeros(len(self.mean))
        left = np.diag(np.linalg.qr(np.nan_to_num(self.body - self.mean)[:, order], "r"))
        spread[order[: len(left)]] = np.abs(left) / np.sqrt(len(self.body))
        return spread

    @cached_property
    def _values(self) -> list[tuple[str, Vector]]:
        count, mean = (~np.isnan(self.body)).sum(axis=0), self.mean
        low, lower, median, upper, high = np.nanpercentile(self.body, [0, 25, 50, 75, 100], axis=0)
        found = [*zip(USUAL, (mean * count, mean, low, high, median), strict=True)]
        found += [("count", count), ("range", high - low), ("quartile", lower), ("quartile", upper)]
        found += [("geometric mean", np.exp(np.nanmean(np.log(self.body), axis=0)))]
        found += [("root mean square", np.hypot(mean, self.spread))]
        for deviation in (self.spread * np.sqrt(count / (count - 1)), self.spread):
            found += [("standard deviation", deviation), ("variance", deviation**2)]
            found += [("standard error", deviation / np.sqrt(count))]
            found += [("relative deviation", per * deviation / mean) for per in (1, 100)]
        return found


def last_digit(values: Vector) -> Vector:
    """The place value of each number's last digit: 1 for a whole number, and NaN for none."""
    places = np.minimum(10 ** (np.floor(np.log10(np.abs(values)))[..., None] - np.arange(13)), 1)
    steps = values[..., None] / places
    is_round = np.abs(steps - steps.round()) <= 1e-14 * np.abs(steps)
    return np.where(values == 0, 1, np.where(is_round, places, places[..., -1:]).max(axis=-1))
