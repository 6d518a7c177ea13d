"""How late an input acts, judging by a smooth path."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from lawsmith.dynamics.series import Series
from lawsmith.dynamics.smoothing import Smooth

LAGS, LONGEST_SHARE, SCANNED_ROWS = 120, 0.3, 2000  # The second is of a run.


def likeliest_lag(series: Series, smooth: Smooth, k: int) -> tuple[float, float]:
    """Of input k; and the share that it leaves of the rates' misfit by quadratics without a lag."""
    span, gap = series.span, np.median(series.gaps)
    some, count = slice(None, None, 1 + len(series.times) // SCANNED_ROWS), len(series.names.inputs)
    plain = series._replace(names=replace(series.names, delays=()), lags=())

    def misfit(lag: float) -> float:
        inputs = np.where(np.arange(count) == k, plain.drives(series.times - lag), series.inputs)
        table = np.hstack([smooth.path, inputs])[some].T
        bases = [np.ones(table.shape[1]), *((x - x.mean()) / x.std() for x in table if np.ptp(x))]
        design = np.transpose([a * b for a, b in combinations_with_replacement(bases, 2)])
        left = smooth.rates[some] - design @ np.linalg.lstsq(design, smooth.rates[some])[0]
        return float(np.exp(np.log((left**2).sum(axis=0) + 1e-300).mean()))

    longest = LONGEST_SHARE * span
    lags = np.unique(np.append(0, np.geomspace(min(float(gap) / 2, longest), longest, LAGS)))
    misfits = np.array([misfit(lag) for lag in lags])
    return float(lags[misfits.argmin()]), float(misfits.min() / misfits[0])
