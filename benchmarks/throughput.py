"""How many candidates a population fits in a second, and where the time of a search goes."""

import cProfile
import pstats
import time
from collections import Counter
from pathlib import Path

import numpy as np
from printing import show

from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.fitting.objective import Objective, make_objective
from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.sampling import generate, stream
from lawsmith.search import styles, tuning
from lawsmith.search.engine import search
from lawsmith.search.evolution import Population, load_search_kernels
from lawsmith.search.problem import Problem
from lawsmith.search.sampling import Sample
from lawsmith.search.seeds import plain_seeds

LAWS = ("feynman_test_11", "feynman_I_9_18", "phybench_24", "livermore2_vars4_10", "soose_wc_076")
STAGES = {
    ("breeding.py", "breed"): "the population's kernel",
    ("evolution.py", "leaders"): "reading its leaders",
    ("round.py", "seed"): "seeds",
    ("relations.py", "related"): "relations",
    ("peeling.py", "solved"): "peeling",
    ("survey.py", "shaped"): "shapes",
    ("scheduler.py", "merge"): "judging on many rows",
    ("scheduler.py", "result"): "the last fit, and the regression",
}


def rows_of(name: str, count: int) -> Objective:
    table = generate(problems()[name], count, stream(0, name))
    return make_objective(table.X, table.y, np.ones(count))


def rates(count: int) -> dict:
    tuning.BRED_ROWS, tuning.ROWS_PER_INPUT, totals = count, 0, Counter[str]()
    for name in LAWS:
        rows = rows_of(name, count).tempered(0.5)
        for seed, style in enumerate(styles.STYLES):
            start, rng = time.process_time(), np.random.default_rng(seed)
            bred = Population(Problem(rows), Sample(rows), style, [], [], rng)
            bred.seed(plain_seeds(rows), [])
            bred.breed(tuning.LONGEST_ROUND_WORK, Budget())
            totals.update(microseconds=int(1e6 * (time.process_time() - start)))
            totals.update({key: int(bred.run[key]) for key in ("distinct", "survivors")})
    seconds = totals["microseconds"] / 1e6
    return {
        "rows": count,
        "distinct candidates fitted in a second": totals["distinct"] / seconds,
        "of those, past the screen": totals["survivors"] / seconds,
    }


def stages() -> list[dict]:
    """The profiler slows Python, so the kernel's true share is larger."""
    with cProfile.Profile() as profile:
        for name in LAWS:
            search(Problem(rows_of(name, 1000)))
    spent, stats = Counter[str](), pstats.Stats(profile).stats  # type: ignore[attr-defined]
    for (file, _, function), (*_, seconds, _) in stats.items():
        spent[STAGES.get((Path(file).name, function), function)] += seconds
    return [
        {"stage": own, "share": f"{spent[own] / spent['search']:.0%}"} for own in STAGES.values()
    ]


if __name__ == "__main__":
    load_search_kernels()
    with quiet_arithmetic():
        shares = stages()
        show(map(rates, (tuning.BRED_ROWS, 200)))
    show(shares)
