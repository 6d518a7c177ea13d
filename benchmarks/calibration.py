"""In simulation: how often 95% intervals cover the truth, and what verdicts known cases get."""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
import sympy
from scipy.special import j0, stdtrit

from lawsmith import Ensemble, FormRegressor
from lawsmith.law.law import Law


def covered(law: Law, truths: list[float]) -> list[bool]:
    """A constant that is missing, because another form was found, is not covered."""
    free = [constant for constant in law.constants if constant.snapped_to is None]
    reach = stdtrit(law.rows - len(free), 0.975)
    near = [min(free, key=lambda c: abs(c.value - truth), default=None) for truth in truths]
    pairs = zip(near, truths, strict=True)
    return [c is not None and abs(c.value - truth) <= reach * c.stderr for c, truth in pairs]


def coverage(case: str, rng: np.random.Generator) -> tuple[list[bool], float, str]:
    """For one simulated table: the constants covered, the new rows covered, and the verdict."""
    X = pd.DataFrame(rng.uniform(1, 5, (260, 2)), columns=["u", "v"])
    a, b, errors = rng.uniform(2, 9), rng.uniform(0.3, 0.9), rng.normal(size=len(X))
    model: Ensemble | FormRegressor = Ensemble(random_state=0)
    if case == "given form":
        y, truths = a * (1 - np.exp(-b * X.u)) + 0.05 * errors, [a, b]
        model = FormRegressor("b1*(1 - exp(-b2*u))")
    elif case == "search, absolute noise":
        y, truths = a * X.u**2 / X.v + 0.5 * errors, [a]
    elif case == "search, relative noise":
        y, truths = a * X.u**4 / X.v**2 * (1 + 0.03 * errors), [a]
    else:
        y, truths = a * X.v * np.exp(-b * X.u) + 0.03 * errors, [a, -b]
    law = model.fit(X[:60], y[:60]).law_
    band = law.predict_interval(X[60:])
    return covered(law, truths), y[60:].between(band.lower, band.upper).mean(), law.verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1000)
    count, rng = parser.parse_args().tables, np.random.default_rng(0)
    for case in ("given form", "search, absolute noise", "search, relative noise", "search, exp"):
        tables = count // 8 if case == "search, exp" else count  # That search is the slow one.
        constants, rows, verdicts = zip(*(coverage(case, rng) for _ in range(tables)), strict=True)
        print(
            f"{case}: {np.mean(constants):.1%} of constants and {np.mean(rows):.1%} of new rows "
            f"covered in {tables} tables; {dict(Counter(verdicts))}",
            flush=True,
        )
    noise: Counter[str] = Counter()
    for _ in range(count // 4):
        X = rng.uniform(1, 5, (rng.choice([8, 20, 50, 200, 1000]), rng.integers(1, 6)))
        errors = getattr(rng, rng.choice(["normal", "laplace", "uniform"]))(size=len(X))
        y = rng.choice([0, 10]) + errors
        noise[Ensemble(random_state=0).fit(X, y).verdict_] += 1
    print(f"pure noise: {dict(noise)}", flush=True)
    x = rng.uniform(0.1, 10, (400, 1))
    for name, target in {"step": x > 4, "Bessel": j0(x), "Bessel to 3": j0(0.3 * x)}.items():
        law = Ensemble(random_state=0).fit(x, target[:, 0].astype(float)).law_
        print(f"{name}: {law.verdict}; {sympy.N(law.equation, 4)}", flush=True)


if __name__ == "__main__":
    main()
