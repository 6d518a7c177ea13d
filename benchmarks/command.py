"""Seconds and memory of whole `lawsmith` commands, beside Python's import of scikit-learn."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

LAWSMITH = str(Path(sys.executable).with_name("lawsmith"))


def measure(*command: str) -> tuple[float, float]:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    rng = np.random.default_rng(0)
    reference = min(measure(sys.executable, "-c", "import sklearn")[0] for _ in range(3))
    print(f"import sklearn: {reference:.2f} s")

    def report(name: str, repeats: int, *words: str) -> None:
        seconds, megabytes = np.median([measure(LAWSMITH, *words) for _ in range(repeats)], axis=0)
        print(f"{name}: {seconds:.2f} s ({seconds / reference:.2f} imports), {megabytes:.0f} MB")

    report("--help", 5, "--help")
    with tempfile.TemporaryDirectory() as folder:
        for rows, law in [(1000, "Laurent"), (1_000_000, "Laurent"), (1_000_000, "noisy nested")]:
            X = pd.DataFrame(rng.uniform(1, 5, (rows, 10))).add_prefix("x")
            y = 1.37 * X.x0 * X.x1 / X.x2**2 + X.x3
            if law != "Laurent":
                y = 1.37 * X.x0 * np.exp(-X.x1 / X.x2) + X.x3 + rng.normal(0, 0.03, rows)
            X.assign(y=y).to_csv(file := f"{folder}/table.csv", index=False)
            del X, y
            report(f"{law}, {rows:,} rows", 5 if rows < 1e4 else 1, "fit", file, "--target", "y")


if __name__ == "__main__":
    main()
