import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

SMALL = [
    "datasets=[feynman_I_12_2,feynman_I_6_2a]",
    "methods=[ginnlp,ensemble]",
    "rows=400",
    "noise=[0,0.01]",
    "pursuit={tables: []}",
]


def command(root, folder, *arguments, config=SMALL):
    where = ["--snakefile", root / "Snakefile", "--directory", folder]
    return [sys.executable, "-m", "snakemake", *arguments, *where, "--config", *config]


def snakemake(root, *arguments, **options):
    line = command(root, *arguments, **options)
    return subprocess.run(
        line, cwd=root, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


@pytest.fixture(scope="module")
def finished(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with spaces")
    run = snakemake(root, folder, "--cores", "32")
    assert run.returncode == 0, run.stdout
    return folder, run.stdout


def test_a_run_gives_verdicts_figures_and_a_headline(finished):
    folder, printed = finished
    summary = pd.read_csv(folder / "results/summary.csv")
    assert list(summary[summary["method"] == "ensemble"]["exact"]) == [True, True]
    summary = summary[summary["method"] == "ginnlp"].set_index(["dataset", "noise"])
    assert len(summary) == 4
    assert summary.loc[("feynman_I_12_2", 0), "equation"] == "q1*q2/(4*pi*epsilon*r**2)"
    assert list(summary["form"]) == [True, True, False, False]
    assert len(pd.read_csv(folder / "results/datasets/feynman_I_6_2a.csv")) == 3
    for number in ("4", "5a", "5b", "7", "8", "10"):
        (png,) = folder.glob(f"results/figures/figure_{number}_*.png")
        assert png.read_bytes().startswith(b"\x89PNG")
        assert png.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert "1 of 2" in printed
    assert str(folder / "results") in printed


def test_a_second_run_refits_nothing(root, finished):
    folder, _ = finished
    stamps = {path: path.stat().st_mtime_ns for path in folder.glob("results/fits/*/*")}
    assert "1 of 2" in snakemake(root, folder).stdout
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}


def test_pursuit_runs_as_a_method_and_as_a_study(root, tmp_path):
    few = "parameters: {max_terms: 2, n_points: 500}"
    config = [
        "datasets=feynman_I_12_1",
        "methods=pursuit",
        "rows=400",
        f"method_settings={{pursuit: {{{few}}}}}",
        f"pursuit={{tables: [diabetes], linear_functions: 2, splits: 2, {few}}}",
    ]
    run = snakemake(root, tmp_path, config=config)
    assert run.returncode == 0, run.stdout
    (row,) = pd.read_csv(tmp_path / "results/summary.csv").itertuples()
    assert (row.method, row.status, row.exact) == ("pursuit", "ok", False)
    assert row.r2_test > 0.8
    scores = pd.read_csv(tmp_path / "results/pursuit/summary.csv")
    assert list(scores["black_box"]) == ["mlp", "mlp", "svr", "svr"]
    assert (scores["fidelity_r2"] > scores["linear_fidelity_r2"] - 0.002).all()
    assert (scores["fidelity_r2"] > scores["symbolic_r2"]).all()
    importances = pd.read_csv(tmp_path / "results/pursuit/importances.csv").query(
        "black_box == 'mlp'"
    )
    assert importances["pursuit"].corr(importances["slope"]) > 0.9
    assert len(list(tmp_path.glob("results/figures/pursuit_*.png"))) == 4


def test_a_misspelt_key_stops_the_run_before_any_job(root, tmp_path):
    run = snakemake(root, tmp_path, config=["trails=2"])
    assert run.returncode != 0
    assert '"trails"' in run.stdout
    assert '"trials"' in run.stdout
    assert not (tmp_path / "results").exists()


def test_a_misspelt_target_stops_the_run_before_any_job(root, tmp_path):
    run = snakemake(root, tmp_path, "results/datasets/feynman_I_12_22.csv")
    assert run.returncode != 0
    assert '"feynman_I_12_2"' in run.stdout
    assert not (tmp_path / "results").exists()


def test_a_killed_run_resumes_and_keeps_its_fits(root, tmp_path):
    line = command(root, tmp_path, "--cores", "1")
    run = subprocess.Popen(line, cwd=root, stderr=subprocess.DEVNULL, start_new_session=True)
    while not (fits := list(tmp_path.glob("results/fits/*/feynman*.jsonl"))):
        assert run.poll() is None
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    before = fits[0].read_text()  # Holds each fit's seconds, which a refit would change.
    resumed = snakemake(root, tmp_path)
    assert resumed.returncode == 0, resumed.stdout
    assert fits[0].read_text() == before
    assert len(pd.read_csv(tmp_path / "results/summary.csv")) == 6
