"""Symbolic Pursuit's time and memory on the wine MLP, and the authors' package on a small case.

The authors' package is timed if it is installed: pip install symbolic-pursuit==0.0.2
"""

import argparse
import resource
import time
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from lawsmith import SymbolicPursuit
from lawsmith.arrays import Matrix, Vector
from lawsmith.pursuit.training import train_black_box


def on_wine(path: str) -> None:
    table = pd.read_csv(path, sep=None, engine="python").to_numpy()
    X, held_out, y, _ = train_test_split(table[:, :-1], table[:, -1], test_size=0.2, random_state=0)
    black_box = train_black_box("mlp", X, y, seed=0)
    for settings in ({}, {"max_terms": 3}, *({"n_points": n} for n in (1500, 6000, 12_000))):
        start = time.process_time()
        model = SymbolicPursuit(random_state=0).set_params(**settings).explain(black_box, X)
        seconds = time.process_time() - start
        fidelity = r2_score(black_box.predict(held_out), model.predict(held_out))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB.
        print(
            f"wine MLP, {settings or 'defaults'}: {len(model.terms_)} terms, R² {fidelity:.4f}, "
            f"{seconds:.1f} s, {megabytes:.0f} MB for the whole process so far"
        )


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
    parser.add_argument("wine", help="UCI's winequality-red.csv")
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        on_wine(parser.parse_args().wine)
        if find_spec("symbolic_pursuit"):
            against_the_authors()
