"""What a system is made of: its columns, its hidden states, its delays and its starts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lawsmith.expression.formula import Formula
from lawsmith.expression.names import identifiers
from lawsmith.expression.text import short_text

MAX_STATES, MAX_INPUTS = 10, 10
_MARK = "|"


class Delay(NamedTuple):
    input: str
    amount: Formula  # Of constants.

    def __str__(self) -> str:
        amount = short_text(self.amount)
        return f"{self.input}(t - {f'({amount})' if self.amount.kind == 'sum' else amount})"


@dataclass(frozen=True)
class Names:
    """As the user has them, and as they stand in equations."""

    time: str
    states: tuple[str, ...]  # The columns that are measured.
    inputs: tuple[str, ...] = ()  # Time may be one.
    order: int = 1
    by: str | None = None
    is_map: bool = False  # Then an equation gives the next value, and no rate.
    step: float = 1.0  # Of a map, in time.
    hidden: tuple[str, ...] = ()
    observed: tuple[str, ...] = ()  # The `states` whose equation gives the value itself.
    delays: tuple[Delay, ...] = ()
    starts: Mapping[str, Formula] = field(default_factory=dict)  # Of some that are carried.
    start_time: float | None = None  # When those hold, if not at each run's first row.

    @cached_property
    def carried(self) -> tuple[str, ...]:
        """What a simulation carries along: the states, any velocities, and the hidden states."""
        taken, velocities = {self.time, *self.states, *self.inputs, *self.hidden}, []
        for name in self.states if self.order == 2 else ():
            while (name := f"{name}_dot") in taken:
                pass
            velocities.append(name)
        return (*self.states, *velocities, *self.hidden)

    @property
    def moving(self) -> tuple[str, ...]:
        """Those of them that have a start."""
        return tuple(name for name in self.carried if name not in self.observed)

    @cached_property
    def variables(self) -> list[str]:
        return [*self.carried, *self.inputs, *map(str, self.delays)]

    @cached_property
    def symbols(self) -> list[str]:
        """Of the variables."""
        return identifiers(self.variables)

    @property
    def solved(self) -> tuple[str, ...]:
        """Those that have an equation."""
        return (*self.states, *self.hidden)

    def symbol(self, name: str) -> str:
        return self.symbols[self.variables.index(name)]

    def primes(self, name: str) -> int:
        """The order of the derivative that its equation gives."""
        return (
            0 if name in self.observed or self.is_map else 1 if name in self.hidden else self.order
        )

    @property
    def labels(self) -> dict[str, str]:
        return dict(zip(self.symbols, self.variables, strict=True))

    @property
    def is_plain(self) -> bool:
        """Whether any stretch of a run can be simulated by itself."""
        return not (self.hidden or self.delays or self.starts or self.is_map)


def in_run(word: str, run: int) -> str:
    """What a constant that differs by run is called in one of them."""
    return f"{word}{_MARK}{run}"


def word_and_run(key: str) -> tuple[str, int | None]:
    word, _, run = key.partition(_MARK)
    return word, int(run) if run else None


def typical(constants: Mapping[str, float]) -> dict[str, float]:
    """With the mean of each that differs by run."""
    found: dict[str, list[float]] = {}
    for key, value in constants.items():
        found.setdefault(word_and_run(key)[0], []).append(value)
    return {word: sum(own) / len(own) for word, own in found.items()}


def by_run(constants: Mapping[str, float], words: Iterable[str], runs: int) -> dict[str, float]:
    """With these differing too. The shared ones come first."""
    means = typical(constants)
    differing = [w for w in means if w not in constants or (w in {*words} and runs > 1)]
    own = {in_run(w, k): means[w] for w in differing for k in range(runs)}
    shared = {word: value for word, value in means.items() if word not in differing}
    return shared | {key: constants.get(key, mean) for key, mean in own.items()}


def check_names(names: Names, mentioned: Iterable[str] = ()) -> None:
    """`mentioned` are the columns that a form names."""
    if barred := [name for name in mentioned if name not in (*names.variables, names.time)]:
        raise ValueError(
            f'The form uses the column "{barred[0]}", which is neither a state nor an input. If a '
            "constant is meant, give it another name."
        )
    if names.order not in (1, 2):
        raise ValueError(f"The order must be 1 or 2, not {names.order!r}.")
    if names.is_map and names.order != 1:
        raise ValueError("A map is of order 1.")
    if not names.states:
        raise ValueError(
            f'There is no column of numbers beside "{names.time}" to take for a state.'
        )
    for kind, own, most in (
        ("states", [*names.states[len(names.observed) :], *names.hidden], MAX_STATES),
        ("inputs", names.inputs, MAX_INPUTS),
    ):
        if len(own) > most:
            raise ValueError(
                f"{len(own)} {kind} are too many; the limit is {most}. Choose some with --{kind}."
            )
    roles = [*names.states, *{*names.inputs, names.time}, *filter(None, [names.by])]
    if clash := [name for name in roles if roles.count(name) > 1]:
        raise ValueError(f'"{clash[0]}" can be only one of time, run, input and state.')
