"""Starting points: power sums fitted to y, and to 1/y, y², log y and the like.

A distance is a polynomial once squared, and a resonance once inverted. No single step from a
fit to y itself would show that.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import (
    ACOS,
    ASIN,
    ATAN,
    EXP,
    ID,
    LOG,
    TANH,
    Factor,
    Power,
    Sum,
    Term,
    form,
    power,
    times,
)
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.bends import BENDS, Quantity, bent
from lawsmith.search.laurent.blocks import Neighbourhood, defined, fixed_term, oddness
from lawsmith.search.laurent.growth import grow
from lawsmith.search.laurent.lattice import polish


class Link(NamedTuple):
    """A way to write y as a function of a power sum z."""

    name: str
    wrap: Callable[[Sum], Sum]
    inverse: Callable[[Vector], Vector]  # z from y; NaN where there is none.
    slope: Callable[[Vector], Vector]  # |dy/dz|, from y.
    unitless: bool = False  # Otherwise y counts in its own units, as an angle or a share does.

    def on(self, objective: Objective) -> Objective | None:
        return objective.linked(self.inverse, self.slope, self.unitless)

    def sized(self, z: Sum, objective: Objective) -> Sum:
        """y from a fit to the rows that `on` gave for these."""
        size = objective.typical_sign * float(objective.scales[-1]) if self.unitless else 1.0
        return tuple(times(term, size) for term in self.wrap(z))


def _of(function: int, exponent: float = ONE) -> Callable[[Sum], Sum]:
    return lambda z: (Term(1.0, (), (Factor(function, z, exponent),)),)


def _on(low: float, high: float, inverse: Callable[[Vector], Vector]) -> Callable[[Vector], Vector]:
    return lambda y: np.where((low < y) & (y < high), inverse(y), np.nan)


def _logistic(z: Sum) -> Sum:
    return _of(ID, -ONE)((Term(ONE), *_of(EXP)(z)))


_RIGHT = np.pi / 2
IDENTITY = Link("y", lambda z: z, lambda y: y, np.ones_like, True)
LINKS = (
    IDENTITY,
    Link("1/y", _of(ID, -ONE), lambda y: 1 / y, np.square, True),
    Link("y²", _of(ID, ratio(1, 2)), _on(0, np.inf, np.square), lambda y: 1 / y, True),
    Link("1/y²", _of(ID, ratio(-1, 2)), _on(0, np.inf, lambda y: y**-2), lambda y: y**3, True),
    Link("log y", _of(EXP), np.log, lambda y: y, True),
    Link("exp y", _of(LOG), np.exp, lambda y: np.exp(-y)),
    Link("sin y", _of(ASIN), _on(-_RIGHT, _RIGHT, np.sin), np.ones_like),
    Link("cos y", _of(ACOS), _on(0, np.pi, np.cos), np.ones_like),
    Link("tan y", _of(ATAN), _on(-_RIGHT, _RIGHT, np.tan), lambda y: np.cos(y) ** 2),
    Link("atanh y", _of(TANH), np.arctanh, lambda y: 1 - y**2),
    Link("logit y", _logistic, lambda y: np.log(1 / y - 1), lambda y: y * (1 - y)),
)
# For what is left of a law without its plain terms.
REMAINDER_LINKS = (
    *LINKS[:6],
    Link("y⁴", _of(ID, ratio(1, 4)), _on(0, np.inf, lambda y: y**4), lambda y: y**-3, True),
)


def plain_seeds(objective: Objective) -> Iterator[Sum]:
    """A constant, and the monomial that fits log|y|, which sees through a factor that swings."""
    yield (Term(1.0),)
    yield (fixed_term(defined(np.rint(objective.log_slopes()), objective)),)


def linked_seeds(
    link: Link, objective: Objective, max_terms: int, budget: Budget, rng: np.random.Generator
) -> Iterator[Sum]:
    if (linked := link.on(objective)) is None or budget.is_late:
        return
    # Whole steps alone find a low polynomial, where learned exponents would wander off.
    near, seen = Neighbourhood(linked, rng, True), set()
    polynomial = polish(np.zeros((1, len(linked.x))), near, max_terms + 2, max_terms + 4)
    budget.spent += tuning.WORK_PER_STAGE * (max_terms + 4)
    for fit in chain([polynomial], grow(linked, max_terms, max_terms, rng)):
        budget.spent += tuning.WORK_PER_STAGE * (1 + fit.free) * (0.7 + linked.rows / 400)
        if fit.equation and (key := form(fit.equation)) not in seen:
            seen.add(key)
            yield normalise(link.wrap(fit.equation), objective)
        if fit.is_exact or budget.is_late:
            return


def bent_monomials(inputs: Sequence[int], objective: Objective) -> Iterator[Sum]:
    """Every c · Π x_j^w_j · h(a·x)^±1, with w from a regression on logarithms; and exp(a·x).

    On few rows a long imitation soon leaves nothing but noise, and then no residual guides the
    search. These short forms are few enough to do without a guide.
    """
    used = replace(objective, varying=tuple(inputs))
    for feature, rate in product(inputs[: tuning.SWEEP_INPUTS], tuning.SWEEP_RATES):
        term = Term(rate / float(objective.scales[feature]), (Power(feature, ONE),))
        # At the input's typical size, which one far row does not move as it does the spread.
        yield from (_of(EXP)((times(term, sign),)) for sign in (1.0, -1.0))
        u = Quantity.of(term, objective.x[feature])
        for name, exponent in product(BENDS, (ONE, -ONE)):
            factor = bent(name, u)[0]._replace(exponent=exponent)
            bend = predictions((Term(1.0, (), (factor,)),), objective)
            if np.isfinite(1 / bend).all():
                slopes = used.log_slopes(bend)
                each = zip(
                    slopes.tolist(), oddness(slopes, used).tolist(), used.signed, strict=True
                )
                powers = tuple(power(j, *facts) for j, facts in enumerate(each) if facts[0])
                yield normalise((Term(1.0, powers, (factor,)),), objective)
