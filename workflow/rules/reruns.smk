# Reasons for a rerun that Snakemake cannot see by itself. Each becomes a parameter of every rule.
import re
import time
from functools import partial
from pathlib import Path

from snakemake.io import apply_wildcards
from snakemake.logging import logger

from lawsmith.research.pipeline.code_hash import job_hash
from lawsmith.research.pipeline.damage import find_damage, once_damaged, set_aside
from lawsmith.research.pipeline.status import is_running

DAMAGE_TIMES = {}
if workflow.is_main_process and not is_running(Path()):
    for path, damage in find_damage(Path()).items():
        logger.warning(f"{damage} It counts as missing until its job has run again.")
        if workflow.dryrun:
            DAMAGE_TIMES[path] = time.time_ns()
        else:
            set_aside(path)
DAMAGE_TIMES = once_damaged(Path()) | DAMAGE_TIMES


def code_of(jobs, wildcards):
    return job_hash(*jobs)


def last_damage(outputs, wildcards):
    """Whatever their endings, so that Table 4's CSV is made again with its picture."""
    stems = {Path(apply_wildcards(output, wildcards)).with_suffix("") for output in outputs}
    return sum(when for path, when in DAMAGE_TIMES.items() if path.with_suffix("") in stems)


for each in workflow.rules:
    if jobs := re.findall(r"run_job (\w+\.\w+)", each.shellcmd or ""):
        each.set_params(code=partial(code_of, jobs), damage=partial(last_damage, each.output))
