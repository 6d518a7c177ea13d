"""Real failures: a damaged file, a read that never returns, and the signal of an OOM kill."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.sampling import generate
from lawsmith.research.pipeline.status import status

GOOD, CRASHES, HANGS, KILLED = (f"feynman_I_{n}" for n in ("12_1", "12_5", "14_3", "25_13"))
CONFIG = [
    f"datasets={GOOD},{CRASHES},{HANGS},{KILLED}",
    "methods=ginnlp,nested",
    "source=pmlb",
    "rows=100",
    "noise=0",
    "pursuit={tables: []}",
    "job_minutes=0.35",
]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs named pipes and /proc")


def source(folder, name):
    path = folder / f"resources/pmlb/{name}/{name}.tsv.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def mend(folder, name):
    table = generate(problems()[name], 100, np.random.default_rng(0))
    frame = pd.DataFrame(table.X, columns=table.columns).assign(target=table.y)
    frame.to_csv(source(folder, name), sep="\t", index=False)


def stamps(folder):
    return {path.parts[-2:]: path.stat().st_mtime_ns for path in folder.glob("results/fits/*/f*")}


def refitted(folder, before):
    return sorted(key for key, stamp in stamps(folder).items() if before.get(key) != stamp)


def test_failures_stop_nothing_else_and_can_be_redone(root, command, snakemake, tmp_path):
    mend(tmp_path / "mirror", GOOD)
    config = [*CONFIG, f"pmlb_url={(tmp_path / 'mirror/resources/pmlb').as_uri()}"]
    source(tmp_path, CRASHES).write_text("not gzip")
    os.mkfifo(source(tmp_path, HANGS))
    os.mkfifo(source(tmp_path, KILLED))
    line = command(tmp_path, "--cores", "2", config=config)
    run = subprocess.Popen(line, cwd=root, stderr=subprocess.PIPE, text=True)
    log = tmp_path / f"results/logs/generate/{KILLED}.log"
    while not (log.exists() and (started := re.search(r"process (\d+)\.", log.read_text()))):
        assert run.poll() is None
        time.sleep(0.05)
    assert b"OPENBLAS_NUM_THREADS=1\0" in Path(f"/proc/{started[1]}/environ").read_bytes()
    os.kill(int(started[1]), signal.SIGKILL)
    assert "3 failed" in run.communicate()[1]
    assert run.returncode != 0
    assert pd.read_csv(tmp_path / f"results/datasets/{GOOD}.csv")["exact"].all()

    entries = {entry.split()[1]: entry for entry in status(tmp_path).split("\n\n")[1:]}
    assert "could not be downloaded or read" in entries[CRASHES]
    assert "past its time limit" in entries[HANGS]
    assert "memory" in entries[KILLED]
    assert str(log) in entries[KILLED]

    before = stamps(tmp_path)
    partial = snakemake(tmp_path, "figures", config=config)
    assert "1 of 4" in partial.stdout
    assert "6 fits have the status missing" in partial.stdout
    assert (tmp_path / "results/figures/figure_4_solution_rate.png").exists()
    assert refitted(tmp_path, before) == []

    mend(tmp_path, CRASHES)
    redo = shlex.split(entries[CRASHES].split("redo: ")[1])
    subprocess.run([sys.executable, "-m", *redo], check=True, capture_output=True)
    assert refitted(tmp_path, before) == [(m, f"{CRASHES}.jsonl") for m in ("ginnlp", "nested")]
    assert "2 failed" in status(tmp_path)


def test_a_rerun_redoes_only_what_is_lacking_or_changed(snakemake, tmp_path):
    def rerun(more=()):
        before = stamps(tmp_path)
        config = [f"datasets={GOOD}", "methods=ginnlp,nested", "rows=100", "noise=0", *more]
        run = snakemake(tmp_path, f"results/datasets/{GOOD}.csv", config=config)
        assert run.returncode == 0, run.stdout
        return [method for method, _ in refitted(tmp_path, before)]

    assert rerun() == ["ginnlp", "nested"]
    (tmp_path / f"results/fits/nested/{GOOD}.jsonl").unlink()
    checks = tmp_path / f"results/checks/ginnlp/{GOOD}.csv"
    whole = checks.read_text()
    checks.write_text(whole.splitlines(keepends=True)[0])
    assert rerun() == ["nested"]
    assert checks.read_text() == whole

    data = tmp_path / f"results/data/{GOOD}.npz"
    data.write_bytes(data.read_bytes()[:500])
    (entry,) = status(tmp_path).split("\n\n")[1:]
    assert f"{data} is damaged: it is cut short, at 500 of" in entry
    redo = shlex.split(entry.split("redo: ")[1])
    subprocess.run([sys.executable, "-m", *redo], check=True, capture_output=True)
    assert np.load(data)["y"].shape == (1, 100)
    assert "0 failed" in status(tmp_path)

    assert rerun(more=["method_settings={ginnlp: {parameters: {max_terms: 3}}}"]) == ["ginnlp"]
