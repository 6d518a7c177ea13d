"""Local search among Laurent polynomials. With whole exponents, every fit is linear."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.constants import ratio
from lawsmith.equation.tidy import tidy
from lawsmith.fitting.least_squares import Fit, linearise, refine, residuals, shortest
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.score import EXACT_LOSS, TERM_COST, exponent_cost, feature_cost
from lawsmith.fitting.snapping import simplify
from lawsmith.ginn.blocks import Block, Neighbourhood, block_of, fixed_term, rounded, whole_block

LARGEST_EXPONENT = 64


def fit_blocks(blocks: list[Block], sample: Sample) -> Fit:
    return refine(tidy(tuple(map(fixed_term, dict.fromkeys(blocks)))), sample)


def polish(fit: Fit, near: Neighbourhood, max_terms: int, moves: int) -> Fit:
    """Drop, exchange and add monomials while that shortens the description.

    A near miss needs few `moves`; an approximation could go on gaining for ever.
    """
    fit = simplify(fit)
    while len(fit.start) > max_terms:
        terms = fit.start
        fit = shortest(refine(terms[:k] + terms[k + 1 :], fit.sample) for k in range(len(terms)))
    for _ in range(moves):
        if fit.is_exact or not np.isfinite(fit.loss):
            break
        exchanged, grown = _best_moves(fit, near)
        trial = shortest([exchanged, grown]) if len(fit.start) < max_terms else exchanged
        if trial.length >= fit.length - 1e-6 and len(fit.start) < max_terms:
            # One term may stand in for two: the second pays off only once the first has moved.
            trial = _best_moves(grown, near)[0] if np.isfinite(grown.loss) else trial
        if trial.length >= fit.length - 1e-6:
            break
        fit = simplify(trial)
    return fit


def splits(fit: Fit) -> Iterator[Fit]:
    """Laurent polynomials that a fit with fractional exponents may be imitating.

    One block near √(a·b) passes for a + b, so try the opposite corners of its lattice cell.
    """
    sample = fit.sample
    blocks = [block_of(term, sample) for term in fit.equation]
    whole = [rounded(block, sample) for block in blocks]
    for k, block in enumerate(blocks):
        w = np.array(block.exponents)
        between = np.flatnonzero(np.abs(w - np.rint(w)) > 0.2)
        if not 0 < len(between) <= 3:
            continue
        for corner in product((0, 1), repeat=len(between) - 1):
            up, ends = np.array([0, *corner]), np.rint([w, w])
            ends[:, between] = np.floor(w[between]) + np.array([up, 1 - up])
            pair = [whole_block(end, sample) for end in ends]
            yield fit_blocks([*whole[:k], *pair, *whole[k + 1 :]], sample)


def _best_moves(fit: Fit, near: Neighbourhood) -> tuple[Fit, Fit]:
    """The best exchange of one monomial for another, and the best addition."""
    sample = fit.sample
    blocks = [block_of(term, sample) for term in fit.equation]
    residual = residuals(fit)
    basis, triangle = np.linalg.qr(linearise(fit.equation, sample)[1].T)
    # Column k: the direction, in the basis, that only block k provides.
    norms = np.linalg.norm(triangle, axis=0)
    own = np.linalg.pinv(np.nan_to_num(triangle / norms), rcond=1e-13).T
    own = np.nan_to_num(own / np.linalg.norm(own, axis=0))
    carried = (sample.weights * sample.y) @ basis @ own
    costs = _costs(np.array([block.exponents for block in blocks]).reshape(-1, len(sample.x)))
    total = float(residual @ residual)

    def lengths(errors: Matrix) -> Matrix:
        floor = max(1e-12 * total, EXACT_LOSS * sample.rows)
        return 0.5 * sample.rows * np.log(np.fmin(np.maximum(errors, floor), np.inf))

    exchanges, additions = [], []
    for seed in dict.fromkeys([*blocks, whole_block(np.zeros(len(sample.x)), sample)]):
        along, outside, inside = near.project(seed, residual, basis.T)
        price = _costs(seed.exponents + near.steps)
        added = lengths(total - along**2 / outside) + price
        additions.append((added.min(), [*blocks, near.block(seed, added.argmin())]))
        if blocks:
            shared = inside @ own
            regained = (along[:, None] + shared * carried) ** 2 / (outside[:, None] + shared**2)
            swapped = lengths(total + carried**2 - regained) + price[:, None] - costs
            step, k = np.unravel_index(swapped.argmin(), swapped.shape)
            others = blocks[: int(k)] + blocks[int(k) + 1 :]
            exchanges.append((swapped.min(), [*others, near.block(seed, step)]))
    return fit_blocks(min(exchanges or additions)[1], sample), fit_blocks(min(additions)[1], sample)


_EXPONENT_COSTS = np.array(
    [exponent_cost(ratio(w)) for w in range(-LARGEST_EXPONENT, LARGEST_EXPONENT + 1)]
)


def _costs(exponents: Matrix) -> Vector:
    """`structure_cost` of each row of whole exponents."""
    index = np.clip(exponents, -LARGEST_EXPONENT, LARGEST_EXPONENT).astype(int) + LARGEST_EXPONENT
    each = _EXPONENT_COSTS[index] + feature_cost(exponents.shape[1])
    return TERM_COST + (each * (exponents != 0)).sum(axis=1)
