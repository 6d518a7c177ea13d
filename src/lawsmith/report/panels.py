"""The report's pictures of groups."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from lawsmith.expression.formula import values
from lawsmith.expression.names import printable
from lawsmith.fitting.data import Data
from lawsmith.grouping import members
from lawsmith.law.law import Law
from lawsmith.report import plots

PANELS, PANEL_ROWS, ACROSS = 48, 500, 4
NAMED_GROUPS = 12  # More could not be told apart by colour.


def overview(law: Law, rows: Data) -> Figure:
    """Every group in a colour of its own."""
    assert law.groups and rows.groups
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes, single, labels = figure.subplots(), plots.only_column(law), law.groups.labels
    x = rows.columns[single.symbol] if single else plots.fitted_values(law, rows)
    colours = colormaps["tab10" if len(labels) <= 10 else "tab20"]
    size, codes = 24 if len(x) < 300 else 6, rows.groups.codes
    axes.scatter(x, rows.y, size, colours(codes % colours.N), linewidths=0, alpha=0.9)
    for k, own in enumerate(members(codes, len(labels))[:PANELS]):
        axes.plot([], [], "o-", color=colours(k % colours.N), label=f" {printable(labels[k])[:24]}")
        if single and len(own):
            grid = plots.grid_over(x[own])
            curve = values(law.group(labels[k]).formula, {single.symbol: grid}, len(grid))
            axes.plot(grid, curve, color=colours(k % colours.N), linewidth=1.2)
    if not single:
        axes.plot(*[[x.min(), x.max()]] * 2, color=plots.RIVAL, linewidth=1)
    name = single.title if single else f"Fitted {law.target.name}"
    axes.set_xlabel(printable(name)[:60], parse_math=False)
    axes.set_ylabel(printable(law.target.title)[:40], parse_math=False)
    axes.set_xscale("log" if single and plots.is_wide(x) else "linear")
    if len(labels) <= NAMED_GROUPS:
        legend = figure.legend(loc="outside right upper", title=printable(law.groups.column)[:24])
        for text in (legend.get_title(), *legend.get_texts()):
            text.set_parse_math(False)
    return figure


def each_group(law: Law, data: Data) -> Figure:
    """Of very many, the first and those that are fitted worst."""
    assert law.groups and data.groups
    labels, codes = law.groups.labels, data.groups.codes
    squares = np.nan_to_num(((data.y - plots.fitted_values(law, data)) * data.weights) ** 2)
    worst = np.argsort(-np.bincount(codes, squares) / np.bincount(codes), kind="stable")
    chosen = sorted(
        [*dict.fromkeys([*range(min(PANELS // 2, len(labels))), *worst.tolist()])][:PANELS]
    )
    across = min(len(chosen), ACROSS - (len(chosen) <= 9)) if len(chosen) != 4 else 2
    down, own = -(-len(chosen) // across), members(codes, len(labels))
    figure = Figure(figsize=(7.5, 0.5 + down * 6 / across), layout="constrained")
    for place, k in enumerate(chosen):
        axes = figure.add_subplot(down, across, place + 1)
        plots.draw_fit(axes, law.group(labels[k]), data.take(own[k]).at_most(PANEL_ROWS))
        axes.set_title(printable(labels[k])[:24], parse_math=False, fontsize="medium")
        axes.tick_params(labelsize="small")
        axes.xaxis.label.set_visible(place >= len(chosen) - across)
        axes.yaxis.label.set_visible(place % across == 0)
    handles = {
        text: h
        for axes in figure.axes
        for h, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, fontsize="small")
    return figure
