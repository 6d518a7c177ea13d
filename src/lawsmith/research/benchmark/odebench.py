"""ODEBench (d'Ascoli et al., 2024): 63 systems of differential equations."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

SUITE = "odebench"


class KnownSystem(NamedTuple):
    rates: list[str]  # Of x0, x1, …
    starts: list[list[float]]  # The fitted one, and the unseen one.

    @property
    def states(self) -> list[str]:
        return [f"x{k}" for k in range(len(self.rates))]


@cache
def systems() -> dict[str, KnownSystem]:
    text = files(__package__).joinpath("data", "odebench.toml").read_text(encoding="utf-8")
    return {name: KnownSystem(**entry) for name, entry in tomllib.loads(text).items()}
