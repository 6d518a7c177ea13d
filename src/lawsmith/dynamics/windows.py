"""A series cut into windows, each simulated from a start of its own.

Only a simulated path leaves the measurement noise as its residual. Short windows keep a wrong or
chaotic system near the rows; long ones tell systems apart.
"""

from functools import cached_property

import numpy as np

from lawsmith.arrays import Indices, Mask, Matrix, Vector
from lawsmith.dynamics.field import Field
from lawsmith.dynamics.inputs import Driving
from lawsmith.dynamics.kernel import DISCRETE, EXPLICIT, IMPLICIT, integrate
from lawsmith.dynamics.series import Series
from lawsmith.expression.formula import values

MOST_STEPS = 256  # Between two rows.
LONG_GAP = 8.0  # Typical steps. A short window does not cross a longer gap.


def cut(series: Series, length: float) -> list[Indices]:
    """Each window's rows."""
    windows = []
    for run in series.spans():
        rows, gaps = np.arange(run.start, run.stop), np.diff(series.times[run])
        ends = (
            np.flatnonzero(
                (gaps > LONG_GAP * np.median(gaps[gaps > 0])) & (1.5 * length < len(rows))
            )
            + 1
        )
        parts = np.split(rows, ends)
        for part in parts if min(map(len, parts)) > 2 * series.names.order else [rows]:
            windows += np.array_split(part, max(round(len(part) / length), 1))
    return windows


