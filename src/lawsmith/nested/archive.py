"""The equations that a round of search has met, and which of them to grow next."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lawsmith.equation.constants import Exact
from lawsmith.equation.structure import COS, PLAIN, SIN, Sum, Term
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.score import (
    EXACT_LOSS,
    SIGN_COST,
    TERM_COST,
    factor_cost,
    feature_cost,
    likely_exponent_cost,
)
from lawsmith.nested.editing import skeleton

COEFFICIENT_COST = 2.0  # Low, as many coefficients will snap once the form is right.
# Each turn draws a size, in nats beyond the plain monomial's, past which equations are held back.
SMALLEST_CAP, MEAN_CAP = 6.0, 36.0
SATURATION = 4.0  # E-folds of error after which each further one counts for less.
FAMILIARITY_COST = 2.5  # Nats for each e-fold of turns that its skeleton has had.


class Pace(NamedTuple):
    """How soon a round moves on from small equations to larger ones."""

    # Error trades against size as if there were this many rows. Each turn draws a number between
    # the two, which spreads the work over the sizes.
    rows: tuple[float, float]
    revisit_cost: float  # Nats added to an equation each time that it is grown.


# Long laws need the first. Laws that have good imitations need the second.
HASTY, THOROUGH = Pace((4.0, 60.0), 4.0), Pace((2.5, 25.0), 1.6)


@dataclass(eq=False)
class Entry:
    fit: Fit
    size: float
    is_snapped: bool
    moves: Iterator[tuple[Sum, bool]] | None = None


def likely_size(equation: Sum, n_features: int) -> float:
    """Nats that the equation may take once snapped, which is cheaper to guess than to find out."""
    size, presence = 0.0, feature_cost(n_features)
    for coefficient, powers, factors in equation:
        size += TERM_COST + (0.0 if type(coefficient) is Exact else COEFFICIENT_COST)
        for _, exponent, sign in powers:
            size += likely_exponent_cost(exponent, presence)
            if sign != PLAIN and abs(exponent) < 100 and round(exponent) % 2 != sign - 1:
                size += SIGN_COST
        for function, argument, exponent in factors:
            size += factor_cost(function, exponent)
            if function in (SIN, COS):
                size += sum([_wave_cost(term) for term in argument])
            size += max(likely_exponent_cost(exponent, 0.0), 0.5) + likely_size(
                argument, n_features
            )
    return size


def _wave_cost(term: Term) -> float:
    """A sine of free frequency and phase can imitate any bend; one of a plain angle cannot."""
    octaves = math.log2(abs(term.coefficient) or 1)
    plain = term.powers and abs(octaves) < 2.1 and abs(octaves - round(octaves)) < 0.03
    return -1.5 if plain else 2.0


class Archive:
    def __init__(self, noise_loss: float, rows: int, pace: Pace, familiar: Counter[tuple]) -> None:
        """`noise_loss` is the part of any loss that no equation can remove."""
        self.entries: list[Entry] = []
        self._noise_loss, self._resolution = noise_loss, max(noise_loss * 8 / rows, EXACT_LOSS)
        self.base_size = 0.0
        self._pace, self._familiar = pace, familiar
        self._skeletons: dict[tuple, int] = {}
        self._turns = np.zeros(64)  # For each skeleton.
        self._table = np.zeros((4, 1024))  # log misfit, size, handicap and skeleton of each entry
        self._smallest: dict[tuple[int, bool], float] = {}

    def misfit(self, loss: float) -> float:
        """The loss that is the equation's own fault, as far as these rows can tell."""
        return max(loss - self._noise_loss, 0.0) + self._resolution

    def add(self, entry: Entry) -> bool:
        """False for a repeat. The same loss means the same function, unless neither fits at all."""
        excess = max(entry.fit.loss - 0.9 * self._noise_loss, self._resolution)
        key = round(5000 * math.log(excess)), entry.is_snapped
        if self._smallest.get(key, math.inf) < entry.size + 0.5 and entry.fit.loss < 0.95:
            return False
        self._smallest[key] = entry.size
        shape = skeleton(entry.fit.start)
        family = self._skeletons.setdefault(shape, len(self._skeletons))
        if family == len(self._turns):
            self._turns = np.concatenate([self._turns, np.zeros(family)])
        self._turns[family] = self._familiar[shape]
        if len(self.entries) == self._table.shape[1]:
            self._table = np.hstack([self._table, np.zeros_like(self._table)])
        misfit = math.log(self.misfit(entry.fit.loss))
        self._table[:, len(self.entries)] = misfit, entry.size, 0, family
        self.entries.append(entry)
        return True

    def choose(self, rng: np.random.Generator, below_size: float) -> int | None:
        misfit, size, handicap, family = self._table[:, : len(self.entries)]
        rows = math.exp(rng.uniform(*np.log(self._pace.rows)))
        worn = handicap + FAMILIARITY_COST * np.log1p(self._turns)[family.astype(int)]
        # Digits come cheaply to a large approximation, so each further one counts for less.
        merit = -2 * SATURATION * np.sqrt(1 + np.maximum(-misfit, 0) / SATURATION)
        cap = self.base_size + SMALLEST_CAP + rng.exponential(MEAN_CAP - SMALLEST_CAP)
        priority = 0.5 * rows * (merit + 0.5 * np.maximum(size - cap, 0)) + size
        priority += worn * (rows / 10) ** 0.7
        priority[size >= below_size] = np.inf
        best = int(priority.argmin()) if len(priority) else None
        return best if best is not None and priority[best] < np.inf else None

    def note_turn(self, index: int) -> None:
        self._table[2, index] += self._pace.revisit_cost
        self._turns[int(self._table[3, index])] += 1
        self._familiar[skeleton(self.entries[index].fit.start)] += 1

    def retire(self, index: int) -> None:
        self._table[2, index] = np.inf
        self.entries[index].moves = None

    def front(self, layers: int) -> list[Entry]:
        """The snapped entries that no smaller one beats, then the same for those that are left."""
        rest = sorted((e for e in self.entries if e.is_snapped), key=lambda entry: entry.size)
        found: list[Entry] = []
        for _ in range(layers):
            lowest = math.inf
            beaten: list[Entry] = []
            for entry in rest:
                (found if entry.fit.loss < lowest else beaten).append(entry)
                lowest = min(lowest, entry.fit.loss)
            rest = beaten
        return found
