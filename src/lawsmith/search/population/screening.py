"""A child's way into the population: drop a repeat, screen on a few rows, and fit what survives."""

import numpy as np

from lawsmith.compiling import allocating, inner
from lawsmith.search.population.canonical import (
    free_before,
    is_held,
    key_of,
    size_of,
    tidy,
    write_program,
)
from lawsmith.search.population.evaluation import fit, predict, robust_loss
from lawsmith.search.population.genes import after
from lawsmith.search.population.layout import KEYS, MOST_CONSTANTS, SCREEN_ROWS, TERM_GENE, Run
from lawsmith.search.population.members import NEARLY_EXACT, admit, misfit

SCREEN_STEPS, FIT_STEPS, TOLERANCE = 12, 20, 0.04  # Most fits give up far sooner.
RETRY_LOSS = 0.5  # A form can have several minima, so a parent this much better starts it anew.
NEAR_WHOLE, NEAR_HALF = 0.12, 0.15


@inner
def _round_exponents(run: Run, reach: float) -> bool:
    """Learned exponents become whole or half, where one lies within reach."""
    has_rounded = False
    for gene in range(1, after(run.child, 0)):
        own = run.child[gene]
        for j in range(run.inputs * (own.function == TERM_GENE)):
            exponent = own.exponents[j]
            near = np.rint(exponent)
            if abs(exponent - near) > 0.5 - NEAR_HALF and not run.is_signed[j]:
                near = np.rint(2 * exponent) / 2
            if own.free >> j & 1 and (abs(exponent - near) < reach or run.is_signed[j]):
                own.value *= run.scales[j] ** (exponent - near)
                own.exponents[j], has_rounded = near, True
                own.free &= ~(1 << j)
    return has_rounded


@inner
def _hold_ones(run: Run) -> bool:
    """Inner coefficients near ±1 become that."""
    has_rounded = False
    for gene in range(2, after(run.child, 0)):
        own = run.child[gene]
        is_inner = own.function == TERM_GENE and own.depth > 1
        if is_inner and 0 < abs(abs(own.value) - 1) < run.near_one:
            own.value, has_rounded = np.sign(own.value), True
    return has_rounded


@inner
def loosen_ones(run: Run) -> None:
    for gene in range(2, after(run.child, 0)):
        if run.child[gene].function == TERM_GENE and is_held(run.child, gene):
            run.child[gene].value *= 1 + 1e-9 * gene


@allocating
def _survives(run: Run, is_seed: bool) -> bool:
    child = run.child
    if not tidy(run, child):
        return False
    key = key_of(run, child)
    slot = key & (KEYS - 1)
    if run.keys[slot] == key and not run.parent_loss < RETRY_LOSS * run.key_losses[slot]:
        return False
    run.keys[slot], run.key_losses[slot] = key, run.parent_loss
    write_program(run, child)
    free, size = free_before(run, run.node_count), size_of(run, child)
    if size > 1.3 * run.largest_size or free > min(MOST_CONSTANTS, run.rows - 2):
        return False
    # A larger child must fit better than its parent, and a smaller one may fit worse.
    own = misfit(run, run.parent_loss)
    share, saved = own / max(run.parent_loss, own), max(run.parent_size - size, -run.dearest_growth)
    leeway = np.inf if is_seed else run.leeway * np.exp(run.leeway_per_nat * saved)
    ratio, run.distinct = 1 + (leeway - 1) * share, run.distinct + 1
    if not is_seed and run.rows > 1.25 * SCREEN_ROWS and 2 * free < SCREEN_ROWS:
        goal = max(ratio * run.parent_errors[0], NEARLY_EXACT)
        if fit(run, child, SCREEN_ROWS, SCREEN_STEPS, TOLERANCE, goal) == np.inf:
            return False
    goal, run.survivors = max(ratio * run.parent_errors[1], NEARLY_EXACT), run.survivors + 1
    loss = fit(run, child, run.rows, FIT_STEPS, TOLERANCE * share, goal)
    # An exponent of 1.99 buys digits for an imitation, and hides what it lacks.
    if NEARLY_EXACT < loss < np.inf and _round_exponents(run, NEAR_WHOLE):
        if not tidy(run, child):
            return False
        write_program(run, child)
        loss = fit(run, child, run.rows, FIT_STEPS, TOLERANCE * share, goal)
    if loss < np.inf and run.is_robust:
        predict(run, child, False)
        loss = robust_loss(run, False)
    size = size_of(run, child)
    if loss < np.inf and size < run.largest_size:
        admit(run, loss, size, free_before(run, run.node_count))
    return loss < np.inf


@allocating
def offer(run: Run, is_seed: bool) -> None:
    """The child; then with its exponents rounded, and then with its coefficients."""
    for version in range(3):
        is_new = not version or (_round_exponents(run, 0.5) if version == 1 else _hold_ones(run))
        if is_new and not _survives(run, is_seed):
            return
