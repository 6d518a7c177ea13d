"""The figure of a system: each column's rows, with the simulation and its band."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawsmith.dynamics.course import needed_inputs
from lawsmith.dynamics.inputs import Driving
from lawsmith.dynamics.series import through_gaps
from lawsmith.dynamics.starting import followed
from lawsmith.dynamics.system import System
from lawsmith.expression.names import printable
from lawsmith.law.figure import (
    FIT,
    NAMED_SERIES,
    POINTS,
    SIZE,
    Points,
    colour_of,
    draw_points,
    is_wide,
    require_log,
    set_log,
)
from lawsmith.quantities.frames import as_fitted, key_for

Runs = Sequence[tuple[Any, pd.DataFrame]]


def runs_in(system: System, frame: pd.DataFrame) -> Runs:
    names, rows = system.names, pd.DataFrame(index=frame.index)
    for name in dict.fromkeys([names.time, *needed_inputs(system), *names.states]):
        if (key := key_for(frame, name, unit := system.units.get(name))) is None:
            raise ValueError(f"The table has no column {name!r}.")
        rows[name] = as_fitted(
            frame[key], key, name, unit, system.clock if name == names.time else None, True
        )
    rows = rows.reindex(columns=[*dict.fromkeys([*names.carried, *rows])]).dropna(subset=names.time)
    return [*rows.groupby(frame[names.by], sort=False)] if names.by in frame else [("", rows)]


def draw_system(figure: Figure, system: System, runs: Runs, log: str = "auto") -> list[Axes]:
    """Of the first runs, if there are very many."""
    require_log(log)
    names, runs, is_alone = system.names, runs[:NAMED_SERIES], len(runs) == 1
    if not runs:
        raise ValueError("The table has no row with a time.")
    figure.set_size_inches(SIZE[0], 1.2 + 2 * len(names.states) ** 0.8)
    panels = [*figure.subplots(len(names.states), sharex=True, squeeze=False)[:, 0]]
    every = pd.concat([run for _, run in runs])
    is_log_x = "x" in log or (log == "auto" and is_wide(every[names.time].to_numpy()))
    for k, (label, run) in enumerate(runs):
        fine, colour = _finer(system, run, is_log_x), FIT if is_alone else colour_of(k, len(runs))
        with warnings.catch_warnings(action="ignore"):
            band = followed(
                system.group(label), fine, {}, 0.95, True, system.stretches == system.runs
            )
        for axes, state in zip(panels, names.states, strict=True):
            t, y, title = run[names.time].to_numpy(), run[state].to_numpy(), printable(str(label))
            draw_points(axes, t, y, Points(run, y), k, len(runs), "" if is_alone else title[:30])
            moments, ends = fine[names.time], (band[f"{state}_lower"], band[f"{state}_upper"])
            axes.plot(
                moments, band[f"{state}_predicted"], color=colour, label="Simulation" * is_alone
            )
            axes.fill_between(
                moments, *ends, color=colour, alpha=0.2, lw=0, label="95% band" * is_alone
            )
    for axes, state, own in zip(panels, names.states, system.states, strict=True):
        axes.set_ylabel(_titled(state, system.units.get(state))[:30], parse_math=False)
        if "y" in log:
            set_log(axes, "y", np.append(every[state].dropna(), own.high))
        else:  # A wide band would otherwise flatten the data.
            low, high = np.nanmin([*every[state], own.low]), np.nanmax([*every[state], own.high])
            axes.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    if is_log_x:
        set_log(panels[-1], "x", every[names.time].to_numpy())
    clock = system.clock
    unit = f"{clock.unit}s from {clock.at(0)}" if clock else system.units.get(names.time)
    panels[-1].set_xlabel(_titled(names.time, unit)[:60], parse_math=False)
    legend = panels[0].legend(
        title=None if is_alone else printable(str(names.by)), fontsize="small"
    )
    for text in (legend.get_title(), *legend.get_texts()):
        text.set_parse_math(False)
    return panels


def _titled(name: str, unit: str | None) -> str:
    return printable(name if not unit or name.endswith((")", "]")) else f"{name} ({unit})")


def _finer(system: System, run: pd.DataFrame, is_log: bool) -> pd.DataFrame:
    """With empty rows between its own, and the inputs there."""
    run = run.sort_values(time := system.names.time, kind="stable")
    if system.names.is_map or len(times := run[time].to_numpy()) > POINTS or times[0] == times[-1]:
        return run
    grid = np.linspace(times[0], times[-1], POINTS)
    if is_log and times[-1] > 0:
        grid = np.geomspace(times[times > 0][0], times[-1], POINTS)
    more = pd.DataFrame({time: (grid := np.setdiff1d(grid[1:-1], times))})
    for name in needed_inputs(system):
        more[name] = Driving(times, through_gaps(times, run[name].to_numpy(), np.nan))(grid)
    return pd.concat([run, more], ignore_index=True).sort_values(time, kind="stable")
