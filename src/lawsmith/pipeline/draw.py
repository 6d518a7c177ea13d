"""The figures job."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import pandas as pd

from lawsmith.benchmark.summary import read_summary
from lawsmith.figures import feynman, laurent, pursuit
from lawsmith.figures.style import STYLE
from lawsmith.writing import atomic

FIGURES = {
    "figure_4_solution_rate": laurent.solution_rate,
    "figure_5a_noise": laurent.against_noise,
    "figure_5b_complexity": laurent.against_complexity,
    "figure_7_solution_rate": feynman.solution_rate,
    "figure_8_accuracy": feynman.accuracy,
    "solution_rate_by_time": feynman.against_time,
    "figure_10_confusion": laurent.confusion,
}
PURSUIT_FIGURES = {
    "pursuit_figure_1_importances": pursuit.importances,
    "pursuit_figure_2_loss_surface": pursuit.loss_surface,
    "pursuit_fidelity": pursuit.fidelity,
    "pursuit_linear_functions": pursuit.linear_functions,
}


def draw(summary: str, outputs: Sequence[str]) -> None:
    _save(read_summary(summary), outputs)


def draw_pursuit(summary: str, outputs: Sequence[str]) -> None:
    _save(
        pd.read_csv(summary, dtype={"feature": str}, keep_default_na=False, na_values=""), outputs
    )


def _save(table: pd.DataFrame, outputs: Sequence[str]) -> None:
    """Each output's name says which figure it is, and its ending which format."""
    with matplotlib.rc_context(STYLE):
        for output in outputs:
            with atomic(output) as scratch:
                (FIGURES | PURSUIT_FIGURES)[Path(output).stem](table).savefig(scratch)
