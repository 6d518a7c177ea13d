import subprocess
import sys

import numpy as np
import pytest

from lawsmith.tables import text

COUNT = 6000


@pytest.fixture
def long(rng, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 20_000)
    return [["x", "y"], *rng.normal(0, 50, (COUNT, 2)).tolist()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["°", "µ±°²‰€", "Größe (Å)", "coding: koi8-r é", "plain"])
def test_text_is_decoded(tmp_path, encoding, name):
    content = f"{name},y\r\n" + f"1.5,{name}\r\n" * 3
    (tmp_path / "t.csv").write_bytes(content.encode(encoding))
    assert text.read_text(tmp_path / "t.csv") == content


@pytest.mark.parametrize(
    ("separator", "end", "mark"),
    [
        (",", "\n", "."),
        (";", "\r\n", ","),
        ("\t", "\t\r", "."),
        ("   ", " \n", "."),
        (", ", "\n", "."),
    ],
)
def test_a_long_file_is_read_to_the_last_bit(read, long, separator, end, mark):
    selection = read(
        "".join(separator.join(map(str, row)).replace(".", mark) + end for row in long)
    )
    assert np.column_stack([selection.X, selection.y]).tolist() == long[1:]
    assert list(selection.X.index) == list(range(2, COUNT + 2))


@pytest.mark.parametrize(
    "row",
    [[], ["", ""], ["#1", 2], ["# a remark"], ["x", "y"], [1, "NA"], [1, "#N/A"], [1, "inf"], [1]],
)
def test_a_line_that_is_no_data_is_left_out_anywhere(read, long, row):
    selection = read([*long[:3456], row, *long[3456:]])
    assert list(selection.y) == [y for _, y in long[1:]]
    assert list(selection.y.index[3454:3456]) == [3456, 3458]


@pytest.mark.parametrize("cell", ["29o.5", '"1,234"', '"2,5"', "2,5", "5%", '"7'])
def test_a_slip_is_found_anywhere(read, long, cell):
    with pytest.raises(ValueError, match="line 3457"):
        read([*long[:3456], [1, cell], *long[3456:]])


def test_cells_of_several_lines_keep_the_count_of_lines(read, long):
    selection = read([[*row, '"a,\nb"' if k % 500 == 499 else '"c"'] for k, row in enumerate(long)])
    assert (len(selection.y), selection.y.index[-1]) == (COUNT, COUNT + 1 + COUNT // 500)


def test_a_stated_mark_applies_to_every_row(read):
    rows = [["x", "y"], *([k, f"{1 + k // 1000}.{k % 1000:03}"] for k in range(COUNT))]
    assert list(read(rows, separator="\t", decimal="comma").y) == list(range(1000, COUNT + 1000))


def test_reading_text_imports_no_heavy_library(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,5\n3,7\n4,8\n")
    code = (
        "import sys, pathlib; from lawsmith.tables import reader, selection;"
        "selection.select(reader.read_table(pathlib.Path('t.csv')), 'y');"
        "print({'sklearn', 'scipy', 'sympy', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"
