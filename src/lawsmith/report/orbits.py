"""The pictures of a system."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator, make_interp_spline

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.dynamics.description import is_still
from lawsmith.dynamics.field import first_order
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.system import System
from lawsmith.expression.formula import values
from lawsmith.expression.names import printable
from lawsmith.law.figure import ASIDE, DATA, FIT, SHOWN_ROWS
from lawsmith.report.page import Drawing
from lawsmith.style import OUR_COLOURS

SHOWN_TURNS, FEWEST_SHOWN = 100, 400  # More oscillations would merge into a band.
CURVE_POINTS, FIELD_POINTS = 600, 40


def shown_runs(shot: Shot) -> list[Indices]:
    """The first rows of the first runs."""
    series = shot.windows.series
    most = max(int(SHOWN_TURNS * series.turning_rows()), FEWEST_SHOWN)
    return [
        np.arange(run.start, run.stop)[:most] for run in islice(series.spans(), len(OUR_COLOURS))
    ]


def against_time(system: System, shot: Shot, runs: list[Indices]) -> Figure:
    series, (figure, panels) = shot.windows.series, _stacked(system, shot, 2.3)
    for k, axes in enumerate(panels):
        for rows, (dots, line) in zip(runs, _colours(runs), strict=False):
            _dots(axes, shot, runs, rows, series.times, series.values[:, k], [k], dots)
            for times, path in _curves(system, shot, rows):
                tick = {"marker": "|", "markevery": [0]} if system.stretches > system.runs else {}
                axes.plot(times, path[:, k], color=line, linewidth=1.2, **tick)  # type: ignore[arg-type]
    _legend(figure, system, shot, runs)
    return figure


def residuals(system: System, shot: Shot, runs: list[Indices]) -> Figure:
    series, (figure, panels) = shot.windows.series, _stacked(system, shot, 1.5)
    for k, (axes, state) in enumerate(zip(panels, system.states, strict=True)):
        misses, label = series.values[:, k] - shot.path[:, k], axes.get_ylabel()
        if state.noise.kind == "relative":
            misses, label = (
                100 * misses / np.hypot(shot.path[:, k], state.noise.floor),
                f"{label}, %",
            )
        axes.axhline(0, color="0.3", linewidth=1)
        axes.set_ylabel(label, parse_math=False)
        for rows, (dots, _) in zip(runs, _colours(runs), strict=False):
            _dots(axes, shot, runs, rows, series.times, misses, [k], dots)
    return figure


def phase_portrait(system: System, shot: Shot, runs: list[Indices]) -> Figure:
    """Of the first pairs of variables. A single state is drawn against its rate."""
    names, series = system.names, shot.windows.series
    pairs = list(combinations(range(min(len(names.carried), 3)), 2)) or [(0, 1)]
    if names.order == 2:
        pairs = [(k, k + len(names.states)) for k in range(min(len(names.states), 3))]
    figure = Figure(figsize=(7.5, 4.2 if len(pairs) == 1 else 3), layout="constrained")
    labels, count = [*names.carried, f"{names.states[0]}′"], len(names.states)
    for axes, (a, b) in zip(figure.subplots(1, len(pairs), squeeze=False)[0], pairs, strict=True):
        for rows, (dots, line) in zip(runs, _colours(runs), strict=False):
            if b < count:
                _dots(
                    axes, shot, runs, rows, series.values[:, a], series.values[:, b], [a, b], dots
                )
            for _, path in _curves(system, shot, rows):
                axes.plot(path[:, a], path[:, b], color=line, linewidth=1.2)
        axes.locator_params("x", nbins=9 // len(pairs))
        axes.set_xlabel(printable(labels[a])[:40], parse_math=False)
        axes.set_ylabel(printable(labels[b])[:40], parse_math=False)
    is_autonomous = all(
        rate.names <= set(names.symbols[: len(names.carried)]) for rate in system.rates
    )
    if len(names.carried) == 1:
        axes.axhline(0, color="0.6", linewidth=0.8)
    elif len(names.carried) == 2 and is_autonomous and not names.observed:
        _flow(axes, shot)
    return figure


def _flow(axes: Axes, shot: Shot) -> None:
    across, up = (np.linspace(*ends, FIELD_POINTS) for ends in (axes.get_xlim(), axes.get_ylim()))
    slopes = _slopes(shot, np.reshape(np.meshgrid(across, up), (2, -1)).T)
    u, v = np.ma.masked_invalid(slopes.T.reshape(2, FIELD_POINTS, FIELD_POINTS))
    axes.streamplot(across, up, u, v, density=0.8, color="0.78", linewidth=0.6, zorder=0)


def _slopes(shot: Shot, table: Matrix, run: int = 0) -> Matrix:
    names, places = shot.windows.series.names, shot.field.places
    columns = dict(zip(names.symbols, table.T, strict=False))
    columns |= zip(
        shot.field.words, shot.values[places[:, min(run, places.shape[1] - 1)]], strict=True
    )
    rates = first_order(shot.rates, names)
    return np.transpose([values(rate, columns, len(table)) for rate in rates])


def _curves(system: System, shot: Shot, rows: Indices) -> Iterator[tuple[Vector, Matrix]]:
    """Each stretch's times, with what is carried and then its rates, smooth between the rows."""
    series, names = shot.windows.series, system.names
    table, is_rough = (
        series.table(shot.path),
        names.is_map or names.observed or shot.windows.is_stiff,
    )
    for own in np.split(rows, np.flatnonzero(np.isin(rows, shot.windows.rows[:, 0]))[1:]):
        own = own[np.unique(series.times[own], return_index=True)[1]]
        times, path = series.times[own], shot.path[own]
        if len(own) > 1 and is_rough:
            curve = (
                make_interp_spline(times, path, 1)
                if names.is_map
                else PchipInterpolator(times, path)
            )
            fine = np.linspace(
                times[:-1], times[1:], 1 + CURVE_POINTS // len(rows), False
            ).T.ravel()
            yield (fine := np.append(fine, times[-1])), np.hstack([curve(fine), curve(fine, 1)])
        elif len(own) > 1:
            slopes = _slopes(shot, table[own], int(series.runs[own[0]]))
            curve = CubicHermiteSpline(times, path, np.nan_to_num(slopes, posinf=0, neginf=0))
            fine = np.union1d(
                times, np.linspace(times[0], times[-1], CURVE_POINTS * len(own) // len(rows))
            )
            yield fine, np.hstack([curve(fine), curve(fine, 1)])


def _stacked(system: System, shot: Shot, height: float) -> tuple[Figure, list[Axes]]:
    states, series = system.names.states, shot.windows.series
    figure = Figure(figsize=(7.5, 0.7 + height * len(states) ** 0.8), layout="constrained")
    panels = list(figure.subplots(len(states), sharex=True, squeeze=False)[:, 0])
    for axes, state in zip(panels, states, strict=True):
        axes.set_ylabel(printable(state)[:24], parse_math=False)
    unit = f", in {system.clock.unit}s from {system.clock.at(0)}" if system.clock else ""
    panels[-1].set_xscale("log" if series.spans_decades and series.times.min() > 0 else "linear")
    panels[-1].set_xlabel(printable(system.names.time)[:40] + unit, parse_math=False)
    return figure, panels


def _colours(runs: list[Indices]) -> list[tuple[str, str]]:
    return [(DATA, FIT)] if len(runs) == 1 else [(colour, colour) for colour in OUR_COLOURS]


def _dots(
    axes: Axes, shot: Shot, runs: list[Indices], rows: Indices, x: Vector, y: Vector,
    states: list[int], colour: str,
) -> None:  # fmt: skip
    count, is_aside = (
        sum(map(len, runs)),
        (shot.windows.row_weights[rows][:, states] == 0).any(axis=1),
    )
    kept, (size, alpha) = (
        rows[~is_aside][:: count // SHOWN_ROWS + 1],
        (4.5, 0.8) if count < 200 else (2.5, 0.45),
    )
    axes.plot(x[kept], y[kept], "o", color=colour, markersize=size, alpha=alpha, markeredgewidth=0)
    axes.plot(x[rows[is_aside]], y[rows[is_aside]], "x", color=ASIDE, markersize=6)


def _legend(figure: Figure, system: System, shot: Shot, runs: list[Indices]) -> None:
    axes, series = figure.axes[0], shot.windows.series
    dots, line = (DATA, FIT) if len(runs) == 1 else ("0.3", "0.3")
    keys = {"Data": {"color": dots, "marker": "o", "linestyle": ""}, "Simulation": {"color": line}}
    if system.outliers:
        keys["Set aside"] = {"color": ASIDE, "marker": "x", "linestyle": ""}
    if len(runs) > 1 and len(series.times) >= system.rows:
        for rows, colour in zip(runs, OUR_COLOURS, strict=False):
            label = f"{system.names.by} {series.labels[series.runs[rows[0]]]}"
            keys[printable(label)[:24]] = {"color": colour}
    handles = [axes.plot([], [], **style)[0] for style in keys.values()]  # type: ignore[arg-type]
    legend = figure.legend(handles, list(keys), loc="outside upper center", ncols=min(len(keys), 5))
    for text in legend.get_texts():
        text.set_parse_math(False)


def drawings_of(system: System, shot: Shot) -> dict[str, Drawing]:
    """The figures of a system's report, by their titles."""
    shown, caption = shown_runs(shot), "Each run is simulated from a fitted start."
    if system.stretches > system.runs:
        caption = "Each stretch is simulated from a fitted start, which a tick marks."
    if (count := sum(map(len, shown))) < system.rows:
        caption += f" The pictures span the first {count:,} of {system.rows:,} rows."
    found = {
        "Data against simulation": Drawing(partial(against_time, system, shot, shown), caption)
    }
    if not (is_still(system) or system.names.is_map):
        found["Phase portrait"] = Drawing(partial(phase_portrait, system, shot, shown))
    return found | {"Residuals": Drawing(partial(residuals, system, shot, shown))}
