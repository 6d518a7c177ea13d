"""How many new rows settle a form: measured where `suggest` says, against at random.

A table of ten rows takes part if no form is 80% likely. After each new row the search's candidates
are judged again, until one is. Both ways measure within the same range.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from printing import detail, show

from lawsmith.discovery.discover import discover
from lawsmith.fitting.data import Data
from lawsmith.law.description import SURE
from lawsmith.law.law import Law
from lawsmith.models.knowledge import Knowledge
from lawsmith.search.problem import Result
from lawsmith.search.searcher import Searcher

LAWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "saturation": lambda x: 4.3 * x / (1.6 + x),
    "rise": lambda x: 3.1 * (1 - np.exp(-x / 1.7)),
    "power": lambda x: 1.4 * x**0.62,
    "decay": lambda x: 3.3 * np.exp(-x / 2.4),
    "logistic": lambda x: 3.2 / (1 + np.exp(-(x - 2.1) / 0.7)),
    "gaussian": lambda x: 2.7 * np.exp(-(((x - 1.9) / 2.2) ** 2)),
}
LOW, HIGH, ROWS, NOISE, MOST = 0.5, 4.0, 10, 0.06, 30


def judged(x: np.ndarray, y: np.ndarray, earlier: Result | None = None) -> tuple[Result, Law]:
    data, known = Data(x[:, None], y, np.ones(len(y)), ["x"], "y", "absolute"), Knowledge()
    found = discover(data, known, Searcher(effort=0.0 if earlier else 1.0))
    if earlier and found.state:
        met = (earlier.equation, *earlier.met)
        found = discover(data, known, Searcher(effort=0.0), replace(found.state, starts=met))
    assert found.result
    return found.result, found.law


def is_open(law: Law) -> bool:
    return bool(law.rivals) and (law.probability or 0) < SURE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="tune on seeds below this")
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument(
        "--ranges", type=float, nargs="+", default=[HIGH, 2 * HIGH], help="their upper ends"
    )
    options = parser.parse_args()
    counts: dict[tuple[float, str], list[int]] = {}
    for seed in range(options.first, options.first + options.seeds):
        name, rng = list(LAWS)[seed % len(LAWS)], np.random.default_rng(seed)
        first = np.append([LOW, HIGH], rng.uniform(LOW, HIGH, ROWS - 2))
        measured, errors = (
            LAWS[name](first) + rng.normal(0, NOISE, ROWS),
            rng.normal(0, NOISE, MOST),
        )
        result, start = judged(first, measured)
        for high in options.ranges if is_open(start) else ():
            for way in ("suggested", "random"):
                x, y, law = first, measured, start
                while is_open(law) and len(x) < ROWS + MOST:
                    place = (
                        law.suggest({"x": (LOW, high)}).inputs["x"]
                        if way == "suggested"
                        else rng.uniform(LOW, high)
                    )
                    x = np.append(x, place)
                    y = np.append(y, LAWS[name](x[-1:]) + errors[len(y) - ROWS])
                    law = judged(x, y, result)[1]
                counts.setdefault((high, way), []).append(len(x) - ROWS)
        detail(seed, name, [own[-1] for own in counts.values()] if is_open(start) else "")
    show(
        {
            "up to x =": high,
            "where": way,
            "tables": len(own),
            "mean new rows": np.mean(own),
            "median": np.median(own),
        }
        for (high, way), own in counts.items()
    )


if __name__ == "__main__":
    main()
