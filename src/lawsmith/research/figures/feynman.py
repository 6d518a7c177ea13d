"""Figures on all the Feynman laws: the paper's 7 and 8, and solution rate against CPU time."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lawsmith.research.benchmark.summary import published, rate_by_trial, worst_113
from lawsmith.research.figures import style
from lawsmith.research.figures.style import Bar

_NEEDED = "clean fits of Feynman laws"
_PAPER = "Published: Ranasinghe et al. (2024), on their 113 laws."
_WORST = (
    "The paper does not name its 113 of SRBench's 116, so three laws that a method got right are "
    "left out of its worst 113."
)


def solution_rate(summary: pd.DataFrame) -> Figure:
    title = "Figure 7. Feynman laws recovered without noise"
    fits = _clean(summary)
    if fits.empty:
        return style.nothing_to_draw(title, _NEEDED)
    bars = _measured(summary, fits, "srbench", "srbench") + _measured(
        summary, fits, "exact", "exact", False
    )
    caption = f"Measured: {style.counts(fits)}; median and range over trials. {_PAPER} {_WORST}"
    return style.bar_chart(title, caption, "Solution rate (%)", bars + _published(0))


def accuracy(summary: pd.DataFrame) -> Figure:
    title = "Figure 8. Feynman laws predicted with test R² > 0.99, without noise"
    fits = _clean(summary)
    if fits.empty:
        return style.nothing_to_draw(title, _NEEDED)
    bars = _measured(
        summary, fits.assign(accurate=fits["r2_test"] > 0.99), "accurate", "R² > 0.99", False
    )
    caption = f"Measured: {style.counts(fits)}; median and range over trials. {_PAPER}"
    return style.bar_chart(title, caption, "Share of laws (%)", bars + _published(1))


def against_time(summary: pd.DataFrame) -> Figure:
    title = "Feynman laws recovered exactly, by the CPU time of the fit"
    fits = _clean(summary)
    if fits["seconds"].isna().all():
        return style.nothing_to_draw(title, _NEEDED)
    caption = (
        f"Measured: {style.counts(fits)}, without noise; trials pooled. A fit counts from "
        "the moment that it ended, so a method that uses up its time limit rises only there."
    )
    figure, axes = style.canvas(title, caption)
    seconds = np.geomspace(
        max(fits["seconds"].min(), 1e-3) / 2, fits["seconds"].max() * 2 + 1e-3, 400
    )
    for method, own in fits.groupby("method", sort=False):
        solved = np.sort(own["seconds"][own["exact"]])
        rates = 100 * np.searchsorted(solved, seconds, side="right") / len(own)
        label = f"{method}: {rates[-1]:.1f}%"
        axes.step(seconds, rates, color=style.colours(summary)[str(method)], label=label)
    axes.set(xscale="log", ylim=(0, 100), xlabel="CPU seconds", ylabel="Solution rate (%)")
    axes.grid()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _clean(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.query("noise == 0 and suite == 'feynman'")


def _measured(
    summary: pd.DataFrame, fits: pd.DataFrame, verdict: str, name: str, on_113: bool = True
) -> list[Bar]:
    bars = []
    for method, own in fits.groupby("method", sort=False):
        rates = worst_113(own, verdict) if on_113 else None
        laws = f"all {own['dataset'].nunique()}" if rates is None else "worst 113"
        rates = rate_by_trial(own, verdict) if rates is None else 100 * rates / 113
        colour = style.colours(summary)[str(method)]
        bars.append(Bar(f"{method}, {name}, {laws} (measured)", rates, colour))
    return bars


def _published(column: int) -> list[Bar]:
    entries = published()["paper_113"].items()
    named = ((name.replace("GINN-LP", "GINN-LP [Adam]"), rates) for name, rates in entries)
    return [Bar(f"{name} (published)", pd.Series([r[column]])) for name, r in named if r[column:]]
