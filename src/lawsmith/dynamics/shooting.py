"""Fit a system's constants, and each window's start, to the raw rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.field import Field
from lawsmith.dynamics.names import word_and_run
from lawsmith.dynamics.windows import Windows
from lawsmith.expression.formula import Formula
from lawsmith.expression.program import UNBOUNDED, Bounds, limits_of
from lawsmith.fitting.arrow import HELD, BlockArrow, held_damping, inverse

NUDGE = 1e-6  # Of a constant or a start, for its finite difference.
# Of a state's spread. Simulated tables and their integrators are seldom finer, so a smaller error
# earns nothing.
EXACT_ERROR = 1e-5
LARGEST_FOLD = 1.5
FEW_VALUES, LEANING = 25, 8  # The second is in values too.
HOPE = 3.0  # A fit may yet gain this many times what its last step did.


class Shot:
    """Gauss–Newton steps with damping. Each state has its own noise, unless they are pooled."""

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
        prior: Matrix | None = None,
        keeps_signs: bool = False,
    ) -> None:
        """Starts come from `guess` [row, carried]. `goal` and `tolerance` are in `nats`.

        The constants c cost cᵀ·`prior`·c/2 more. One that `keeps_signs` steps by factors.
        """
        self.rates, self.windows, self.keys = tuple(rates), windows, list(constants)
        self.field = Field.of(rates, windows.series.names, self.keys)
        own = [key if key in bounds else word_and_run(key)[0] for key in self.keys]
        self.bounds, self.limits, self.prior = bounds, limits_of(bounds, own), prior
        values, starts = np.clip([*constants.values()], *self.limits), guess[windows.rows[:, 0]]
        spreads = guess.std(axis=0) + 1e-6 * np.abs(guess).max(axis=0)
        self._spreads = 1e-2 * np.where(spreads > 0, spreads, spreads.max() or 1)
        self._sizes = np.where(values == 0, 1e-2, 1e-2 * np.abs(values))
        self._places, self._open = windows.places(self.field), np.logical_or.reduce(windows.is_open)
        self.nats, self.values, self.starts, self.runs = np.inf, values, starts, 0
        damping = 1e-2 if keeps_signs else 1e-5
        for _ in range(iterations + 1):
            before = self.nats
            is_better = self._tried(values, starts)
            change = 5 if keeps_signs else 30
            damping = max(damping / change, 1e-13) if is_better else max(damping * change, 1e-4)
            gain = before - self.nats
            if self.nats == np.inf or damping > 1e3:
                break
            step, moves, promise = self._step(damping)
            hoped = min(promise, HOPE * gain) if is_better and promise > 30 else promise
            is_hopeless = self.runs > 2 and self.nats - HOPE * max(hoped, gain) > goal
            if (promise < tolerance and damping < 1e-3) or is_hopeless:
                break
            values, starts = self.values + step, self.starts.copy()
            if keeps_signs:
                folds = np.clip(step / self.values, -LARGEST_FOLD, LARGEST_FOLD)
                values = np.where(self.values == 0, values, self.values * np.exp(folds))
                self._sizes = np.where(values == 0, self._sizes, 1e-2 * np.abs(values))
            values = np.clip(values, *self.limits)
            starts[:, self._open] += moves

    @property
    def constants(self) -> dict[str, float]:
        return dict(zip(self.keys, self.values.tolist(), strict=True))

    @property
    def unknowns(self) -> int:
        return len(self.values) + int(self.windows.is_open.sum())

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

    def linearised(self) -> tuple[Matrix, Vector]:
        """The slopes by each word, and the misses: in deviations, less what the starts explain."""
        deviations, words = np.sqrt(self.variances), len(self.field.words)
        columns = np.concatenate([self._slopes, self._misses[:, None]], axis=1) / deviations
        columns = columns.reshape(*columns.shape[:2], -1)
        starts = columns[:, words:-1]
        shares = columns @ starts.transpose(0, 2, 1) @ inverse(starts @ starts.transpose(0, 2, 1))
        left = (columns - np.nan_to_num(shares) @ starts).transpose(1, 0, 2)
        return left[:words].reshape(words, -1), left[-1].ravel()

    @property
    def variances(self) -> Vector:
        """Of each state's weighted residuals."""
        return (self.losses + EXACT_ERROR**2) * self.windows.variances

    def _tried(self, values: Vector, starts: Matrix) -> bool:
        """A constant that differs by run is nudged in all of them at once."""
        windows, places, self.runs = self.windows, self.field.places, self.runs + 1
        nudges = NUDGE * (np.abs(values) + self._sizes)
        shifts = NUDGE * (np.abs(starts) + self._spreads)  # [window, carried]
        words, versions = len(places), 1 + len(places) + self._open.sum()
        constants, moves = np.tile(values, (versions, 1)), np.zeros((versions, starts.shape[1]))
        constants[1 + np.arange(words)[:, None], places] += nudges[places]
        moves[1 + words :] = np.eye(len(self._open))[self._open]
        paths = windows.simulate(self.field, constants, starts + moves[:, None] * shifts)
        shown = paths[..., : windows.measured.shape[2]]
        misses = windows.weights * (windows.measured - shown[0])
        losses = _moderated(
            (misses**2).sum(axis=(0, 1)) / windows.counts / windows.variances, windows
        )
        nats = 0.5 * float(windows.counts @ np.log(losses + EXACT_ERROR**2))
        nats += 0.0 if self.prior is None else float(values @ self.prior @ values) / 2
        if not (nats < self.nats and np.abs(paths).max() < 1e100):
            return False
        steps = np.hstack([nudges[self._places], shifts[:, self._open]]).T[..., None, None]
        self._slopes = ((shown[1:] - shown[0]) * windows.weights / steps).transpose(1, 0, 2, 3)
        self.nats, self.values, self.starts, self.losses = nats, values, starts, losses
        self._paths, self._misses = paths[0].copy(), misses
        self._products = self._normal(self.variances)
        return True

    def _normal(self, variances: Vector) -> Matrix:
        """For each window, the products of the slopes and then the misses with each other."""
        columns = np.concatenate([self._slopes, self._misses[:, None]], axis=1) / np.sqrt(variances)
        columns = columns.reshape(*columns.shape[:2], -1)
        return columns @ columns.transpose(0, 2, 1)

    def _arrow(self, products: Matrix) -> BlockArrow:
        """Each window has its start to itself."""
        words, free, places = len(self.field.words), len(self.values), self._places
        own = products[:, words:-1, words:-1] + np.diag(1e-8 / self._spreads[self._open] ** 2)
        coupling, corner = products[:, words:-1, :words], products[:, :words, :words].sum(axis=0)
        if words < free:
            coupling, corner = np.zeros((*own.shape[:2], free)), np.zeros((free, free))
            np.put_along_axis(coupling, places[:, None], products[:, words:-1, :words], 2)
            np.add.at(corner, (places[..., None], places[:, None]), products[:, :words, :words])
        return BlockArrow(own, coupling, corner if self.prior is None else corner + self.prior)

    def _step(self, damping: float) -> tuple[Vector, Matrix, float]:
        """For the constants and the starts, with the nats that it promises."""
        products, words = self._products, len(self.field.words)
        pull = np.zeros(len(self.values))
        np.add.at(pull, self._places, products[:, :words, -1])
        pull = pull if self.prior is None else pull - self.prior @ self.values
        held = held_damping(self.values, pull, self.limits) + HELD * np.equal(*self.limits)
        damped = self._arrow(products).damped(damping, damping + held)
        moves, change = damped.step(products[:, words:-1, -1], pull)
        if not (np.isfinite(change).all() and np.isfinite(moves).all()):
            return 0 * self.values, np.zeros_like(moves), 0.0
        fall = pull @ change + np.sum(products[:, words:-1, -1] * moves)
        count = self.windows.counts.sum()
        return change, moves, -0.5 * count * float(np.log(max(1 - fall / count, 1e-8)))


def _moderated(losses: Vector, windows: Windows) -> Vector:
    """On few rows one state could be fitted to perfection, so each leans on the others' noise."""
    if windows.is_pooled:
        return windows.pooled(losses)
    if windows.counts.max() > FEW_VALUES:
        return losses
    return (windows.counts * losses + LEANING * np.median(losses)) / (windows.counts + LEANING)
