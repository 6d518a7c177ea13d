"""Every problem that the workflow knows, by name and by suite."""

import math
import tomllib
from functools import cache
from importlib.resources import files

from lawsmith.research.benchmark.problem import Input, Problem
from lawsmith.research.benchmark.random_laurent import random_laurent
from lawsmith.research.benchmark.random_nested import random_nested

LISTED_SUITES = (
    "feynman",
    "strogatz",
    "classic",
    "srsd",
    "textbook",
    "handbook",
    "phybench",
    "livermore2",
    "soose",
)
LARGEST_TARGETS = {"livermore2": 100.0}  # Its protocol keeps no row beyond this.
# The held-out laws are for reporting only: never look at one while changing the search.
NESTED_SEEDS = {"random_nested": range(50), "random_nested_held_out": range(1000, 1050)}
RANDOM_PROBLEMS = 200  # Enough to know a rate near 95% to within 2 points.


@cache
def problems() -> dict[str, Problem]:
    found = [problem for suite in LISTED_SUITES for problem in _read(suite)]
    found += map(random_laurent, range(RANDOM_PROBLEMS))
    found += (random_nested(seed, name) for name, seeds in NESTED_SEEDS.items() for seed in seeds)
    return {problem.name: problem for problem in found}


@cache
def suites() -> dict[str, list[str]]:
    """The names of the problems in each suite."""
    members: dict[str, list[str]] = {}
    for problem in problems().values():
        members.setdefault(problem.suite, []).append(problem.name)
    members["feynman_laurent"] = [name for name in members["feynman"] if problems()[name].laurent]
    members["nguyen"] = [f"nguyen_{number}" for number in range(1, 13)]
    return members


def _read(suite: str) -> list[Problem]:
    text = files(__package__).joinpath("data", f"{suite}.toml").read_text(encoding="utf-8")
    return [
        Problem(
            name,
            suite,
            entry["formula"],
            tuple(Input(column, *draw) for column, draw in entry["inputs"].items()),
            laurent=entry.get("laurent", False),
            srbench=entry.get("srbench", suite in ("feynman", "strogatz")),
            flow=tuple(entry.get("flow", ())),
            starts=tuple(map(tuple, entry.get("starts", ()))),
            units=tuple(entry.get("units", ())),
            largest_target=LARGEST_TARGETS.get(suite, math.inf),
        )
        for name, entry in tomllib.loads(text).items()
    ]
