"""The fit job: one method on one dataset, at every noise level and trial."""

import hashlib
import json
import time
import traceback
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lawsmith
from lawsmith.benchmark.sampling import add_noise, stream
from lawsmith.equation.symbolic import to_text
from lawsmith.pipeline.files import FORMAT_VERSION
from lawsmith.pipeline.generate import load_trials
from lawsmith.pipeline.records import Record, journal_of, read_records, write_records


def fit(
    data: str,
    output: str,
    dataset: str,
    method: str,
    model: dict[str, Any],
    noise: list[float],
    seed: int,
    code: str,
) -> None:
    tables = load_trials(data)
    load_kernels()

    def fit_one(level: float, trial: int) -> Record:
        train = tables[trial].train
        y = add_noise(train.y, level, stream(seed, dataset, trial, "noise", level))
        estimator = _estimator(model).set_params(random_state=fit_seed(seed, trial))
        return attempt(estimator, pd.DataFrame(train.X, columns=list(train.columns)), y)

    wanted = list(product(noise, range(len(tables))))
    record_fits(data, output, dataset, method, [model, seed, code], wanted, fit_one)


def record_fits(
    data: str,
    output: str,
    dataset: str,
    method: str,
    recipe: list[Any],
    wanted: list[tuple[float, int]],
    fit_one: Callable[[float, int], Record],
) -> None:
    """Fit at each noise level and trial. Fits that a killed job finished are not redone."""
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode() + Path(data).read_bytes())
    fingerprint, journal = digest.hexdigest()[:16], journal_of(output)
    finished = {
        (record["noise"], record["trial"]): record
        for record in (read_records(journal) if journal.exists() else [])
        if record["fingerprint"] == fingerprint and record["status"] == "ok"
    }
    for level, trial in wanted:
        if (level, trial) not in finished:
            finished[level, trial] = {
                "format_version": FORMAT_VERSION,
                "dataset": dataset,
                "method": method,
                "noise": level,
                "trial": trial,
                **fit_one(level, trial),
                "fingerprint": fingerprint,
            }
            write_records(journal, finished.values())
        record = finished[level, trial]
        print(
            f"noise {level:g}, trial {trial}: {record['equation'] or record['error']}", flush=True
        )
    write_records(output, (finished[key] for key in wanted))


def fit_seed(seed: int, trial: int) -> int:
    return int(stream(seed, trial, "fit").integers(2**31))


def load_kernels() -> None:
    """Compile the inner loop, or read it from the cache, so that no fit is timed doing it."""
    x = np.linspace(1, 2, 20)
    lawsmith.GINNLP(n_instances=1, random_state=0).fit(pd.DataFrame({"x": x}), x + np.pi / x)


def _estimator(model: dict[str, Any]) -> Any:
    secondary = {"secondary": _estimator(model["secondary"])} if model["secondary"] else {}
    return getattr(lawsmith, model["estimator"])(**model["parameters"], **secondary)


def attempt(model: Any, X: pd.DataFrame, y: np.ndarray) -> Record:
    """A fit that raises is recorded as failed."""
    start = time.process_time()
    try:
        model.fit(X, y)
        seconds = time.process_time() - start
        outcome = {"equation": to_text(model.sympy()), "status": "ok", "error": ""}
    except Exception as error:
        traceback.print_exc()
        seconds = time.process_time() - start
        reason = f"{type(error).__name__}: {error}"
        outcome = {"equation": "", "status": "fit_failed", "error": reason}
    return {**outcome, "is_laurent": getattr(model, "is_laurent_", None), "seconds": seconds}
