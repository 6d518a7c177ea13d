"""Grow one instance of the network, a block at a time."""

from collections.abc import Iterator

import numpy as np

from lawsmith.equation.structure import features
from lawsmith.fitting.least_squares import (
    Fit,
    linearise,
    refine,
    residuals,
    shortest,
    tangent_basis,
)
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.snapping import simplify
from lawsmith.ginn.blocks import (
    Block,
    Neighbourhood,
    block_of,
    first_block,
    free_term,
    rounded,
    whole_block,
)
from lawsmith.ginn.lattice import fit_blocks, polish

STARTS = 3  # Blocks that get a full fit at each stage.
RANDOM_SEEDS = 2  # Further places to start the score test from; they make instances differ.
CLIMBS = 4  # Steps up the score from each place.
SPARE_BLOCKS = 2  # Blocks beyond `max_terms` open ways out of local minima, then drop away.
STAGE_MOVES = 1  # Whole-exponent moves after each stage.
STALL = 0.8  # The paper's rule: a stage should cut the error by 20%.
PATIENCE = 2  # Stages in a row that may fail to.
STAGE_TOLERANCE = 0.01  # Until the last block is in place, precision is wasted.


def grow(sample: Sample, max_terms: int, rng: np.random.Generator) -> Iterator[Fit]:
    """Candidate equations from each stage of growth, for as long as the caller wants them."""
    block = first_block(sample)
    yield simplify(fit_blocks([rounded(block, sample)], sample))
    network = refine((free_term(block, sample, np.flatnonzero(np.rint(block.exponents))),), sample)
    if not np.isfinite(network.length):
        network = refine((), sample)
    yield simplify(network)

    near, near_whole = Neighbourhood(sample, rng, False), Neighbourhood(sample, rng, True)
    best_network, stalls, seen = network, 0, set()
    for _ in range(max_terms + SPARE_BLOCKS):
        blocks = frozenset(rounded(block_of(term, sample), sample) for term in network.equation)
        if blocks not in seen:
            seen.add(blocks)
            yield polish(fit_blocks(sorted(blocks), sample), near_whole, max_terms, STAGE_MOVES)
        if network.is_exact or stalls >= PATIENCE:
            break
        grown = _add_block(network, near, rng)
        if grown is None:
            break
        stalls = stalls + 1 if grown.loss > STALL * network.loss else 0
        network = grown
        if len(network.start) <= max_terms or network.is_exact:
            best_network = shortest([best_network, network])
    simplified = simplify(refine(best_network.equation, sample))
    if len(simplified.start) <= max_terms:
        yield simplified


def _add_block(network: Fit, near: Neighbourhood, rng: np.random.Generator) -> Fit | None:
    sample, in_use = network.sample, features(network.equation)
    trials = [
        refine((*network.equation, free_term(block, sample, in_use)), sample, 12, STAGE_TOLERANCE)
        for block in _promising_blocks(network, near, rng)
    ]
    trials = [trial for trial in trials if np.isfinite(trial.loss) and 2 * trial.free < sample.rows]
    if not trials:
        return None
    best = min(trials, key=lambda trial: trial.loss)
    return refine(best.equation, sample, tolerance=STAGE_TOLERANCE)


def _promising_blocks(network: Fit, near: Neighbourhood, rng: np.random.Generator) -> list[Block]:
    """Local maxima of the score test, climbed to from the present blocks and from random ones."""
    sample = network.sample
    residual = residuals(network)
    tangent = tangent_basis(linearise(network.equation, sample)[1])
    usable = np.isin(np.arange(len(sample.x)), sample.varying)
    density = min(0.5, 3 / len(usable))
    seeds = [rounded(block_of(term, sample), sample) for term in network.equation]
    seeds.append(whole_block(np.zeros(len(usable)), sample))
    for _ in range(RANDOM_SEEDS):
        exponents = rng.integers(-2, 3, len(usable)) * (rng.random(len(usable)) < density) * usable
        seeds.append(rounded(whole_block(exponents, sample), sample))

    gains: dict[Block, float] = {}
    visited: set[Block] = set()
    for _ in range(CLIMBS):
        for seed in seeds:
            along, outside, _ = near.project(seed, residual, tangent)
            gain = along**2 / outside
            gains.pop(seed, None)
            gains[near.block(seed, gain.argmax())] = gain.max()
        visited.update(seeds)
        leaders = sorted(gains, key=gains.__getitem__, reverse=True)[:STARTS]
        seeds = [block for block in leaders if block not in visited]
    return leaders
