"""A known law, with the ranges of its inputs."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Input:
    name: str
    low: float
    high: float
    spacing: Literal["uniform", "log", "integer"] = "uniform"
    sign: Literal["keep", "negate", "either"] = "keep"  # Applied after the draw.

    @property
    def range(self) -> tuple[float, float]:
        """The interval that holds every value."""
        return (
            self.low if self.sign == "keep" else -self.high,
            -self.low if self.sign == "negate" else self.high,
        )


@dataclass(frozen=True)
class Problem:
    name: str
    suite: str
    formula: str
    inputs: tuple[Input, ...]
    laurent: bool = False
    srbench: bool = False  # Whether SRBench has results for it.
    # For rows that lie along trajectories: each input's derivative, and where it starts.
    flow: tuple[str, ...] = ()
    starts: tuple[tuple[float, float], ...] = ()
    units: tuple[str, ...] = ()  # The inputs', then the target's.
    largest_target: float = math.inf  # In size. Rows that reach it are drawn again.

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {column.name: column.range for column in self.inputs}

    @property
    def named_units(self) -> dict[str, str]:
        """As an estimator takes them."""
        names = [column.name for column in self.inputs]
        return dict(zip([*names, "y (target)" if "y" in names else "y"], self.units, strict=False))

    @property
    def in_pmlb(self) -> bool:
        return self.suite in ("feynman", "strogatz")