class Windows:
    def __init__(
        self, series: Series, weights: Matrix, length: float, step: float,
        is_stiff: bool = False, is_pooled: bool = False,
    ) -> None:  # fmt: skip
        """Of about `length` rows, in steps of at most `step`. `weights` are [row, state].

        A stiff system's steps are that long in a typical gap, and as many in any other. If the
        noise `is_pooled`, all states have the same.
        """
        self.series, self.row_weights, self.length, self.step = series, weights, length, step
        self.is_stiff, self.is_pooled = is_stiff, is_pooled or series.is_pooled
        windows, names = cut(series, length), series.names
        sizes = np.array([len(rows) for rows in windows])
        self.is_row = np.arange(sizes.max()) < sizes[:, None]  # [window, place]
        self.rows = np.array([rows[0] for rows in windows])[:, None] + np.minimum(
            np.arange(sizes.max()), sizes[:, None] - 1
        )
        self.runs = np.unique(series.runs[self.rows[:, 0]], return_inverse=True)[1]
        self.is_first = np.diff(self.runs, prepend=-1) > 0
        # [window, carried]: whether its start is fitted.
        self.is_open = np.isin(names.carried, names.moving) & ~(
            self.is_first[:, None] & np.isin(names.carried, [*names.starts])
        )
        self.measured = np.nan_to_num(series.values)[self.rows]  # [window, place, state]
        self.weights = (weights * np.isfinite(series.values))[self.rows] * self.is_row[..., None]
        self.counts = np.count_nonzero(self.weights, axis=(0, 1))
        squares = self.weights**2
        mean = (squares * self.measured).sum(axis=(0, 1)) / squares.sum(axis=(0, 1))
        spreads = (squares * (self.measured - mean) ** 2).sum(axis=(0, 1)) / self.counts
        self.variances = (self.pooled(spreads) if self.is_pooled else spreads) + 1e-300
        self._gaps = np.ascontiguousarray(np.diff(series.times[self.rows]).T)
        gaps = self._gaps.max(axis=1)
        if names.is_map:
            self._gaps, gaps = np.sign(self._gaps), 0 * gaps
        elif is_stiff:
            gaps = np.median(series.gaps) * np.sign(gaps)
        self.steps = np.clip(np.ceil(gaps / step - 0.01), 1, MOST_STEPS).astype(int)

    def pooled(self, means: Vector) -> Vector:
        return np.full(len(means), self.counts @ means / self.counts.sum())

    @property
    def is_whole(self) -> bool:
        """Whether each run is one window."""
        return bool(self.is_first.all())

    @cached_property
    def whole(self) -> "Windows":
        return self.changed(length=len(self.series.times))

    def changed(
        self, weights: Matrix | None = None, length: float = 0, step: float = 0, **flags: bool
    ) -> "Windows":
        weights = self.row_weights if weights is None else weights
        flags = {"is_stiff": self.is_stiff, "is_pooled": self.is_pooled} | flags
        return Windows(self.series, weights, length or self.length, step or self.step, **flags)

    def places(self, field: Field) -> Indices:
        """[window, word]: which of the constants it is there."""
        return field.places[:, np.minimum(self.runs, field.places.shape[1] - 1)].T

    def simulate(self, field: Field, constants: Matrix, starts: Matrix) -> Matrix:
        """[version, window, place, carried], from `starts` [version, window, carried]."""
        (versions, windows, count), names = starts.shape, self.series.names
        size, own = len(names.symbols) + len(field.words), constants[:, self.places(field)]
        table = np.empty((2 * size, versions * windows))
        table[:count] = starts.reshape(-1, count).T
        table[len(names.symbols) : size] = own.reshape(versions * windows, -1).T
        known = dict(zip(field.words, table[len(names.symbols) :], strict=False))
        firsts = np.tile(self.series.inputs[self.rows[:, 0]].T, versions)
        given = known | dict(zip(names.symbols[count:], firsts, strict=False))
        for state, start in names.starts.items():
            k, is_first = names.carried.index(state), np.tile(self.is_first, versions)
            table[k, is_first] = values(start, given, len(is_first))[is_first]
        method = DISCRETE if names.is_map else IMPLICIT if self.is_stiff else EXPLICIT
        sizes = np.abs(table[:count]).max(axis=1) if self.is_stiff else np.ones(count)
        sizes[: len(self.counts)] = np.abs(self.measured).max(axis=(0, 1))
        sizes[~(sizes > 0)] = 1e-3 * np.nanmin(sizes[: len(self.counts)])
        course = self._gaps, self.steps, self._driven(known, versions), field.needs_logs
        paths = integrate(field.nodes, field.owners, table, sizes, *course, method)
        paths = paths.reshape(-1, count, versions * windows)
        if field.observations:
            inputs = np.tile(self.series.inputs[self.rows].transpose(2, 1, 0), versions)
            known |= zip(names.symbols, [*paths.transpose(1, 0, 2), *inputs], strict=False)
            for k, formula in field.observations.items():
                paths[:, k] = values(formula, known, paths[:, k].shape)
        return paths.reshape(-1, count, versions, windows).transpose(2, 3, 0, 1)

    def _driven(self, constants: dict[str, Vector], versions: int) -> Matrix:
        """For each window; or with delays, for each path."""
        names, windows = self.series.names, len(self.rows)
        if not names.delays:
            return self._drives.reshape(-1, windows)
        delayed = np.empty((*self._moments.shape[:2], len(names.delays), versions, windows))
        for k, delay in enumerate(names.delays):
            lags = values(delay.amount, constants, versions * windows).reshape(versions, -1)
            for own, between in self._betweens:
                moments = self._moments[:, :, None, own] - np.nan_to_num(lags[:, own])
                delayed[:, :, k][..., own] = between.delayed(
                    names.inputs.index(delay.input), moments
                )
        plain = np.repeat(self._drives[:, :, :, None], versions, axis=3)
        return np.concatenate([plain, delayed], axis=2).reshape(-1, versions * windows)

    @cached_property
    def _moments(self) -> Matrix:
        """[step, its beginning and middle and end, window]"""
        firsts, gaps = self.series.times[self.rows[:, 0]], np.diff(self.series.times[self.rows]).T
        lengths = np.repeat(gaps / self.steps[:, None], self.steps, axis=0)
        ends = firsts + np.cumsum(lengths, axis=0)
        return np.stack([ends - lengths, ends - lengths / 2, ends], axis=1)

    @cached_property
    def _betweens(self) -> list[tuple[Mask, Driving]]:
        """Each run's windows and inputs."""
        series = self.series
        return [
            (self.runs == k, Driving(series.times[run], series.inputs[run]))
            for k, run in enumerate(series.spans())
        ]

    @cached_property
    def _drives(self) -> Matrix:
        """[step, moment, input, window]"""
        if not (count := len(self.series.names.inputs)):
            return np.zeros((0, 3, 0, len(self.rows)))
        drives = np.empty((*self._moments.shape[:2], count, len(self.rows)))
        for own, between in self._betweens:
            sides = np.array([1, 1, -1])[:, None]
            drives[..., own] = between(self._moments[..., own], sides).transpose(0, 1, 3, 2)
        return drives
