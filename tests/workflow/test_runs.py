import os
import re
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest

from lawsmith import load
from lawsmith.search.state import load_state


@pytest.fixture(scope="module")
def finished(snakemake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with spaces")
    run = snakemake(folder, "--cores", "32")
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
    for number in ("4", "5a", "5b", "7", "8", "9", "10", "11"):
        (png,) = folder.glob(f"results/figures/figure_{number}_*.png")
        assert png.read_bytes().startswith(b"\x89PNG")
        assert png.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert "1 of 2" in printed
    assert str(folder / "results") in printed


def test_a_second_run_refits_nothing(snakemake, finished):
    folder, _ = finished
    stamps = {path: path.stat().st_mtime_ns for path in folder.glob("results/fits/*/*")}
    assert "1 of 2" in snakemake(folder).stdout
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}


def test_pursuit_runs_as_a_method_and_as_a_study(snakemake, tmp_path):
    few = "parameters: {max_terms: 2, n_points: 500}"
    config = [
        "datasets=feynman_I_12_1",
        "methods=pursuit",
        "rows=400",
        f"method_settings={{pursuit: {{{few}}}}}",
        f"pursuit={{tables: [diabetes], linear_functions: 2, splits: 2, {few}}}",
    ]
    run = snakemake(tmp_path, config=config)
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


def test_a_misspelt_key_stops_the_run_before_any_job(snakemake, tmp_path):
    run = snakemake(tmp_path, config=["trails=2"])
    assert run.returncode != 0
    assert '"trails"' in run.stdout
    assert '"trials"' in run.stdout
    assert not (tmp_path / "results").exists()


def test_a_misspelt_target_stops_the_run_before_any_job(snakemake, tmp_path):
    run = snakemake(tmp_path, "results/datasets/feynman_I_12_22.csv")
    assert run.returncode != 0
    assert '"feynman_I_12_2"' in run.stdout
    assert not (tmp_path / "results").exists()


def test_a_killed_run_resumes_and_keeps_its_fits(root, command, snakemake, tmp_path):
    line = command(tmp_path, "--cores", "1")
    run = subprocess.Popen(line, cwd=root, stderr=subprocess.DEVNULL, start_new_session=True)
    while not (fits := list(tmp_path.glob("results/fits/*/feynman*.jsonl"))):
        assert run.poll() is None
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    before = fits[0].read_text()  # Holds each fit's seconds, which a refit would change.
    resumed = snakemake(tmp_path)
    assert resumed.returncode == 0, resumed.stdout
    assert fits[0].read_text() == before
    assert len(pd.read_csv(tmp_path / "results/summary.csv")) == 6


def test_the_report_is_one_captioned_page(snakemake, finished):
    folder, _ = finished
    run = snakemake(folder, "--report", folder / "report.html")
    assert run.returncode == 0, run.stdout
    assert "tells Laurent laws from the others" in (folder / "report.html").read_text("utf-8")


def test_a_sample_sheet_sends_tables_through_the_workflow(root, snakemake, tmp_path):
    (tmp_path / "my data").mkdir()
    shutil.copy(root / "examples/decay.csv", tmp_path / "my data/a (b) $c.csv")
    (tmp_path / "my data/sheet.csv").write_text(
        "My tables\nFile;Target;Options;Law;Searches;Time\n"
        "a (b) $c.csv;Activity;--sigma error --form 'A*exp(-k*t)';A*exp(-t/tau)\n"
        f"{root}/examples/spring.csv;period;--ignore amplitude;mass/stiffness;2\n"
        f"{root}/examples/outbreak.csv;;--effort 0.1;;;date\n"
    )
    run = snakemake(tmp_path, config=["samples=my data/sheet.csv", "datasets=odebench_2"])
    assert run.returncode == 0, run.stdout
    assert "recovered' = 0.1" in run.stdout
    systems = pd.read_csv(tmp_path / "results/odebench/summary.csv")
    assert list(systems["noise"]) == [0, 0.01, 0.05] and (systems["unseen_r2"] > 0.99).all()
    summary = pd.read_csv(tmp_path / "results/tables/summary.csv")
    assert summary[["name", "verdict", "form"]][:2].to_numpy().tolist() == [
        ["a_b_c", "consistent", True],
        ["spring", "consistent", False],
    ]
    assert (tmp_path / "results/tables/spring/report.html").exists()
    searches = sorted(tmp_path.glob("results/tables/*/searches/*/search.json"))
    assert [load_state(path).seed for path in searches] == [0, 1]
    assert not (tmp_path / "results/fits/ginnlp").exists()


def test_a_table_that_is_replaced_by_an_older_file_is_fitted_again(snakemake, tmp_path):
    table, model = tmp_path / "t.csv", "results/tables/t/model.json"
    config = ["samples=[{file: t.csv, target: w, options: --form a*x}]"]
    for slope in (2, 3):
        pd.DataFrame({"x": range(9)}).eval(f"w = {slope} * x").to_csv(table, index=False)
        os.utime(table, (1e9 / slope,) * 2)
        run = snakemake(tmp_path, model, config=config)
        assert run.returncode == 0, run.stdout
        assert load(tmp_path / model).free == {"a": pytest.approx(slope)}


def test_the_papers_config_runs_with_both_solvers(root, snakemake, tmp_path):
    pytest.importorskip("torch")
    few = "{methods: [ginnlp_adam], values: [20, 30]}"
    one = "irrelevant_inputs: {methods: [ginnlp]}"
    config = [
        "datasets=feynman_I_12_1,feynman_I_6_2a",
        "methods=ginnlp,ginnlp_adam,ensemble_adam,nested",
        "rows=1500",
        "trials=2",
        "noise=0",
        "pursuit={tables: []}",
        f"experiments={{train_rows: {few}, epochs: {few}, {one}}}",
    ]
    run = snakemake(tmp_path, "--configfile", root / "config/paper.yaml", config=config)
    assert run.returncode == 0, run.stdout
    summary = pd.read_csv(tmp_path / "results/summary.csv")
    solved = summary.groupby(["solver", "estimator"])["srbench"].sum().to_dict()
    assert solved == {("adam", "Ensemble"): 4, ("adam", "GINNLP"): 2, ("lm", "GINNLP"): 2}
    for name, column in (("train_rows",) * 2, ("irrelevant_inputs",) * 2):
        varied = pd.read_csv(tmp_path / f"results/experiments/{name}.csv")
        assert list(varied[column]) == list(varied["value"])
    table = pd.read_csv(tmp_path / "results/figures/table_4_ensembles.csv")
    assert list(table["first_stage"]) == ["ginnlp [LM]", "ginnlp_adam [Adam]"]
    assert len(list(tmp_path.glob("results/figures/figure_*.pdf"))) == 12


def test_the_scoreboard_has_a_job_for_each_table(root, snakemake, tmp_path):
    planned = snakemake(tmp_path, "scoreboard", "--dry-run").stdout
    blocks = (root / "docs/results.md").read_text("utf-8").count("<!-- end -->")
    assert re.search(rf"measure +{blocks - 1}\n", planned)  # One names the machine.


def test_new_kernels_do_not_hide_a_missing_result(snakemake, tmp_path):
    target, config = "results/datasets/feynman_I_12_2.csv", ["methods=[ginnlp]", "noise=[0]"]
    (tmp_path / "results/fits").mkdir(parents=True)
    (tmp_path / "results/fits/.kernels").write_text("of another release")
    planned = snakemake(tmp_path, target, "--dry-run", config=config).stdout
    assert re.search(r"compile_kernels +1\n", planned)
    assert re.search(r"\nfit +1\n", planned)
