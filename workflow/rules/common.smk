import json
import re
import shlex
import sys
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from lawsmith.pipeline.config_checks import ConfigError, code_hash
from lawsmith.pipeline.plan import ESTIMATOR_CODE, make_plan
from lawsmith.pipeline.warm_start import start_server

ROOT = Path(workflow.basedir)
ENVIRONMENT = str(ROOT / "envs/lawsmith.yaml")

try:
    plan = make_plan(config, yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text()))
except ConfigError as error:
    raise WorkflowError(f"{error} See config/README.md.") from None

# With a sample sheet, the benchmark runs only if the user names datasets too.
RUNS_BENCHMARK = not plan.samples or "datasets" in workflow.config_settings.overwrite_config

# In a conda environment `python` is that environment's; otherwise it is Snakemake's own.
USES_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
PYTHON = "python" if USES_CONDA else sys.executable
RUN_JOB = shlex.join([PYTHON, str(ROOT / "workflow/scripts/run_job.py")])
# Not a rule parameter, or moving the project would rerun every job.
shell.prefix("set -euo pipefail; run_job() {{ %s \"$@\"; }}; " % RUN_JOB)


def as_json(settings):
    """A rule's `settings` parameter: the job's keyword arguments, less its files and wildcards."""
    return lambda wildcards: json.dumps(settings(wildcards) if callable(settings) else settings)


def pursuit_settings(stage):
    def settings(wildcards):
        methods = plan.method_settings if wildcards.place == "results" else plan.study.black_boxes
        return methods[wildcards.method][stage]

    return as_json(settings)


def for_each_black_box(pattern):
    return expand(pattern, dataset=plan.study.tables, method=plan.study.black_boxes)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=r"\w+",
    method=one_of([*plan.method_settings, *plan.study.black_boxes]),


# Snakemake's own lock outlives a killed run and blocks the next; this one ends with the process.
RUN_LOCK = FileLock(".snakemake/lawsmith.lock", thread_local=False)
SERVERS = []


onstart:
    try:
        RUN_LOCK.acquire(timeout=0)
    except Timeout:
        raise WorkflowError("Another run is at work in this folder. Wait for it to end.") from None
    if sys.platform == "linux" and not (USES_CONDA or workflow.non_local_exec):
        SERVERS.append(start_server())
