"""A system's equations as the integrator takes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Indices, Matrix
from lawsmith.dynamics.names import Names, word_and_run
from lawsmith.expression.formula import Formula, call, name, negated, number, quotient, total
from lawsmith.expression.program import CONSTANT, KIND, PARENT, POWER, of_formula


class Field(NamedTuple):
    """Every rate as one program, with the constants for further columns."""

    nodes: Matrix
    owners: Indices
    needs_logs: bool
    words: list[str]
    places: Indices  # [word, run]: which of the constants it is there. One run may stand for all.
    observations: dict[int, Formula]

    @classmethod
    def of(cls, rates: Sequence[Formula], names: Names, constants: Sequence[str]) -> "Field":
        keys = [*map(word_and_run, constants)]
        words = [*dict.fromkeys(word for word, _ in keys)]
        places = np.zeros((len(words), 1 + max((run or 0 for _, run in keys), default=0)), int)
        for k, (word, run) in enumerate(keys):
            places[words.index(word), slice(None) if run is None else run] = k
        programs, owners = [], list[int]()
        for k, rate in enumerate(first_order(rates, names)):
            nodes = of_formula(
                guarded(rate).mapped(_as_exponential), [*names.symbols, *words], {}
            ).nodes
            is_top = nodes[:, PARENT] < 0
            nodes[~is_top, PARENT] += len(owners)
            programs.append(nodes)
            owners += np.where(is_top, k, -1).tolist()
        nodes = np.vstack(programs)
        exponents = nodes[nodes[:, KIND] == POWER, CONSTANT]
        needs_logs = bool(((2 * exponents % 1) + (abs(exponents) > 12)).any())
        return cls(nodes, np.array(owners), needs_logs, words, places, observations(rates, names))


def first_order(rates: Sequence[Formula], names: Names) -> list[Formula]:
    """The rate of each carried variable; for a map, its change in a step."""
    count, own = len(names.states), list(rates)
    for k, state in enumerate(names.solved):
        if state in names.observed:
            own[k] = number(0)
        elif names.is_map:
            own[k] = total([own[k], negated(name(names.symbol(state)))])
    return [*map(name, names.symbols[count : count * names.order]), *own]


def observations(rates: Sequence[Formula], names: Names) -> dict[int, Formula]:
    return {k: rates[k] for k, state in enumerate(names.states) if state in names.observed}


def guarded(node: Formula) -> Formula:
    """A step that overshoots an empty tank must not end the simulation at its root."""
    if node.kind == "sqrt" and node.parts[0].kind == "name":
        return call("sqrt", call("max", node.parts[0], number(0)))
    return node._replace(parts=tuple(map(guarded, node.parts)))


def _as_exponential(node: Formula) -> Formula | None:
    """The kernels have loops of their own for exp and log, but not for a varying power."""
    if node.kind != "pow" or not node.parts[1].names:
        return None
    base, height = (part.mapped(_as_exponential) for part in node.parts)
    return call("exp", quotient([height, call("log", base)]))
