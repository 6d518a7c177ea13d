"""This checkout against an earlier commit and Operon, taking turns on the same rows in one run.

Install that commit's dependencies too. The first release also needs beautifulsoup4.
"""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from printing import detail, show

from lawsmith import compare
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.sampling import add_noise, generate, stream

ROOT = Path(__file__).parents[1]
# It uses public names only, so that every release can run it.
FITTER = """
import pickle, sys, time
from lawsmith import Ensemble, OperonRegressor
model = OperonRegressor(time_limit=3, random_state=0) if sys.argv[1:] else Ensemble(random_state=0)
while sys.stdin.buffer.peek(1):
    X, y = pickle.load(sys.stdin.buffer)
    start = time.process_time()
    equation = model.fit(X, y).sympy()
    pickle.dump((time.process_time() - start, equation), sys.stdout.buffer)
    sys.stdout.flush()
"""
TIMER = """
import resource, sys, time, pandas as pd
from lawsmith import Ensemble
X = pd.read_csv(sys.argv[1])
y = X.pop("y")
Ensemble(random_state=0, effort=0.1).fit(X, y)
for jobs in (1, 2):
    start = time.perf_counter()
    Ensemble(random_state=0, n_jobs=jobs).fit(X, y)
    print(time.perf_counter() - start)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""
UNREACHABLE = "x0*x1/((x2 - x3)**2 + (x4 - x5)**2 + exp(sin(x6*x7)))"
COMMAND = "from lawsmith.cli.main import main; main()"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PIPE = subprocess.PIPE
LOADER = "feynman_I_41_16"  # It needs every kernel.
REPORTED: list[dict] = []


def environment(source: Path) -> dict[str, str]:
    return {**os.environ, "PYTHONPATH": str(source)}


def searches(sources: list[Path], noise: float, every: int) -> None:
    peers = [(sources[-1], ["operon"])] if find_spec("pyoperon") and not noise else []
    fitters = [
        subprocess.Popen(
            [sys.executable, "-c", FITTER, *peer],
            stdin=PIPE,
            stdout=PIPE,
            env=environment(s) | ONE_THREAD,
        )
        for s, peer in (*((source, []) for source in sources), *peers)
    ]

    def fit(fitter: subprocess.Popen, name: str) -> tuple[float, bool]:
        law = problems()[name]
        table = generate(law, 10_000, stream(0, name, 0, "rows")).train
        y = add_noise(table.y, noise, stream(0, name, noise))
        assert fitter.stdin and fitter.stdout
        pickle.dump((pd.DataFrame(table.X, columns=list(table.columns)), y), fitter.stdin)
        fitter.stdin.flush()
        seconds, equation = pickle.load(fitter.stdout)
        check = compare(law.formula, equation, law.ranges)
        return seconds, check.form if noise else check.exact

    names = [name for name in suites()["feynman"] if not problems()[name].laurent][::every]
    results = np.array([[fit(fitter, name) for fitter in fitters] for name in [LOADER, *names]])
    seconds, solved = results[1:, :, 0], results[1:, :, 1] > 0  # The first loaded the kernels.
    both = seconds[solved[:, :2].all(axis=1)]
    report(f"Noise {noise:g}: laws solved, of {len(names)}", solved.sum(axis=0))
    report(f"CPU seconds for the {len(both)} that both solve, in all", both.sum(axis=0))
    report("The same, the median", np.median(both, axis=0))
    for fitter in fitters:
        fitter.communicate()


def command(source: Path, file: Path, *words: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of a whole `lawsmith fit`."""
    start, line = time.perf_counter(), [sys.executable, "-c", COMMAND, "fit", str(file)]
    process = subprocess.Popen(
        [*line, "--target", "y", *words], stdout=subprocess.DEVNULL, env=environment(source)
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The fit of {file} failed in {source}.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def written(folder: Path, rows: int, law: str, noise: float = 0.0) -> Path:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 5, (rows, 10))).add_prefix("x")
    X.assign(y=X.eval(law) + rng.normal(0, noise, rows)).to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def commands(sources: list[Path], folder: Path) -> None:
    small, laurent, nested = (
        "6.28*(x0/x1)**0.5",
        "1.37*x0*x1/x2**2 + x3",
        "1.37*x0*exp(-x1/x2) + x3",
    )
    file = written(folder, 1000, nested)
    report(
        "The first fit, which compiles: seconds", np.array([command(s, file)[0] for s in sources])
    )
    for rows, law, noise in (40, small, 0.03), (10**6, laurent, 0), (10**6, nested, 0.03):
        file, repeats = written(folder, rows, law, noise), 5 if rows < 10**6 else 1
        words = ["--features", "x0,x1", "--out", str(folder / "out"), "--force"] * (rows < 10**6)
        runs = [[command(s, file, *words) for s in sources] for _ in range(repeats)]
        cost = np.median(runs, axis=0)
        report(f"The command on {rows:,} rows of `{law}`, noise {noise}: seconds", cost[:, 0])
        report("The same: MB", cost[:, 1])


def cores(sources: list[Path], folder: Path) -> None:
    file = written(folder, 1000, UNREACHABLE)
    line = [sys.executable, "-c", TIMER, str(file)]
    runs = (subprocess.check_output(line, env=environment(s) | ONE_THREAD) for s in sources)
    one, two, megabytes = np.array([run.split() for run in runs], float).T
    report("A search that finds nothing: seconds", one)
    report("The same: MB", megabytes)
    report("The same: times faster on two cores", one / two)


def report(name: str, pair: np.ndarray) -> None:
    row = {"measure": name, "then": pair[0], "now": pair[1], "ratio": pair[1] / pair[0]}
    REPORTED.append(row | {"Operon, 3 s": pair[2] if len(pair) > 2 else np.nan})
    detail(*REPORTED[-1].values())


def main() -> None:
    parts = ["commands", "cores", "clean", "noisy"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--every", type=int, default=1, help="take every so many of the 71 laws")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(
            ["git", "archive", "-o", folder / "old.tar", options.commit, "src"],
            cwd=ROOT,
            check=True,
        )
        shutil.unpack_archive(folder / "old.tar", folder)
        sources = [folder / "src", ROOT / "src"]
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
        if "commands" in options.only:
            commands(sources, folder)
        if "cores" in options.only:
            cores(sources, folder)
        for part, noise in ("clean", 0.0), ("noisy", 0.01):
            if part in options.only:
                searches(sources, noise, options.every)
    show(REPORTED)


if __name__ == "__main__":
    main()
