import numpy as np
import pandas as pd
import pytest

from lawsmith import load
from lawsmith.tables import text
from lawsmith.tables.predictions import with_predictions
from lawsmith.tables.reader import read_table

TIMES = [1.5, 10.5, 20.25]


@pytest.fixture
def predicted(root):
    law = load(root / "tests/stored/decay_v1.json")
    return lambda path: with_predictions(law, read_table(path, ["t"]), 0.95)[0]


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
