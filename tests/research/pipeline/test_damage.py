import os
import signal
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from lawsmith.research.benchmark.summary import read_summary
from lawsmith.research.pipeline.check import check
from lawsmith.research.pipeline.damage import damage_of, find_damage, once_damaged, seal, set_aside
from lawsmith.research.pipeline.explain import load_black_boxes, load_queries
from lawsmith.research.pipeline.generate import load_trials
from lawsmith.research.pipeline.jobs import run_job
from lawsmith.research.pipeline.status import status

DATA = Path("results/data/feynman_I_12_1.npz")
FITS = Path("results/fits/ginnlp/feynman_I_12_1.jsonl")
CHECKS = Path("results/checks/ginnlp/feynman_I_12_1.csv")
CUTS = {
    "emptied": lambda content: b"",
    "mid-line": lambda content: content[: len(content) // 2].rstrip(b"\r\n"),
    "at a line's end": lambda content: content[: content.rfind(b"\n", 0, -1) + 1],
}
pytestmark = pytest.mark.usefixtures("results")


def stored():
    return [path for path in Path("results").rglob("[!.]*") if path.is_file()]


def noticed(paths, cut):
    """Those of `paths` that are named, and they alone, when each is cut in turn."""
    found = []
    for path in paths:
        whole = path.read_bytes()
        path.write_bytes(CUTS[cut](whole))
        found += [path] * (list(find_damage(Path())) == [path])
        path.write_bytes(whole)
    return found


@pytest.fixture
def job(capsys):
    handler = signal.getsignal(signal.SIGINT)
    yield lambda *words: (run_job(list(map(str, words))), capsys.readouterr().err)
    signal.signal(signal.SIGINT, handler)


def test_the_results_of_format_1_open_as_they_are():
    assert find_damage(Path()) == {}
    assert status(Path()) == "Jobs: 18 done, 0 failed, 0 not run."
    before = read_summary(str(CHECKS))
    check(str(DATA), str(FITS), "again.csv", seconds=10)
    assert list(read_summary("again.csv")["r2_test"]) == pytest.approx(list(before["r2_test"]))
    assert list(before["recovered"]) == [True] * 4
    assert load_trials("results/pursuit/data/spring.npz")[1].test.X.shape == (8, 3)
    points, answers = load_queries("results/pursuit/mixup/svr/spring.npz")[0.0, 1]
    black_box = load_black_boxes("results/pursuit/black_boxes/svr/spring.pickle")[0.0, 1]
    assert black_box.predict(points.to_numpy()) == pytest.approx(answers)


@pytest.mark.parametrize("cut", CUTS)
def test_any_sealed_result_that_is_cut_is_noticed(cut):
    for path in stored():
        seal(path)
    assert noticed(stored(), cut) == stored()


@pytest.mark.parametrize("cut", ["emptied", "mid-line"])
def test_a_result_without_a_seal_is_known_by_its_structure(cut):
    Path("results/figures").mkdir()
    for ending in ("png", "pdf"):
        Figure().savefig(f"results/figures/figure.{ending}")
    assert noticed(stored(), cut) == stored()


def test_fits_and_verdicts_without_seals_are_held_to_each_other():
    study = ["results/pursuit/fits/svr/spring.jsonl", "results/pursuit/scores/svr/spring.csv"]
    paths = [FITS, CHECKS, *map(Path, study)]
    assert noticed(paths, "at a line's end") == paths


def test_a_change_that_keeps_the_size_is_noticed():
    seal(CHECKS)
    CHECKS.write_text(CHECKS.read_text().replace("True", "Frue"))
    assert damage_of(CHECKS) == f"{CHECKS} is damaged: it is not as it was written."


def test_a_cut_seal_and_a_users_own_file_are_no_damage():
    seal(DATA)
    (own,) = DATA.parent.glob(".*.seal")
    own.write_text(own.read_text()[:-3])
    Path("results/data/notes.csv").write_text("no last newline")
    assert find_damage(Path()) == {}


def test_the_status_names_damage_before_and_after_it_is_set_aside():
    FITS.write_bytes(CUTS["at a line's end"](FITS.read_bytes()))
    redo = "redo: snakemake results/datasets/feynman_I_12_1.csv --configfile small.yaml"
    assert f"why:  {FITS} is damaged: it has 3 of the 4 rows of {CHECKS}." in status(Path())
    set_aside(FITS)
    assert list(once_damaged(Path())) == [FITS]
    for part in ("17 done, 1 failed", f"{FITS} was damaged", redo):
        assert part in status(Path())


def test_a_damaged_list_of_jobs_gets_one_line(lawsmith):
    Path("results/jobs.json").write_text('{"jobs": {')
    assert "results/jobs.json is damaged: it is cut short." in lawsmith("status").err


def test_a_job_refuses_a_damaged_input_in_one_line(job):
    DATA.write_bytes(DATA.read_bytes()[:900])
    outcome = job("check.check", "--data", DATA, "--fits", FITS, "--output", "again.csv")
    line = f"Error: {DATA} is damaged: it is cut short. The next run makes it again.\n"
    assert outcome == (1, line)


def test_no_exception_is_taken_for_a_memory_kill(job, monkeypatch):
    class Oddity(Exception):
        pass

    def fail(**_):
        raise Oddity("no such\nluck")

    monkeypatch.setattr("lawsmith.research.pipeline.check.check", fail)
    log = Path("results/logs/check/ginnlp/feynman_I_12_1.log")
    log.parent.mkdir(parents=True)
    log.write_text(job("check.check")[1])
    os.utime(log, (2**32, 2**32))  # Later than the stored run began, on any clock.
    CHECKS.unlink()
    assert "why:  no such luck" in status(Path())
