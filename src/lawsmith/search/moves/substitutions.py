"""Moves that put a function of a quantity where the quantity stood.

A power is often the first term of something else: x of sin x, or x² of 1 − cos x. Adding the
next terms of the series would lower the error at every step and never arrive.
"""

import math
from collections.abc import Iterator

import numpy as np

from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import Factor, Power, Sum, Term
from lawsmith.fitting.gauge import product, typical_size
from lawsmith.search.editing import Monomial, Site, raised
from lawsmith.search.moves.bends import BENDS, bent
from lawsmith.search.moves.registry import Parent, move

# How long a quantity waits for its turn. A law bends in its groups, and an input that is in none
# of them is a plain factor.
GROUP_DELAY, MEMBER_DELAY, OUTSIDER_DELAY = 1, 3, 10


@move("bends")
def substitutions(parent: Parent) -> Iterator[Sum]:
    """For an input of a term, or the likeliest group u: u^v becomes h(u)^v."""
    groups, rows = parent.dictionary.groups[:3], parent.objective
    members = {p.feature for group in groups for p in group}
    targets: list[tuple[Site, Monomial, float, Monomial, int]] = []
    for site in parent.sites:
        for own in site.term.powers:
            alone, removed = (Power(own.feature, ONE),), (Power(own[0], -own[1], own[2]),)
            delay = MEMBER_DELAY if own.feature in members else OUTSIDER_DELAY
            for v in {math.floor(own.exponent), math.ceil(own.exponent)} - {0}:
                targets.append(
                    (site, alone, ratio(v), removed, GROUP_DELAY if alone in groups else delay)
                )
        for group in groups[:1]:
            if len(group) > 1 or site.parent < 0:
                for way in (group, raised(group, -1))[: 1 + (len(group) > 1)]:
                    targets += [
                        (site, way, ratio(v), raised(way, -v), GROUP_DELAY) for v in (1, -1)
                    ]
    delays = np.repeat([target[-1] for target in targets], len(BENDS))
    for index in np.argsort(parent.rng.random(len(delays)) * delays).tolist():
        site, monomial, exponent, removed, _ = targets[index // len(BENDS)]
        u, bend = parent.dictionary.quantity(monomial), BENDS[index % len(BENDS)]
        if not u.is_finite:
            continue
        (function, argument, _), size = bent(bend, u)
        scale = size**-exponent / typical_size(removed, rows)
        is_learned = abs(exponent) > 1 and u.low > 0 and bend != "centred"
        factor = Factor(function, argument, float(exponent) if is_learned else exponent)
        yield site.becomes(product(site.term, Term(scale, removed, (factor,)), rows))
