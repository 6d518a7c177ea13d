"""Whether the probabilities, bands and held-out errors of small noisy tables come true.

The laws are those of the suite `handbook`, which the prior has not learnt from. Half of the tables
have noise that is relative to each value.
"""

import argparse
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from printing import detail, show

from lawsmith.arrays import root_mean_square
from lawsmith.discovery.discover import discover
from lawsmith.expression.program import of_formula
from lawsmith.expression.text import short_text
from lawsmith.models.knowledge import Knowledge
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.sampling import stream
from lawsmith.research.benchmark.small_tables import is_the_law, small_table
from lawsmith.search.searcher import Searcher

EDGES, SURE, LISTED = np.linspace(0, 1, 6), 0.8, 10


def attempt(job: tuple[str, int, float, bool, int]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    name, rows, noise, is_relative, seed = job
    rng = stream(seed, f"{name} {rows} {noise}")
    table = small_table(problems()[name], rows, noise, is_relative, rng)
    start, symbols = time.process_time(), table.data.symbols[:-1]
    law = discover(table.data, Knowledge(), Searcher()).law
    found: dict[str, Any] = {"name": name, "rows": rows, "noise": noise}
    found["seconds"] = time.process_time() - start
    named = [(law.right_side, law.free), *(own.named for own in law.alternatives[:LISTED])]
    truths = [is_the_law(of_formula(own[0], symbols, own[1]), table) for own in named if own]
    found |= {"stated": law.probability or 0.0, "right": truths[0], "listed": any(truths)}
    for where, new in (("within", table.within), ("beyond", table.beyond)):
        sigmas = table.sigmas(new.y)
        y, band = new.y + sigmas * rng.standard_normal(len(new.y)), law.predict_interval(new.X)
        found[f"inside, {where}"] = float(((band.lower <= y) & (y <= band.upper)).mean())
        widths = (band.upper - band.lower).fillna(np.inf) / (2 * 1.96 * sigmas)
        found[f"width, {where}"] = float(widths.median())
        if where == "within":
            found["RMSE shown"] = law.rmse / root_mean_square(
                (band.predicted - y).dropna().to_numpy()
            )
    figures = f"{found['stated']:.2f}", np.flatnonzero(truths)[:1], law.verdict
    detail(name, rows, noise, *figures, short_text(law.formula))
    return found


def summarise(table: pd.DataFrame) -> None:
    def figures(own: pd.DataFrame) -> dict[str, Any]:
        return {
            "tables": len(own),
            "right, %": 100 * own["right"].mean(),
            "listed, %": 100 * own["listed"].mean(),
            **{f"{key}, %": 100 * own[key].mean() for key in ("inside, within", "inside, beyond")},
            **own[["width, within", "width, beyond", "RMSE shown", "seconds"]].median(),
        }

    parts = {f"{n} rows, {100 * s:g}%": own for (n, s), own in table.groupby(["rows", "noise"])}
    show({"rows and noise": key, **figures(own)} for key, own in (parts | {"all": table}).items())
    bins = table.groupby(pd.cut(table["stated"], EDGES, include_lowest=True), observed=True)
    chances = bins[["stated", "right"]].mean().round(2)
    sure, base = table["right"][table["stated"] >= SURE], table["right"].mean()
    gap = (chances.stated - chances.right).abs().mean()
    brier = ((table["stated"] - table["right"]) ** 2).mean()
    print(
        f"Of {len(sure)} forms that were given {SURE:.0%} or more, {sure.mean():.0%} are right. "
        f"Stated and observed chance differ by {gap:.3f}, "
        f"on average over {len(chances)} bins. The Brier score is {brier:.3f}, against "
        f"{base * (1 - base):.3f} for always stating the base rate.\n"
    )
    labels = ", ".join(
        f'"{p:.0%} (n = {n})"' for p, n in zip(chances.stated, bins.size(), strict=True)
    )
    print(
        '```mermaid\nxychart-beta\n  title "Observed chance (bars) and stated chance (line)"\n'
        f'  x-axis "Stated" [{labels}]\n  y-axis "Share that is right" 0 --> 1\n'
        f"  bar {chances.right.tolist()}\n  line {chances.stated.tolist()}\n```"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default="handbook")
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 40, 200])
    parser.add_argument("--noise", type=float, nargs="+", default=[0.005, 0.02, 0.1])
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a CSV file for each table's figures")
    options = parser.parse_args()
    settings = [*product(options.rows, options.noise)]
    jobs = [
        (name, *setting, (k + j) % 2 == 0, options.seed)
        for k, name in enumerate(suites()[options.suite])
        for j, setting in enumerate(settings)
    ]
    with ProcessPoolExecutor(options.jobs) as pool:
        table = pd.DataFrame(pool.map(attempt, jobs[:: options.every]))
    if options.keep:
        table.to_csv(options.keep, index=False)
    summarise(table)


if __name__ == "__main__":
    main()
