"""The report's pictures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawsmith.arrays import Vector
from lawsmith.expression.formula import values
from lawsmith.expression.names import printable
from lawsmith.fitting.data import Data
from lawsmith.law.column import Column
from lawsmith.law.description import shown
from lawsmith.law.law import Law
from lawsmith.models.form import solved_for
from lawsmith.report.style import OUR_COLOURS

DATA, FIT = OUR_COLOURS[:2]
RIVAL, ASIDE, RIVAL_STYLES = "#333333", "#b2182b", ("--", ":", "-.")
ROWS_PER_BIN, NAMED_ROWS = 15, 10
FEW_ROWS = 2  # A group with no more is drawn over the range of all groups.
SHOWN_ROWS, RESIDUAL_PANELS = 3000, 6
LOG_SPAN = 100  # Positive values that span this factor get a logarithmic axis.
KINDS = {"simpler": "v", "chosen": "*", "rival": "D", "richer": "^"}


def data_and_fit(law: Law, rows: Data) -> Figure:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    draw_fit(axes := figure.subplots(), law, rows)
    axes.legend()
    return figure


def draw_fit(axes: Axes, law: Law, rows: Data) -> None:
    """With one feature the fit is a curve; otherwise it is an axis."""
    if single := only_column(law):
        x, name = rows.columns[single.symbol], single.title
        grid = grid_over(
            x if np.ptp(x) and len(x) > FEW_ROWS else np.array([single.low, single.high])
        )
        band = law.predict_interval({single.name: grid})
        axes.plot(grid, band["predicted"], color=FIT, label="Fit", zorder=3)
        if law.verdict != "exact":
            label = (
                f"95% interval for {'the chance' if law.noise.kind == 'binomial' else 'a new row'}"
            )
            axes.fill_between(
                grid, band.lower, band.upper, color=FIT, alpha=0.18, lw=0, label=label
            )
        numbers = {each.formula: each.number for each in law.alternatives}
        for rival, style in zip(law.rivals, RIVAL_STYLES, strict=False):
            k, curve = numbers[rival], values(rival, {single.symbol: grid}, len(grid))
            axes.plot(grid, curve, style, color=RIVAL, linewidth=1, label=f"Rival {k}")
    else:
        x, name = fitted_values(law, rows), f"Fitted {law.target.name}"
        axes.plot(*[[x.min(), x.max()]] * 2, color=FIT, label="Perfect agreement", zorder=3)
    down = 1 / rows.weights if rows.noise == "sigma" else None
    across = rows.input_sigmas.get(law.features.index(single)) if single else None
    if down is not None or across is not None:
        axes.errorbar(x, rows.y, down, across, fmt="none", color=DATA, linewidth=0.8)
    target = law.target.title + f" / {law.noise.trials}" * bool(law.noise.trials)
    _points(axes, x, rows.y, name, target, _set_aside(law, rows))
    if law.noise.kind == "binomial" and not law.noise.trials and len(x) >= 2 * ROWS_PER_BIN:
        edges = np.quantile(x, np.linspace(0, 1, min(len(x) // ROWS_PER_BIN, 20), endpoint=False))
        bins = np.digitize(x, edges)
        means = [[column[bins == k].mean() for k in np.unique(bins)] for column in (x, rows.y)]
        axes.plot(*means, "s", color=RIVAL, markersize=4, label="Share among near rows", zorder=4)
    if is_wide(x) and is_wide(rows.y):
        axes.set_yscale("log")
    elif not single:
        axes.set_xscale("linear")
    # A pole between two rows would otherwise flatten the data.
    forward, back = (np.log, np.exp) if axes.get_yscale() == "log" else (np.asarray, np.asarray)
    low, high = forward([rows.y.min(), rows.y.max()])
    if high > low:
        axes.set_ylim(*back([low - 0.1 * (high - low), high + 0.1 * (high - low)]))


def terms(law: Law, rows: Data) -> Figure:
    """Each term of a curve on its own."""
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes, column = figure.subplots(), law.used[0]
    grid = grid_over(x := rows.columns[column.symbol])
    _points(axes, x, rows.y, column.title, law.target.title, _set_aside(law, rows))
    for k, part in enumerate(law.formula.parts):
        text = printable(shown(law, part))
        label = text if len(text) <= 90 else f"Term {k + 1}"
        axes.plot(
            grid, values(part, {column.symbol: grid}, len(grid)), color=f"C{k + 1}", label=label
        )
    legend = figure.legend(loc="outside lower center", fontsize="small")
    for text_box in legend.get_texts():
        text_box.set_parse_math(False)
    return figure


def has_terms(law: Law) -> bool:
    varying = sum(bool(part.names) for part in law.formula.parts)
    return (
        not law.groups
        and only_column(law) in law.used
        and law.formula.kind == "sum"
        and varying > 1
    )


def residuals(law: Law, rows: Data) -> Figure:
    fitted = fitted_values(law, rows)
    misses, label = rows.y - fitted, "Residual"
    if law.noise.kind == "sigma" and not rows.input_sigmas:
        misses, label = misses * rows.weights, "Residual / σ"
    elif law.noise.kind == "relative":
        sizes = np.hypot(fitted, law.noise.floor)
        misses, label = 100 * misses / np.where(sizes > 0, sizes, np.inf), "Residual (%)"
    elif law.noise.kind == "lognormal":
        misses, label = np.log(rows.y / fitted), "ln(data / fit)"
    elif law.noise.kind not in ("absolute", "sigma"):
        misses, label = misses * rows.weights / law.noise.of(fitted), "Residual / σ"
    columns = [*law.used, *(column for column in law.features if column not in law.used)]
    panels = [(f"Fitted {law.target.name}", fitted)]
    panels += [(column.title, rows.columns[column.symbol]) for column in columns]
    panels = panels[:RESIDUAL_PANELS]
    across = 3 if len(panels) in (3, 5, 6) else 2
    down = -(-len(panels) // across)
    figure = Figure(figsize=(7.5, 2.6 * down), layout="constrained")
    first = None
    for k, (name, x) in enumerate(panels):
        axes = figure.add_subplot(down, across, k + 1, sharey=first)
        axes.axhline(0, color=FIT, linewidth=1)
        _points(axes, x, misses, name, label * (k % across == 0), _set_aside(law, rows))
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


def fitted_values(law: Law, rows: Data) -> Vector:
    own = {word: each[rows.groups.codes] for word, each in law.by_group.items() if rows.groups}
    if (subjects := law.subjects) and rows.subjects:
        places = np.array([*map(subjects.known.code, rows.subjects.labels)])[rows.subjects.codes]
        effects = zip(subjects.words, subjects.effects[places].T, strict=True)
        own |= {word: (law.free | own)[word] + effect for word, effect in effects}
    formula = (
        solved_for(law.left_side, law.target.symbol, law.right_side) if subjects else law.formula
    )
    return law.noise.within_range(values(formula, rows.columns | law.free | own, len(rows.y)))


def only_column(law: Law) -> Column | None:
    return next(
        (own[0] for own in (law.used, law.features) if len(own) == 1 and not own[0].level), None
    )


def grid_over(x: Vector) -> Vector:
    return (np.geomspace if is_wide(x) else np.linspace)(x.min(), x.max(), 800)


def _set_aside(law: Law, rows: Data) -> dict[int, int]:
    """The line of each row that was set aside, by its position."""
    if rows.lines is None:
        return {}
    # Of replicates on one line, it is the furthest from the fit.
    own = np.flatnonzero(np.isin(rows.lines, law.outliers))
    own = own[np.argsort(np.abs(rows.y - fitted_values(law, rows))[own])]
    return {
        int(k): line for line, k in dict(zip(rows.lines[own].tolist(), own, strict=True)).items()
    }


def is_wide(column: Vector) -> bool:
    return bool(column.min() > 0 and np.median(column) < 0.15 * column.max()) and bool(
        column.max() > LOG_SPAN * column.min()
    )


def _points(
    axes: Axes, x: Vector, y: Vector, x_label: str, y_label: str, aside: dict[int, int]
) -> None:
    size, alpha = (5, 0.9) if len(x) < 200 else (2.5, 0.5)
    kept = np.delete(x, list(aside)), np.delete(y, list(aside))
    axes.plot(*kept, "o", color=DATA, markersize=size, alpha=alpha, markeredgewidth=0, label="Data")
    if aside:
        axes.plot(x[list(aside)], y[list(aside)], "x", color=ASIDE, markersize=7, label="Set aside")
    for k, line in aside.items() if len(aside) <= NAMED_ROWS and y_label else ():
        axes.annotate(
            f"line {line}",
            (x[k], y[k]),
            (5, -3),
            textcoords="offset points",
            color=ASIDE,
            size="small",
        )
    axes.set_xlabel(printable(x_label)[:60], parse_math=False)
    axes.set_ylabel(printable(y_label)[:40], parse_math=False)
    if is_wide(x):
        axes.set_xscale("log")
