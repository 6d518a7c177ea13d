"""The fit job: one method on one dataset, at every noise level and trial."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import lawsmith
from lawsmith.arrays import Vector
from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.sampling import Table, add_noise, stream
from lawsmith.research.pipeline.attempts import attempt, fit_seed, record_fits
from lawsmith.research.pipeline.devices import device_for
from lawsmith.research.pipeline.generate import load_trials
from lawsmith.research.pipeline.models import STAGES, solver_of
from lawsmith.research.pipeline.records import Record
from lawsmith.search.evolution import load_search_kernels


class Case(NamedTuple):
    """All that a fit sees."""

    rows: Table  # The training rows.
    y: Vector
    seed: int

    @property
    def X(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows.X, columns=list(self.rows.columns))


def fit(
    data: str,
    output: str,
    dataset: str,
    method: str,
    model: dict[str, Any],
    noise: list[float],
    seed: int,
    code: str,
    gpus: int = 0,
) -> None:
    tables, cases = load_trials(data), {}
    load_kernels()
    for level, trial in product(noise, range(len(tables))):
        rows = tables[trial].train
        y = add_noise(rows.y, level, stream(seed, dataset, trial, "noise", level))
        cases[level, trial] = Case(rows, y, fit_seed(seed, trial))
    if model["parameters"].get("units") is True:
        model = model | {
            "parameters": model["parameters"] | {"units": problems()[dataset].named_units}
        }
    fit_one = fitter(model, cases, gpus)
    record_fits(data, output, dataset, method, [model, seed, code], list(cases), fit_one)


def fitter(
    model: dict[str, Any], cases: Mapping[tuple[float, int], Case], gpus: int
) -> Callable[[float, int], Record]:
    """Fits one case at a call. The Adam recipe trains all the cases at the first, as a batch."""
    uses_adam = solver_of(model) == "adam"
    device = device_for(gpus, uses_adam)

    def estimator(case: Case) -> Any:
        return _estimator(model, device).set_params(random_state=case.seed)

    @cache
    def first_stages() -> tuple[dict[tuple[float, int], Any], float]:
        from lawsmith.estimators.ginnlp import fit_together

        start, whole = time.process_time(), map(estimator, cases.values())
        stages = [e if model["estimator"] == "GINNLP" else e.first_stage() for e in whole]
        with suppress(ValueError):  # Each fit then meets the error itself, and records it.
            fit_together(stages, [(c.X, c.y, None) for c in cases.values()])
        return dict(zip(cases, stages, strict=True)), (time.process_time() - start) / len(cases)

    def fit_one(level: float, trial: int) -> Record:
        case = cases[level, trial]
        stages, share = first_stages() if uses_adam else ({}, 0.0)
        own, first = estimator(case), stages.get((level, trial))
        if first is None or not hasattr(first, "network_"):
            return attempt(own, partial(own.fit, case.X, case.y))
        if model["estimator"] == "GINNLP":
            record = attempt(first, lambda: None)
        else:
            record = attempt(own, partial(own.fit_after, first, case.X, case.y))
        return record | {"seconds": record["seconds"] + share}

    return fit_one


def load_kernels(adam: bool = False) -> None:
    """Compile the inner loop, or read it from the cache, so that no fit is timed doing it."""
    x = np.linspace(1, 2, 20)
    lawsmith.GINNLP(n_instances=1, random_state=0).fit(pd.DataFrame({"x": x}), x + np.pi / x)
    load_search_kernels()
    if adam:
        lawsmith.GINNLP(solver="adam", epochs=1, random_state=0).fit(x[:, None], x)


def _estimator(model: dict[str, Any], device: str) -> Any:
    stages = {stage: _estimator(model[stage], device) for stage in STAGES if model.get(stage)}
    placed = {"device": device} if model["parameters"].get("solver") == "adam" else {}
    return getattr(lawsmith, model["estimator"])(**placed | model["parameters"], **stages)
