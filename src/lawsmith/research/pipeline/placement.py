"""Where each job runs on a cluster, and the time and memory that it asks for."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lawsmith.research.pipeline.models import STAGES

# CPU seconds of the slowest fit to 7,500 rows, from docs/results.md.
SLOWEST_FIT = {
    "GINNLP": 2, "adam": 3, "NestedGINN": 40, "Ensemble": 42, "SymbolicPursuit": 30,
    "OperonRegressor": 15, "GplearnRegressor": 20,
}  # fmt: skip
ADAM_WORK = 500 * 4  # The epochs and instances of that measurement.
# An allowance, not a measurement: on a GPU a batch costs what one fit does.
GPU_BATCH_SECONDS = 120
START_SECONDS, SLOWER_NODE = 20, 3
SHARED_MACHINE = 3  # A local job has no core of its own, and no retry.
# Peaks are 0.4 GB, or 0.7 GB with torch; Snakemake's own processes share the allocation.
BASE_MB, TORCH_MB, CUDA_MB = 1000, 500, 2500
MB_PER_ROW, MB_PER_STORED_ROW = 6e-4, 3e-4  # For the fit under way; for each table held.


@dataclass(frozen=True)
class Work:
    """What one job of a method has to do."""

    fits: int = 1
    seconds_each: float = 1.0
    rows: int = 10_000
    extra_mb: int = 0
    uses_torch: bool = False
    gains_from_gpu: bool = False
    is_fitting: bool = False  # Whether `gpu: all` applies to it.
    is_tiny: bool = True


@dataclass(frozen=True)
class Placement:
    gpu: str  # "auto", "all" or "none"
    cluster: Mapping[str, Any]
    job_minutes: float | None

    def gpus(self, work: Work, on_cluster: bool) -> int:
        if self.gpu == "auto":
            return int(on_cluster and work.gains_from_gpu)
        return int(self.gpu == "all" and work.is_fitting)

    def partition(self, gpus: int) -> str | None:
        return self.cluster["gpu_partition" if gpus else "partition"]

    def minutes(self, work: Work, gpus: int, attempt: int) -> int:
        seconds = START_SECONDS + work.fits * work.seconds_each * max(work.rows / 10_000, 1)
        seconds += GPU_BATCH_SECONDS * gpus * work.uses_torch
        return math.ceil(self.job_minutes or SLOWER_NODE * seconds / 60) * 2 ** (attempt - 1)

    def local_clock(self, cores: int) -> float:
        """What multiplies the minutes. With more jobs than processors, each is that much slower."""
        if self.job_minutes:
            return self.job_minutes / math.ceil(self.job_minutes)
        usable = (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        )
        return SHARED_MACHINE * max(cores / (usable or 1), 1)

    def megabytes(self, work: Work, gpus: int, attempt: int) -> int:
        libraries = BASE_MB + work.uses_torch * (TORCH_MB + gpus * CUDA_MB)
        tables = work.extra_mb + work.rows * (MB_PER_ROW + MB_PER_STORED_ROW * work.fits)
        return 100 * math.ceil((libraries + tables) / 100) * 2 ** (attempt - 1)


def fit_seconds(model: Mapping[str, Any]) -> float:
    parameters = model["parameters"]
    seconds = SLOWEST_FIT[model["estimator"]] * parameters.get("effort", 1)
    if parameters.get("solver") == "adam":
        work = parameters.get("epochs", 500) * parameters.get("n_instances", 4)
        seconds = SLOWEST_FIT["adam"] * work / ADAM_WORK
    stages = map(model.get, STAGES)
    return (
        seconds + (parameters.get("time_limit") or 0) + sum(map(fit_seconds, filter(None, stages)))
    )
