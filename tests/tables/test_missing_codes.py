import numpy as np
import pandas as pd
import pytest

from lawsmith.tables.reader import read_table
from lawsmith.tables.selection import select

X = np.arange(1.0, 31)
Y = (2 * X + 5 + np.sin(7 * X)).round(2)


def table(x, y):
    return [["x", "y"], *zip(x, y, strict=True)]


@pytest.mark.parametrize(
    "code", [999, -999, 9999, -9999, -99, 999.9, -999.25, -32768, -3.4028235e38]
)
@pytest.mark.parametrize("rows", [[3], [14, 15, 16, 17], [27, 28, 29]])
@pytest.mark.parametrize("column", [0, 1])
def test_a_code_is_named_and_not_fitted(read, code, rows, column):
    columns = np.array([X, Y])
    columns[column, rows] = code
    selection = read(table(*columns))
    assert list(selection.y) == list(np.delete(Y, rows))
    assert any(f"Took {code:.10g} in" in note for note in selection.notes)


def test_a_code_that_repeats_within_the_range_is_one_too(read):
    y = np.where(X % 7 == 0, 999, (30.1 * Y).round(2))
    assert len(read(table(X, y)).y) == 26


@pytest.mark.parametrize(
    ("x", "law"),
    [
        (np.arange(990, 1000), lambda x: 2 * x),
        (np.arange(1, 334), lambda x: 3 * x),
        ([1, 10, 100, 999], np.log),
        ([1, 2, 3, 5, 8, 999], lambda x: 2 * x + 5),
        (np.arange(1, 6), lambda x: 10**x - 1),
        (np.repeat([10, 20, 30, 99], 3), lambda x: x / (2 + x)),
        (np.arange(-1002, -990), np.abs),
        (np.arange(-99, 300, 100), np.square),
        (np.array([998, 999, 999, 999, 1000, 1001, 1003]), np.sqrt),
        (np.array([999.8, 999.9, 999.9, 999.9, 999.7, 999.1, 998.2]), np.sqrt),
        (np.arange(20), lambda x: np.minimum(np.round(100 - 100 * np.exp(-x / 3)), 99)),
    ],
)
def test_a_measurement_that_equals_a_code_is_kept(read, x, law):
    assert len(read(table(x, law(np.array(x, float)))).y) == len(x)


@pytest.mark.parametrize(("missing", "rows"), [((), 30), ((-1.0,), 29), (None, 29)])
def test_the_codes_can_be_stated(tmp_path, missing, rows):
    pd.DataFrame({"x": X, "y": [-1, 999, *Y[2:]]}).to_csv(tmp_path / "t.csv", index=False)
    assert len(select(read_table(tmp_path / "t.csv", missing=missing), "y").y) == rows


@pytest.mark.parametrize("code", [-9999, 9999])
def test_a_flag_beside_a_code_does_not_make_it_a_measurement(read, code):
    rows = [[x, 9, code] if x in (7, 30) else [x, x % 2, y] for x, y in zip(X, Y, strict=True)]
    assert len(read([["x", "flag", "y"], *rows]).y) == 28
