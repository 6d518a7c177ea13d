"""The parts of a close fit that depend on few inputs, yet are long.

Such a part mostly imitates a short function. Its values are then that function's, and a search of
them has fewer inputs and nothing around it to get right.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

from lawsmith.expression.structure import ID, Factor, Sum, Term, features, nodes, times
from lawsmith.search.editing import Site, sites

FEWEST_NODES, MOST_INPUTS = 7, 2


class StandIn(NamedTuple):
    part: Sum
    replaced: Callable[[Sum], Sum]  # The equation with another part in its place.

    @property
    def promise(self) -> float:
        return sum(1 for _ in nodes(self.part)) / len(features(self.part)) ** 2


def stand_ins(equation: Sum) -> list[StandIn]:
    """The most promising first."""
    used, found = features(equation), dict[Sum, StandIn]()
    for count in range(1, min(MOST_INPUTS, len(used) - 1) + 1):
        for inputs in combinations(used, count):
            for site in sites(equation):
                found.update((own.part, own) for own in _at(site, set(inputs)))
    long = (own for own in found.values() if sum(1 for _ in nodes(own.part)) >= FEWEST_NODES)
    return sorted((own for own in long if features(own.part)), key=lambda own: -own.promise)


def _at(site: Site, inputs: set[int]) -> Iterator[StandIn]:
    if site.position == 0:
        own = tuple(term for term in site.siblings if inputs.issuperset(features((term,))))
        rest = tuple(term for term in site.siblings if term not in own)
        yield StandIn(own, partial(_added, site, rest))
    coefficient, powers, factors = site.term
    inner = Term(
        1.0,
        tuple(p for p in powers if p.feature in inputs),
        tuple(f for f in factors if inputs.issuperset(features(f.argument))),
    )
    outer = Term(
        float(coefficient),
        tuple(p for p in powers if p not in inner.powers),
        tuple(f for f in factors if f not in inner.factors),
    )
    yield StandIn((inner,), partial(_multiplied, site, outer))


def _added(site: Site, rest: Sum, part: Sum) -> Sum:
    return site.with_sum((*rest, *(times(term, 1.0) for term in part)))


def _multiplied(site: Site, outer: Term, part: Sum) -> Sum:
    return site.becomes(outer._replace(factors=(*outer.factors, Factor(ID, part))))
