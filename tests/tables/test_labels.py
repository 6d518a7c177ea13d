import numpy as np
import openpyxl
import pandas as pd
import pytest

from lawsmith.tables.reader import read_table
from lawsmith.tables.selection import select

PLOTS = [f"1.{k}" for k in range(1, 13)]


@pytest.fixture
def grouped(tmp_path):
    def selection(labels, each=4, ending="csv", **options):
        x = np.tile(1.5 + np.arange(each), len(labels))
        y = x * np.repeat(1.25 + np.arange(len(labels)), each)
        frame = pd.DataFrame({"g": np.repeat(labels, each), "x": x, "y": y})
        path = tmp_path / f"t.{ending}"
        getattr(frame, f"to_{ending.replace('xlsx', 'excel')}")(path, index=False, **options)
        return select(read_table(path, ["y"], by="g"), "y", by=["g"])

    return selection


@pytest.mark.parametrize(
    "labels",
    [
        PLOTS, ["7", "07", "007"], ["1E2", "100", "1E3"], ["Li", "Na", "K"], ["EU", "NA", "AS"],
        ["none", "nil", "null"], ["+", "-", "?"], ["inf", "sup"], ["HDL", "LDL", "Total"],
        ["Mean", "Sum", "SD"], ["12345678901234567", "12345678901234568"], ["5 mg", "5 g"],
    ],
    ids=lambda labels: labels[1],
)  # fmt: skip
@pytest.mark.parametrize(
    ("each", "ending"), [(4, "csv"), (900, "csv"), (4, "xlsx"), (4, "parquet")]
)
def test_a_label_is_its_text(grouped, labels, each, ending):
    selection = grouped(labels, each, ending)
    assert (list(selection.groups.labels), len(selection.y)) == (labels, each * len(labels))


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        (["2", "2.0", "2.5"], ("2", "2.5")),
        (["0.50", "1.00", "1.25"], ("0.5", "1", "1.25")),
        (["1", "2", "NA"], ("1", "2")),
        (["a", "b", "#N/A"], ("a", "b")),
    ],
)
def test_plain_numbers_are_numbers(grouped, labels, groups):
    assert grouped(labels).groups.labels == groups


def test_decimal_commas_give_the_same_labels(grouped):
    labels = [plot.replace(".", ",") for plot in PLOTS]
    assert list(grouped(labels, sep=";", decimal=",").groups.labels) == PLOTS


def test_a_workbooks_label_is_what_its_format_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["g", "x", "y"])
    for shown in ("0.0", "0.00"):
        for x in (1, 2, 4):
            book.active.append([1.1, x, x * len(shown)])
            book.active.cell(book.active.max_row, 1).number_format = shown
    book.save(tmp_path / "t.xlsx")
    selection = select(read_table(tmp_path / "t.xlsx", by="g"), "y", by=["g"])
    assert selection.groups.labels == ("1.1", "1.10")


@pytest.mark.parametrize(("labels", "rows"), [("a,,,b,,", 6), ("a,a,,b,b,b", 5), ("a,b,a,b,,b", 5)])
def test_a_label_that_is_written_once_holds_until_the_next(read, labels, rows):
    table = [["g", "x", "y"], *([g, k + 0.5, k * k] for k, g in enumerate(labels.split(",")))]
    assert len(read(table, by="g").y) == rows


@pytest.mark.parametrize("label", ["SD", "Total", "Mean", "Median"])
def test_only_arithmetic_makes_a_row_a_statistic(read, rng, label):
    rows = [[f"{'ABCDEFGHIJ'[k]}X", *rng.uniform(1, 9, 2).round(2)] for k in range(10)]
    assert len(read([["state", "x", "y"], *rows, [label, 7.21, 1.43]]).y) == 11


@pytest.mark.parametrize("seed", range(30))
def test_groups_on_an_even_grid_keep_their_rows(read, seed):
    rng = np.random.default_rng(seed)
    x = np.linspace(rng.integers(10), rng.integers(11, 30), rng.integers(3, 10))
    slopes = rng.uniform(1, 3, rng.integers(2, 9)) if seed % 2 else np.full(8, 2.0)
    rows = [["ABCDEFGH"[k], own, round(b * own, 3)] for k, b in enumerate(slopes) for own in x]
    assert len(read([["flask", "x", "y"], *rows]).y) == len(rows)
