"""Local search among Laurent polynomials. With whole exponents, every fit is linear."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ratio
from lawsmith.expression.structure import Sum, term_form
from lawsmith.fitting.kernels.algebra import orthonormal
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import (
    EXACT_LOSS,
    TERM_COST,
    description_length,
    exponent_cost,
    feature_cost,
)
from lawsmith.search.laurent.blocks import Neighbourhood, block_columns, fixed_term, rounded_blocks

LARGEST_EXPONENT = 64
_WHOLE = [*range(LARGEST_EXPONENT + 1), *range(-LARGEST_EXPONENT, 0)]
_EXPONENT_COSTS = np.array([exponent_cost(ratio(w)) for w in _WHOLE])


class Polynomial:
    """Whole exponents [term, feature], and what the rows say of each term."""

    def __init__(self, exponents: Matrix, objective: Objective) -> None:
        self.exponents, self.objective, rows = exponents, objective, objective.rows
        both = orthonormal(block_columns(exponents, objective) * objective.weights)
        self.basis, weights = both[:, :rows], both[:, both.shape[1] - len(exponents) :]
        target = objective.residuals(0.0)
        coordinates = self.basis @ target
        self.residual = target - coordinates @ self.basis
        self.error = float(self.residual @ self.residual)
        # Column k: the direction, in the basis, that only term k provides.
        self.own = weights / (np.hypot.reduce(weights, initial=0.0) + 1e-300)
        self.carried = coordinates @ self.own
        self.costs = _costs(exponents, objective)
        self.length = self._length(self.error, len(exponents), self.costs.sum())

    def pruned(self, max_terms: int) -> "Polynomial":
        """Without the terms that do not pay for themselves."""
        count, total = len(self.exponents), self.costs.sum()
        pairs = zip((self.error + self.carried**2).tolist(), self.costs.tolist(), strict=True)
        lengths = [self._length(error, count - 1, total - cost) for error, cost in pairs]
        if not lengths or (min(lengths) >= self.length and count <= max_terms):
            return self
        kept = np.arange(count) != lengths.index(min(lengths))
        return Polynomial(self.exponents[kept], self.objective).pruned(max_terms)

    def fit(self) -> Fit:
        return Fit(tuple(sorted(map(fixed_term, self.exponents), key=term_form)), self.objective)

    def _length(self, error: float, count: int, cost: float) -> float:
        return description_length(error / self.objective.rows, self.objective.rows, count, cost)


def polish(exponents: Matrix, near: Neighbourhood, max_terms: int, moves: int) -> Fit:
    """Drop, exchange and add monomials while that shortens the description.

    A near miss needs few `moves`; an approximation could go on gaining for ever.
    """
    rows = near.objective
    best = Polynomial(exponents, rows).pruned(max_terms)
    for _ in range(moves):
        if not EXACT_LOSS * rows.rows < best.error < np.inf:
            break
        exchange, addition = _best_moves(best, near)
        trial = Polynomial(exchange, rows)
        if len(best.exponents) < max_terms:
            grown = Polynomial(addition, rows)
            trial = trial if trial.length < grown.length else grown
            if trial.length >= best.length - 1e-6:
                # One term may stand in for two: the second pays off only once the first has moved.
                trial = Polynomial(_best_moves(grown, near)[0], rows)
        if trial.length >= best.length - 1e-6:
            break
        best = trial.pruned(max_terms)
    return best.fit()


def splits(equation: Sum, objective: Objective) -> Iterator[Fit]:
    """Laurent polynomials that a fit with fractional exponents may be imitating.

    One block near √(a·b) passes for a + b, so try the opposite corners of its lattice cell.
    """
    whole = rounded_blocks(equation, objective)
    for k, term in enumerate(equation):
        between = {j: w for j, w, _ in term.powers if abs(w - round(w)) > 0.2}
        for corner in product((0, 1), repeat=len(between) - 1) if 0 < len(between) <= 3 else ():
            up, ends = np.array([0, *corner]), whole[[k, k]]
            ends[:, list(between)] = np.floor(list(between.values())) + np.array([up, 1 - up])
            yield (
                Polynomial(np.vstack([whole[:k], ends, whole[k + 1 :]]), objective).pruned(99).fit()
            )


def _best_moves(present: Polynomial, near: Neighbourhood) -> tuple[Matrix, Matrix]:
    """The exponents after the best exchange of one monomial for another, and the best addition."""
    rows, blocks, total = present.objective, present.exponents, present.error
    seeds = np.concatenate([blocks, np.zeros((1, len(rows.x)))])
    along, outside, inside = near.project(seeds, None, present.residual, present.basis)
    reached = seeds[:, None] + near.steps
    price, floor = _costs(reached, rows), max(1e-12 * total, EXACT_LOSS * rows.rows)

    def best(errors: Matrix, costs: Matrix) -> tuple:
        lengths = 0.5 * rows.rows * np.log(np.fmin(np.maximum(errors, floor), np.inf)) + costs
        return np.unravel_index(lengths.argmin(), lengths.shape)

    grown = np.concatenate([blocks, reached[best(total - along**2 / outside, price)][None]])
    if not len(blocks):
        return grown, grown
    shared, carried = present.own.T @ inside, present.carried[:, None]  # [seed, dropped, step]
    regained = (along[:, None] + shared * carried) ** 2 / (outside[:, None] + shared**2)
    seed, dropped, step = best(
        total + carried**2 - regained, price[:, None] - present.costs[:, None]
    )
    exchanged = blocks.copy()
    exchanged[dropped] = reached[seed, step]
    return exchanged, grown


def _costs(exponents: Matrix, objective: Objective) -> Vector:
    """`structure_cost` of each monomial of whole exponents."""
    each = _EXPONENT_COSTS + feature_cost(len(objective.varying))
    each[0] = 0
    return TERM_COST + each.take(exponents.astype(int), mode="wrap") @ np.ones(len(objective.x))
