"""`meijerg` against mpmath on the same 10,000 points of (0, 1], for each of the five families."""

import argparse
import time

import mpmath
import numpy as np
import pandas as pd
from printing import show
from threadpoolctl import threadpool_limits

from lawsmith import meijerg
from lawsmith.meijer.parameters import Family, Parameters
from lawsmith.pursuit.g_shapes import FAMILIES

POINTS = 10_000
# How far b₂ − b₁ is from a whole number. None leaves it to chance.
GAPS = (None, 0, 1e-7, 1e-3, 0.02)


def measure(
    family: Family, gap: float | None, stride: int, rng: np.random.Generator
) -> tuple[float, float]:
    m, _, p, q = family
    values = rng.uniform(-1, 2, p + q).round(2)
    values[:p] += 0.005  # G is undefined where an a exceeds a b by a whole number.
    if gap is not None:
        values[p : p + 2] = 0.5, rng.integers(3) - 0.5 + gap
    a, b = Parameters.of(family, values.tolist()).nested
    unbounded = p > q or values[p : p + m].min() <= 0
    z = np.linspace(0.05 if unbounded else 1 / POINTS, 1, POINTS)
    meijerg(a, b, z[:10])  # Loads the code.
    start = time.process_time()
    ours = meijerg(a, b, z)
    middle = time.process_time()
    theirs = np.array([float(mpmath.re(mpmath.meijerg(a, b, x))) for x in z[::stride]])
    ratio = stride * (time.process_time() - middle) / (middle - start)
    return np.abs(ours[::stride] - theirs).max() / np.abs(theirs).max(), ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stride", type=int, default=100, help="mpmath gets every such point")
    parser.add_argument("--sets", type=int, default=9, help="random parameter sets for each row")
    options, rng, rows = parser.parse_args(), np.random.default_rng(0), []
    for family in FAMILIES:
        for gap in GAPS if family[0] > 1 else GAPS[:1]:
            runs = [measure(family, gap, options.stride, rng) for _ in range(options.sets)]
            errors, ratios = np.array(runs).T
            speeds = round(np.median(ratios)), round(ratios.min())
            rows.append(
                (family, "any" if gap is None else f"{gap:g}", f"{errors.max():.0e}", *speeds)
            )
    columns = ["family", "gap between poles", "worst error", "times faster, median", "at least"]
    show(pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
