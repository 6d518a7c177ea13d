"""Every problem that the workflow knows, by name and by suite."""

import tomllib
from functools import cache
from importlib.resources import files

from lawsmith.benchmark.problem import Input, Problem
from lawsmith.benchmark.random_laurent import random_laurent

RANDOM_PROBLEMS = 200  # Enough to know a rate near 95% to within 2 points.


@cache
def problems() -> dict[str, Problem]:
    found = [*_read("feynman"), *map(random_laurent, range(RANDOM_PROBLEMS))]
    return {problem.name: problem for problem in found}


@cache
def suites() -> dict[str, list[str]]:
    """The names of the problems in each suite."""
    members: dict[str, list[str]] = {}
    for problem in problems().values():
        members.setdefault(problem.suite, []).append(problem.name)
    members["feynman_laurent"] = [name for name in members["feynman"] if problems()[name].laurent]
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
            srbench=entry.get("srbench", suite == "feynman"),
        )
        for name, entry in tomllib.loads(text).items()
    ]
