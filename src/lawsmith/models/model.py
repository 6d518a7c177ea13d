"""A model: formulas over named parameters, with unknown parts where a search may write."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lawsmith.expression.formula import Formula, constant, number, total
from lawsmith.expression.program import Bounds
from lawsmith.models.named_forms import Use


class Parameter(NamedTuple):
    name: str
    start: float | None = None
    low: float = -math.inf
    high: float = math.inf
    varies: bool = True  # Between groups, if there are any.
    is_random: bool = False  # Whether the user says that it varies between subjects.

    @property
    def first(self) -> float:
        """Where a fit begins."""
        return min(max(1.0 if self.start is None else float(self.start), self.low), self.high)


class Hole(NamedTuple):
    """An unknown part, written ?."""

    output: int
    inputs: tuple[int, ...]  # The columns that it may use.


@dataclass(frozen=True)
class Model:
    """A law has one output, and a system has one for each state. A plain search starts from ?."""

    outputs: tuple[Formula, ...]
    parameters: tuple[Parameter, ...] = ()
    holes: Mapping[str, Hole] = field(default_factory=dict)  # By the name that stands for each.
    uses: Sequence[Use] = ()  # Of named forms.

    @cached_property
    def constants(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.parameters)

    @cached_property
    def random(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.parameters if each.is_random)

    @cached_property
    def starts(self) -> dict[str, float]:
        """Those that were given."""
        return {each.name: each.start for each in self.parameters if each.start is not None}

    @cached_property
    def bounds(self) -> Bounds:
        ends = {each.name: (each.low, each.high) for each in self.parameters}
        return {word: own for word, own in ends.items() if own != (-math.inf, math.inf)}

    def with_held(self) -> "Model":
        """With a number in the place of each constant whose bounds are equal."""
        if not (held := {own.name: own.low for own in self.parameters if own.low == own.high}):
            return self
        return Model(
            tuple(with_numbers(own, held) for own in self.outputs),
            tuple(own for own in self.parameters if own.name not in held),
            self.holes,
            [use._replace(held=held) for use in self.uses],
        )

    @property
    def is_open(self) -> bool:
        """Whether nothing of its form is known."""
        return all(own.kind == "name" and own.value in self.holes for own in self.outputs)


def parameters_of(
    constants: Sequence[str],
    start: Mapping[str, float],
    bounds: Mapping[str, tuple[float | None, float | None]],
    shared: Sequence[str] = (),
    random: Sequence[str] = (),
) -> tuple[Parameter, ...]:
    """With what the user says of them; None leaves the end of a bound open."""
    named = {"start names": start, "bounds name": bounds, "shared ones name": shared}
    named["random ones name"] = random
    for what, words in named.items():
        if unknown := [word for word in words if word not in constants]:
            listed = ", ".join(constants) or "none"
            raise ValueError(f"The {what} {unknown[0]}, but the form's constants are {listed}.")
    if not all(map(math.isfinite, start.values())):
        raise ValueError(f"The start must be finite numbers, not {dict(start)}.")

    def parameter(word: str) -> Parameter:
        low, high = bounds.get(word, (None, None))
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        if not (low < high or (low == high and math.isfinite(low))):
            raise ValueError(f"The lower bound of {word} must not be above its upper bound.")
        if not low <= start.get(word, low) <= high:
            raise ValueError(
                f"The start {word} = {start[word]:g} lies outside its bounds, {low:g} to {high:g}."
            )
        return Parameter(word, start.get(word), low, high, word not in shared, word in random)

    return tuple(map(parameter, constants))


def with_numbers(formula: Formula, held: Mapping[str, float]) -> Formula:
    """Without the zeros and differences of numbers that they would leave."""
    if not formula.names & held.keys():
        return formula
    if formula.names <= held.keys():
        return number(constant(formula.at(held)))
    parts = tuple(with_numbers(part, held) for part in formula.parts)
    if formula.kind == "sum":
        return total(part for part in parts if part.names or constant(part))
    return Formula(formula.kind, parts, formula.value)
