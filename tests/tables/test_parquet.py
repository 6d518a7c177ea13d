from decimal import Decimal

import pandas as pd
import pytest

X = [0.1, 1.125, 2.5, 4.0]
COLUMNS = {
    **{unit: pd.to_timedelta(X, "s").as_unit(unit) for unit in ("ms", "us", "ns")},
    "single": pd.Series(X, dtype="float32"),
    "nullable": pd.Series(X, dtype="Float64"),
    "decimal": [Decimal(f"{x:.3f}") for x in X],
    "category": pd.Categorical(X),
    "text": ["0,1", "1,125", "2,5", "4"],
}


@pytest.fixture
def stored(tmp_path, read):
    def selection(**columns):
        pd.DataFrame(columns).assign(y=[3, 1, 4, 15]).to_parquet(tmp_path / "t.parquet")
        return read(name="t.parquet")

    return selection


@pytest.mark.parametrize("kind", COLUMNS)
def test_each_type_gives_its_numbers(stored, kind):
    selection = stored(x=COLUMNS[kind])
    assert list(selection.X.x) == X
    assert selection.units == ({"x": "seconds"} if len(kind) == 2 else {})


def test_a_missing_duration_is_no_number(stored):
    assert stored(x=pd.to_timedelta([1, None, 3, 5], "s")).X.x.to_dict() == {1: 1, 3: 3, 4: 5}


def test_dates_and_lists_are_left_out(stored):
    days, months = pd.date_range("2024", periods=4), pd.period_range("2024", periods=4, freq="M")
    assert list(stored(x=X, day=days, month=months, lists=[[1]] * 4, flag=[True] * 4).X) == ["x"]


def test_a_cut_file_gets_one_line(stored, read, tmp_path):
    stored(x=X)
    with pytest.raises(ValueError, match=r"t\.parquet is damaged.*again\.$"):
        read((tmp_path / "t.parquet").read_bytes()[:-20], name="t.parquet")
