import os

import pandas as pd
import pytest
from matplotlib.figure import Figure

from lawsmith.research.pipeline.draw import redraw

DATASET = "feynman_I_12_1"
FIGURE_4 = {"figure_4_solution_rate": ["results/summary.csv"]}
STUDY = {
    "pursuit_figure_1_importances": ["results/pursuit/importances.csv"],
    "pursuit_fidelity": ["results/pursuit/summary.csv"],
}


@pytest.fixture
def drawn(results, monkeypatch):
    """Redraws the stored run, and gives its figures."""
    saved = []
    monkeypatch.setattr(
        Figure, "savefig", lambda figure, path: saved.append(figure) or path.write_text("picture")
    )

    def draw(figures, datasets=(DATASET,), tables=("spring",), **settings):
        methods = {"ginnlp": {"noise": [0.0], "estimator": "GINNLP", "solver": "lm"}}
        expected = {"datasets": datasets, "trials": 2, "methods": methods, "experiments": {}}
        parts = {
            name: [f"results/pursuit/{kind}/svr/{table}.csv" for table in tables]
            for name, kind in zip(STUDY, ("importances", "scores"), strict=True)
        }
        redraw(figures, parts, expected, **settings)
        return saved[::2]

    return draw


def stamps(figures):
    return [figure.get_suptitle().partition("PARTIAL RUN: ")[2] for figure in figures]


def test_missing_fits_stay_in_the_denominator_and_mark_the_figure(drawn):
    (figure,) = drawn(FIGURE_4, [DATASET, "feynman_I_12_2"], time_limits={"ginnlp": 2})
    axes = figure.axes[0]
    bars = dict(zip((t.get_text() for t in axes.get_yticklabels()), axes.patches, strict=True))
    assert bars["ginnlp [LM] [2 s a fit], exact (measured)"].get_width() == 50
    assert stamps([figure]) == ["2 of 4 fits are missing, and count as unsolved"]


def test_verdicts_count_whatever_their_files_times(drawn, results):
    os.utime(results / f"checks/ginnlp/{DATASET}.csv", (0, 0))
    assert stamps(drawn(FIGURE_4)) == [""]


def test_verdicts_on_other_equations_do_not_count(drawn, results):
    fits = results / f"fits/ginnlp/{DATASET}.jsonl"
    fits.write_text(fits.read_text().replace("mu", "mu**2"))
    assert stamps(drawn(FIGURE_4)) == ["2 of 2 fits are missing, and count as unsolved"]


def test_a_finished_study_is_whole_without_the_files_of_a_dataset(drawn, results):
    for path in list(results.rglob("spring.*")):
        path.unlink()
    assert stamps(drawn(STUDY)) == ["", ""]


def test_an_unfinished_study_marks_the_figure_that_it_leaves_incomplete(drawn):
    assert stamps(drawn(STUDY, tables=["spring", "diabetes"])) == ["", "1 of 2 jobs are missing"]


def test_table_4_takes_srbenchs_own_file(drawn, results):
    (results.parent / "groundtruth.csv").write_text(
        "algorithm,dataset,target_noise,data_group,symbolic_solution_rate_(%),accuracy_solution\n"
        f"AFP_FE,{DATASET},0.0,Feynman,62.5,0.5\n"
    )
    drawn({"table_4_ensembles": ["results/summary.csv"]}, srbench="groundtruth.csv")
    (row,) = pd.read_csv(results / "figures/table_4_ensembles.csv").itertuples()
    assert (row.secondary, row.solved_alone, row.accurate_alone) == ("AFP-FE", 62.5, 50)
