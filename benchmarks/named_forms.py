"""How often each named form finds its optimum without a start, and what the profiles cost.

A table has 12 to 80 rows and 1 to 5% noise, and each column has a unit from 1e-6 to 1e6. The
optimum is the fit that begins at the true constants.
"""

import argparse
import time
import warnings
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from printing import detail, show

from lawsmith import FormRegressor
from lawsmith.expression.formula import values
from lawsmith.expression.named import NAMED_FORMS
from lawsmith.expression.parse import read

# Ranges of the constants, where the input runs from 0 to 1 and the target is near 1; and each
# one's powers of the two units. By name, or else by kind.
RANGES: dict[str, tuple[float, float, int, int]] = {
    "size": (0.5, 2, 0, 1), "low": (0, 0.3, 0, 1), "high": (0.8, 1.5, 0, 1),
    "place": (0.25, 0.75, 1, 0), "number": (-3, 3, 0, 0), "exponent": (0.6, 4, 0, 0),
    "pole": (-0.5, -0.05, 1, 0), "over_x": (0.3, 3, 1, 0), "dose": (0.03, 0.4, 1, 0),
    "inhibition": (0.1, 1, 1, 0), "length": (0.04, 0.2, 1, 0), "rate": (2, 12, -1, 0),
    "angular_frequency": (6, 30, -1, 0), "absorption": (15, 40, -1, 0), "A": (0, 3, 0, 0),
    "C": (0.5, 3, 1, 0),
}  # fmt: skip
NEEDS_POSITIVE = {"power", "logarithm", "arrhenius"}


def constants_of(name: str, across: float, up: float, rng: np.random.Generator) -> dict[str, float]:
    kinds, true = NAMED_FORMS[name].kinds, {}
    for word, kind in kinds.items():
        low, high, of_x, of_y = RANGES.get(word, RANGES[kind])
        true[word] = rng.uniform(low, high) * across**of_x * up**of_y
    for word, power in {"slope": 1, "c1": 1, "c2": 2}.items():
        if kinds.get(word) == "size" and name != "logarithm":
            true[word] *= rng.choice([-1, 1]) / across**power
    if name == "hill":
        true["slope"] *= rng.choice([-1, 1])
    return true


def table(name: str, rng: np.random.Generator) -> tuple[pd.DataFrame, Any, dict[str, float]]:
    form, rows = NAMED_FORMS[name], int(rng.integers(12, 81))
    across, up = 10 ** rng.uniform(-6, 6, 2)
    rows = max(rows, 30) if "wave" in name or form.arguments[1:] else rows
    x = np.linspace(0.2 * (name in NEEDS_POSITIVE), 1, rows)
    if "dose" in form.kinds.values():
        x = np.append(0, np.geomspace(0.005, 1, rows - 1))
    X = pd.DataFrame({"x": x, "i": np.resize([0, 0.3, 1], rows)})[list(form.arguments)] * across
    true = constants_of(name, across, up, rng)
    y = values(read(form.formula).at(true), {w: own.to_numpy() for w, own in X.items()}, rows)
    return X, y + rng.uniform(0.01, 0.05) * np.ptp(y) * rng.standard_normal(rows), true


def finds_optimum(name: str, rng: np.random.Generator) -> bool:
    X, y, true = table(name, rng)
    text = f"{name}({', '.join(X)})"
    found, best = (
        np.sum((FormRegressor(text, start=start, noise="absolute").fit(X, y).predict(X) - y) ** 2)
        for start in (None, true)
    )
    if not found <= 1.001 * best:
        detail(name, len(y), found / best, true)
    return bool(found <= 1.001 * best)


def profiles_share(rng: np.random.Generator) -> float:
    """Of the time that a fit in Python takes without them."""
    seconds = [0.0, 0.0]
    for name in ("hill", "michaelis_menten", "decay", "gaussian", "logistic") * 6:
        X, y, _ = table(name, rng)
        for k, most in enumerate((0, 16)):
            with patch("lawsmith.inference.profiles.MOST_CONSTANTS", most):
                start = time.process_time()
                FormRegressor(f"{name}(x)").fit(X, y).law_.to_dict()
                seconds[k] += time.process_time() - start
    return seconds[1] / seconds[0] - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=30, help="of each form")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=list(NAMED_FORMS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rng, count = np.random.default_rng(options.seed), options.tables
    misses = {n: sum(not finds_optimum(n, rng) for _ in range(count)) for n in options.only}
    missed = ", ".join(f"{name} {own}" for name, own in misses.items() if own) or "none"
    found = {"forms": len(misses), "tables": count * len(misses), "missed": missed}
    show([found | {"time that profiles add": f"{profiles_share(rng):.0%}"}])


if __name__ == "__main__":
    main()
