"""The inputs of a system between its rows, and as they were some time before."""

from typing import Any

import numpy as np
from scipy.interpolate import Akima1DInterpolator

from lawsmith.arrays import Matrix, Vector

HELD_SHARE = 0.5  # Of an input's steps.


class Driving:
    """One that mostly stands still is held to the next row. Beyond the rows all stand still."""

    def __init__(self, times: Vector, inputs: Matrix) -> None:
        self.times, firsts = np.unique(times, return_index=True)
        self.inputs = inputs[firsts]
        self.is_held = (np.diff(self.inputs, axis=0) == 0).mean(axis=0) > HELD_SHARE
        self._smooth = Akima1DInterpolator(self.times, self.inputs, method="makima")
        self._near = 1e-6 * np.diff(self.times).min()

    def __call__(self, moments: Any, side: Any = 1) -> Matrix:
        """At a switch, `side` says whether the value after it is meant, or the one before."""
        smooth = self._smooth(np.clip(moments, self.times[0], self.times[-1]))
        if not self.is_held.any():
            return smooth
        held = self.inputs[np.searchsorted(self.times[1:], moments + side * self._near)]
        return np.where(self.is_held, held, smooth)

    def delayed(self, k: int, moments: Matrix) -> Matrix:
        """Input k at each step's three `moments` [step, moment, …], smoothly in those.

        A held one gets its mean over the step, or a small change in the delay would change nothing.
        """
        if not self.is_held[k]:
            return self(moments)[..., k]
        span = np.ptp(self.times) + np.abs(moments - self.times[0]).max()
        edges = np.r_[self.times[0] - span, self.times, self.times[-1] + span]
        levels = np.r_[self.inputs[0, k], self.inputs[:, k]]
        sums = np.interp(moments, edges, np.append(0, np.cumsum(levels * np.diff(edges))))
        means = (sums[:, 2] - sums[:, 0]) / np.maximum(moments[:, 2] - moments[:, 0], 1e-300)
        return np.repeat(means[:, None], 3, axis=1)
