"""ODEBench's 63 systems, by the protocol of the workflow's `odebench`."""

import argparse
import sys
from contextlib import redirect_stdout
from itertools import product

import pandas as pd
from printing import show

from lawsmith.research.benchmark.odebench import systems
from lawsmith.research.pipeline.rates import attempt, load_kernels, totals

CHECK_SECONDS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["lawsmith"])
    parser.add_argument("--noise", type=float, nargs="+", default=[0.0, 0.01, 0.05])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    load_kernels()
    with redirect_stdout(sys.stderr):
        cases = product(systems(), options.methods, options.noise)
        rows = [
            attempt(name, how, level, 0, options.seed, CHECK_SECONDS) for name, how, level in cases
        ]
    show(totals(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
