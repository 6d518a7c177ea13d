"""Fit a system's constants, and each window's start, to the raw rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.windows import Field, Windows
from lawsmith.expression.formula import Formula
from lawsmith.expression.program import UNBOUNDED, Bounds, limits_of
from lawsmith.fitting.arrow import BlockArrow, held_damping

NUDGE = 1e-6  # Of a constant or a start, for its finite difference.
# Of a state's spread. Simulated tables and their integrators are seldom finer, so a smaller error
# earns nothing.
EXACT_ERROR = 1e-5
HOPE = 3.0  # A fit may yet gain this many times what its last step did.


class Shot:
    """Gauss–Newton steps with damping. Each state has a noise level of its own."""

    def __init__(
        self,
        rates: Sequence[Formula],
        constants: Mapping[str, float],
        windows: Windows,
        guess: Matrix,
        iterations: int = 12,
        goal: float = np.inf,
        tolerance: float = 0.05,
        bounds: Bounds = UNBOUNDED,
    ) -> None:
        """Starts come from `guess` [row, carried]. `goal` and `tolerance` are in `nats`."""
        self.rates, self.windows, self._words = tuple(rates), windows, list(constants)
        self.field = Field.of(rates, windows.series.names, self._words)
        self.bounds, self.limits = bounds, limits_of(bounds, self._words)
        values, starts = np.clip([*constants.values()], *self.limits), guess[windows.rows[:, 0]]
        self._spreads = 1e-2 * guess.std(axis=0) + 1e-300
        self._sizes = np.where(values == 0, 1e-2, 1e-2 * np.abs(values))
        self.nats, self.values, self.starts, self.runs = np.inf, values, starts, 0
        damping = 1e-5
        for _ in range(iterations + 1):
            before = self.nats
            is_better = self._tried(values, starts)
            damping = max(damping / 30, 1e-13) if is_better else max(damping * 30, 1e-4)
            gain = before - self.nats
            if self.nats == np.inf or damping > 1e3:
                break
            change, moves, promise = self._step(damping)
            hoped = min(promise, HOPE * gain) if is_better and promise > 30 else promise
            is_hopeless = self.runs > 2 and self.nats - HOPE * max(hoped, gain) > goal
            if (promise < tolerance and damping < 1e-3) or is_hopeless:
                break
            values, starts = np.clip(self.values + change, *self.limits), self.starts + moves

    @property
    def constants(self) -> dict[str, float]:
        return dict(zip(self._words, self.values.tolist(), strict=True))

    @cached_property
    def path(self) -> Matrix:
        """[row, carried]."""
        return self._paths[self.windows.is_row]

    @cached_property
    def residuals(self) -> Matrix:
        """[row, state], weighted; NaN where a cell is missing or set aside."""
        return np.where(self.windows.weights != 0, self._misses, np.nan)[self.windows.is_row]

    def information(self, scales: Vector) -> Matrix:
        """Of the constants, whatever the starts are. `scales` are the residuals' deviations."""
        return self._arrow(self._normal(scales**2)).eliminated()[2]

    def _tried(self, values: Vector, starts: Matrix) -> bool:
        windows, free, self.runs = self.windows, len(values), self.runs + 1
        nudges = NUDGE * (np.abs(values) + self._sizes)
        shifts = NUDGE * (np.abs(starts) + self._spreads)  # [window, carried]
        unit = np.eye(1 + free + starts.shape[1])
        paths = windows.simulate(
            self.field,
            values + unit[:, 1 : 1 + free] * nudges,
            starts + unit[:, None, 1 + free :] * shifts,
        )
        shown = paths[..., : windows.measured.shape[2]]
        misses = windows.weights * (windows.measured - shown[0])
        losses = (misses**2).sum(axis=(0, 1)) / windows.counts / windows.variances
        nats = 0.5 * float(windows.counts @ np.log(losses + EXACT_ERROR**2))
        if not (nats < self.nats and np.abs(paths).max() < 1e100):
            return False
        steps = np.hstack([np.tile(nudges, (len(starts), 1)), shifts]).T[..., None, None]
        self._slopes = ((shown[1:] - shown[0]) * windows.weights / steps).transpose(1, 0, 2, 3)
        self.nats, self.values, self.starts, self.losses = nats, values, starts, losses
        self._paths, self._misses = paths[0].copy(), misses
        self._products = self._normal((losses + EXACT_ERROR**2) * windows.variances)
        return True

    def _normal(self, variances: Vector) -> Matrix:
        """For each window, the products of the slopes and then the misses with each other."""
        columns = np.concatenate([self._slopes, self._misses[:, None]], axis=1) / np.sqrt(variances)
        columns = columns.reshape(*columns.shape[:2], -1)
        return columns @ columns.transpose(0, 2, 1)

    def _arrow(self, products: Matrix) -> BlockArrow:
        """Each window has its start to itself."""
        free = len(self.values)
        own = products[:, free:-1, free:-1] + np.diag(1e-8 / self._spreads**2)
        return BlockArrow(own, products[:, free:-1, :free], products[:, :free, :free].sum(axis=0))

    def _step(self, damping: float) -> tuple[Vector, Matrix, float]:
        """For the constants and the starts, with the nats that it promises."""
        products, free = self._products, len(self.values)
        pull = products[:, :free, -1].sum(axis=0)
        held = held_damping(self.values, pull, self.limits)
        damped = self._arrow(products).damped(damping, damping + held)
        moves, change = damped.step(products[:, free:-1, -1], pull)
        if not (np.isfinite(change).all() and np.isfinite(moves).all()):
            return 0 * self.values, 0 * self.starts, 0.0
        fall = pull @ change + np.sum(products[:, free:-1, -1] * moves)
        count = self.windows.counts.sum()
        return change, moves, -0.5 * count * float(np.log(max(1 - fall / count, 1e-8)))
