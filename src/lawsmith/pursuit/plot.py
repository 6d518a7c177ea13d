"""Each term's curve, beside its direction."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from lawsmith.arrays import Vector
from lawsmith.pursuit.terms import Term, values_at

COLOUR = "#0072B2"
FEATURES_SHOWN = 12


def plot_terms(terms: Sequence[Term], variables: Sequence[str], spreads: Vector) -> Figure:
    """`spreads` are the features' standard deviations, which make their slopes comparable."""
    row_height = max(1.7, 0.5 + 0.17 * min(len(spreads), FEATURES_SHOWN))
    figure = Figure(figsize=(8, 0.4 + row_height * max(len(terms), 1)), layout="constrained")
    if not terms:
        figure.text(0.5, 0.5, "The formula is a constant.", ha="center")
        return figure
    rows = figure.subplots(len(terms), 2, squeeze=False)
    for term, variable, (curve, bars) in zip(terms, variables, rows, strict=True):
        z = np.linspace(term._seen[0], term._seen[-1], 200)
        values = values_at(term, z)
        curve.plot(z, values - values.mean(), color=COLOUR)
        curve.plot(term._seen, [0.03] * 101, "|", c="0.5", transform=curve.get_xaxis_transform())
        order = "" if term.name != "meijerg" else f" {term.family}"
        curve.set_title(f"{term.name}{order}", loc="left", size=10, weight="bold")
        curve.set(xlabel=f"{variable} (ticks: percentiles of the points)", ylabel="Term, centred")
        effects = term.direction * spreads
        effects = effects[effects.abs().rank(ascending=False, method="first") <= FEATURES_SHOWN]
        bars.barh(range(len(effects)), effects, color=COLOUR)
        bars.set_yticks(range(len(effects)), effects.index, size=8, parse_math=False)
        bars.invert_yaxis()
        bars.axvline(0, color="0.3", linewidth=0.8)
        bars.set_xlabel(f"Change in {variable} per standard deviation")
        for axes in (curve, bars):
            axes.spines[["top", "right"]].set_visible(False)
    return figure
