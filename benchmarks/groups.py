"""Class SR's laws from ten groups of 20 rows, and the cost of many groups.

A law counts if its form fits the same rows without noise exactly, with as many constants for each
group as the law has.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd
from printing import detail

from lawsmith import Ensemble, FormRegressor
from lawsmith.expression.formula import values
from lawsmith.expression.parse import read
from lawsmith.expression.text import full_text, short_text


def drawn(ranges: str, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    fields = (each.split(":") for each in ranges.split(";"))
    return {name: rng.uniform(float(low), float(high), count) for name, low, high in fields}


def table(law: tuple[str, ...], groups: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    (formula, inputs, constants), rng = law, np.random.default_rng(seed)
    X, labels = drawn(inputs, 20 * groups, rng), np.repeat(np.arange(groups), 20)
    own = {name: each[labels] for name, each in drawn(constants, groups, rng).items()}
    return pd.DataFrame(X).assign(run=labels), pd.Series(
        values(read(formula), X | own, len(labels))
    )


def noisy(y: pd.Series, labels: pd.Series, kind: str, seed: int) -> pd.Series:
    sizes = {"value": y, "group": (y**2).groupby(labels).transform("mean") ** 0.5}
    size = sizes[kind] if kind in sizes else np.sqrt(np.mean(y**2))
    return y + 0.01 * size * np.random.default_rng([seed, 1]).normal(size=len(y))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "laws", type=Path, help="a CSV: name, formula, inputs, each group's constants"
    )
    parser.add_argument("--groups", type=int, default=10)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument(
        "--noise", choices=["value", "group", "table"], default="group", help="1%% of what"
    )
    parser.add_argument("--only", help="a part of a law's name")
    options, found, missed = parser.parse_args(), [], list[str]()
    for name, *law in pd.read_csv(options.laws).to_numpy():
        for seed in options.seeds if (options.only or "") in name else ():
            (X, y), start = table(tuple(law), options.groups, seed), time.process_time()
            own = (
                Ensemble(random_state=0).fit(X, noisy(y, X.run, options.noise, seed), by="run").law_
            )
            seconds, memory = (
                time.process_time() - start,
                resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
            )
            few, first = X.run < 10, own.group(0).free
            exact = FormRegressor(
                full_text(own.right_side), start=first, shared=list(own.free), noise="absolute"
            )
            is_exact = exact.fit(X[few], y[few], by="run").score(X[few], y[few]) > 1 - 1e-12
            found.append(is_exact and len(own.by_group) == law[2].count(";") + 1)
            missed += [] if found[-1] else [name]
            detail(
                name,
                seed,
                found[-1],
                f"{seconds:.0f} s, {memory / 1e3:.0f} MB",
                short_text(own.formula),
                *own.by_group,
            )
    names = ", ".join(dict.fromkeys(missed)) or "none"
    print(f"{sum(found)} of {len(found)} are found. Missed: {names}.")


if __name__ == "__main__":
    main()
