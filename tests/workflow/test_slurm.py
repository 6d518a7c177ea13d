import os
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lawsmith.research.pipeline.status import status

WITH_SLURM = Path(__file__).with_name("with-slurm")
DATASET = "feynman_I_12_1"


@pytest.fixture(autouse=True)
def slurm():
    tools = all(map(shutil.which, ("slurmctld", "slurmd", "munged", "ip", "unshare")))
    if not (tools and find_spec("snakemake_executor_plugin_slurm") and find_spec("torch")):
        pytest.skip("Slurm, its executor plugin or torch is not installed")
    if os.geteuid() or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode:
        pytest.skip("a private Slurm needs root and namespaces")


def test_a_dag_goes_through_slurm_with_a_gpu_request_and_a_retry(root, command, tmp_path):
    source = tmp_path / f"resources/pmlb/{DATASET}/{DATASET}.tsv.gz"
    source.parent.mkdir(parents=True)
    source.write_text("damaged until the first attempt has failed")
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (2000, 2)), columns=["mu", "Nn"])
    frame.eval("target = mu * Nn").to_csv(tmp_path / "sound.tsv.gz", sep="\t", index=False)
    config = [f"datasets={DATASET}", "methods=ginnlp,ginnlp_adam", "source=pmlb", "noise=0"]
    config += ["pmlb_url=file:///absent"]
    options = ["--profile", root / "profiles/slurm", "--slurm-init-seconds-before-status-checks=2"]
    options += ["--seconds-between-status-checks=2", "--latency-wait=2"]
    line = command(tmp_path, f"results/datasets/{DATASET}.csv", *options, config=config)
    script = f"""
        (until grep -qs Error results/logs/generate/*; do sleep 0.1; done; mv sound.tsv.gz $0) &
        {shlex.join(map(str, line))} && scontrol --oneliner show job >jobs.txt
    """
    run = subprocess.run(
        [WITH_SLURM, "bash", "-c", script, source], cwd=tmp_path, capture_output=True, timeout=500
    )
    assert run.returncode == 0, run.stderr.decode()

    assert pd.read_csv(tmp_path / f"results/datasets/{DATASET}.csv")["srbench"].all()
    lines = (tmp_path / "jobs.txt").read_text().strip().splitlines()
    jobs = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]
    (failed,) = (job for job in jobs if job["JobState"] == "FAILED")
    (retried,) = (job for job in jobs if job["Comment"] == failed["Comment"] and job is not failed)
    (on_gpu,) = (job for job in jobs if job["Partition"] == "gpu")
    assert len(jobs) == 4  # Compiling; the tiny jobs as one, twice; the Adam fit with its check.
    assert retried["TimeLimit"] > failed["TimeLimit"]
    assert int(retried["MinMemoryNode"][:-1]) == 2 * int(failed["MinMemoryNode"][:-1])
    assert "gpu" in on_gpu["TresPerJob"]
    assert "asked for a GPU and found none: 1" in status(tmp_path)
