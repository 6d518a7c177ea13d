"""The rows of a time series: checked, sorted, and in runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.names import identifiers
from lawsmith.grouping import distinct_labels
from lawsmith.notes import with_excerpt
from lawsmith.quantities.time_text import TimeError
from lawsmith.quantities.times import Clock, Times, as_times

NOISES = ("auto", "absolute", "relative")
MAX_STATES, MAX_INPUTS = 10, 10
FEWEST_ROWS, FEWEST_RUN_ROWS = 10, 4  # The first is for each order.
ROWS_PER_TURN = 6  # Thinning leaves so many rows in the time that a state takes to change.


@dataclass(frozen=True)
class Names:
    """The columns as the user has them, and as they stand in equations."""

    time: str
    states: tuple[str, ...]
    inputs: tuple[str, ...] = ()  # Time may be one.
    order: int = 1
    by: str | None = None

    @cached_property
    def carried(self) -> tuple[str, ...]:
        """What a simulation carries along: the states, and at order 2 their velocities."""
        taken, velocities = {self.time, *self.states, *self.inputs}, []
        for name in self.states if self.order == 2 else ():
            while (name := f"{name}_dot") in taken:
                pass
            velocities.append(name)
        return (*self.states, *velocities)

    @cached_property
    def variables(self) -> list[str]:
        return [*self.carried, *self.inputs]

    @cached_property
    def symbols(self) -> list[str]:
        """Of the variables."""
        return identifiers(self.variables)

    @property
    def state_symbols(self) -> list[str]:
        return self.symbols[: len(self.states)]

    @property
    def labels(self) -> dict[str, str]:
        return dict(zip(self.symbols, self.variables, strict=True))


class Series(NamedTuple):
    names: Names
    times: Vector
    values: Matrix  # [row, state]; NaN where one is missing.
    inputs: Matrix  # [row, input]
    runs: Indices
    lines: Indices
    labels: tuple[str, ...] = ()  # Of the runs.
    clock: Clock | None = None
    notes: tuple[str, ...] = ()
    units: Mapping[str, str] = {}  # Beside those in the names.
    noise: str = "auto"  # One of NOISES.

    @property
    def has_bad_cells(self) -> bool:
        """Whether any may be set aside."""
        return self.noise == "auto"

    def spans(self) -> Iterator[slice]:
        ends = [0, *(np.flatnonzero(np.diff(self.runs)) + 1).tolist(), len(self.runs)]
        return (slice(*pair) for pair in pairwise(ends))

    def take(self, rows: Indices) -> "Series":
        own = ("times", "values", "inputs", "runs", "lines")
        return self._replace(**{field: getattr(self, field)[rows] for field in own})

    def filled(self, width: int = 1) -> Matrix:
        """[row, carried]: the values, bridged over gaps; and their slopes, over `width` rows."""
        count, means = self.values.shape[1], np.nanmean(self.values, axis=0)
        filled = np.empty((len(self.times), count * self.names.order))
        for run in self.spans():
            for k, x in enumerate(self.values[run].T):
                filled[run, k] = through_gaps(self.times[run], x, means[k])
            if self.names.order == 2:
                rows = np.arange(run.start, run.stop)
                before, after = (np.clip(rows + k, rows[0], rows[-1]) for k in (-width, width))
                rises = filled[after, :count] - filled[before, :count]
                filled[run, count:] = rises / (self.times[after] - self.times[before])[:, None]
        return filled

    def turning_rows(self) -> float:
        """How many rows the quickest state takes to move by about its own spread."""
        longest = max(run.stop - run.start for run in self.spans())
        x = self.filled()[:, : self.values.shape[1]]
        spreads = sum(((x[run] - x[run].mean(axis=0)) ** 2).sum(axis=0) for run in self.spans())

        def moved(lag: int) -> Vector:
            same = self.runs[lag:] == self.runs[:-lag]
            return ((x[lag:] - x[:-lag])[same] ** 2).mean(axis=0) * len(x) / (spreads + 1e-300)

        # Noise moves it as far in one row as in two.
        noise = np.clip((4 * moved(1) - moved(2)) / 3, 0, None)
        lags = np.unique(np.geomspace(1, longest // 2, 40).astype(int)).tolist()
        return next((lag for lag in lags if (moved(lag) - noise > 1 - noise / 2.5).any()), longest)

    def thinned(self, count: int, stretch: int) -> "Series":
        """About so many rows: every few, in stretches that then count as runs."""
        if len(self.times) <= count:
            return self
        longest = max(run.stop - run.start for run in self.spans())
        most = min(len(self.times) // count + 1, longest // stretch)
        stride = max(min(int(self.turning_rows() // ROWS_PER_TURN), most), 1)
        parts = [
            part
            for run in self.spans()
            if len(rows := np.arange(run.start, run.stop, stride)) >= FEWEST_RUN_ROWS
            for part in np.array_split(rows, max(len(rows) // stretch, 1))
        ]
        # The first of a run holds its transient, which shows the most.
        firsts = {run.start for run in self.spans()}
        order = np.random.default_rng(0).random(len(parts)) - [p[0] in firsts for p in parts]
        ranked = np.argsort(order)
        enough = np.searchsorted(np.cumsum([len(parts[k]) for k in ranked]), count) + 1
        chosen = [parts[k] for k in np.sort(ranked[:enough])]
        runs = np.repeat(np.arange(len(chosen)), [len(part) for part in chosen])
        return self.take(np.concatenate(chosen))._replace(runs=runs)


def through_gaps(times: Vector, x: Vector, otherwise: float) -> Vector:
    known = np.isfinite(x)
    return np.interp(times, times[known], x[known]) if known.any() else np.full(len(x), otherwise)


def series_of(
    frame: pd.DataFrame, names: Names, row: str = "row", read: Times | None = None
) -> Series:
    """The frame's index says where each `row` is, for messages. Its times may be `read` already."""
    check_names(names)
    labels = distinct_labels(frame[names.by]) if names.by else np.full(len(frame), "")
    try:
        times, clock, said = read or as_times(frame[names.time], runs=labels)
    except TimeError as error:
        raise ValueError(f'{row} {error.line}, column "{names.time}": {error}') from None
    values = frame[list(names.states)].to_numpy(float, na_value=np.nan, copy=True)
    values[np.isinf(values)] = np.nan
    kept, notes = np.isfinite(times) & ~pd.isna(labels), list(said)
    if lost := int((~kept).sum()):
        notes.append(f"Left out {lost:,} of {len(kept):,} rows, which have no time or no run.")
    runs, distinct = pd.factorize(pd.Series(labels).where(kept).to_numpy(), sort=True)
    sizes = np.bincount(runs[kept], minlength=len(distinct))
    if (short := sizes < FEWEST_RUN_ROWS).any() and not short.all():
        listed = ", ".join(f'"{label}"' for label in distinct[short][:8])
        notes.append(with_excerpt(f"Left out runs of under {FEWEST_RUN_ROWS} rows", f"{listed}."))
    kept[kept] = ~short[runs[kept]]
    order = np.flatnonzero(kept)[np.lexsort((times[kept], runs[kept]))]
    if len(order) < (fewest := FEWEST_ROWS * names.order):
        raise ValueError(
            f"{int(sizes.sum())} rows are too few: it takes {fewest}, in runs of "
            f"{FEWEST_RUN_ROWS} or more."
        )
    times, runs, places = times[order], runs[order], frame.index[order]
    if len(twins := np.flatnonzero((np.diff(times) == 0) & (np.diff(runs) == 0))):
        k = twins[0]
        where = f'in the run "{distinct[runs[k]]}"' if names.by else f'in "{names.time}"'
        way_out = (
            "Keep one, or average them."
            if names.by
            else "If there are several runs, name their column with --by."
        )
        moment = clock.at(times[k]) if clock else f"{times[k]:.15g}"
        raise ValueError(
            f"The time {moment} repeats {where}, on {row}s {places[k]} "
            f"and {places[k + 1]}. {way_out}"
        )
    if ((np.diff(order) < 0) & (np.diff(runs) == 0)).any():
        notes.append(f'Sorted the rows by "{names.time}".')
    if gaps := int(np.isnan(values[order]).sum()):
        notes.append(f"Missing values of the states: {gaps:,}. The rest of their rows count.")
    inputs = [
        times if name == names.time else frame[name].to_numpy(float, na_value=np.nan)[order]
        for name in names.inputs
    ]
    lines = places.to_numpy() if row == "line" else order
    labelled = tuple(distinct.tolist()) if names.by else ()
    table = np.array(inputs).reshape(-1, len(order)).T
    series = Series(names, times, values[order], table, runs, lines, labelled, clock, tuple(notes))
    return _with_whole_inputs(_checked(series))


