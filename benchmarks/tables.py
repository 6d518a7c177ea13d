"""Test R² on SRBench's regression tables, beside ridge regression and a random forest.

FOLDER holds PMLB's tables as CSV files, each with a column "target". Splits are 75/25.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lawsmith import Ensemble
from lawsmith.expression.symbolic import from_sympy
from lawsmith.expression.text import short_text

BEHIND = 0.03


def scores(file: Path, split: int, seconds: float) -> dict:
    X = pd.read_csv(file)
    X, X_test, y, y_test = train_test_split(X, X.pop("target"), random_state=split)
    models = {
        "ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13))),
        "forest": RandomForestRegressor(random_state=split),
        "lawsmith": Ensemble(time_limit=seconds, random_state=split),
    }
    row: dict = {"table": file.stem}
    for name, model in models.items():
        start = time.process_time()
        predicted = model.fit(X, y).predict(X_test)
        row[name] = r2_score(y_test, predicted) if np.isfinite(predicted).all() else -np.inf
    row["seconds"] = time.process_time() - start
    figures = " ".join(f"{name} {row[name]:.3f}" for name in (*models, "seconds"))
    print(file.stem, split, figures, short_text(from_sympy(model.sympy())), flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--only", default="*", help="a pattern for the files' names")
    options = parser.parse_args()
    files = sorted(options.folder.glob(f"{options.only}.csv"))
    rows = [scores(file, split, options.seconds) for file in files for split in options.splits]
    table = pd.DataFrame(rows).groupby("table").mean()
    print(table.round(3).to_string())
    is_generated = table.index.str.contains("_fri_")
    real = table[~is_generated]
    print(f"Friedman's tables, median: {table[is_generated]['lawsmith'].median():.3f}")
    is_odd = np.array([int(name.split("_")[0]) % 2 == 1 for name in real.index], bool)
    for name, part in (("Real", real), ("Even", real[~is_odd]), ("Odd", real[is_odd])):
        behind = (part["lawsmith"] < part["ridge"] - BEHIND).sum()
        means = part.mean().round(3).to_dict()
        print(f"{name} tables: behind ridge on {behind} of {len(part)}; means {means}")


if __name__ == "__main__":
    main()
