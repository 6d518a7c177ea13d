"""GINNLP's time and peak memory as the rows grow to a million, with ten columns."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from lawsmith import GINNLP


def measure(rows: int, noise: float) -> tuple[float, float, bool]:
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (rows, 10))
    y = X[:, 0] * X[:, 1] / X[:, 2] ** 2 - 0.7 * X[:, 3] * X[:, 4] + 2 * X[:, 5] / X[:, 6]
    y += noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(rows)
    GINNLP(random_state=0).fit(X[:100], y[:100])  # Loads the kernels.
    start = time.process_time()
    model = GINNLP(random_state=0).fit(X, y)
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB.
    return seconds, megabytes, model.is_laurent_ and len(model.sympy().args) == 3


if __name__ == "__main__":
    print("noise       rows  seconds  µs a row  process MB  found")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_process:
        for noise in (0, 0.01):
            for rows in (10_000, 100_000, 1_000_000):
                seconds, megabytes, found = fresh_process.submit(measure, rows, noise).result()
                per_row = 1e6 * seconds / rows
                print(
                    f"{noise:5} {rows:10,} {seconds:8.2f} {per_row:9.1f} {megabytes:11.0f}  {found}"
                )
