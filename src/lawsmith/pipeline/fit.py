"""The fit job: one method on one dataset, at every noise level and trial."""

import hashlib
import json
import time
import traceback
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
    """A fit that raises is recorded as failed. Fits that a killed job finished are not redone."""
    recipe = json.dumps([model, seed, code], sort_keys=True).encode()
    fingerprint = hashlib.sha256(recipe + Path(data).read_bytes()).hexdigest()[:16]
    journal = journal_of(output)
    finished = {
        (record["noise"], record["trial"]): record
        for record in (read_records(journal) if journal.exists() else [])
        if record["fingerprint"] == fingerprint and record["status"] == "ok"
    }
    tables = load_trials(data)
    wanted = list(product(noise, range(len(tables))))
    load_kernels()
    for level, trial in wanted:
        if (level, trial) not in finished:
            train = tables[trial].train
            y = add_noise(train.y, level, stream(seed, dataset, trial, "noise", level))
            random_state = int(stream(seed, trial, "fit").integers(2**31))
            estimator = _estimator(model).set_params(random_state=random_state)
            finished[level, trial] = {
                "format_version": FORMAT_VERSION,
                "dataset": dataset,
                "method": method,
                "noise": level,
                "trial": trial,
                **_attempt(estimator, pd.DataFrame(train.X, columns=list(train.columns)), y),
                "fingerprint": fingerprint,
            }
            write_records(journal, finished.values())
        record = finished[level, trial]
        print(
            f"noise {level:g}, trial {trial}: {record['equation'] or record['error']}", flush=True
        )
    write_records(output, (finished[key] for key in wanted))


def load_kernels() -> None:
    """Compile the inner loop, or read it from the cache, so that no fit is timed doing it."""
    x = np.linspace(1, 2, 20)
    lawsmith.GINNLP(n_instances=1, random_state=0).fit(pd.DataFrame({"x": x}), x + np.pi / x)


def _estimator(model: dict[str, Any]) -> Any:
    secondary = {"secondary": _estimator(model["secondary"])} if model["secondary"] else {}
    return getattr(lawsmith, model["estimator"])(**model["parameters"], **secondary)


def _attempt(model: Any, X: pd.DataFrame, y: np.ndarray) -> Record:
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
