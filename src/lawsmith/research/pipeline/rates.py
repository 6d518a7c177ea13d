"""The jobs on ODEBench: fit and score one system, and sum them up."""

import time
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.estimators.dynamics import Dynamics
from lawsmith.expression.symbolic import to_text
from lawsmith.research.benchmark.forecasts import PASSING_R2, measured_run, scores
from lawsmith.research.benchmark.odebench import systems
from lawsmith.research.benchmark.sampling import stream
from lawsmith.research.pipeline.attempts import fit_seed
from lawsmith.research.pipeline.files import join_tables, write_frame, write_text


def load_kernels() -> None:
    """So that no fit is timed compiling."""
    from lawsmith.research.pipeline.fit import load_kernels

    load_kernels()
    times = np.linspace(0, 1, 12)
    Dynamics(form="x' = -k*x").fit({"t": times, "x": np.exp(-times)}, "t")


def fit(
    output: str,
    dataset: str,
    method: str,
    noise: list[float],
    trials: int,
    seed: int,
    seconds: float,
) -> None:
    load_kernels()
    cases = [(level, trial) for level in noise for trial in range(trials)]
    write_frame(output, pd.DataFrame(attempt(dataset, method, *c, seed, seconds) for c in cases))


def attempt(
    dataset: str, method: str, noise: float, trial: int, seed: int, seconds: float
) -> dict[str, Any]:
    known = systems()[dataset]
    run = measured_run(known, noise, stream(seed, dataset, trial, "noise", noise))
    row = {"dataset": dataset, "method": method, "noise": noise, "trial": trial}
    row |= {
        "states": len(known.rates),
        "fitted_r2": -np.inf,
        "unseen_r2": -np.inf,
        "right_forms": 0,
    }
    started = time.process_time()
    try:
        rates, verdict = _found(method, run, fit_seed(seed, trial))
    except (ValueError, ArithmeticError) as error:
        traceback.print_exc()
        return row | {"status": "fit_failed", "error": str(error)}
    row |= {
        "seconds": time.process_time() - started,
        "verdict": verdict,
        "status": "ok",
        "error": "",
    }
    row |= {"equations": "; ".join(map(to_text, rates)), **scores(known, rates, seconds)}
    print(f"noise {noise:g}, trial {trial}: {row['equations']}", flush=True)
    return row


def summarise(inputs: Sequence[str], summary: str, headline: str) -> None:
    join_tables(inputs, summary)
    write_text(headline, headline_table(pd.read_csv(summary)))


def headline_table(rows: pd.DataFrame) -> str:
    table = totals(rows).to_string(index=False)
    return f"ODEBench, where a simulation passes at R² > {PASSING_R2}:\n{table}"


def totals(rows: pd.DataFrame) -> pd.DataFrame:
    passed = {f"{start} start": rows[f"{start}_r2"] > PASSING_R2 for start in ("fitted", "unseen")}
    counts = {
        "systems": 1,
        **passed,
        "equations": rows["states"],
        "right form": rows["right_forms"],
    }
    own = rows.assign(**counts).groupby(["method", "noise"])
    seconds = {
        "median s": own["seconds"].median().round(1),
        "most s": own["seconds"].max().round(1),
    }
    return own[list(counts)].sum().assign(**seconds).reset_index()


def _found(method: str, run: pd.DataFrame, seed: int) -> tuple[list[Any], str]:
    if method == "lawsmith":
        model = Dynamics(random_state=seed).fit(run, "t")
        if model.system_.names.hidden:
            raise ValueError("It has a hidden state, which the known system has not.")
        return list(model.sympy().values()), model.verdict_
    from lawsmith.research.benchmark.sindy import sindy_rates

    states = run.drop(columns="t").to_numpy()
    return sindy_rates(run["t"].to_numpy(), states, method == "pysindy_weak", seed), ""
