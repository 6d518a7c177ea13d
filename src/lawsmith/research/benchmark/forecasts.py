"""ODEBench's protocol: a noisy run to fit, and the R² of simulations from both starts."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
import sympy
from scipy.integrate import odeint

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.symbolic import parse
from lawsmith.research.benchmark.odebench import KnownSystem
from lawsmith.research.benchmark.verdicts import compare

TIMES = np.linspace(0, 10, 150)
PASSING_R2, MOST_STEPS = 0.9, 2000  # The steps are between two rows.


def path_of(rates: Sequence[sympy.Expr], start: Sequence[float], times: Vector = TIMES) -> Matrix:
    """[time, state], for rates in x0, x1, …; NaN if it blows up."""
    slopes = sympy.lambdify([sympy.symbols(f"x:{len(rates)}")], [_plain(rate) for rate in rates])
    with warnings.catch_warnings(action="ignore"):
        path, report = odeint(
            lambda x, _: np.real(slopes(x)), start, times, rtol=1e-11, atol=1e-13,
            mxstep=MOST_STEPS, full_output=True,
        )  # fmt: skip
    return path if report["message"] == "Integration successful." else np.full(path.shape, np.nan)


def true_rates(known: KnownSystem) -> list[sympy.Expr]:
    return [parse(rate, known.states) for rate in known.rates]


def measured_run(known: KnownSystem, noise: float, rng: np.random.Generator) -> pd.DataFrame:
    path = path_of(true_rates(known), known.starts[0])
    measured = path * (1 + noise * rng.standard_normal(path.shape))
    return pd.DataFrame(measured, columns=known.states).assign(t=TIMES)


def path_r2(truth: Matrix, path: Matrix) -> float:
    """With each state weighted by its variance."""
    with np.errstate(all="ignore"):
        r2 = 1 - ((truth - path) ** 2).sum() / ((truth - truth.mean(axis=0)) ** 2).sum()
    return float(r2) if np.isfinite(r2) else -np.inf


def scores(known: KnownSystem, rates: Sequence[sympy.Expr], seconds: float) -> dict[str, float]:
    truths = true_rates(known)
    paths = [path_of(truths, start) for start in known.starts]
    fitted, unseen = (
        path_r2(path, path_of(rates, start))
        for path, start in zip(paths, known.starts, strict=True)
    )
    ranges = {
        x: (own.min(), own.max()) for x, own in zip(known.states, np.vstack(paths).T, strict=True)
    }
    right = sum(
        compare(truth, rate, ranges, time_limit=seconds).form
        for truth, rate in zip(truths, rates, strict=True)
    )
    return {"fitted_r2": fitted, "unseen_r2": unseen, "right_forms": right}


def _plain(rate: sympy.Expr) -> sympy.Expr:
    """Whatever its symbols are assumed to be."""
    return rate.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in rate.free_symbols})
