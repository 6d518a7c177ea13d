"""The figure jobs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from lawsmith.research.benchmark.catalogue import suites
from lawsmith.research.benchmark.ensembling import ensembling_table
from lawsmith.research.benchmark.srbench_results import read_srbench
from lawsmith.research.benchmark.summary import headline_table, read_summary
from lawsmith.research.figures import (
    ensembling,
    experiments,
    feynman,
    laurent,
    pursuit,
    search_space,
    style,
)
from lawsmith.research.pipeline.damage import sealed
from lawsmith.research.pipeline.files import write_frame
from lawsmith.research.pipeline.partial import gather, gather_study, read_study
from lawsmith.style import STYLE

FIGURES = {
    "figure_4_solution_rate": laurent.solution_rate,
    "figure_5a_noise": laurent.against_noise,
    "figure_5b_complexity": laurent.against_complexity,
    "figure_7_solution_rate": feynman.solution_rate,
    "figure_8_accuracy": feynman.accuracy,
    "solution_rate_by_time": feynman.against_time,
    "figure_10_confusion": laurent.confusion,
    "figure_11_noisy_accuracy": laurent.noisy_accuracy,
}
OTHER_FIGURES: dict[str, Callable[[pd.DataFrame], Figure]] = {
    "figure_6a_irrelevant_inputs": partial(experiments.draw, "irrelevant_inputs"),
    "figure_6b_train_rows": partial(experiments.draw, "train_rows"),
    "figure_9_search_space": lambda _: search_space.draw(),
    "figure_12a_epochs": partial(experiments.draw, "epochs"),
    "figure_12b_instances": partial(experiments.draw, "n_instances"),
    "pursuit_figure_1_importances": pursuit.importances,
    "pursuit_figure_2_loss_surface": pursuit.loss_surface,
    "pursuit_fidelity": pursuit.fidelity,
    "pursuit_linear_functions": pursuit.linear_functions,
}
TABLE_4 = "table_4_ensembles"
SHOW_EVERY_PART = ("pursuit_fidelity",)  # Figure 1 shows one black box, which its caption names.


def draw(outputs: Sequence[str], inputs: Sequence[str] = (), **settings: Any) -> None:
    """The first output's name says which figure it is; the first input is its table."""
    name = Path(outputs[0]).stem
    read = read_study if name.startswith("pursuit") else read_summary
    _save(name, read(inputs[0]) if inputs else pd.DataFrame(), **settings)


def redraw(
    figures: Mapping[str, Sequence[str]],
    parts: Mapping[str, Sequence[str]],
    expected: Mapping[str, Any],
    **settings: Any,
) -> None:
    """From whatever is finished.

    `figures` gives the tables of each, as the rules name them, and `parts` what the study's tables
    are joined from.
    """
    datasets, trials = expected["datasets"], expected["trials"]
    summary = gather("results/checks/{method}/{dataset}.csv", datasets, expected["methods"], trials)
    laurent_laws = [name for name in datasets if name in suites()["feynman_laurent"]]
    for name, sources in figures.items():
        if name.startswith("pursuit"):
            own = parts.get(name, ())
            if ready := gather_study(sources[0], own):
                absent = len(own) - len(ready) if name in SHOW_EVERY_PART else 0
                lacking = f"{absent} of {len(own)} jobs are missing" if absent else ""
                _save(name, pd.concat(ready), lacking)
            else:
                print(f"{name} has no results to draw yet.")
        elif not sources:
            _save(name, pd.DataFrame())
        elif methods := expected["experiments"].get(Path(sources[0]).stem):
            pattern = sources[0].removesuffix(".csv") + "/{method}/{dataset}.csv"
            _save(name, gather(pattern, laurent_laws, methods, trials), **settings)
        else:
            _save(name, summary, **settings)
    print(headline_table(summary))


def _save(
    name: str,
    table: pd.DataFrame,
    lacking: str = "",
    srbench: str | None = None,
    time_limits: Mapping[str, float] | None = None,
) -> None:
    stem, limits = Path("results/figures", name), time_limits or {}
    if missing := int(table["status"].eq("missing").sum()) if "status" in table else 0:
        lacking = f"{missing:,} of {len(table):,} fits are missing, and count as unsolved"
    if "solver" in table:
        table = style.with_solvers_named(table)
        if name != TABLE_4:  # Its CSV has the limits in a column.
            table = table.assign(method=style.with_time_limits(table["method"], limits))
    with matplotlib.rc_context(STYLE):
        if name == TABLE_4:
            rows = ensembling_table(table, read_srbench(srbench) if srbench else None)
            names = rows["secondary"]
            stored = rows.assign(time_limit=names.map(limits), missing_fits=missing)
            write_frame(stem.with_suffix(".csv"), stored)
            figure = ensembling.draw(rows.assign(secondary=style.with_time_limits(names, limits)))
        else:
            figure = (FIGURES | OTHER_FIGURES)[name](table)
        if lacking:
            style.mark_partial(figure, lacking)
        for ending in (".png", ".pdf"):
            with sealed(stem.with_suffix(ending)) as scratch:
                figure.savefig(scratch)
