"""How often `lawsmith explain` gives a Feynman law's form back from an MLP of it."""

import argparse
import time

import numpy as np
from printing import detail

from lawsmith import compare
from lawsmith.fitting.data import Data
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.sampling import generate, stream
from lawsmith.surrogates.explaining import explain_table


def attempt(name: str, rows: int, seconds: float | None) -> bool:
    law = problems()[name]
    table = generate(law, rows, stream(0, name))
    data = Data.of(table.X, table.y, np.ones(rows), table.columns, "y", "absolute", np.arange(rows))
    started = time.monotonic()
    found, _ = explain_table(data, "mlp", 8, seconds and started + seconds, 0)
    spent = time.monotonic() - started
    has_form = compare(law.formula, found.equation, law.ranges, time_limit=3).form
    detail(name, has_form, f"{spent:.1f} s", str(found.equation)[:150])
    return has_form


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--seconds", type=float, help="as --time-limit")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--every", type=int, default=1)
    options = parser.parse_args()
    names = suites()["feynman"][options.first :: options.every]
    found = sum(attempt(name, options.rows, options.seconds) for name in names)
    print(f"{found} of {len(names)} get the law's form.")


if __name__ == "__main__":
    main()
