"""Fit a system's constants, and each window's start, to the raw rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.windows import Field, Windows
from lawsmith.expression.formula import Formula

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
    ) -> None:
        """Starts come from `guess` [row, carried]. `goal` and `tolerance` are in `nats`."""
        self.rates, self.windows, self._words = tuple(rates), windows, list(constants)
        self.field = Field.of(rates, windows.series.names, self._words)
        values, starts = np.array(list(constants.values()), float), guess[windows.rows[:, 0]]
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
            values, starts = self.values + change, self.starts + moves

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
        return self._reduced(self._normal(scales**2), 1e-14)[0]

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

    def _reduced(self, products: Matrix, damping: float) -> tuple[Matrix, Vector, Matrix]:
        """The normal equations of the constants alone, and how the starts follow them."""
        free = len(self.values)
        others = np.r_[:free, -1]
        own, mixed = products[:, free:-1, free:-1], products[:, free:-1, others]
        ridge = damping * own.diagonal(0, 1, 2) + 1e-8 / self._spreads**2
        following = np.linalg.solve(own + ridge[:, None] * np.eye(own.shape[1]), mixed)
        left = (products[:, others][:, :, others] - mixed.transpose(0, 2, 1) @ following).sum(
            axis=0
        )
        return left[:-1, :-1], left[:-1, -1], following

    def _step(self, damping: float) -> tuple[Vector, Matrix, float]:
        """For the constants and the starts, with the nats that it promises."""
        products, free = self._products, len(self.values)
        try:
            information, pull, following = self._reduced(products, damping)
            sizes = np.sqrt(products[:, :free, :free].diagonal(0, 1, 2).sum(axis=0)) + 1e-150
            scaled = information / np.outer(sizes, sizes) + damping * np.eye(free)
            change = np.linalg.solve(scaled, pull / sizes) / sizes
        except np.linalg.LinAlgError:
            return 0 * self.values, 0 * self.starts, 0.0
        moves = following[..., -1] - following[..., :-1] @ change
        fall = products[:, :free, -1].sum(axis=0) @ change + np.sum(
            products[:, free:-1, -1] * moves
        )
        count = self.windows.counts.sum()
        return change, moves, -0.5 * count * float(np.log(max(1 - fall / count, 1e-8)))
