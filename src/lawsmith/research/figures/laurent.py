"""The paper's figures on Laurent polynomials: 4, 5a, 5b, 10 and 11."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lawsmith.research.benchmark.summary import (
    COMPLEXITY_EDGES,
    COMPLEXITY_LABELS,
    feynman_laurent,
    published,
    rate_by_trial,
)
from lawsmith.research.figures import style
from lawsmith.research.figures.style import Bar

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
    rates["GINN-LP [Adam]"] = published()["paper"]["laurent_rate"]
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
    return _lines(
        title,
        summary,
        fits.assign(position=fits["noise"].map(levels.index)),
        [f"{level:g}" for level in levels],
        "Noise, as a share of the target's RMS",
        "by_noise",
        [levels.index(level) for level in their_levels],
    )


def against_complexity(summary: pd.DataFrame) -> Figure:
    title = "Figure 5b. Laurent laws recovered without noise, by complexity"
    fits = feynman_laurent(summary).query("noise == 0")
    if fits.empty:
        return style.nothing_to_draw(title, "clean fits of Feynman's Laurent laws")
    fits = fits.assign(position=pd.cut(fits["truth_complexity"], COMPLEXITY_EDGES, labels=False))
    sizes = fits.groupby("position")["dataset"].nunique()
    labels = [f"{label}\nn = {sizes.get(k, 0)}" for k, label in enumerate(COMPLEXITY_LABELS)]
    axis = "Operators, constants and features in the true law"
    return _lines(title, summary, fits, labels, axis, "by_complexity", range(len(labels)))


def confusion(summary: pd.DataFrame) -> Figure:
    title = "Figure 10. Is the law a Laurent polynomial?"
    fits = summary.query("noise == 0 and suite == 'feynman'")
    judges = fits.dropna(subset="is_laurent")["method"]
    if judges.empty:
        return style.nothing_to_draw(title, "clean GINN-LP fits of Feynman laws")
    fits, methods = fits[fits["method"].isin(judges)], judges.unique()
    others = published()["paper"]["other_laws"]
    caption = (
        f"Measured without noise: {style.counts(fits)}; trials pooled. Published (Ranasinghe et "
        f"al., 2024): the Adam recipe calls none of {others} other laws Laurent."
    )
    figure, first = style.canvas(title, caption, 4)
    first.remove()
    for method, axes in zip(
        methods, figure.subplots(1, len(methods), squeeze=False)[0], strict=True
    ):
        own = fits[fits["method"] == method]
        said = {"Laurent": own["is_laurent"].eq(True), "not Laurent": own["is_laurent"].eq(False)}
        said |= {"no fit": own["is_laurent"].isna()} if own["is_laurent"].isna().any() else {}
        truths = own["truth_is_laurent"], ~own["truth_is_laurent"]
        cells = np.array([[(truth & call).sum() for call in said.values()] for truth in truths])
        axes.imshow(cells, cmap="Blues", vmin=0, vmax=2 * cells.max(), aspect="auto")
        for (row, column), count in np.ndenumerate(cells):
            axes.text(column, row, str(count), ha="center", va="center", size=20)
        axes.set_xticks(range(len(said)), list(said))
        axes.set_yticks([0, 1], ["Laurent", "not Laurent"], rotation=90, va="center")
        axes.set(xlabel=f"{method} says", ylabel="The true law is")
    return figure


def noisy_accuracy(summary: pd.DataFrame) -> Figure:
    title = "Figure 11. Laurent laws predicted accurately at noise 0.1"
    fits = feynman_laurent(summary).query("noise == 0.1")
    if fits.empty:
        return style.nothing_to_draw(title, "fits of Feynman's Laurent laws at noise 0.1")
    bars = [
        Bar(
            f"{method}, R² > {threshold} (measured)",
            rate_by_trial(own.assign(accurate=own["r2_test"] > threshold), "accurate"),
            style.colours(summary)[str(method)],
        )
        for method, own in fits.groupby("method", sort=False)
        for threshold in (0.99, 0.999)
    ]
    rates = {f"{name}, R² > 0.999": rate for name, rate in published()["noisy_accuracy"].items()}
    rates["GINN-LP [Adam], R² > 0.99"] = published()["paper"]["noisy_accuracy"]
    bars += [Bar(f"{name} (published)", pd.Series([rate])) for name, rate in rates.items()]
    caption = (
        f"Measured: {style.counts(fits)}; median and range over trials, on clean test rows. "
        "Published: Ranasinghe et al. (2024) for GINN-LP. For the others the nearest published "
        "measure is R² > 0.999, from SRBench (La Cava et al., 2021)."
    )
    return style.bar_chart(title, caption, "Share of laws (%)", bars)


def _lines(
    title: str,
    summary: pd.DataFrame,
    fits: pd.DataFrame,
    ticks: list[str],
    axis: str,
    their_series: str,
    their_positions: Sequence[int],
) -> Figure:
    caption = f"Measured: {style.counts(fits)}. {_SRBENCH}"
    peers = published()["laurent"].items()
    theirs = {name: (their_positions, entry[their_series]) for name, entry in peers}
    return style.rate_lines(title, caption, fits, ticks, axis, theirs, style.colours(summary))
