import pandas as pd
import pytest

from lawsmith.research.benchmark.summary import worst_113
from lawsmith.research.figures import feynman, laurent, style
from lawsmith.research.pipeline.draw import FIGURES


@pytest.fixture
def summary():
    rows = [
        ("a", True, 3, True, True),
        ("b", True, 20, False, False),
        ("c", False, 9, False, False),
        ("d", False, 9, False, False),
    ]
    columns = ["dataset", "truth_is_laurent", "truth_complexity", "exact", "is_laurent"]
    frame = pd.DataFrame(rows, columns=columns)
    return frame.assign(
        method="ginnlp",
        suite="feynman",
        noise=0.0,
        trial=0,
        train_rows=7500,
        in_srbench=True,
        r2_test=1.0,
        seconds=0.1,
        recovered=frame["exact"],
        srbench=frame["exact"],
    )


def test_bars_show_our_rate_and_mark_the_published_ones(summary):
    axes = laurent.solution_rate(summary).axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    bars = dict(zip(labels, (bar.get_width() for bar in axes.patches), strict=True))
    assert bars["ginnlp, exact (measured)"] == 50
    assert bars["GINN-LP [Adam] (published)"] == pytest.approx(100 * 43 / 48, abs=0.05)


def test_laws_fall_in_their_complexity_bins(summary):
    line = laurent.against_complexity(summary).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[0, 100], [5, 0]]


def test_a_method_keeps_its_colour_in_any_company():
    def colours(*methods):
        return style.colours(pd.DataFrame({"method": methods}))

    together = colours("mine", "ginnlp [LM]", "ginnlp_adam [Adam]")
    assert len(set(together.values())) == 3
    assert colours("ginnlp_adam [Adam]").items() <= together.items()


def test_the_confusion_matrix_counts_fits(summary):
    assert laurent.confusion(summary).axes[0].images[0].get_array().tolist() == [[1, 1], [0, 2]]


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_without_data_says_so(name, summary):
    figure = FIGURES[name](summary.assign(suite="random_laurent"))
    assert "This run has no" in figure.axes[0].texts[0].get_text()


def test_the_worst_113_drops_three_solved_laws_that_are_not_laurent(summary):
    fits = summary.iloc[[0] * 48 + [2] * 68].assign(dataset=range(116))
    fits["srbench"] = [True] * 58 + [False] * 58
    assert list(worst_113(fits, "srbench")) == [55]
    assert worst_113(fits[:100], "srbench") is None


def test_the_time_curve_ends_at_the_solution_rate(summary):
    rates = feynman.against_time(summary).axes[0].lines[0].get_ydata()
    assert (rates[0], rates[-1]) == (0, 25)
