"""Symbolic Pursuit's figures: the supplement's 1 and 2, fidelity, and the linear functions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lawsmith.research.benchmark.summary import published
from lawsmith.research.figures import style
from lawsmith.research.figures.style import PUBLISHED_COLOUR
from lawsmith.style import OUR_COLOURS

FEATURES_SHOWN = 15
SMALLEST_ERROR = 1e-12  # The axis ends here; what lies below is rounding.


def importances(table: pd.DataFrame) -> Figure:
    """For the wine MLP, as in the supplement, or else for the first black box."""
    choices = table[table["table"] == "wine"] if (table["table"] == "wine").any() else table
    name, kind = choices.iloc[0][["table", "black_box"]]
    own = table[(table["table"] == name) & (table["black_box"] == kind)]
    own = own.loc[own["pursuit"].abs().sort_values().index[-FEATURES_SHOWN:]]
    series = {"pursuit": "Symbolic Pursuit", "lime": "LIME", "slope": "The black box's slope"}
    has_lime = own["lime"].notna().any()
    caption = f"Measured: the {kind} on {name}, at the first held-out row of one split. " + (
        "LIME has continuous features, so its weights are slopes over a wide neighbourhood."
        if has_lime
        else "LIME was not run; config/paper.yaml runs it."
    )
    title = "Pursuit figure 1. Feature importances at one point"
    figure, axes = style.canvas(title, caption, 2 + 0.36 * len(own))
    shown = [column for column in series if has_lime or column != "lime"]
    for k, column in enumerate(shown):
        places = np.arange(len(own)) - 0.8 * (k + 0.5) / len(shown) + 0.4
        colour = OUR_COLOURS[list(series).index(column)]
        axes.barh(places, own[column], 0.8 / len(shown), color=colour, label=series[column])
    axes.set_yticks(range(len(own)), own["feature"], parse_math=False)
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.set_xlabel("Change in the prediction for one standard deviation")
    axes.grid(axis="x")
    axes.legend(loc="lower right")
    return figure


def loss_surface(table: pd.DataFrame) -> Figure:
    caption = (
        "The loss of G(b | x) as a model of exp(−x) on (0, 1). It is infinite from b = −1/2 down, "
        "where quadrature still returns a number, and already too small a one just above."
    )
    figure, axes = style.canvas("Pursuit figure 2. The loss surface", caption)
    axes.axvspan(table["b"].min() - 0.02, -0.5, color="0.92", label="The loss diverges")
    axes.plot(table["b"], table["closed_form"], color=OUR_COLOURS[0], label="Closed form")
    axes.plot(table["b"], table["mpmath"], "x", color=OUR_COLOURS[1], ms=5, label="mpmath")
    axes.set_yscale("asinh", linear_width=0.1)
    axes.set(xlabel="b", ylabel="Loss (logarithmic above 0.1)", ylim=(-0.01, None))
    axes.legend()
    return figure


def fidelity(table: pd.DataFrame) -> Figure:
    splits = table["split"].nunique()
    caption = (
        f"Measured: R² against the black box on held-out real rows; {splits} "
        f"split{'s' * (splits > 1)}, with a mark for each. Further right is better."
    )
    groups = list(table.groupby(["table", "black_box"], sort=False))[::-1]
    figure, axes = style.canvas("Fidelity of Symbolic Pursuit", caption, 2 + 0.3 * len(groups))
    places = {key: place for place, (key, _) in enumerate(groups)}
    rows = [places[key] for key in zip(table["table"], table["black_box"], strict=True)]
    for column, label, marker, colour in (
        ("fidelity_r2", "Symbolic Pursuit", "o", OUR_COLOURS[0]),
        ("linear_fidelity_r2", "Linear surrogate", "x", OUR_COLOURS[1]),
    ):
        unexplained = (1 - table[column]).clip(lower=1e-5)
        axes.plot(unexplained, rows, marker, color=colour, alpha=0.7, label=label)
    labels = [f"{n}, {kind} (terms: {own['terms'].median():g})" for (n, kind), own in groups]
    axes.set_yticks(range(len(groups)), labels)
    axes.set(xscale="log", xlabel="Fidelity R²")
    axes.set_xticks([1, 0.1, 0.01, 1e-3, 1e-4], ["0", "0.9", "0.99", "0.999", "0.9999"])
    axes.minorticks_off()
    axes.invert_xaxis()
    axes.grid()
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def linear_functions(table: pd.DataFrame) -> Figure:
    caption = (
        f"Measured: {table['function'].nunique()} random linear functions of three inputs; the "
        "mean squared distance between unit vectors. An error below the axis is drawn as a stub. "
        "Published: Crabbé et al. (2020)."
    )
    ours = table.groupby("explainer", sort=False)["squared_error"].mean()
    bars = [(f"{name} (measured)", error, OUR_COLOURS[0]) for name, error in ours.items()]
    bars += [(f"{name} (published)", e, "") for name, e in published()["importance"].items()]
    title = "Importances of a linear black box"
    figure, axes = style.canvas(title, caption, 1.8 + 0.32 * len(bars))
    bars.sort(key=lambda bar: -bar[1])
    for place, (_, error, colour) in enumerate(bars):
        end = max(error, 2 * SMALLEST_ERROR)
        edge, hatch = (None, None) if colour else (PUBLISHED_COLOUR, "///")
        axes.barh(place, end, 0.65, color=colour or "white", edgecolor=edge, hatch=hatch)
        axes.text(1.3 * end, place, f"{error:.2g}", va="center")
    axes.set_yticks(range(len(bars)), [bar[0] for bar in bars])
    axes.set(xscale="log", xlim=(SMALLEST_ERROR, 30), xlabel="Error of the importance vector")
    return figure
