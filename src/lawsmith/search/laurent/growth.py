"""Grow one instance of the network, a block at a time."""

from collections.abc import Iterator

import numpy as np

from lawsmith.arrays import Mask, Matrix
from lawsmith.expression.structure import features
from lawsmith.fitting.least_squares import Fit, shortest, tangent_basis
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.snapping import simplify
from lawsmith.search import tuning
from lawsmith.search.laurent.blocks import (
    Neighbourhood,
    defined,
    free_term,
    oddness,
    rounded_blocks,
)
from lawsmith.search.laurent.lattice import Polynomial, polish


def grow(
    objective: Objective, max_terms: int, stages: int, rng: np.random.Generator
) -> Iterator[Fit]:
    """Candidates from each stage of growth. The last is the best network, not yet snapped."""
    slopes = objective.log_slopes()
    yield Polynomial(defined(np.rint([slopes]), objective), objective).pruned(1).fit()
    first = free_term(
        slopes, oddness(slopes, objective), objective, np.flatnonzero(np.rint(slopes))
    )
    network = Fit((first,), objective)
    if not np.isfinite(network.length):
        network = Fit((), objective)
    yield simplify(network)

    near_whole = Neighbourhood(objective, rng, True)
    near = Neighbourhood(objective, rng, False) if any(objective.signed) else near_whole
    best_network, stalls, seen = network, 0, set()
    for stage in range(stages):
        blocks = rounded_blocks(network.equation, objective)
        if (key := frozenset(map(bytes, blocks))) not in seen:
            seen.add(key)
            yield polish(blocks, near_whole, max_terms, tuning.STAGE_MOVES)
        if network.is_exact or stalls >= tuning.STALLS or stage == stages - 1:
            break
        if (grown := _add_block(network, blocks, near, rng)) is None:
            break
        stalls = stalls + 1 if grown.loss > tuning.STALL * network.loss else 0
        network = grown
        if len(network.equation) <= max_terms or network.is_exact:
            best_network = shortest([best_network, network])
    yield best_network


def _add_block(
    network: Fit, blocks: Matrix, near: Neighbourhood, rng: np.random.Generator
) -> Fit | None:
    objective, in_use, best = network.objective, features(network.equation), None
    for block, odd in _promising_blocks(network, blocks, near, rng):
        grown = (*network.equation, free_term(block, odd, objective, in_use))
        goal = best.loss if best else np.inf
        trial = Fit(grown, objective, tuning.STAGE_STEPS, tuning.STAGE_TOLERANCE, goal)
        best = trial if trial.loss < goal and 2 * trial.free < objective.rows else best
    if best and best.steps > tuning.STAGE_STEPS:
        return Fit(best.program, objective, tolerance=tuning.STAGE_TOLERANCE)
    return best


def _promising_blocks(
    network: Fit, blocks: Matrix, near: Neighbourhood, rng: np.random.Generator
) -> list[tuple[Matrix, Mask]]:
    """Local maxima of the score test, climbed to from the present blocks and from random ones."""
    objective = network.objective
    values, jacobian = objective.slopes(network.program, 0, objective.rows)
    residual, tangent = objective.residuals(values), tangent_basis(jacobian)
    shape = tuning.RANDOM_BLOCKS + 1, len(objective.varying)
    drawn = np.zeros((shape[0], len(objective.x)))
    chosen = rng.random(shape) < min(0.5, 3 / max(shape[1], 1))
    drawn[1:, objective.varying] = (rng.integers(-2, 3, shape) * chosen)[1:]
    seeds = np.vstack([blocks, defined(drawn, objective)])
    odd = oddness(seeds, objective)

    peaks: dict[bytes, tuple[float, Matrix, Mask]] = {}
    visited = set()
    for _ in range(tuning.CLIMBS):
        along, outside, _ = near.project(seeds, odd, residual, tangent)
        for seed, signs, gains in zip(seeds, odd, along**2 / outside, strict=True):
            visited.add(key := seed.tobytes() + signs.tobytes())
            peaks.pop(key, None)
            step = gains.argmax()
            peak = seed + near.steps[step], signs ^ near.flips[step]
            peaks[peak[0].tobytes() + peak[1].tobytes()] = gains[step], *peak
        leaders = sorted(peaks, key=lambda key: -peaks[key][0])[: tuning.BLOCK_STARTS]
        if not (fresh := [peaks[key] for key in leaders if key not in visited]):
            break
        seeds, odd = np.array([peak[1] for peak in fresh]), np.array([peak[2] for peak in fresh])
    return [peaks[key][1:] for key in leaders]
