"""Test R² on SRBench's regression tables, beside ridge regression and a random forest.

A table comes from CACHE, or else the package `pmlb` fetches it there. Splits are 75/25.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from printing import detail, show
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lawsmith import Ensemble
from lawsmith.expression.symbolic import from_sympy
from lawsmith.expression.text import short_text
from lawsmith.research.benchmark.pmlb import pmlb_path, read_pmlb

BEHIND = 0.03
TABLES = """
    1027_ESL 1029_LEV 1089_USCrime 192_vineyard 207_autoPrice 228_elusage 230_machine_cpu 522_pm10
    542_pollution 547_no2 556_analcatdata_apnea2 560_bodyfat 579_fri_c0_250_5 581_fri_c3_500_25
    606_fri_c2_1000_10 617_fri_c3_500_5 659_sleuth_ex1714 663_rabe_266 666_rmftsa_ladata
    690_visualizing_galaxy 695_chatfield_4
"""


def fetched(name: str, cache: Path) -> pd.DataFrame | None:
    try:
        if not pmlb_path(name, cache).exists():
            import pmlb

            pmlb.fetch_data(name, local_cache_dir=str(cache))
        return read_pmlb(name, cache)
    except (ImportError, OSError, ValueError) as error:  # The errors of `requests` are OSErrors.
        detail(name, error)
        return None


def scores(table: str, rows: pd.DataFrame, split: int, seconds: float) -> dict:
    X = rows.copy()
    X, X_test, y, y_test = train_test_split(X, X.pop("target"), random_state=split)
    models = {
        "ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13))),
        "forest": RandomForestRegressor(random_state=split),
        "lawsmith": Ensemble(time_limit=seconds, random_state=split),
    }
    row: dict = {"table": table}
    for name, model in models.items():
        start = time.process_time()
        predicted = model.fit(X, y).predict(X_test)
        row[name] = r2_score(y_test, predicted) if np.isfinite(predicted).all() else -np.inf
    row["seconds"] = time.process_time() - start
    figures = " ".join(f"{name} {row[name]:.3f}" for name in (*models, "seconds"))
    detail(table, split, figures, short_text(from_sympy(model.sympy())))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--splits", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--only", default="", help="a part of the tables' names")
    options = parser.parse_args()
    found = {name: fetched(name, options.cache) for name in TABLES.split() if options.only in name}
    rows = [
        scores(name, own, split, options.seconds)
        for name, own in found.items()
        for split in (() if own is None else options.splits)
    ]
    if rows:
        summarise(pd.DataFrame(rows).groupby("table")[["lawsmith", "ridge", "forest"]].mean())
    if absent := [name for name, own in found.items() if own is None]:
        print(f"Skipped: {', '.join(absent)}, which could not be fetched.")


def summarise(table: pd.DataFrame) -> None:
    real, is_behind = (
        ~table.index.str.contains("_fri_"),
        table["lawsmith"] < table["ridge"] - BEHIND,
    )
    is_odd = np.array([int(name.split("_")[0]) % 2 == 1 for name in table.index])
    parts = {
        "Friedman's, the median": (~real, "median"),
        "Real, the median": (real, "median"),
        "Real, the mean": (real, "mean"),
        "Of those, the odd-numbered": (real & is_odd, "mean"),
    }
    is_defined = np.isfinite(table["lawsmith"])
    if not is_defined.all():
        without = f"Real, the mean without {', '.join(table.index[~is_defined])}"
        parts[without] = real & is_defined, "mean"
    show(
        {"tables": name, "count": own.sum(), **table[own].agg(how).to_dict()}
        | {f"behind ridge by over {BEHIND}": ", ".join(table.index[own & is_behind])}
        for name, (own, how) in parts.items()
    )


if __name__ == "__main__":
    main()
