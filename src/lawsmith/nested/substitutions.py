"""Moves that put a function of a quantity where the quantity stood.

A power is often the first term of something else: x of sin x, or x² of 1 − cos x. Adding the
next terms of the series would lower the error at every step and never arrive.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.equation.constants import ONE, ratio
from lawsmith.equation.structure import (
    ASIN,
    ATAN,
    EXP,
    ID,
    LOG,
    SIN,
    SINH,
    TAN,
    TANH,
    Factor,
    Power,
    Sum,
    Term,
)
from lawsmith.fitting.gauge import product
from lawsmith.fitting.sample import Sample
from lawsmith.nested.dictionary import Monomial, monomial_values, raised
from lawsmith.nested.editing import Site, unit_monomial
from lawsmith.nested.shapes import UNIT, times

BENDS = (
    "sin", "sin, past its peak", "tan", "asin", "tanh", "atan", "sinh", "exp − 1", "1 − exp",
    "log 1 +", "raised", "lowered", "centred",
)  # fmt: skip


def substitutions(
    places: list[Site], groups: Sequence[Monomial], sample: Sample, rng: np.random.Generator
) -> Iterator[Sum]:
    """For an input of a term, or the likeliest group u: u^v becomes h(u)^v."""
    targets: list[tuple[Site, Monomial, float, Power | None]] = []
    for site in places:
        for own in site.term.powers:
            whole = {math.floor(own.exponent), math.ceil(own.exponent)} - {0}
            alone = (Power(own.feature, ONE),)
            targets += [(site, alone, ratio(v), own) for v in whole]
        for group in groups[:1]:
            if len(group) > 1 or site.parent < 0:
                for way in (group, raised(group, -1))[: 1 + (len(group) > 1)]:
                    targets += [(site, way, v, None) for v in (ONE, -ONE)]
    options = [(target, bend) for target in targets for bend in BENDS]
    # A law bends in its groups. An input that is in none of them is a plain factor.
    in_groups = {p.feature for group in groups[:3] for p in group}
    delays = [
        1 if monomial in groups[:3] or own is None else 3 if own.feature in in_groups else 10
        for (_, monomial, _, own), _ in options
    ]
    for index in np.argsort(rng.random(len(options)) * delays):
        (site, monomial, exponent, own), bend = options[index]
        values = monomial_values(monomial, sample)
        if not np.isfinite(values).all():
            continue
        u = unit_monomial(monomial, sample)
        (function, argument, _), size = bent(bend, u, values)
        removed = raised(monomial, -round(exponent))
        if own is not None:
            removed = (own._replace(exponent=-own.exponent),)
        scale = unit_monomial(removed, sample).coefficient * size**-exponent
        learned = abs(exponent) > 1 and values.min() > 0 and bend != "centred"
        factor = Factor(function, argument, float(exponent) if learned else exponent)
        yield site.becomes(product(site.term, Term(scale, removed, (factor,)), sample))


def bent(name: str, u: Term, values: Vector) -> tuple[Factor, float]:
    """A function that begins like u, at a scale where it bends within the data; and its slope."""
    reach = 1 / (float(np.abs(values).max()) or 1.0)
    typical = min(1 / (float(np.median(np.abs(values))) or 1.0), 30 * reach)
    odd = {
        "sin": (SIN, 1.5 * reach),
        "sin, past its peak": (SIN, 3 * reach),
        "tan": (TAN, reach),
        "asin": (ASIN, 0.7 * reach),
        "tanh": (TANH, typical),
        "atan": (ATAN, typical),
        "sinh": (SINH, 1.5 * reach),
    }
    if name in odd:
        function, rate = odd[name]
        return Factor(function, (times(u, rate),)), rate
    if name in ("exp − 1", "1 − exp"):
        rate = min(typical, 3 * reach) if name == "exp − 1" else -typical
        growth = Term(math.copysign(1, rate), (), (Factor(EXP, (times(u, rate),)),))
        return Factor(ID, (growth, Term(-ONE if rate > 0 else ONE))), abs(rate)
    if name == "log 1 +":
        rate = typical if values.min() >= 0 else 0.5 * reach
        return Factor(LOG, (UNIT, times(u, rate))), rate
    nearest = float(np.abs(values).min())
    shift = {"raised": 0.3 / typical, "lowered": -0.3 * nearest, "centred": -1 / typical}[name]
    return Factor(ID, (u._replace(coefficient=ONE), Term(shift / u.coefficient))), 1 / u.coefficient
