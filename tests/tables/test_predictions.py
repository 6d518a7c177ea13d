import numpy as np
import pandas as pd
import pytest

from lawsmith import load
from lawsmith.tables import text
from lawsmith.tables.output import text_frame
from lawsmith.tables.predictions import predictions
from lawsmith.tables.reader import read_table

TIMES = [1.5, 10.5, 20.25]


@pytest.fixture
def predicted(root):
    law = load(root / "tests/stored/decay_v1.json")

    def frame(path):
        table = read_table(path, ["t"], is_verbatim=True)
        return text_frame(table, predictions(law, table, 0.95)[0])

    return frame


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_each_format_keeps_its_cells(predicted, tmp_path, ending):
    frame = pd.DataFrame({"t": [*TIMES, np.nan], "n": [1, 2, 3, 4], "id": ["007", "-a", "b", "c"]})
    writer = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[ending]
    writer(tmp_path / f"t.{ending}", index=False)
    assert predicted(tmp_path / f"t.{ending}").iloc[:, :3].to_dict("list") == {
        "t": ["1.5", "10.5", "20.25", ""],
        "n": ["1", "2", "3", "4"],
        "id": ["007", "'-a", "b", "c"],
    }


def test_a_long_file_keeps_every_row_and_its_labels(predicted, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 5000)
    rows = [(f"{k:05}", "NA" if k == 2000 else f"{k % 20},5") for k in range(3000)]
    (tmp_path / "t.csv").write_text("id;t\n" + "".join(f"{label};{t}\n" for label, t in rows))
    frame = predicted(tmp_path / "t.csv")
    assert list(frame.id) == [label for label, _ in rows]
    assert (frame.t.iloc[1999], frame.iloc[:, 2].isna().sum()) == ("19.5", 1)


@pytest.mark.parametrize(
    ("text", "has_prediction"),
    [
        ("t\n1\n2\n3\n4\n10\n2.5\n", [1] * 6),
        ("id,t\na,1.5\nb,2.5\nc,7\nTotal,11\nMean,3.6667\n", [1] * 5),
        ("id,t\na,\nb,2\nc,\nd,NA\n", [0, 1, 0, 0]),
        ("t,y\n1,2\n2,4\nTotal,6\n\nSource: the lab book\n", [1, 1, 0]),
        ("t\n5\n-999\n7\n999\n", [1, 0, 1, 1]),
        ('t\n1\n""\n3\n', [1, 0, 1]),
        ("t\n2 min\n3 min\n", [1, 1]),
        ("t\n2,5 min\n3,25 min\n", [1, 1]),
    ],
)
def test_every_row_is_kept(predicted, tmp_path, text, has_prediction):
    (tmp_path / "t.csv").write_text(text)
    assert predicted(tmp_path / "t.csv").iloc[:, -3].notna().tolist() == has_prediction


@pytest.mark.parametrize("rows", [12, 3000])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", "."), (";", ",")])
def test_no_digit_of_a_label_changes(predicted, tmp_path, rows, separator, mark):
    plots = [f"1.{k % 12 + 1}" for k in range(rows)]
    lines = [f"plot{separator}t", *(f"{plot}{separator}2.5" for plot in plots)]
    (tmp_path / "t.csv").write_text("\n".join(lines).replace(".", mark))
    assert list(predicted(tmp_path / "t.csv")["plot"]) == plots
