"""The paper's figures on Laurent polynomials: 4, 5a, 5b and 10."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from lawsmith.benchmark.summary import (
    COMPLEXITY_EDGES,
    COMPLEXITY_LABELS,
    feynman_laurent,
    published,
    rate_by_trial,
)
from lawsmith.figures import style
from lawsmith.figures.style import Bar

_SRBENCH = "Published: SRBench's results on the 48 laws (La Cava et al., 2021), by its rule."


def solution_rate(summary: pd.DataFrame) -> Figure:
    title = "Figure 4. Laurent laws recovered without noise"
    fits = feynman_laurent(summary).query("noise == 0")
    if fits.empty:
        return style.nothing_to_draw(title, "clean fits of Feynman's Laurent laws")
    bars = [
        Bar(f"{method}, {verdict} (measured)", rate_by_trial(own, verdict), colour)
        for method, colour in style.colours(summary).items()
        if not (own := fits[fits["method"] == method]).empty
        for verdict in ("srbench", "exact")
    ]
    rates = {name: entry["by_noise"][0] for name, entry in published()["laurent"].items()}
    rates["GINN-LP"] = published()["paper"]["laurent_rate"]
    bars += [Bar(f"{name} (published)", pd.Series([rate])) for name, rate in rates.items()]
    caption = (
        f"Measured: {style.counts(fits)}; median and range over trials. {_SRBENCH} "
        "GINN-LP's value is its paper's (Ranasinghe et al., 2024)."
    )
    return style.bar_chart(title, caption, "Solution rate (%)", bars)


def against_noise(summary: pd.DataFrame) -> Figure:
    title = "Figure 5a. Laurent laws recovered under noise"
    fits = feynman_laurent(summary)
    if fits.empty:
        return style.nothing_to_draw(title, "fits of Feynman's Laurent laws")
    their_levels = published()["noise"]
    levels = sorted({*fits["noise"], *their_levels})
    figure = _lines(
        title,
        summary,
        fits.assign(position=fits["noise"].map(levels.index)),
        [f"{level:g}" for level in levels],
        "by_noise",
        [levels.index(level) for level in their_levels],
    )
    figure.axes[0].set_xlabel("Noise, as a share of the target's RMS")
    return figure


def against_complexity(summary: pd.DataFrame) -> Figure:
    title = "Figure 5b. Laurent laws recovered without noise, by complexity"
    fits = feynman_laurent(summary).query("noise == 0")
    if fits.empty:
        return style.nothing_to_draw(title, "clean fits of Feynman's Laurent laws")
    fits = fits.assign(position=pd.cut(fits["truth_complexity"], COMPLEXITY_EDGES, labels=False))
    sizes = fits.groupby("position")["dataset"].nunique()
    labels = [f"{label}\nn = {sizes.get(k, 0)}" for k, label in enumerate(COMPLEXITY_LABELS)]
    figure = _lines(title, summary, fits, labels, "by_complexity", range(len(labels)))
    figure.axes[0].set_xlabel("Operators, constants and features in the true law")
    return figure


def confusion(summary: pd.DataFrame) -> Figure:
    title = "Figure 10. Is the law a Laurent polynomial?"
    fits = summary.query("noise == 0 and suite == 'feynman'")
    judges = fits.dropna(subset="is_laurent")["method"]
    if judges.empty:
        return style.nothing_to_draw(title, "clean GINN-LP fits of Feynman laws")
    fits = fits[fits["method"] == judges.iloc[0]]
    truth, called = fits["truth_is_laurent"], fits["is_laurent"].eq(True)
    cells = [
        [int(((truth == a) & (called == b)).sum()) for b in (True, False)] for a in (True, False)
    ]
    others = published()["paper"]["other_laws"]
    notes = [["", ""], [f"published: 0 of {others}", f"published: {others} of {others}"]]
    caption = (
        f"Measured: fits by {judges.iloc[0]} without noise; {style.counts(fits)}. Published: "
        "Ranasinghe et al. (2024), whose text gives the lower row only."
    )
    figure, axes = style.canvas(title, caption)
    axes.imshow(cells, cmap="Blues", vmin=0, vmax=2 * max(map(max, cells)), aspect="auto")
    for row in range(2):
        for column in range(2):
            axes.text(column, row, str(cells[row][column]), ha="center", size=20)
            axes.text(column, row + 0.2, notes[row][column], ha="center", style="italic")
    axes.set_xticks([0, 1], ["Laurent", "not Laurent"])
    axes.set_yticks([0, 1], ["Laurent", "not Laurent"])
    axes.set(xlabel="The fit says", ylabel="The true law is")
    return figure


def _lines(
    title: str,
    summary: pd.DataFrame,
    fits: pd.DataFrame,
    labels: list[str],
    their_series: str,
    their_positions: Sequence[int],
) -> Figure:
    caption = (
        f"Measured: {style.counts(fits)}; mean over trials, with their range shaded. "
        f"Recovered is exact without noise and form with it. {_SRBENCH}"
    )
    figure, axes = style.canvas(title, caption)
    for rank, (method, own) in enumerate(fits.groupby("method", sort=False)):
        size = max(11 - 4 * rank, 4)  # Methods often coincide at 100%.
        colour = style.colours(summary)[str(method)]
        for verdict, line in (("recovered", "o-"), ("srbench", "x:")):
            trials = 100 * own.groupby(["position", "trial"])[verdict].mean().unstack()
            label = f"{method}, {verdict} (measured)"
            axes.plot(trials.mean(axis=1), line, color=colour, label=label, markersize=size)
            low, high = trials.min(axis=1), trials.max(axis=1)
            axes.fill_between(trials.index, low, high, color=colour, alpha=0.12, linewidth=0)
    peers = published()["laurent"].items()
    for (name, entry), marker in zip(peers, style.PUBLISHED_MARKERS, strict=False):
        axes.plot(
            their_positions,
            entry[their_series],
            f"{marker}--",
            color=style.PUBLISHED_COLOUR,
            markerfacecolor="white",
            linewidth=0.9,
            label=f"{name} (published)",
        )
    axes.set_xticks(range(len(labels)), labels)
    axes.set(ylim=(-3, 104), ylabel="Solution rate (%)")
    axes.grid(axis="y")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
