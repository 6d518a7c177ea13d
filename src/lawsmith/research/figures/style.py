"""One look for every figure: our results are solid and coloured, published ones hollow."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from lawsmith.style import OUR_COLOURS

# These keep their colours from figure to figure. Other methods take those that are left.
STANDARD_METHODS = (
    "ginnlp", "ginnlp_adam", "ensemble", "ensemble_adam", "nested", "pursuit", "operon", "gplearn",
)  # fmt: skip
MARKERS = "oXP*hd8p"
SOLVERS = {"lm": "LM", "adam": "Adam"}
CAPTION_LETTERS_PER_INCH = 16
PUBLISHED_COLOUR = "0.35"
PUBLISHED_MARKERS = "s^Dv<>"


@dataclass(frozen=True)
class Bar:
    label: str
    rates: pd.Series  # Percentages, one for each trial.
    colour: str | None = None  # None for a published value.


def colours(summary: pd.DataFrame) -> dict[str, str]:
    names = {label: label.split()[0] for label in summary["method"].unique()}  # Less the solver.
    standard = dict(zip(STANDARD_METHODS, OUR_COLOURS, strict=True))
    unused = [colour for name, colour in standard.items() if name not in names.values()]
    spare = cycle(unused or OUR_COLOURS)
    return {label: standard.get(name) or next(spare) for label, name in names.items()}


def with_solvers_named(fits: pd.DataFrame) -> pd.DataFrame:
    solvers = fits["solver"].map(lambda name: f" [{SOLVERS[name]}]" if name in SOLVERS else "")
    return fits.assign(method=fits["method"] + solvers)


def with_time_limits(labels: pd.Series, seconds: Mapping[str, float]) -> pd.Series:
    """What a method with a time limit achieves says little without that limit."""

    def stated(label: str) -> str:
        limit = seconds.get(label.split()[0])
        return f"{label} [{limit:g} s a fit]" if limit else label

    return labels.map(stated)


def mark_partial(figure: Figure, lacking: str) -> None:
    title = f"{figure.get_suptitle()}\nPARTIAL RUN: {lacking}"
    figure.suptitle(title, x=0.01, ha="left", weight="bold", color="#A03000")


def canvas(title: str, caption: str, height: float = 4.6, width: float = 8) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    caption = textwrap.fill(caption, int(CAPTION_LETTERS_PER_INCH * width))
    figure.suptitle(title, x=0.01, ha="left", weight="bold")
    figure.supxlabel(caption, x=0.01, ha="left", size=8, color="0.3")
    return figure, figure.subplots()


def nothing_to_draw(title: str, needed: str) -> Figure:
    figure, axes = canvas(title, "")
    axes.set_axis_off()
    axes.text(0.5, 0.5, f"This run has no {needed}.", ha="center")
    return figure


def counts(fits: pd.DataFrame) -> str:
    """What a figure rests on, for its caption."""
    laws, trials = fits["dataset"].nunique(), fits["trial"].nunique()
    rows = fits["train_rows"].max()
    size = f", {'up to ' * (fits['train_rows'].nunique() > 1)}{rows:,.0f} training rows"
    return (
        f"{laws} law{'s' * (laws > 1)}, {trials} trial{'s' * (trials > 1)}{size * pd.notna(rows)}"
    )


def bar_chart(title: str, caption: str, measure: str, bars: list[Bar]) -> Figure:
    """Medians, best on top, with whiskers from the worst trial to the best."""
    figure, axes = canvas(title, caption, height=1.8 + 0.32 * len(bars))
    bars = sorted(bars, key=lambda bar: bar.rates.median())
    for position, bar in enumerate(bars):
        low, middle, high = bar.rates.quantile([0, 0.5, 1])
        look: Any = {"color": "white", "edgecolor": PUBLISHED_COLOUR, "hatch": "///"}
        axes.barh(position, middle, 0.65, **({"color": bar.colour} if bar.colour else look))
        if high > low:
            outline = withStroke(linewidth=3.5, foreground="white")  # For a dark bar.
            axes.hlines(position, low, high, color="black", path_effects=[outline])
        axes.text(high + 1, position, f"{middle:.1f}", va="center")
    axes.set_yticks(range(len(bars)), [bar.label for bar in bars])
    axes.set(xlim=(0, 108), xlabel=measure)
    axes.grid(axis="x")
    return figure


def rate_lines(
    title: str,
    caption: str,
    fits: pd.DataFrame,
    ticks: Sequence[str],
    axis: str,
    theirs: Mapping[str, tuple[Sequence[int], Sequence[float]]] | None = None,
    colour_of: Mapping[str, str] | None = None,
) -> Figure:
    """Solution rates along the fits' `position`: by our check, and by SRBench's beside it."""
    caption += (
        " Lines are means over trials, with their range shaded. Recovered is exact without noise "
        "and form with it; the Adam recipe rounds its constants, so it is often not exact."
    )
    figure, first = canvas(title, caption, width=11)
    first.remove()
    panels = figure.subplots(1, 2, sharey=True)
    for axes, verdict in zip(panels, ("recovered", "srbench"), strict=True):
        for rank, (method, own) in enumerate(fits.groupby("method", sort=False)):
            colour = (colour_of or colours(fits))[str(method)]
            trials = 100 * own.groupby(["position", "trial"])[verdict].mean().unstack()
            look: Any = {"marker": MARKERS[rank % len(MARKERS)], "markersize": max(10 - rank, 5)}
            axes.plot(trials.mean(axis=1), color=colour, label=f"{method} (measured)", **look)
            low, high = trials.min(axis=1), trials.max(axis=1)
            axes.fill_between(trials.index, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set(ylim=(-3, 104), xlabel=axis)
        axes.set_title("Recovered" if verdict == "recovered" else "By SRBench's rule", size=10)
        axes.grid(axis="y")
    hollow: Any = {"color": PUBLISHED_COLOUR, "markerfacecolor": "white", "linewidth": 0.9}
    for (name, line), marker in zip((theirs or {}).items(), PUBLISHED_MARKERS, strict=False):
        panels[1].plot(*line, f"{marker}--", label=f"{name} (published)", **hollow)
    panels[0].set_ylabel("Solution rate (%)")
    panels[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
