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
from threadpoolctl import threadpool_limits

from lawsmith import GINNLP, OperonRegressor, compare
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.sampling import Table, generate, stream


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operon-seconds", type=int, default=2, help="for each law; 0 skips it")
    limit = parser.parse_args().operon_seconds
    rows = []
    for name in suites()["feynman_laurent"]:
        problem = problems()[name]
        table = generate(problem, 10_000, stream(0, name, 0, "rows")).train
        frame = pd.DataFrame(table.X, columns=list(table.columns))
        model = GINNLP(random_state=0).fit(frame, table.y)
        results = {"GINNLP": (model.sympy(), seconds(partial(model.fit, frame, table.y), 5))}
        if limit:
            peer = OperonRegressor(time_limit=limit, random_state=0)
            taken = seconds(partial(peer.fit, frame, table.y), 1)
            results["Operon"] = (peer.sympy(), taken)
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
