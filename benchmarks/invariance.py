"""How often the form changes with the order of the rows, or with a column's unit or sign.

The tables are random curves, noisy textbook laws, and ten of R's from FOLDER. Two fits have one
form if their values differ by under a quarter of the noise, and their equations have the same
functions and as many terms.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from printing import detail, show

from lawsmith import Ensemble
from lawsmith.expression.structure import COS, SIN, all_factors
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.random_curves import random_curve
from lawsmith.research.benchmark.sampling import generate, stream

SAME_VALUES = 0.25
# Factors for the first input and for the target.
CHANGES = {
    "order": (1, 1),
    "input's sign": (-1, 1),
    "target's sign": (1, -1),
    "input's unit": (1000, 1),
    "both units": (0.3048, 2.54e-3),
}
REAL = {
    "animals": "brain", "calcium": "cal", "cars": "dist", "hill_races": "time",
    "mercury": "pressure", "ryegrass": "rootl", "steam": "Press", "us_population": "value",
    "viscometer": "Time", "weight_loss": "Weight",
}  # fmt: skip
Table = tuple[str, np.ndarray, np.ndarray]


def tables(folder: Path | None, count: int) -> Iterator[Table]:
    for name, target in REAL.items() if folder else ():
        table = pd.read_csv(f"{folder}/{name}.csv").select_dtypes("number").dropna().astype(float)
        yield name, table.drop(columns=target).to_numpy(), table[target].to_numpy()
    for seed in range(count):
        curve = random_curve(seed)
        yield f"{curve.kind} {seed}", curve.x[:, None], curve.y
    for name in suites()["textbook"][::6][: count // 2]:
        rows = generate(problems()[name], 40, rng := stream(0, name))
        yield name, rows.X, rows.y * rng.normal(1, 0.02, 40)


def fitter(X: np.ndarray, y: np.ndarray) -> Callable[..., tuple[list[int], np.ndarray, str]]:
    def fitted(across: float, up: float, order: np.ndarray) -> tuple[list[int], np.ndarray, str]:
        inputs = X * np.append(across, np.ones(X.shape[1] - 1))
        model = Ensemble(random_state=0).fit(inputs[order], up * y[order])
        equation = model.selected_.result_.equation
        functions = (f.function for f in all_factors(equation) if f.argument[1:] or f.function)
        kinds = [len(equation), *sorted(SIN if f == COS else f for f in functions)]
        return kinds, model.predict(inputs) / up, str(model.sympy())

    return fitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--curves", type=int, default=20)
    options, changed = parser.parse_args(), Counter[str]()
    warnings.simplefilter("ignore")
    for name, X, y in tables(options.folder, options.curves):
        fitted, shuffled = fitter(X, y), np.random.default_rng(0).permutation(len(y))
        kinds, values, text = fitted(1, 1, np.arange(len(y)))
        changed["tables"] += 1
        for change, factors in CHANGES.items():
            others, moved, new = fitted(*factors, shuffled)
            if kinds != others or np.std(moved - values) > SAME_VALUES * np.std(y - values):
                changed[change] += 1
                detail(f"{name}, {change}:\n    {text}\n    {new}")
    show([{change: changed[change] for change in ("tables", *CHANGES)}])


if __name__ == "__main__":
    main()
