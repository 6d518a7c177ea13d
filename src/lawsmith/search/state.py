"""All that a search needs in order to go on: what each of its rounds found."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from lawsmith.expression.constants import Exact
from lawsmith.expression.defined import code_for, operator_of
from lawsmith.expression.operators import CODES
from lawsmith.expression.structure import Factor, Power, Sum, Term
from lawsmith.search.mirror import Mirror
from lawsmith.writing import atomic

FORMAT, FORMAT_VERSION = "lawsmith-search", 2


class Account(NamedTuple):
    """Of one proposer's turn."""

    name: str
    work: float
    has_gained: bool  # Whether it offered a shorter description than the best so far.


class Outcome(NamedTuple):
    """Of one round."""

    front: tuple[Sum, ...]  # The best equations of each size, the shortest description first.
    exact: tuple[Sum, ...]  # The smallest that is exact on the round's rows, if there is one.
    is_law: bool  # Whether the exact one has its constants well determined, unlike a series.
    work: float
    shaped: tuple[Sum, ...] = ()  # The best among shapes, for each kind of noise that was tried.
    accounts: tuple[Account, ...] = ()


class Proposal(NamedTuple):
    """For an unknown part of a model."""

    text: str  # A formula with named constants.
    constants: dict[str, float]
    structure: float  # Its nats under the prior.
    scale: float = 1.0  # What it was divided by, for a constant of the model to make up.


class Turn(NamedTuple):
    """What one search of a working table proposed."""

    part: int
    proposals: tuple[Proposal, ...]


@dataclass(frozen=True)
class State:
    subject: str = ""  # The rows, the model and the limits.
    seed: int = 0
    starts: tuple[Sum, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    earlier: int = 0  # The rounds that were paid for by earlier efforts, which ran to their end.
    mirror: Mirror = field(
        default_factory=Mirror
    )  # The equations above are of the rows as it shows them.
    turns: tuple[
        Turn, ...
    ] = ()  # For a model with groups, or with a form around its unknown parts.
    pilot: "State | None" = None  # The rough search that gave uncertain inputs their weights.

    def save(self, path: Path) -> None:
        body = _to_body(self)
        stored = {"format": FORMAT, "format_version": FORMAT_VERSION, "checksum": _checksum(body)}
        with atomic(path) as scratch:
            scratch.write_text(json.dumps(stored | {"state": body}, separators=(",", ":")))


def load_state(path: Path) -> State:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT or stored["format_version"] not in (1, FORMAT_VERSION):
            raise OSError(f"{path} is of a format that this Lawsmith does not read. Upgrade it.")
        if stored["checksum"] != _checksum(stored["state"]):
            raise ValueError
        is_first = stored["format_version"] == 1
        return _of_body(*_from_version_1(*stored["state"]) if is_first else stored["state"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{path} is damaged, so that search cannot go on. Start afresh.") from None


def merged(states: Sequence[State]) -> State:
    """Searches of one table, as if they had been one."""
    begun = [state for state in states if state.starts] or states[:1]
    if len({state.subject for state in states}) > 1 or len({each.mirror for each in begun}) > 1:
        raise ValueError("The searches to merge are of different rows, options or releases.")
    outcomes = tuple(outcome for state in states for outcome in state.outcomes)
    return replace(
        states[0],
        starts=tuple(start for state in states for start in state.starts),
        outcomes=outcomes,
        earlier=len(outcomes),
        mirror=begun[0].mirror,
        turns=tuple(turn for state in states for turn in state.turns),
    )


def _checksum(body: Any) -> int:
    return zlib.crc32(json.dumps(body).encode())


def _to_body(state: State) -> list:
    rounds = [
        [*map(_to_lists, each[:2]), *each[2:4], _to_lists(each.shaped), each.accounts]
        for each in state.outcomes
    ]
    plain = [state.subject, state.seed, _to_lists(state.starts), rounds, state.earlier]
    return [*plain, state.mirror, state.turns, state.pilot and _to_body(state.pilot)]


def _of_body(
    subject: str,
    seed: int,
    starts: list,
    rounds: list,
    earlier: int,
    mirror: list,
    turns: list,
    pilot: list | None,
) -> State:
    return State(
        subject,
        seed,
        _to_equations(starts),
        tuple(_outcome(*each) for each in rounds),
        earlier,
        Mirror(tuple(mirror[0]), mirror[1]),
        tuple(Turn(part, tuple(Proposal(*each) for each in own)) for part, own in turns),
        _of_body(*pilot) if pilot else None,
    )


def _outcome(
    front: list, exact: list, is_law: bool, work: float, shaped: list, accounts: list
) -> Outcome:
    found, own = (_to_equations(front), _to_equations(exact)), (Account(*each) for each in accounts)
    return Outcome(*found, is_law, work, _to_equations(shaped), tuple(own))


def _from_version_1(subject: str, seed: int, starts: list, rounds: list, earlier: int) -> list:
    """It had only plain searches, of the rows with their own signs. Its seeds join the front."""
    moved: list[list] = [
        [front + seeds, exact, is_law, work, next(iter(shaped), []), []]
        for front, exact, seeds, is_law, work, *shaped in rounds
    ]
    return [subject, seed, starts, moved, earlier, [[], False], [], None]


def _to_lists(equations: Sequence[Sum]) -> list:
    def number(value: float) -> Any:
        return value.__reduce__()[1] if type(value) is Exact else float(value)

    def terms(equation: Sum) -> list:
        return [
            [
                number(coefficient),
                [[int(j), number(w), int(sign)] for j, w, sign in powers],
                [[operator_of(f).name, terms(inner), number(v)] for f, inner, v in factors],
            ]
            for coefficient, powers, factors in equation
        ]

    return [terms(equation) for equation in equations]


def _to_equations(lists: Sequence) -> tuple[Sum, ...]:
    def number(value: Any) -> float:
        return Exact(*value) if isinstance(value, list) else float(value)

    def code(function: str) -> int:
        return CODES[function] if function in CODES else code_for(function)

    def terms(stored: list) -> Sum:
        return tuple(
            Term(
                number(coefficient),
                tuple(Power(j, number(w), sign) for j, w, sign in powers),
                tuple(Factor(code(f), terms(inner), number(v)) for f, inner, v in factors),
            )
            for coefficient, powers, factors in stored
        )

    return tuple(map(terms, lists))


class StateError(ValueError):
    """A saved search is of another problem."""
