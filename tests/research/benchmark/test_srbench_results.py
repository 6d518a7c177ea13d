import pytest

from lawsmith.research.benchmark.srbench_results import read_srbench

KEYS = "algorithm,dataset,target_noise"
THEIRS = f"{KEYS},symbolic_solution_rate_(%),accuracy_solution\n"
SHARES = f"{KEYS},symbolic_solution_rate,share_r2_above_0_999\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "results.csv").write_text(text)
        return read_srbench(str(tmp_path / "results.csv"))

    return read_text


@pytest.mark.parametrize(("header", "rate"), [(THEIRS, 1), (SHARES, 0.01)])
def test_percentages_and_shares_give_the_same_rates(read, header, rate):
    results = read(f"{header}AFP,a,0.0,{rate},0.5\nAFP,a,0.01,0,0\n")
    assert results[["solved", "accurate"]].to_numpy().tolist() == [[0.01, 0.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a comma-separated table"),
        (f"{KEYS},accuracy_solution\n", "lacks the column symbolic_solution_rate or"),
        (f"{SHARES}AFP,a,0,62.5,1\n", 'line 2, column "symbolic_solution_rate": 62.5 .* 0 to 1'),
        (f"{THEIRS}AFP,a,0,50,1\nAFP,b,0,half,1\n", "line 3.*half is not a number from 0 to 100"),
        (f"{THEIRS}AFP,a,0.1,50,1\n", "no results without noise"),
        (f"{THEIRS}AFP,a,0,50,1\nAFP,a,0,0,1\n", "several rows for AFP on a"),
    ],
)
def test_a_file_that_would_give_wrong_rates_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)
