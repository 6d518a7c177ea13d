"""The figures job."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib

from lawsmith.benchmark.summary import read_summary
from lawsmith.figures import feynman, laurent
from lawsmith.figures.style import STYLE
from lawsmith.pipeline.files import atomic

FIGURES = {
    "figure_4_solution_rate": laurent.solution_rate,
    "figure_5a_noise": laurent.against_noise,
    "figure_5b_complexity": laurent.against_complexity,
    "figure_7_solution_rate": feynman.solution_rate,
    "figure_8_accuracy": feynman.accuracy,
    "solution_rate_by_time": feynman.against_time,
    "figure_10_confusion": laurent.confusion,
}


def draw(summary: str, outputs: Sequence[str]) -> None:
    """Each output's name says which figure it is, and its ending which format."""
    fits = read_summary(summary)
    with matplotlib.rc_context(STYLE):
        for output in outputs:
            with atomic(output) as scratch:
                FIGURES[Path(output).stem](fits).savefig(scratch)
