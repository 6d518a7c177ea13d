"""The loop: choose a parent, and offer its children."""

import numpy as np

from lawsmith.compiling import allocating, kernel
from lawsmith.fitting.kernels import SOURCES
from lawsmith.search.population import growing, guided, reshaping  # noqa: F401  (They register.)
from lawsmith.search.population.canonical import write_program
from lawsmith.search.population.evaluation import fit, predict, robust_loss
from lawsmith.search.population.genes import after, below, copy, uniform
from lawsmith.search.population.layout import DRAWS, GENES, SCREEN_ROWS, Run
from lawsmith.search.population.library import restock, stock
from lawsmith.search.population.members import merit_of, next_parent
from lawsmith.search.population.registry import dispatcher
from lawsmith.search.population.screening import loosen_ones, offer

CHILDREN = 30  # Of one turn. They cost several times the parent's analysis.
LOOSE_SHARE = 0.6  # Of the children, those whose coefficients of ±1 are fitted too.
WORK_PER_CHILD = 2.6e-6
mutate = dispatcher()


@allocating
def _adopt(run: Run, member: int) -> None:
    parent = run.parent
    copy(parent, run.members[member])
    write_program(run, parent)
    if run.is_robust:  # It was fitted with its own parent's weights.
        predict(run, parent, False)
        robust_loss(run, True)
        fit(run, parent, run.rows, 5, 0.02, np.inf)
        predict(run, parent, False)
        loss = robust_loss(run, True)
        if loss < 0.9 * run.losses[member]:
            copy(run.members[member], parent)
            run.losses[member], run.merits[member] = loss, merit_of(run, loss)
    run.parent_loss, run.parent_size, run.pick[0] = run.losses[member], run.sizes[member], -1
    predict(run, parent, True)
    total = 1e-300
    for row in range(run.rows):
        total += (run.parent_weights[row] * (run.y[row] - run.predicted[row])) ** 2
        run.parent_errors[int(row >= SCREEN_ROWS)] = total / (row + 1)
    run.parent_errors[1] = total / run.rows


@kernel(*SOURCES, "search/population/*.py", nogil=True)
def breed(runs: np.ndarray, until: float) -> None:
    """Until so much work is spent, or the first exact member is found.

    With `until` 0, the child is offered as a seed.
    """
    run = runs[0]
    had_exact = run.exact >= 0
    if until == 0:
        run.parent_loss, run.parent_errors[1] = 1e30, 1.0
        offer(run, True)
    elif not run.part_count:
        stock(run)
    while run.work < until and run.count and (had_exact or run.exact < 0):
        _adopt(run, next_parent(run))
        restock(run)
        for _ in range(CHILDREN):
            copy(run.child, run.parent)
            run.anchor, run.work = below(run, run.rows), run.work + WORK_PER_CHILD
            if mutate(run, run.moves[below(run, DRAWS)]) and after(run.child, 0) <= GENES:
                if uniform(run) < LOOSE_SHARE:
                    loosen_ones(run)
                offer(run, False)
