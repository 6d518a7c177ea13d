"""The rows of a time series: checked, sorted, and in runs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Mask, Matrix, Vector
from lawsmith.dynamics.inputs import Driving
from lawsmith.dynamics.names import Names, check_names
from lawsmith.grouping import distinct_labels
from lawsmith.notes import with_excerpt
from lawsmith.quantities.time_text import TimeError
from lawsmith.quantities.times import Clock, Times, as_times

NOISES = ("auto", "absolute", "relative")
FEWEST_VALUES, FEWEST_RUN_TIMES = 8, 4  # The first is for each order.
DECADES = 300  # Steps that grow by this factor are even on a logarithmic scale, if on any.
LOWEST_AMOUNT, HIGHEST_AMOUNT = -0.08, 0.6  # An amount's least value, over its largest.
SHORT_RUN = 30  # Rows.
NO_LINE = -1
MOST_WHOLE_ROWS = 20_000  # Where runs cannot be cut short.
ROWS_PER_TURN = 6  # Thinning leaves so many rows in the time that a state takes to change.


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
    sigmas: Matrix | None = None  # As `values`, if they are stated.
    lags: tuple[float, ...] = ()  # What the delays are taken to be, while equations are proposed.

    @property
    def is_pooled(self) -> bool:
        """Whether the user says that the weighted errors of all states have one size."""
        return self.noise == "absolute" or self.sigmas is not None

    @property
    def amounts(self) -> Mask:
        """For each state, whether it comes near 0 and, but for noise, stays above."""
        share = np.nanmin(self.values, axis=0) / np.nanmax(np.abs(self.values), axis=0)
        return (share > LOWEST_AMOUNT) & (share < HIGHEST_AMOUNT) & (self.names.order == 1)

    @property
    def gaps(self) -> Vector:
        """Between the different times of each run."""
        steps = np.diff(self.times)
        return steps[(np.diff(self.runs) == 0) & (steps > 0)]

    @property
    def spans_decades(self) -> bool:
        gaps = self.gaps
        return bool(np.quantile(gaps, 0.9) > DECADES * np.quantile(gaps, 0.1))

    @property
    def span(self) -> float:
        """Of the longest run."""
        return max(float(np.ptp(self.times[run])) for run in self.spans())

    @property
    def is_short(self) -> bool:
        """Then the starts of several windows would explain most of a run."""
        return max(run.stop - run.start for run in self.spans()) < SHORT_RUN

    @property
    def run_count(self) -> int:
        return len(np.unique(self.runs))

    def drives(self, moments: Matrix) -> Matrix:
        """[row, …, input and then delayed input], at `moments` [row, …] in each row's run."""
        names = self.names
        found = np.empty((*moments.shape, len(names.inputs) + len(names.delays)))
        for run in self.spans() if names.inputs else ():
            between, own = Driving(self.times[run], self.inputs[run]), moments[run]
            found[run, ..., : len(names.inputs)] = between(own)
            for k, (delay, lag) in enumerate(zip(names.delays, self.lags, strict=True)):
                earlier = between(own - lag)[..., names.inputs.index(delay.input)]
                found[run, ..., len(names.inputs) + k] = earlier
        return found

    def table(self, path: Matrix) -> Matrix:
        """[row, variable], along a path of what is carried."""
        delayed = self.drives(self.times)[:, len(self.names.inputs) :] if self.lags else path[:, :0]
        return np.hstack([path, self.inputs, delayed])

    @property
    def has_bad_cells(self) -> bool:
        """Whether any may be set aside."""
        return self.noise == "auto"

    def spans(self) -> Iterator[slice]:
        ends = [0, *(np.flatnonzero(np.diff(self.runs)) + 1).tolist(), len(self.runs)]
        return (slice(*pair) for pair in pairwise(ends))

    def take(self, rows: Indices) -> "Series":
        own = [
            "times",
            "values",
            "inputs",
            "runs",
            "lines",
            *["sigmas"] * (self.sigmas is not None),
        ]
        return self._replace(**{field: getattr(self, field)[rows] for field in own})

    def filled(self, width: int = 1) -> Matrix:
        """[row, carried]: the values, bridged over gaps; and their slopes, over `width` rows."""
        count, means = self.values.shape[1], np.nanmean(self.values, axis=0)
        filled = np.zeros((len(self.times), len(self.names.carried)))
        for run in self.spans():
            for k, x in enumerate(self.values[run].T):
                filled[run, k] = through_gaps(self.times[run], x, means[k])
            if self.names.order == 2:
                rows = np.arange(run.start, run.stop)
                before, after = (np.clip(rows + k, rows[0], rows[-1]) for k in (-width, width))
                rises = filled[after, :count] - filled[before, :count]
                spans = np.maximum(self.times[after] - self.times[before], self.gaps.min())
                filled[run, count : 2 * count] = rises / spans[:, None]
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
        if len(self.times) <= count or not self.names.is_plain:
            return self
        longest = max(run.stop - run.start for run in self.spans())
        most = min(len(self.times) // count + 1, longest // stretch)
        stride = max(min(int(self.turning_rows() // ROWS_PER_TURN), most), 1)
        parts = [
            part
            for run in self.spans()
            if len(rows := np.arange(run.start, run.stop, stride)) >= FEWEST_RUN_TIMES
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
    frame: pd.DataFrame,
    names: Names,
    row: str = "row",
    read: Times | None = None,
    sigmas: Matrix | None = None,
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
    moments = np.unique([runs[kept], times[kept]], axis=1)
    sizes = np.bincount(moments[0].astype(int), minlength=len(distinct))
    if (short := sizes < FEWEST_RUN_TIMES).any() and not short.all():
        listed = ", ".join(f'"{label}"' for label in distinct[short][:8])
        notes.append(with_excerpt(f"Left out runs of under {FEWEST_RUN_TIMES} times", f"{listed}."))
    kept[kept] = ~short[runs[kept]]
    order = np.flatnonzero(kept)[np.lexsort((times[kept], runs[kept]))]
    if np.isfinite(values[order]).sum() < (fewest := FEWEST_VALUES * names.order):
        raise ValueError(
            f"{len(frame)} rows are too few: it takes {fewest} measurements, in runs of "
            f"{FEWEST_RUN_TIMES} times or more."
        )
    times, runs, places = times[order], runs[order], frame.index[order]
    if len(twins := np.flatnonzero((np.diff(times) == 0) & (np.diff(runs) == 0))):
        if names.is_map:
            k = twins[0]
            raise ValueError(
                f"A map has one row for each step, but {row}s {places[k]} and {places[k + 1]} have "
                "the same time. If there are several runs, name their column with --by."
            )
        hint = "" if names.by else " If they are of several runs, name their column with --by."
        notes.append(f"Rows that repeat a time count as replicates: {len(twins):,}.{hint}")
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
    if sigmas is not None:
        if (is_bad := np.isfinite(series.values) & ~(sigmas[order] > 0)).any():
            raise ValueError(
                f"{row} {places[is_bad.any(axis=1)][0]}: an uncertainty must be above 0."
            )
        series = series._replace(sigmas=np.where(sigmas[order] > 0, sigmas[order], 1.0))
    return _with_whole_inputs(_checked(series))


def _checked(series: Series) -> Series:
    for name, x in zip(series.names.states, series.values.T, strict=True):
        if (count := int(np.isfinite(x).sum())) < FEWEST_VALUES // 2:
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


def with_names(series: Series, names: Names) -> Series:
    """With an empty row wherever the simulation must pass and the table has none."""
    if not names.is_plain and len(series.times) > MOST_WHOLE_ROWS:
        raise ValueError(
            f"With hidden states, starts, delays or a map, a series may have {MOST_WHOLE_ROWS:,} "
            f"rows; this has {len(series.times):,}."
        )
    start, step = names.start_time, float(series.gaps.min())
    series = series._replace(names=replace(names, step=step) if names.is_map else names)
    rows, times, added = [], [], []
    for run in series.spans():
        own = series.times[run]
        if start is not None and not 0 <= own[0] - start <= np.ptp(own):
            raise ValueError(
                f"The form's starts are at {start:g}, but a run begins at {own[0]:g}. Write them "
                f"for that time, or for one shortly before."
            )
        wanted = np.array([own[0] if start is None else start])
        if names.is_map:
            counts = (own - wanted[0]) / step
            if np.abs(counts - counts.round()).max() > 0.2 or counts[-1] > 3 * len(own):
                raise ValueError(f'A map needs even steps, and those of "{names.time}" are not.')
            wanted = wanted[0] + step * np.setdiff1d(np.arange(round(counts[-1])), counts.round())
        new = np.setdiff1d(wanted, own)
        order = np.argsort(np.append(own, new), kind="stable")
        before = np.maximum(np.searchsorted(own, new) - 1, 0)
        rows.append(run.start + np.append(np.arange(len(own)), before)[order])
        times.append(np.append(own, new)[order])
        added.append(order >= len(own))
    series, is_added = series.take(np.concatenate(rows)), np.concatenate(added)
    series.values[is_added], series.lines[is_added] = np.nan, NO_LINE
    series = series._replace(times=np.concatenate(times))
    if names.time in names.inputs:
        series.inputs[:, names.inputs.index(names.time)] = series.times
    return series