def check_names(names: Names, mentioned: Iterable[str] = ()) -> None:
    """`mentioned` are the columns that a form names."""
    if barred := [name for name in mentioned if name not in (*names.variables, names.time)]:
        raise ValueError(
            f'The form uses the column "{barred[0]}", which is neither a state nor an input. If a '
            "constant is meant, give it another name."
        )
    if names.order not in (1, 2):
        raise ValueError(f"The order must be 1 or 2, not {names.order!r}.")
    if not names.states:
        raise ValueError(
            f'There is no column of numbers beside "{names.time}" to take for a state.'
        )
    for kind, own, most in (
        ("states", names.states, MAX_STATES),
        ("inputs", names.inputs, MAX_INPUTS),
    ):
        if len(own) > most:
            raise ValueError(
                f"{len(own)} {kind} are too many; the limit is {most}. Choose some with --{kind}."
            )
    roles = [*names.states, *{*names.inputs, names.time}, *filter(None, [names.by])]
    if clash := [name for name in roles if roles.count(name) > 1]:
        raise ValueError(f'"{clash[0]}" can be only one of time, run, input and state.')


def _checked(series: Series) -> Series:
    for name, x in zip(series.names.states, series.values.T, strict=True):
        if (count := int(np.isfinite(x).sum())) < FEWEST_ROWS // 2:
            raise ValueError(f'"{name}" has {count} values, too few for a state. Leave it out.')
        spreads = (
            np.ptp(own[np.isfinite(own)])
            for run in series.spans()
            if np.isfinite(own := x[run]).any()
        )
        if not any(spreads):
            hint = "Leave it out with --ignore" + ", or give it with --inputs" * bool(np.nanstd(x))
            raise ValueError(f'"{name}" is constant in time, so it has no rate to find. {hint}.')
    return series


def _with_whole_inputs(series: Series) -> Series:
    notes = list(series.notes)
    for name, u in zip(series.names.inputs, series.inputs.T, strict=True):
        for run in series.spans():
            if not np.isfinite(u[run]).any():
                raise ValueError(f'The input "{name}" has no value in one of the runs.')
        if gaps := int((~np.isfinite(u)).sum()):
            notes.append(f'Drew straight lines through {gaps:,} missing values of "{name}".')
            for run in series.spans():
                u[run] = through_gaps(series.times[run], u[run], np.nan)
        if not np.ptp(u):
            raise ValueError(f'The input "{name}" is constant, so it drives nothing. Leave it out.')
    return series._replace(notes=tuple(notes))
