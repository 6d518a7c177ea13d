import json
import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

import lawsmith
from lawsmith.research.benchmark.odebench import systems
from lawsmith.research.benchmark.pmlb import pmlb_path
from lawsmith.research.pipeline.code_hash import code_hash, content_hash, forget_if_changed, hash_of_files
from lawsmith.research.pipeline.config_checks import ConfigError
from lawsmith.research.pipeline.jobs import CLOCK
from lawsmith.research.pipeline.placement import Work
from lawsmith.research.pipeline.plan import make_plan
from lawsmith.research.pipeline.slurm import choose_status_command
from lawsmith.research.pipeline.status import LOCK, lasting_options, record_jobs, status
from lawsmith.research.pipeline.warm_start import start_server

ROOT = Path(workflow.basedir)
ENVIRONMENT = str(ROOT / "envs/lawsmith.yaml")

try:
    plan = make_plan(config, yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text()))
except ConfigError as error:
    raise WorkflowError(f"{error} See config/README.md.") from None

# With a sample sheet, the benchmark runs only if the user names datasets too.
NAMES_DATASETS = "datasets" in workflow.config_settings.overwrite_config
RUNS_BENCHMARK = bool(plan.datasets) and (NAMES_DATASETS or not plan.samples)

# In a conda environment `python` is that environment's; otherwise it is Snakemake's own.
USES_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
# The environment has the libraries. Lawsmith itself comes from here, through a link.
PACKAGE_LINK = Path(".snakemake/package/lawsmith")
PYTHON = ["env", f"PYTHONPATH={PACKAGE_LINK.parent}", "python"] if USES_CONDA else [sys.executable]
RUN_JOB = shlex.join([*PYTHON, str(ROOT / "workflow/scripts/run_job.py")])
# Not a rule parameter, or moving the project would rerun every job.
shell.prefix("set -euo pipefail; run_job() {{ %s \"$@\"; }}; " % RUN_JOB)


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


def needs(work_of):
    """A rule's resources, from a function that gives the `Work` for its wildcards."""
    place = plan.placement

    def gpus(wildcards):
        return place.gpus(work_of(wildcards), on_cluster())

    return {
        "gpu": gpus,
        "runtime": lambda wildcards, attempt: place.minutes(work_of(wildcards), gpus(wildcards), attempt),
        "mem_mb": lambda wildcards, attempt: place.megabytes(work_of(wildcards), gpus(wildcards), attempt),
        "slurm_partition": lambda wildcards: place.partition(gpus(wildcards)),
        "slurm_account": lambda wildcards: place.cluster["account"],
    }


def small_work(wildcards):
    return Work(plan.data_settings["trials"], rows=plan.data_settings["rows"])


def method_work(wildcards):
    if wildcards.get("place", "results") == "results":
        return plan.work(plan.method_settings[wildcards.method])
    return plan.work(plan.study.black_boxes[wildcards.method], plan.study.splits)


def check_work(wildcards):
    """It shares its fit's group, and so its partition."""
    return replace(method_work(wildcards), seconds_each=plan.check_settings["seconds"] + 1)


def table_work(wildcards):
    """A table takes eight times its size in memory; a packed one takes more."""
    size = Path(plan.sample(wildcards.dataset)["file"]).stat().st_size
    options = plan.table_options(wildcards.dataset)
    seconds = 120 * max(options["effort"], 1) + size / 1e6
    return Work(seconds_each=seconds, extra_mb=size // 50_000 + 100 * (options["jobs"] or 0))


def sample_content(wildcards):
    """Snakemake goes by dates, and a copy or an unpacked archive can bring an older one."""
    return content_hash(plan.sample(wildcards.dataset)["file"])


def study_content(wildcards):
    path = plan.study.source_of(wildcards.dataset).get("path")
    return path and content_hash(path)


def table_threads(wildcards):
    return plan.table_options(wildcards.dataset)["jobs"] or 1


def table_searches(wildcards):
    return expand(rules.search_table.output, dataset=wildcards.dataset, part=plan.searches(wildcards.dataset))


def method_group(wildcards):
    """Only connected jobs are merged, so a group never spans datasets."""
    work = method_work(wildcards)
    is_tiny = work.is_tiny and not plan.placement.gpus(work, on_cluster())
    return "tiny" if is_tiny else f"method_{wildcards.method}"


def lost_files(wildcards):
    """Snakemake does not miss a fit while the table made from it exists. This parameter does."""
    table = Path(f"results/datasets/{wildcards.dataset}.csv")
    patterns = [*rules.fit.output, *rules.check.output]
    paths = expand(patterns, method=plan.method_settings, dataset=wildcards.dataset)
    is_lacking = table.exists() and not all(Path(path).exists() for path in paths)
    return table.stat().st_mtime_ns if is_lacking else 0  # A value that no earlier run has had.


def downloaded(name):
    """A rule's input, if it reads PMLB's table `name`."""
    return ancient(f"results/downloads/{name}") if name else []


def pmlb_rows(wildcards):
    return downloaded("pmlb_cache" in plan.data_settings and wildcards.dataset)


def lost_download(wildcards):
    """The table is no output itself, or Snakemake would delete a copy that the user put there."""
    mark = Path(f"results/downloads/{wildcards.dataset}")
    is_lacking = mark.exists() and not pmlb_path(wildcards.dataset, plan.pmlb["cache"]).exists()
    return mark.stat().st_mtime_ns if is_lacking else 0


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


def pictures(figures):
    return expand("results/figures/{figure}.{ending}", figure=figures, ending=["png", "pdf"])


def measured_code(wildcards):
    """Any change to the package reruns every benchmark, so a page's figures are of one commit."""
    scripts = BENCHMARKS[wildcards.benchmark].split()[0], "printing.py"
    files = [ROOT / "benchmarks" / script for script in scripts]
    return hash_of_files([*Path(lawsmith.__file__).parent.rglob("*.py"), *files])


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=r"\w+",
    method=one_of([*plan.method_settings, *plan.study.black_boxes]),


# Snakemake's own lock outlives a killed run and blocks the next; this one ends with the process.
RUN_LOCK = FileLock(LOCK, thread_local=False)
SERVERS = []


onstart:
    try:
        RUN_LOCK.acquire(timeout=0)
    except Timeout:
        raise WorkflowError("Another run is at work in this folder. Wait for it to end.") from None
    if USES_CONDA:
        PACKAGE_LINK.parent.mkdir(exist_ok=True)
        PACKAGE_LINK.unlink(missing_ok=True)
        PACKAGE_LINK.symlink_to(Path(lawsmith.__file__).parent)
    program = os.environ.get("LAWSMITH_COMMAND", "snakemake")
    options = lasting_options(sys.argv[1:], ROOT, workflow.config_settings.configfiles)
    record_jobs(workflow.dag.needrun_jobs(), program, options)
    choose_status_command(workflow.executor_settings)
    if not workflow.non_local_exec:
        os.environ[CLOCK] = str(plan.placement.local_clock(workflow.cores))
        # Under its default rate limit, Snakemake keeps a timer going for each job that has ended.
        # In a long run they take much of a core.
        if not any(word.startswith("--max-jobs-per") for word in sys.argv):
            workflow.scheduler.job_rate_limiter = None
        if sys.platform == "linux" and not USES_CONDA:
            SERVERS.append(start_server(plan.uses_adam))


onerror:
    if RUN_LOCK.is_locked:
        print(f"\n{status(Path(), is_over=True)}\n", file=sys.stderr)
        print("`lawsmith status` shows this again. The target `figures` draws what there is.", file=sys.stderr)
