"""The report's pictures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lawsmith.expression.formula import values
from lawsmith.expression.names import printable
from lawsmith.fitting.data import Data
from lawsmith.grouping import members, parted
from lawsmith.law import figure as figures
from lawsmith.law.description import shown
from lawsmith.law.figure import DATA, FIT, Points, draw_fit, draw_points, fitted_values, is_wide
from lawsmith.law.law import Law

RESIDUAL_PANELS, PANELS, PANEL_ROWS, ACROSS = 6, 48, 500, 4
KINDS = {"simpler": "v", "chosen": "*", "rival": "D", "richer": "^"}


def points_of(law: Law, data: Data) -> Points:
    numeric = data.numeric()
    frame = pd.DataFrame(numeric.X, columns=list(numeric.names), copy=False)
    for column in law.used:
        if (level := column.level) and level.column not in frame:
            own = {
                o.label: data.X[:, data.names.index(n)]
                for n, o in data.levels.items()
                if o.column == level.column
            }
            frame[level.column] = np.select(
                [x == 1 for x in own.values()], [*own], level.labels[-1]
            )
    for columns, labels, codes in filter(None, (data.groups, data.subjects)):
        frame[list(columns)] = np.array([parted(label, len(columns)) for label in labels], object)[
            codes
        ]
    if data.trials:
        frame[data.trials] = data.weights**2
    sigmas = {data.names[j]: own for j, own in data.input_sigmas.items()}
    sigmas |= {law.target.name: 1 / data.weights} if data.noise == "sigma" else {}
    points = Points(frame, data.y, data.censored, {}, sigmas)
    return points if data.lines is None else figures.with_aside(law, points, data.lines)


def data_and_fit(law: Law, points: Points) -> Figure:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    draw_fit(figure.subplots(), law, points)
    return figure


def each_group(law: Law, points: Points) -> Figure:
    """Of very many, the first and those that are fitted worst."""
    assert law.groups
    labels, codes = law.groups.labels, law.groups.codes(points.frame)
    squares = np.nan_to_num(figures.residuals(law, points)[0] ** 2)
    worst = np.argsort(-np.bincount(codes, squares) / np.bincount(codes), kind="stable")
    chosen = sorted(
        [*dict.fromkeys([*range(min(PANELS // 2, len(labels))), *worst.tolist()])][:PANELS]
    )
    across = min(len(chosen), ACROSS - (len(chosen) <= 9)) if len(chosen) != 4 else 2
    down, own = -(-len(chosen) // across), members(codes, len(labels))
    figure = Figure(figsize=(7.5, 0.5 + down * 6 / across), layout="constrained")
    for place, k in enumerate(chosen):
        axes = figure.add_subplot(down, across, place + 1)
        draw_fit(
            axes, law.group(labels[k]), points.take(own[k]).at_most(PANEL_ROWS), has_legend=False
        )
        axes.set_title(printable(labels[k])[:24], parse_math=False, fontsize="medium")
        axes.tick_params(labelsize="small")
        axes.xaxis.label.set_visible(place >= len(chosen) - across)
        axes.yaxis.label.set_visible(place % across == 0)
    pairs = (
        pair for axes in figure.axes for pair in zip(*axes.get_legend_handles_labels(), strict=True)
    )
    handles = {text: handle for handle, text in pairs}
    legend = figure.legend(
        handles.values(), handles, loc="outside lower center", ncols=3, fontsize="small"
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def terms(law: Law, points: Points) -> Figure:
    """Each term of a curve on its own."""
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes, column = figure.subplots(), law.used[0]
    x = points.frame[column.name].to_numpy()
    grid = (np.geomspace if is_wide(x) else np.linspace)(x.min(), x.max(), 800)
    draw_points(axes, x, points.y, points)
    for k, part in enumerate(law.formula.parts):
        text = printable(shown(law, part))
        label = text if len(text) <= 90 else f"Term {k + 1}"
        axes.plot(
            grid, values(part, {column.symbol: grid}, len(grid)), color=f"C{k + 1}", label=label
        )
    axes.set_xlabel(printable(column.title)[:60], parse_math=False)
    axes.set_ylabel(printable(law.target.title)[:40], parse_math=False)
    axes.set_xscale("log" if is_wide(x) else "linear")
    for text_box in figure.legend(loc="outside lower center", fontsize="small").get_texts():
        text_box.set_parse_math(False)
    return figure


def has_terms(law: Law) -> bool:
    varying = sum(bool(part.names) for part in law.formula.parts)
    is_curve = not law.groups and len(law.used) == 1 and not law.used[0].level
    return is_curve and law.formula.kind == "sum" and varying > 1


def residuals(law: Law, points: Points) -> Figure:
    misses, label = figures.residuals(law, points)
    columns = [*law.used, *(column for column in law.features if column not in law.used)]
    panels = [(f"Fitted {law.target.name}", fitted_values(law, points))]
    panels += [(c.title, points.frame[c.name].to_numpy()) for c in columns if not c.level]
    panels = panels[:RESIDUAL_PANELS]
    across = 3 if len(panels) in (3, 5, 6) else 2
    down = -(-len(panels) // across)
    figure, first = Figure(figsize=(7.5, 2.6 * down), layout="constrained"), None
    for k, (name, x) in enumerate(panels):
        axes = figure.add_subplot(down, across, k + 1, sharey=first)
        axes.axhline(0, color=FIT, linewidth=1)
        draw_points(axes, x, misses, points, names_rows=k % across == 0)
        axes.set_xlabel(printable(name)[:60], parse_math=False)
        axes.set(ylabel=label * (k % across == 0), xscale="log" if is_wide(x) else "linear")
        first = first or axes
    return figure


def error_against_size(law: Law) -> Figure:
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    axes = figure.subplots()
    points = [(each.kind, each.complexity, each.rmse) for each in law.alternatives]
    points.append(("chosen", law.complexity, law.rmse))
    if law.surrogate:
        points = [(each.kind, each.complexity, max(1 - each.r2, 0)) for each in law.alternatives]
        points.append(("chosen", law.complexity, max(1 - law.surrogate.fidelity, 0)))
    errors = [error for *_, error in points if 0 < error < np.inf]
    floor = min(errors, default=1.0) * 1e-3  # Where an error of zero is drawn.
    for kind, marker in KINDS.items():
        if own := [(size, error or floor) for k, size, error in points if k == kind]:
            colour, size = (FIT, 15) if kind == "chosen" else (DATA, 7)
            axes.plot(*zip(*own, strict=True), marker, color=colour, markersize=size, label=kind)
    wide = errors and (len(errors) < len(points) or max(errors) > 10 * min(errors))
    measure = "1 − fidelity" if law.surrogate else "Held-out RMSE"
    axes.set(xlabel="Size: operators, constants and features", ylabel=measure)
    axes.set(yscale="log" if wide else "linear", xlim=(0, None))
    axes.margins(y=0.12)
    axes.locator_params("x", integer=True)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
