"""Who is in the population, who breeds next, and who makes room."""

import numpy as np

from lawsmith.compiling import inner
from lawsmith.search.population.genes import below, copy, uniform
from lawsmith.search.population.layout import MEMBERS, Run

NEARLY_EXACT = 1e-22
SPARE_ROWS = 4  # Beyond its constants, before a perfect fit is evidence of anything.
SATURATION = 4.0  # E-folds of error after which each further one counts for less.
# Each turn draws a size, in nats beyond the plain monomial's, past which members are held back.
SMALLEST_CAP, MEAN_CAP = 6.0, 28.0
SAME_SIZE = 0.3  # Nats.
NO_FIT = 0.95  # Unlike functions share such a loss.
RIVALS_FOR_ROOM, AGEING = 8, 0.03  # Merit for each nat of handicap.


@inner
def misfit(run: Run, loss: float) -> float:
    """The loss that is the equation's own fault, as far as these rows can tell."""
    return max(loss - run.noise_loss, 0.0) + run.resolution


@inner
def merit_of(run: Run, loss: float) -> float:
    """Digits come cheaply to a large approximation, so each further one counts for less."""
    digits = max(-np.log(misfit(run, max(loss, NEARLY_EXACT))), -1.0)
    return 2 * SATURATION * np.sqrt(1 + digits / SATURATION)


@inner
def next_parent(run: Run) -> int:
    """The best member at a random trade-off between size and error, less the turns it has had."""
    rows = run.fewest_rows * (run.most_rows / run.fewest_rows) ** uniform(run)
    cap = run.base_size + SMALLEST_CAP - (MEAN_CAP - SMALLEST_CAP) * np.log(1 - uniform(run))
    largest = run.sizes[run.exact] + 1 if run.exact >= 0 else np.inf
    found, best, impatience = 0, np.inf, (rows / 10) ** 0.7
    for member in range(run.count):
        size = run.sizes[member]
        priority = 0.5 * rows * (0.5 * max(size - cap, 0.0) - run.merits[member]) + size
        priority += impatience * run.handicaps[member]
        if priority < best and size < largest:
            found, best = member, priority
    run.handicaps[found] += run.revisit_cost
    return found


@inner
def _weakest(run: Run) -> int:
    """Of a few members, the one that is furthest behind the front."""
    found, least = (run.exact + 1) % run.count, np.inf
    for _ in range(RIVALS_FOR_ROOM):
        member, front = below(run, run.count), 0.0
        for other in range(run.count):
            is_smaller = run.sizes[other] < run.sizes[member] + SAME_SIZE
            front = max(front, run.merits[other] if is_smaller else 0.0)
        lead = run.merits[member] - front
        lead -= AGEING * run.handicaps[member] * (lead < 0) + 0.002 * run.sizes[member]
        if lead < least and member != run.exact:
            found, least = member, lead
    return found


@inner
def admit(run: Run, loss: float, size: float, free: int) -> None:
    """The child joins, unless a smaller member has its loss, and so is the same function."""
    merit, place = merit_of(run, loss), -1
    for member in range(run.count):
        is_near = abs(run.merits[member] - merit) < run.same_merit
        if is_near and (loss < NO_FIT or run.losses[member] == loss):
            if run.sizes[member] < size + SAME_SIZE:
                return
            place = member
    if place < 0:
        place = run.count if run.count < MEMBERS else _weakest(run)
        run.count, run.handicaps[place] = max(run.count, place + 1), 0.0
    copy(run.members[place], run.child)
    run.handicaps[place] *= 0.5
    run.losses[place], run.merits[place] = loss, merit
    run.sizes[place], run.constants[place] = size, free
    is_exact = loss < NEARLY_EXACT and free + SPARE_ROWS <= run.rows
    if is_exact and (run.exact < 0 or size < run.sizes[run.exact]):
        run.exact = place
