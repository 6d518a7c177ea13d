"""One look for every figure: our results are solid and coloured, published ones hollow."""

import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "font.size": 10,
    "grid.color": "0.9",
    "legend.frameon": False,
    "savefig.dpi": 160,
}
# Okabe and Ito's palette, which stays distinct under colour blindness.
OUR_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
PUBLISHED_COLOUR = "0.35"
PUBLISHED_MARKERS = "s^Dv<>"


@dataclass(frozen=True)
class Bar:
    label: str
    rates: pd.Series  # Percentages, one for each trial.
    colour: str | None = None  # None for a published value.


def colours(summary: pd.DataFrame) -> dict[str, str]:
    methods = summary["method"].unique()
    return {method: OUR_COLOURS[k % len(OUR_COLOURS)] for k, method in enumerate(methods)}


def canvas(title: str, caption: str, height: float = 4.6) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", weight="bold")
    figure.supxlabel(textwrap.fill(caption, 128), x=0.01, ha="left", size=8, color="0.3")
    return figure, figure.subplots()


def nothing_to_draw(title: str, needed: str) -> Figure:
    figure, axes = canvas(title, "")
    axes.set_axis_off()
    axes.text(0.5, 0.5, f"This run has no {needed}.", ha="center")
    return figure


def counts(fits: pd.DataFrame) -> str:
    """What a figure rests on, for its caption."""
    laws, trials, rows = (
        fits["dataset"].nunique(),
        fits["trial"].nunique(),
        fits["train_rows"].max(),
    )
    return (
        f"{laws} law{'s' * (laws > 1)}, {trials} trial{'s' * (trials > 1)}, {rows:,} training rows"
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
            axes.hlines(position, low, high, color="black")
        axes.text(high + 1, position, f"{middle:.1f}", va="center")
    axes.set_yticks(range(len(bars)), [bar.label for bar in bars])
    axes.set(xlim=(0, 108), xlabel=measure)
    axes.grid(axis="x")
    return figure
