import numpy as np
import pytest

import lawsmith
from lawsmith.research.benchmark.summary import headline_table, read_summary
from lawsmith.research.benchmark.verdicts import Verdicts
from lawsmith.research.pipeline.check import check
from lawsmith.research.pipeline.fit import fit
from lawsmith.research.pipeline.generate import generate, load_trials
from lawsmith.research.pipeline.records import journal_of, read_records, write_records
from lawsmith.writing import atomic

DATASET = "feynman_I_12_1"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate("data.npz", DATASET, seed=0, rows=200, trials=2, irrelevant_inputs=1)


def run_fit(**parameters):
    model = {"estimator": "GINNLP", "parameters": parameters, "secondary": None}
    fit("data.npz", "fits.jsonl", DATASET, "ginnlp", model, [0.0, 0.1], 0, "code")


def checked():
    check("data.npz", "fits.jsonl", "check.csv", seconds=10)
    return read_summary("check.csv")


@pytest.fixture
def seen(monkeypatch):
    """The rows of each fit. The third fit is killed."""
    calls, real = [], lawsmith.GINNLP.fit

    def spy(self, X, y):
        calls.append((X, y))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(self, X, y)

    monkeypatch.setattr("lawsmith.research.pipeline.fit.load_kernels", lambda: None)
    monkeypatch.setattr(lawsmith.GINNLP, "fit", spy)
    return calls


def test_a_killed_job_keeps_its_finished_fits_and_sees_training_rows_only(seen, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run_fit()
    assert not (tmp_path / "fits.jsonl").exists()
    run_fit()
    assert len(seen) == 3 + 2
    assert len(read_records("fits.jsonl")) == 4
    table = load_trials("data.npz")[0]
    np.testing.assert_array_equal(seen[0][0], table.X[:150])
    assert list(seen[0][0]) == ["mu", "Nn", "irrelevant_1"]


@pytest.mark.parametrize(("kept", "refits"), [(0, 4), (0.4, 4), (0.9, 3)])
def test_a_cut_journal_costs_only_the_fits_that_it_lost(seen, kept, refits):
    with pytest.raises(KeyboardInterrupt):
        run_fit()
    text = journal_of("fits.jsonl").read_text()
    journal_of("fits.jsonl").write_text(text[: int(kept * len(text))])
    run_fit()
    assert (len(seen), len(read_records("fits.jsonl"))) == (3 + refits, 4)


def test_fits_made_under_other_settings_are_not_reused(seen):
    with pytest.raises(KeyboardInterrupt):
        run_fit()
    run_fit(max_terms=2)
    assert len(seen) == 3 + 4


def test_test_rows_are_free_of_noise():
    run_fit()
    rows = checked()
    assert rows["recovered"].all()
    assert (rows["r2_test"] > 0.999).all()


def test_a_failed_fit_is_a_row_with_false_verdicts():
    run_fit(max_terms=0)
    rows = checked()
    assert list(rows["status"]) == ["fit_failed"] * 4
    assert rows["error"].str.contains("max_terms").all()
    assert not rows[["exact", "form", "srbench"]].any(axis=None)
    assert "0 of 1" in headline_table(rows)


def test_a_timed_out_check_says_so(monkeypatch):
    run_fit()
    late = Verdicts(False, False, False, timed_out=True)
    monkeypatch.setattr("lawsmith.research.pipeline.check.compare", lambda *_, **__: late)
    assert set(checked()["status"]) == {"check_timed_out"}


def test_a_newer_format_is_refused():
    write_records("fits.jsonl", [{"format_version": 2}])
    with pytest.raises(ValueError, match="format version 2"):
        read_records("fits.jsonl")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "out" / "table.csv"
    with atomic(target) as scratch:
        scratch.write_text("old")
    with pytest.raises(OSError, match="disk"), atomic(target) as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in target.parent.iterdir()] == ["old"]
