"""A series cut into windows, each simulated from a start of its own.

Only a simulated path leaves the measurement noise as its residual. Short windows keep a wrong or
chaotic system near the rows; long ones tell systems apart.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import Akima1DInterpolator

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.dynamics.kernel import integrate
from lawsmith.dynamics.series import Names, Series
from lawsmith.expression.formula import Formula, call, name, quotient
from lawsmith.expression.program import CONSTANT, KIND, PARENT, POWER, of_formula

MOST_STEPS = 256  # Between two rows.
HELD_SHARE = 0.5  # Of an input's steps.
LONG_GAP = 8.0  # Typical steps. A short window does not cross a longer gap.


class Field(NamedTuple):
    """Every rate as one program, with the constants for further columns."""

    nodes: Matrix
    owners: Indices
    needs_logs: bool

    @classmethod
    def of(cls, rates: Sequence[Formula], names: Names, constants: Sequence[str]) -> "Field":
        programs, owners = [], list[int]()
        for k, rate in enumerate(first_order(rates, names)):
            nodes = of_formula(rate.mapped(_as_exponential), [*names.symbols, *constants], {}).nodes
            is_top = nodes[:, PARENT] < 0
            nodes[~is_top, PARENT] += len(owners)
            programs.append(nodes)
            owners += np.where(is_top, k, -1).tolist()
        nodes = np.vstack(programs)
        exponents = nodes[nodes[:, KIND] == POWER, CONSTANT]
        return cls(
            nodes, np.array(owners), bool(((2 * exponents % 1) + (abs(exponents) > 12)).any())
        )


def first_order(rates: Sequence[Formula], names: Names) -> list[Formula]:
    """The rate of each carried variable."""
    count = len(names.states)
    return [*map(name, names.symbols[count : len(names.carried)]), *rates]


def _as_exponential(node: Formula) -> Formula | None:
    """The kernels have loops of their own for exp and log, but not for a varying power."""
    if node.kind != "pow" or not node.parts[1].names:
        return None
    base, height = (part.mapped(_as_exponential) for part in node.parts)
    return call("exp", quotient([height, call("log", base)]))


def driving(times: Vector, inputs: Matrix) -> Callable[[Any], Matrix]:
    """The inputs between the rows. One that mostly stands still is held to the next row."""
    smooth = Akima1DInterpolator(times, inputs, method="makima", extrapolate=True)
    is_held = (np.diff(inputs, axis=0) == 0).mean(axis=0) > HELD_SHARE
    near = 1e-3 * np.diff(times).min()

    def at(moments: Any) -> Matrix:
        # Right at a switch it is the mean, so that the steps on both sides err by opposite amounts.
        before, after = (inputs[np.searchsorted(times[1:], moments + e)] for e in (-near, near))
        return np.where(is_held, (before + after) / 2, smooth(moments))

    return at if is_held.any() else smooth


def cut(series: Series, length: float) -> list[Indices]:
    """Each window's rows."""
    windows = []
    for run in series.spans():
        rows, gaps = np.arange(run.start, run.stop), np.diff(series.times[run])
        ends = np.flatnonzero((gaps > LONG_GAP * np.median(gaps)) & (1.5 * length < len(rows))) + 1
        parts = np.split(rows, ends)
        for part in parts if min(map(len, parts)) > 2 * series.names.order else [rows]:
            windows += np.array_split(part, max(round(len(part) / length), 1))
    return windows


class Windows:
    def __init__(self, series: Series, weights: Matrix, length: float, step: float) -> None:
        """Of about `length` rows, in steps of at most `step`. `weights` are [row, state]."""
        self.series, self.row_weights, self.length, self.step = series, weights, length, step
        windows = cut(series, length)
        sizes = np.array([len(rows) for rows in windows])
        self.is_row = np.arange(sizes.max()) < sizes[:, None]  # [window, place]
        self.rows = np.array([rows[0] for rows in windows])[:, None] + np.minimum(
            np.arange(sizes.max()), sizes[:, None] - 1
        )
        self.measured = np.nan_to_num(series.values)[self.rows]  # [window, place, state]
        self.weights = (weights * np.isfinite(series.values))[self.rows] * self.is_row[..., None]
        self.counts = np.count_nonzero(self.weights, axis=(0, 1))
        squares = self.weights**2
        mean = (squares * self.measured).sum(axis=(0, 1)) / squares.sum(axis=(0, 1))
        self.variances = (squares * (self.measured - mean) ** 2).sum(
            axis=(0, 1)
        ) / self.counts + 1e-300
        self._gaps = np.ascontiguousarray(np.diff(series.times[self.rows]).T)
        self.steps = np.clip(np.ceil(self._gaps.max(axis=1) / step - 0.01), 1, MOST_STEPS).astype(
            int
        )

    @property
    def is_whole(self) -> bool:
        """Whether each run is one window."""
        return len(self.rows) == len(np.unique(self.series.runs))

    @cached_property
    def whole(self) -> "Windows":
        return self.changed(length=len(self.series.times))

    def changed(
        self, weights: Matrix | None = None, length: float = 0, step: float = 0
    ) -> "Windows":
        weights = self.row_weights if weights is None else weights
        return Windows(self.series, weights, length or self.length, step or self.step)

    def simulate(self, field: Field, constants: Matrix, starts: Matrix) -> Matrix:
        """[version, window, place, carried], from `starts` [version, window, carried]."""
        versions, windows, count = starts.shape
        size = len(self.series.names.symbols) + constants.shape[1]
        table = np.empty((2 * size, versions * windows))
        table[:count] = starts.reshape(-1, count).T
        table[size - constants.shape[1] : size] = np.repeat(constants.T, windows, axis=1)
        own = self._gaps, self.steps, self._drives, field.needs_logs
        paths = integrate(field.nodes, field.owners, table, count, *own)
        return paths.reshape(-1, count, versions, windows).transpose(2, 3, 0, 1)

    @cached_property
    def _drives(self) -> Matrix:
        series, firsts = self.series, self.series.times[self.rows[:, 0]]
        if not series.names.inputs:
            return np.zeros((0, len(firsts)))
        halves = np.repeat(self._gaps / (2 * self.steps[:, None]), 2 * self.steps, axis=0)
        moments = firsts + np.vstack([0 * firsts, np.cumsum(halves, axis=0)])
        drives = np.empty((len(moments), len(series.names.inputs), len(firsts)))
        for run in series.spans():
            own = (run.start <= self.rows[:, 0]) & (self.rows[:, 0] < run.stop)
            between = driving(series.times[run], series.inputs[run])
            drives[:, :, own] = between(moments[:, own]).transpose(0, 2, 1)
        return drives.reshape(-1, len(firsts))
