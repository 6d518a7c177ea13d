"""The terms that rates are mostly made of. The search proposes the others."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import COS, EVEN, EXP, ID, LOG, SIN, Factor, Power, Sum, Term
from lawsmith.fitting.score import feature_cost

TERM_COST, DEGREE_COST = 1.5, 0.8
# Beyond that of their inputs.
WAVE_COST, WAVE_SUM_COST = 2.0, 1.0
BEND_COST, DIVISOR_COST = 3.5, 2.5
HALF_SATURATIONS = np.r_[np.geomspace(0.02, 3, 17), 6, 15]  # Of an input's largest size.
HILL_POWERS = (1, 2, 3, 4)
STEEP, STEEP_PLACES = 7.0, (0.02, 0.1, 0.25, 0.5, 0.75)  # For a switch. The places are quantiles.
AMOUNT_WAVE_COST = 7.0  # Where every variable stays positive, none is likely to be an angle.
BARE_ANGLE_COST = 3.0  # An angle seldom multiplies its own sine.
E_FOLDS = (-9.0, -6.0, -4.0, -2.7, -1.7, -0.8, 0.8, 1.7, 3.0)  # Over its range.
FORCING_COST, PHASE_COST = 5.0, 2.5
POINTS_PER_CYCLE, MOST_CYCLES, CYCLE_STEP = 18, 50, 0.2  # A row has three points.
FEW_VARIABLES, SOME_VARIABLES = 3, 5
POLYNOMIAL, WAVY, BENT = range(3)  # Tiers: each is also searched without the later ones.


class Entry(NamedTuple):
    term: Term
    cost: float  # In nats, without the digits of its constants.
    tier: int


def polynomial_terms(used: Sequence[int], degree: int) -> Iterator[Entry]:
    choice = feature_cost(len(used)) - 0.5
    for size in range(degree + 1):
        for own in combinations_with_replacement(used, size):
            powers = tuple(Power(j, ratio(own.count(j))) for j in dict.fromkeys(own))
            cost = TERM_COST + choice * len(powers) + DEGREE_COST * (size + max(size - 3, 0))
            yield Entry(Term(ONE, powers), cost, POLYNOMIAL)


def rate_terms(table: Matrix, used: Sequence[int], functions: frozenset[int]) -> Iterator[Entry]:
    """Of these variables among [variable, row]."""
    count = len(used)
    choice = feature_cost(count) - 0.5

    def times(factors: tuple[Factor, ...], cost: float, tier: int, degree: int) -> Iterator[Entry]:
        if all(factor.function in (ID, *functions) for factor in factors):
            for plain in polynomial_terms(used, degree):
                yield Entry(plain.term._replace(factors=factors), plain.cost + cost + choice, tier)

    degree = 5 if count == 1 else 3 if count <= SOME_VARIABLES else 2
    yield from polynomial_terms(used, degree)
    outer = 2 if count <= FEW_VARIABLES else 1
    angles = [j for j in used if np.abs(table[j]).max() > 0.05 and np.ptp(table[j]) < 60]
    waves = [Factor(wave, _line(j)) for j in angles for wave in (SIN, COS)]
    odd = AMOUNT_WAVE_COST * bool(table[list(used)].min() > 0)
    for wave in waves:
        for own in times((wave,), WAVE_COST + odd, WAVY, int(count <= SOME_VARIABLES)):
            is_bare = wave.argument[0].powers == own.term.powers
            yield own._replace(cost=own.cost + BARE_ANGLE_COST * is_bare)
    for pair in combinations(waves, 2) if count <= FEW_VARIABLES else ():
        yield from times(pair, 2 * WAVE_COST + choice, WAVY, 0)
    for (i, j), function in product(combinations(angles, 2), (SIN, COS)):
        angle = (*_line(i), *_line(j, -ONE))
        yield from times((Factor(function, angle),), WAVE_COST + WAVE_SUM_COST + choice, WAVY, 0)
    for j in used:
        low, high, largest = table[j].min(), table[j].max(), np.abs(table[j]).max()
        for power in HILL_POWERS if count <= SOME_VARIABLES else HILL_POWERS[:2]:
            raised, cost = Term(ONE, (Power(j, ratio(power)),)), BEND_COST + min(power - 1, 2)
            for half in (largest * HALF_SATURATIONS[:: 1 + (count > FEW_VARIABLES)]).tolist():
                if power % 2 == 0 or low > -half / 4:
                    bend = (Factor(ID, (Term(half**power), raised), -ONE),)
                    yield from times(bend, cost, BENT, outer if power < 3 else 0)
                    if power > (outer if power < 3 else 0):  # It rises, and levels off.
                        yield Entry(raised._replace(factors=bend), cost + 2 * choice + 3, BENT)
        for half in (
            np.quantile(table[j], STEEP_PLACES).tolist()
            if low > 0 and count <= FEW_VARIABLES
            else ()
        ):
            steep = Term(half**-STEEP, (Power(j, STEEP),))  # Its exponent is fitted.
            yield from times((Factor(ID, (Term(ONE), steep), -ONE),), BEND_COST + 3, BENT, 0)
        for folds in (
            E_FOLDS[:: 1 + (count > SOME_VARIABLES)] if abs(low) < 20 * (high - low) else ()
        ):
            yield from times((Factor(EXP, _line(j, folds / (high - low))),), BEND_COST + 1, BENT, 1)
        if low > 0:
            yield from times((Factor(LOG, _line(j)),), BEND_COST, BENT, 1)
            yield from times((Factor(ID, _line(j), -ONE),), DIVISOR_COST, BENT, int(count > 1))
        if low >= 0:
            yield from times((Factor(ID, _line(j), ratio(1, 2)),), BEND_COST, BENT, int(count > 1))
        elif high > 0:  # Drag.
            size = Factor(ID, (Term(ONE, (Power(j, ONE, EVEN),)),))
            yield Entry(Term(ONE, (Power(j, ONE),), (size,)), TERM_COST + choice + BEND_COST, BENT)


def forcing_terms(times: Vector, feature: int) -> Iterator[Entry]:
    """Waves in time, from one cycle to as many as the rows resolve."""
    span, middle = float(np.ptp(times)), float(times.mean())
    most = min(len(np.unique(times)) / POINTS_PER_CYCLE, MOST_CYCLES)
    for pace in (2 * np.pi * np.arange(0.75, most, CYCLE_STEP) / span).tolist():
        for wave in (SIN, COS) if abs(times.min()) < span else ():
            yield Entry(Term(ONE, (), (Factor(wave, _line(feature, pace)),)), FORCING_COST, BENT)
        for turn in (0.0, 0.25, 0.5, 0.75):
            angle = (*_line(feature, pace), Term((turn * np.pi - pace * middle) % np.pi + 1e-3))
            yield Entry(Term(ONE, (), (Factor(SIN, angle),)), FORCING_COST + PHASE_COST, BENT)


def _line(feature: int, slope: float = ONE) -> Sum:
    return (Term(slope, (Power(feature, ONE),)),)
