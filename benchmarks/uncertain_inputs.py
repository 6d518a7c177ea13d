"""How often a search finds the form when its input is uncertain, with and without calibration.

python benchmarks/uncertain_inputs.py --seeds 100 112
"""

import argparse
from collections import Counter
from unittest.mock import patch

import numpy as np
import pandas as pd
import sympy
from printing import detail, show

from lawsmith import Ensemble, compare
from lawsmith.discovery import discover

ROWS, NOISE = (60, 200, 1000), 0.5
# With the uncertainty of x, which is drawn from 0 to 10.
LAWS = {
    "2.3*x + 5.4": 1.0,
    "2.3*x": 1.0,
    "21.3*exp(-0.27*x)": 0.5,
    "23.4*x/(3.3 + x)": 0.2,
    "0.37*x**2": 0.6,
    "3.1 + 2.2*Max(x - 4.3, 0)": 0.7,
}


def has_form(law: str, seed: int) -> bool:
    rng, truth = np.random.default_rng(seed), sympy.sympify(law)
    x = rng.uniform(0, 10, ROWS[seed % len(ROWS)])
    y = rng.normal(sympy.lambdify("x", truth)(x), NOISE)
    X = pd.DataFrame({"x": rng.normal(x, LAWS[law])})
    model = Ensemble(random_state=0).fit(X, y, sigma=NOISE, sigma_of={"x": LAWS[law]})
    return bool(compare(truth, model.sympy(), {"x": (0, 10)}).form)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 112])
    seeds = range(*parser.parse_args().seeds)
    rows = []
    for name, step in {"calibrated": discover.calibrated, "as measured": lambda data: data}.items():
        with patch.object(discover, "calibrated", step):
            found = Counter({law: sum(has_form(law, seed) for seed in seeds) for law in LAWS})
        detail(name, dict(found))
        rows.append({"inputs": name, "forms found": f"{found.total()} of {len(LAWS) * len(seeds)}"})
    show(rows)


if __name__ == "__main__":
    main()
