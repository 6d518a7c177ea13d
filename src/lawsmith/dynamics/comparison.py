"""Several systems on the same rows, under the same noise."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc, fdtrc, softmax

from lawsmith.dynamics.refinement import refitted
from lawsmith.dynamics.series import NO_LINE
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.verdict import freedom
from lawsmith.dynamics.windows import Windows
from lawsmith.law.others import Compared

NESTED = 1e-7  # Of a path's variance: what another system may miss it by, and still hold it.


def compared(
    texts: Sequence[str], shots: Sequence[Shot], searched: Sequence[bool]
) -> tuple[list[Shot], list[Compared]]:
    """Each run is simulated whole. The noise is that of the system that fits best."""
    lead = min(shots, key=_aicc).windows

    def alike(shot: Shot) -> Shot:
        windows, weights = shot.windows.whole, np.ones(shot.windows.row_weights.shape)
        weights[windows.series.lines != NO_LINE] = lead.row_weights[lead.series.lines != NO_LINE]
        return refitted(shot, windows.changed(weights, is_pooled=lead.is_pooled), 40)

    fits = [*map(alike, shots)]
    if not np.isfinite(scores := np.array([*map(_aicc, fits)])).all():
        raise ValueError(
            f"{texts[int(scores.argmax())]!r} cannot be compared: it cannot be simulated through "
            "whole runs, or has too many constants."
        )
    pairs = zip(pairwise(fits), pairwise(searched), strict=True)
    chances = [None, *(None if any(flags) else _p_value(*pair) for pair, flags in pairs)]
    figures = map(_log_likelihood, fits), scores.tolist(), softmax(-scores / 2).tolist()
    return fits, [Compared(*own) for own in zip(texts, *figures, chances, strict=True)]


def _log_likelihood(shot: Shot) -> float:
    windows, squares = shot.windows, np.nansum(shot.residuals**2, axis=0)
    counts, stretch = windows.counts, float(np.log(windows.weights[windows.weights > 0]).sum())
    variances = windows.pooled(squares / counts) if windows.is_pooled else squares / counts
    variances = np.ones(len(counts)) if windows.series.sigmas is not None else variances + 1e-300
    return stretch - float(counts @ np.log(2 * np.pi * variances) + np.sum(squares / variances)) / 2


def _aicc(shot: Shot) -> float:
    windows = shot.windows
    noises = (
        0 if windows.series.sigmas is not None else 1 if windows.is_pooled else len(windows.counts)
    )
    count = shot.unknowns + noises
    if shot.nats == np.inf or (spare := int(windows.counts.sum()) - count - 1) < 1:
        return math.inf
    return 2 * count * (1 + (count + 1) / spare) - 2 * _log_likelihood(shot)


def _p_value(*pair: Shot) -> float | None:
    small, large = sorted(pair, key=lambda shot: shot.unknowns)
    if not ((extra := large.unknowns - small.unknowns) and _holds(large, small)):
        return None
    ratio = max(2 * (_log_likelihood(large) - _log_likelihood(small)), 0)
    if large.windows.series.sigmas is not None:
        return float(chdtrc(extra, ratio))
    rise = math.expm1(min(ratio / large.windows.counts.sum(), 500))
    return float(fdtrc(extra, freedom(large), rise * freedom(large) / extra))


def _holds(large: Shot, small: Shot) -> bool:
    """Whether some constants give the other's path."""
    own, series = large.windows, large.windows.series
    values, path = series.values.copy(), small.path[small.windows.series.lines != NO_LINE]
    values[series.lines != NO_LINE] = path[:, : len(own.counts)]
    windows = Windows(
        series._replace(values=values), own.row_weights, own.length, own.step, own.is_stiff
    )
    fit = refitted(large, windows, 80)
    return bool(fit.nats < np.inf and fit.losses.max() < NESTED)
