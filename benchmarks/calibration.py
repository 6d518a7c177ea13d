"""In simulation: how often 95% intervals cover the truth, and what verdicts known cases get."""

import argparse
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from printing import show
from scipy.special import stdtrit

from lawsmith import Ensemble, FormRegressor
from lawsmith.law.law import Law


def covered(law: Law, truths: list[float]) -> list[bool]:
    """A constant that is missing, because another form was found, is not covered."""
    free = [constant for constant in law.constants if constant.snapped_to is None]
    reach = stdtrit(law.rows - len(free), 0.975)
    near = [min(free, key=lambda c: abs(c.value - truth), default=None) for truth in truths]
    pairs = zip(near, truths, strict=True)
    return [c is not None and abs(c.value - truth) <= reach * c.stderr for c, truth in pairs]


# With the share of the tables that each gets, since a search among shapes is the slow one.
CASES = {
    "given form": 1, "given form, a tenth bad": 1, "given form, counts": 1,
    "search, absolute noise": 1, "search, relative noise": 1,
    "search, a curve": 0.2, "search, a tenth bad": 0.2, "search, counts": 0.2,
}  # fmt: skip


def coverage(case: str, rng: np.random.Generator) -> tuple[list[bool], float, str, bool]:
    """The constants and new rows covered, the verdict, and whether a good row was named."""
    X = pd.DataFrame(rng.uniform(1, 5, (260, 2)), columns=["u", "v"])
    a, b, errors = rng.uniform(2, 9), rng.uniform(0.6, 2), rng.normal(size=len(X))
    noise, bad = "poisson" if "counts" in case else "auto", 6 * ("bad" in case)
    if "absolute" in case:
        y, truths = a * X.u**2 / X.v + 0.5 * errors, [a]
    elif "relative" in case:
        y, truths = a * X.u**4 / X.v**2 * (1 + 0.03 * errors), [a]
    elif "counts" in case:
        X, y, truths = X[["u"]], pd.Series(rng.poisson(40 * a * np.exp(-X.u / b))), [40 * a, b]
    else:
        X, y, truths = X[["u"]], a * np.exp(-X.u / b) + 0.01 * errors, [a, b]
        y[:bad] += rng.uniform(0.15, 3, bad) * rng.choice([-1, 1], bad)
    model: Ensemble | FormRegressor = Ensemble(random_state=0, noise=noise)
    if "given" in case:
        model = FormRegressor(
            "a*exp(-u/b)", noise="robust" if bad else noise.replace("auto", "absolute")
        )
    law = model.fit(X[:60], y[:60]).law_
    band, is_unjust = law.predict_interval(X[60:]), max(law.outliers, default=-1) >= bad
    return (
        covered(law, truths),
        y[60:].between(band.lower, band.upper).mean(),
        law.verdict,
        is_unjust,
    )


def in_groups(rng: np.random.Generator) -> tuple[float, float, float]:
    """Eight groups, of which one has a single row. The shares covered: of constants, of new rows,
    and of rows of new groups.
    """
    sizes, heights, levels = [1, *[8] * 7], rng.normal(5, 1, 28), rng.normal(1, 0.2, 28)
    labels = np.concatenate([np.repeat(range(8), sizes), np.arange(8).repeat(5), range(8, 28)])
    X = pd.DataFrame({"u": rng.uniform(0, 5, len(labels)), "run": labels})
    y = heights[labels] * np.exp(-X.u / 1.3) + levels[labels] + rng.normal(0, 0.05, len(X))
    count = sum(sizes)
    law = FormRegressor("a*exp(-u/b) + c", shared="b").fit(X[:count], y[:count], by="run").law_
    truths, reach = [1.3, *heights[:8], *levels[:8]], stdtrit(law.freedom, 0.975)
    with warnings.catch_warnings(action="ignore"):
        band = law.predict_interval(X[count:])
    inside, pairs = (
        y[count:].between(band.lower, band.upper),
        zip(law.constants, truths, strict=True),
    )
    constants = np.mean([abs(c.value - truth) <= reach * c.stderr for c, truth in pairs])
    return float(constants), inside[:-20].mean(), inside[-20:].mean()


def shares(case: str, tables: int, constants: float, rows: float) -> dict:
    inside = {"true constants inside": f"{constants:.1%}", "new rows inside": f"{rows:.1%}"}
    return {"case": case, "tables": tables} | inside


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=500)
    count, rng = parser.parse_args().tables, np.random.default_rng(0)
    found = []
    for case, share in CASES.items():
        tables = [coverage(case, rng) for _ in range(int(share * count))]
        constants, rows, verdicts, unjust = zip(*tables, strict=True)
        found.append(
            shares(case, len(tables), float(np.mean(constants)), float(np.mean(rows)))
            | {"name a good row": sum(unjust), "called approximate": verdicts.count("approximate")}
        )
    constants, rows, strangers = np.mean([in_groups(rng) for _ in range(count)], axis=0)
    show([*found, shares("given form, eight groups", count, constants, rows)])
    print(f"Of the rows of new groups, {strangers:.1%} are inside.")
    noise: Counter[str] = Counter()
    for _ in range(int(0.4 * count)):
        X = rng.uniform(1, 5, (rng.choice([8, 20, 50, 200, 1000]), rng.choice([1, 1, 1, 2, 3, 5])))
        kind = rng.choice(["normal", "laplace", "uniform", "standard_cauchy"])
        y = rng.choice([0, 10]) + getattr(rng, kind)(size=len(X))
        noise[Ensemble(random_state=0).fit(X, y).verdict_] += 1
    print(f"Of {noise.total()} tables of pure noise, {noise['none']} get `none`.")


if __name__ == "__main__":
    main()
