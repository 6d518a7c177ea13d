"""Symbolic Pursuit's fidelity on FOLDER's UCI tables, and the authors' package on a small case.

The authors' package is timed if it is installed: pip install symbolic-pursuit==0.0.2
"""

import argparse
import time
import warnings
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from printing import show
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from lawsmith import SymbolicPursuit
from lawsmith.arrays import Matrix, Vector
from lawsmith.pursuit.linear import linear_surrogate
from lawsmith.pursuit.training import train_black_box

# With the target, and any other that is no input.
TABLES = {
    "wine_quality_red": ["quality"],
    "yacht": ["residuary_resistance"],
    "energy_efficiency": ["heating_load", "cooling_load"],
    "concrete": ["strength"],
}
SPLITS = 5


def explained(file: Path, kind: str, split: int) -> dict:
    table, targets = pd.read_csv(file), TABLES[file.stem]
    rows = table.drop(columns=targets).to_numpy(float), table[targets[0]].to_numpy(float)
    X, held_out, y, _ = train_test_split(*rows, test_size=0.2, random_state=split)
    black_box, start = train_black_box(kind, X, y, seed=split), time.process_time()
    model = SymbolicPursuit(random_state=split).explain(black_box, X)
    seconds, answers = time.process_time() - start, black_box.predict(held_out)
    return {
        "table": file.stem,
        "black box": kind,
        "fidelity": r2_score(answers, model.predict(held_out)),
        "a plane's": r2_score(answers, linear_surrogate(X, black_box.predict(X))(held_out)),
        "terms": len(model.terms_),
        "seconds": seconds,
    }


def against_the_authors() -> None:
    from symbolic_pursuit.models import SymbolicRegressor

    def black_box(X: Matrix) -> Vector:
        return np.exp(-X @ np.array([1.0, 0.5, 1.5]))

    X, held_out = np.random.default_rng(0).uniform(0, 1, (2, 100, 3))
    ours, theirs = SymbolicPursuit(random_state=0), SymbolicRegressor()
    start = time.process_time()
    ours.explain(black_box, X)
    middle = time.process_time()
    theirs.fit(black_box, X)
    times = middle - start, time.process_time() - middle
    for name, model, seconds in zip(("ours", "theirs"), (ours, theirs), times, strict=True):
        fidelity = r2_score(black_box(held_out), model.predict(held_out))
        print(f"100 rows of 3 inputs, {name}: R² {fidelity:.4f}, {seconds:.2f} s")
    print(f"Ours is {times[1] / times[0]:.0f} times faster.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        files = [parser.parse_args().folder / f"{name}.csv" for name in TABLES]
        rows = [explained(*case) for case in product(files, ("mlp", "svr"), range(SPLITS))]
        show(pd.DataFrame(rows).groupby(["table", "black box"], sort=False).median())
        if find_spec("symbolic_pursuit"):
            against_the_authors()
