"""GINNLP against a log-space regression and against Operon, on the 48 clean Laurent laws.

All on one core and the same rows, in one run, so that the ratios hold on any machine.
Operon needs the extra: pip install -e '.[peers]'
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import sympy
from threadpoolctl import threadpool_limits

from lawsmith import GINNLP, compare
from lawsmith.benchmark.catalogue import problems, suites
from lawsmith.benchmark.sampling import Table, generate, stream
from lawsmith.equation.parse import parse


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def log_regression(table: Table) -> object:
    design = np.column_stack([np.log(table.X), np.ones(len(table.y))])
    return np.linalg.lstsq(design, np.log(np.abs(table.y)))


def operon(table: Table, limit: int) -> tuple[sympy.Expr, float]:
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,constant,variable",  # All that these laws need.
        optimizer_iterations=5,
        max_length=35,
        max_time=limit,
        epsilon=1e-8,
        n_threads=1,
        random_state=0,
    )
    taken = seconds(partial(model.fit, np.asfortranarray(table.X), table.y), 1)
    text = model.get_model_string(model.model_, 12, list(table.columns))
    return parse(text, table.columns), taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operon-seconds", type=int, default=5, help="for each law; 0 skips it")
    limit = parser.parse_args().operon_seconds
    rows = []
    for name in suites()["feynman_laurent"]:
        problem = problems()[name]
        table = generate(problem, 10_000, stream(0, name, 0, "rows")).train
        frame = pd.DataFrame(table.X, columns=list(table.columns))
        model = GINNLP(random_state=0).fit(frame, table.y)
        results = {"GINNLP": (model.sympy(), seconds(partial(model.fit, frame, table.y), 5))}
        if limit:
            results["Operon"] = operon(table, limit)
        yardstick = seconds(partial(log_regression, table), 21)
        for method, (equation, taken) in results.items():
            verdicts = compare(problem.formula, equation, problem.ranges)
            rows.append((method, 1000 * taken, taken / yardstick, verdicts.exact, verdicts.srbench))
    columns = ["method", "median ms", "median log regressions", "exact", "srbench"]
    how = dict(zip(columns[1:], ("median", "median", "sum", "sum"), strict=True))
    print(pd.DataFrame(rows, columns=columns).groupby("method").agg(how).round(1).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
