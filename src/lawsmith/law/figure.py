"""The figure of a law: its rows, its curves with their bands, and the residuals."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, SymmetricalLogLocator

from lawsmith.arrays import Indices, Mask, Vector
from lawsmith.expression.formula import values
from lawsmith.expression.names import printable
from lawsmith.fitting.columns import rises_by_factors
from lawsmith.grouping import label_texts
from lawsmith.style import OUR_COLOURS

if TYPE_CHECKING:
    from lawsmith.law.column import Column
    from lawsmith.law.law import Law

DATA, FIT = OUR_COLOURS[:2]
RIVAL, ASIDE = "#555555", "#b2182b"
SIZE = 5.0, 4.2  # In inches. Its type stays legible in one column of a journal.
MARKERS = "osD^vP<>X"
LOGS = ("auto", "none", "x", "y", "xy")
LOG_SPAN = 100  # Positive values that span this factor get a logarithmic axis.
NAMED_SERIES, DRAWN_SERIES = 12, 48  # More could not be told apart; and would hide the rows.
FEW_SETTINGS = 6  # A second input with no more gets a curve for each.
POINTS, SHOWN_ROWS, NAMED_ROWS, ROWS_PER_BIN = 400, 3000, 10, 15


class Points(NamedTuple):
    frame: pd.DataFrame  # The columns that the law takes, in its units.
    y: Vector
    sides: Indices | None = None  # As in `Objective.censored`.
    aside: Mapping[int, int] = {}  # The line of each row that was set aside, by its position.
    sigmas: Mapping[str, Vector] = {}  # By column, the target's too.

    def take(self, rows: Indices) -> Points:
        aside = {k: self.aside[row] for k, row in enumerate(rows.tolist()) if row in self.aside}
        sides, sigmas = self.sides, {name: own[rows] for name, own in self.sigmas.items()}
        return Points(
            self.frame.iloc[rows],
            self.y[rows],
            None if sides is None else sides[rows],
            aside,
            sigmas,
        )

    def at_most(self, count: int) -> Points:
        if len(self.y) <= count:
            return self
        return self.take(
            np.sort(np.random.default_rng(0).choice(len(self.y), count, replace=False))
        )


def draw_figure(figure: Figure, law: Law, points: Points, log: str = "auto") -> Axes:
    """The fit above its residuals. Gives the axes of the fit."""
    axes, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    points = points.at_most(SHOWN_ROWS)
    draw_fit(axes, law, points, log)
    (misses, label), x = residuals(law, points), _across(law, points)[1]
    below.axhline(0, color=RIVAL, linewidth=0.8)
    for k, (_, rows) in enumerate(series := [*_series(law, points)]):
        draw_points(
            below, x[rows], misses[rows], points.take(rows), k, len(series), names_rows=False
        )
    below.set_xlabel(axes.get_xlabel(), parse_math=False)
    below.set_ylabel(label)
    axes.set_xlabel("")
    figure.align_ylabels()
    return axes


def draw_fit(
    axes: Axes, law: Law, points: Points, log: str = "auto", has_legend: bool = True
) -> None:
    """With one input the fit is a curve for each group; otherwise it is an axis."""
    require_log(log)
    (column, x), y, series = _across(law, points), points.y, [*_series(law, points)]
    is_log_x = "x" in log or (
        log == "auto" and (is_wide(x) or bool(column and rises_by_factors(x)))
    )
    is_log_y = "y" in log or (
        log == "auto" and is_wide(y) and (is_wide(x) or law.noise.is_relative)
    )
    is_log_x = is_log_x if column or log != "auto" else is_log_y and x.min() > 0
    for k, (label, rows) in enumerate(series):
        own = points.take(rows)
        draw_points(axes, x[rows], own.y, own, k, len(series), label=label)
        if column and k < DRAWN_SERIES:
            grid = _grid(x[rows] if len(rows) > 2 else x, x if is_log_x else x[:0])
            _draw_curve(axes, law, own, grid, column, k, len(series))
        across = own.sigmas.get(column.name) if column else None
        if own.sigmas.keys() & {law.target.name, column and column.name}:
            along, colour = own.sigmas.get(law.target.name), colour_of(k, len(series))
            axes.errorbar(x[rows], own.y, along, across, "none", ecolor=colour, elinewidth=0.8)
    if not column:
        axes.plot(
            *[[np.nanmin(x), np.nanmax(x)]] * 2, color=FIT, label="Perfect agreement", zorder=3
        )
    if law.noise.kind == "binomial" and not law.noise.trials and len(x) >= 2 * ROWS_PER_BIN:
        edges = np.quantile(x, np.linspace(0, 1, min(len(x) // ROWS_PER_BIN, 20), endpoint=False))
        bins = np.digitize(x, edges)
        means = [[own[bins == k].mean() for k in np.unique(bins)] for own in (x, y)]
        axes.plot(*means, "s", color=RIVAL, markersize=4, label="Share among near rows", zorder=4)
    axes.set_xlabel(
        printable(column.title if column else f"Fitted {law.target.title}")[:60], parse_math=False
    )
    axes.set_ylabel(
        printable(law.target.title + f" / {law.noise.trials}" * bool(law.noise.trials))[:40],
        parse_math=False,
    )
    for which, own_values, is_log in (("x", x, is_log_x), ("y", y, is_log_y)):
        if is_log:
            set_log(axes, which, own_values)
    # A pole between two rows, or a wide band, would otherwise flatten the data.
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(np.array([y.min(), y.max()]))
    if high > low:
        axes.set_ylim(
            *scale.inverted().transform(
                np.array([low, high]) + 0.1 * (high - low) * np.array([-1, 1])
            )
        )
    if has_legend and len(series) <= NAMED_SERIES:
        legend = axes.legend(
            title=printable(", ".join(_parting(law, points)))[:40] or None, fontsize="small"
        )
        for text in (legend.get_title(), *legend.get_texts()):
            text.set_parse_math(False)


def require_log(log: str) -> None:
    if log not in LOGS:
        raise ValueError(f"log is one of {', '.join(LOGS)}; not {log!r}.")


def draw_points(
    axes: Axes,
    x: Vector,
    y: Vector,
    points: Points,
    k: int = 0,
    count: int = 1,
    label: str = "",
    names_rows: bool = True,
) -> None:
    """Those of series `k` of `count`. A limit is an arrowhead."""
    size, alpha = (4.5, 0.9) if len(x) * count < 300 else (2.5, 0.55)
    sides = np.zeros(len(x)) if points.sides is None else points.sides
    is_aside: Mask = np.isin(np.arange(len(x)), [*points.aside])
    style = {"color": colour_of(k, count), "markersize": size, "linestyle": "", "zorder": 4}
    marker, own = (
        MARKERS[k % len(MARKERS)] if count <= NAMED_SERIES else "o",
        ~is_aside & (sides == 0),
    )
    axes.plot(
        x[own],
        y[own],
        marker=marker,
        alpha=alpha,
        markeredgewidth=0,
        label=f" {label}" if label else "Data",
        **style,
    )
    for side, arrow, name in ((-1, "v", "Below a limit"), (1, "^", "Above a limit")):
        if (own := sides == side).any():
            axes.plot(
                x[own], y[own], marker=arrow, fillstyle="none", label=name * (count == 1), **style
            )
    if is_aside.any():
        axes.plot(
            x[is_aside],
            y[is_aside],
            "x",
            color=ASIDE,
            markersize=7,
            label="Set aside" * (count == 1),
        )
    for row, line in points.aside.items() if names_rows and len(points.aside) <= NAMED_ROWS else ():
        axes.annotate(
            f"line {line}",
            (x[row], y[row]),
            (5, -3),
            textcoords="offset points",
            color=ASIDE,
            size="small",
        )


def residuals(law: Law, points: Points) -> tuple[Vector, str]:
    """On the scale on which they should all be alike, with its name."""
    fitted, noise = fitted_values(law, points), law.noise
    misses = points.y - fitted
    if noise.kind == "sigma" and (sigmas := points.sigmas.get(law.target.name)) is not None:
        return misses / sigmas, "Residual / σ"
    with np.errstate(all="ignore"):
        if noise.kind == "relative":
            return 100 * misses / np.hypot(fitted, noise.floor), "Residual (%)"
        if noise.kind == "lognormal":
            return np.log(points.y / fitted), "ln(data / fit)"
        if noise.kind not in ("absolute", "sigma"):
            trials = points.frame.get(noise.trials, pd.Series(1.0, points.frame.index))
            return misses * np.sqrt(trials.to_numpy(float)) / noise.of(fitted), "Residual / σ"
    return misses, "Residual"


def fitted_values(law: Law, points: Points) -> Vector:
    with warnings.catch_warnings(action="ignore"):
        return law.predict(points.frame)


def is_wide(column: Vector) -> bool:
    own = column[np.isfinite(column)]
    return bool(
        len(own) and 0 < LOG_SPAN * own.min() < own.max() and np.median(own) < 0.15 * own.max()
    )


def main_column(law: Law, points: Points) -> Column | None:
    """The input along which there are curves to draw."""
    numeric = [c for c in law.used if not c.level] or [
        c for c in law.features if c.name in points.frame
    ][:2]
    many = [
        c for c in numeric if len(numeric) == 1 or points.frame[c.name].nunique() > FEW_SETTINGS
    ]
    if not many and len(numeric) == 2 and law.used:
        many = [max(numeric, key=lambda c: points.frame[c.name].nunique())]
    is_plain = len(many) == 1 and len(numeric) <= 1 + bool(law.used) and not many[0].level
    sets = [c.name for c in numeric if c not in many] + [*{c.source for c in law.used if c.level}]
    return (
        many[0]
        if is_plain and (not sets or points.frame.groupby(sets).ngroups <= NAMED_SERIES)
        else None
    )


def _across(law: Law, points: Points) -> tuple[Column | None, Vector]:
    column = main_column(law, points)
    return column, points.frame[column.name].to_numpy(float) if column else fitted_values(
        law, points
    )


def _parting(law: Law, points: Points) -> list[str]:
    """The columns that give a curve of its own for each of their values."""
    column, names = main_column(law, points), [*(law.groups.columns if law.groups else ())]
    return [*dict.fromkeys(names + [c.source for c in law.used if column and c != column])]


def _series(law: Law, points: Points) -> Iterator[tuple[str, Indices]]:
    if not (names := _parting(law, points)):
        yield "", np.arange(len(points.y))
        return
    labels = pd.DataFrame({name: label_texts(points.frame[name].to_numpy()) for name in names})
    found = labels.groupby(names, sort=False).indices
    settings = pd.to_numeric(labels[names[0]], errors="coerce").to_numpy()
    for key, rows in sorted(found.items(), key=lambda own: np.nan_to_num(settings[own[1][0]])):
        yield printable(", ".join(key) if isinstance(key, tuple) else str(key))[:30], rows


def _draw_curve(
    axes: Axes, law: Law, points: Points, grid: Vector, column: Column, k: int, count: int
) -> None:
    frame = points.frame[_parting(law, points) if count == 1 else points.frame.columns].iloc[
        [0] * len(grid)
    ]
    others = {c.source: points.frame[c.source].iloc[0] for c in law.used}
    subjects = set(law.subjects.known.columns if law.subjects else ()) - set(
        law.groups.columns if law.groups else ()
    )
    frame = frame.assign(**others | {column.name: grid}).drop(
        columns=[*subjects, law.noise.trials], errors="ignore"
    )
    colour, is_alone = colour_of(k, count) if count > 1 else FIT, count == 1
    with warnings.catch_warnings(action="ignore"):
        band = law.predict_interval(frame, band="curve")
        is_for_rows = is_alone and law.noise.kind != "binomial"
        bands = [(law.predict_interval(frame), 0.1, "95% band of a new row")] if is_for_rows else []
    axes.plot(
        grid, band["predicted"], color=colour, linewidth=1.5, label="Fit" * is_alone, zorder=3
    )
    if law.verdict == "exact" or count > NAMED_SERIES:
        return
    for own, alpha, label in [(band, 0.25 if is_alone else 0.16, "95% band of the curve"), *bands]:
        axes.fill_between(
            grid, own.lower, own.upper, color=colour, alpha=alpha, lw=0, label=label * is_alone
        )
    rivals = law.rivals if is_alone and not law.groups and len(law.used) == 1 else []
    most = max((each.probability or 0 for each in rivals), default=0)
    for number, rival in enumerate(rivals):
        alpha = 0.15 + 0.6 * (rival.probability or most or 1) / (most or 1)
        curve = values(rival.formula, {column.symbol: grid}, len(grid))
        axes.plot(
            grid,
            curve,
            color=RIVAL,
            linewidth=0.7,
            alpha=alpha,
            label="Other likely forms" * (not number),
        )


def _grid(x: Vector, on_log_axis: Vector) -> Vector:
    """Over the range of `x`. If the axis is logarithmic, the second has all that lies on it."""
    even, positive = np.linspace(x.min(), x.max(), POINTS), on_log_axis[on_log_axis > 0]
    if not len(positive) or x.max() <= 0:
        return even
    first = x.min() if x.min() > 0 else positive.min() / 100
    return np.unique([*even, *np.geomspace(first, x.max(), POINTS)])


def set_log(axes: Axes, which: str, own: Vector) -> None:
    """A zero stands one step to the side of the smallest value."""
    axis, sizes = getattr(axes, f"{which}axis"), np.abs(own[(own != 0) & np.isfinite(own)])
    if np.nanmin(own) > 0 or not len(sizes):
        getattr(axes, f"set_{which}scale")("log" if len(sizes) else "linear")
    else:
        near = 10 ** np.floor(np.log10(sizes.min() * 1.1))
        getattr(axes, f"set_{which}scale")("symlog", linthresh=near, linscale=0.5)
        axis.set_minor_locator(SymmetricalLogLocator(subs=range(2, 10), linthresh=near, base=10))
        if np.nanmin(own) == 0:
            getattr(axes, f"set_{which}lim")(-0.25 * near, 1.3 * sizes.max())
    if len(sizes) and sizes.min() >= 1e-4 and sizes.max() < 1e5 and sizes.max() > 10 * sizes.min():
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def colour_of(k: int, count: int) -> Any:
    return OUR_COLOURS[k] if count <= len(OUR_COLOURS) else colormaps["tab20"](k % 20)


def with_aside(law: Law, points: Points, lines: Indices) -> Points:
    """Of replicates on one line, the furthest from the fit was set aside."""
    if not len(own := np.flatnonzero(np.isin(lines, law.outliers))):
        return points
    own = own[np.argsort(np.abs(points.y[own] - fitted_values(law, points.take(own))))]
    rows = dict(zip(lines[own].tolist(), own.tolist(), strict=True))
    return points._replace(aside={row: line for line, row in rows.items()})
