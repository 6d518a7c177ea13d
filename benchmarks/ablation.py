"""Switch off each proposer, move, seed and rule of the search in turn.

A law takes part if the whole search finds it with one seed. The comparison then uses another seed,
so the choice of laws does not favour the whole search.
"""

import argparse
from collections.abc import Iterator

import pandas as pd
from printing import detail, show

from lawsmith import compare
from lawsmith.expression.symbolic import to_sympy
from lawsmith.fitting.objective import make_objective
from lawsmith.research.benchmark import problem as known
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.random_nested import random_nested
from lawsmith.research.benchmark.sampling import add_noise, generate, stream
from lawsmith.search.engine import search
from lawsmith.search.laurent.instances import find_power_sum
from lawsmith.search.playing import RULES
from lawsmith.search.population.registry import MOVES
from lawsmith.search.problem import Problem
from lawsmith.search.proposers import PROPOSERS
from lawsmith.search.seeds import LINKS

SWITCHES = [*PROPOSERS, *MOVES, *(link.name for link in LINKS), *RULES]
FIRST_FRESH_SEED = 2000  # Beyond those of the suites.


def laws(nested: int, names: list[str], every: int) -> Iterator[known.Problem]:
    yield from (random_nested(FIRST_FRESH_SEED + k, "nested") for k in range(nested))
    yield from (problems()[own] for name in names for own in suites().get(name, [name])[::every])


def attempt(
    law: known.Problem, options: argparse.Namespace, seed: int, switch: str
) -> tuple[bool, float]:
    """Whether the law is found, and the work that it took. Without noise, an exact fit counts."""
    table = generate(law, options.rows, stream(seed, law.name))
    y = add_noise(table.y, options.noise, stream(seed, law.name, "noise"))
    rows = make_objective(table.X, y, 1 + 0 * y)
    first, without = find_power_sum(rows, seed, hasty=True), frozenset(switch.split("+"))
    result = search(Problem(rows, seed=seed, effort=options.effort, first=first, without=without))
    work = sum(outcome.work for outcome in result.state.outcomes) if result.state else 0.0
    if not options.noise:
        return result.is_settled, work
    found = to_sympy(result.formula(table.columns))
    return compare(law.formula, found, law.ranges, time_limit=3).form, work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("datasets", nargs="*", help="suites or single laws")
    add("--nested", type=int, default=30, help="how many fresh random nested laws")
    add("--every", type=int, default=1, help="of a suite's laws")
    add("--rows", type=int, default=1000)
    add("--noise", type=float, default=0.0)
    add("--effort", type=float, default=0.25)
    add("--without", nargs="+", default=SWITCHES, help="switches; a+b turns off both")
    options = parser.parse_args()
    results = []
    for law in laws(options.nested, options.datasets, options.every):
        is_found, work = attempt(law, options, 0, "")
        if is_found and work:
            own = {name: attempt(law, options, 1, name) for name in ["nothing", *options.without]}
            results += [(name, *result) for name, result in own.items()]
            missed = [name for name, (is_found, _) in own.items() if not is_found]
            detail(f"{law.name}: missed without {', '.join(missed) or '-'}")
    table = pd.DataFrame(results, columns=["without", "found", "work"])
    totals = table.groupby("without", sort=False).sum()
    show(totals.rename(columns={"found": f"found, of {len(table) // len(totals)}"}))


if __name__ == "__main__":
    main()
