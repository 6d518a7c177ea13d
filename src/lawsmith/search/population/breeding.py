"""Choose a parent, breed children, drop repeats, screen on a few rows, and fit the survivors."""

from typing import Any

import numpy as np

from lawsmith.compiling import allocating, inner, kernel
from lawsmith.expression.program import OWNER
from lawsmith.expression.structure import ID
from lawsmith.fitting.kernels import SOURCES
from lawsmith.fitting.kernels.algebra import orthonormal
from lawsmith.fitting.kernels.elementary import log
from lawsmith.fitting.kernels.machine import LANES
from lawsmith.fitting.kernels.solver import least_squares, linearise
from lawsmith.fitting.objective import ADJOINT, ARGUMENT, VALUE
from lawsmith.search.population import guided, mutations
from lawsmith.search.population.canonical import key_of, read_constants, size_of, tidy, write_program
from lawsmith.search.population.genes import after, below, clear, copy, uniform
from lawsmith.search.population.layout import (
    GENES,
    KEYS,
    MEMBERS,
    MOST_CONSTANTS,
    PART_GENES,
    PARTS,
    TERM_GENE,
    Genome,
    Run,
)

MOVES = {
    guided.scanned: 7.0,
    guided.pruning: 1.3,
    guided.wave: 1.0,
    mutations.freeing: 1.2,
    mutations.times_part: 1.8,
    mutations.substitution: 1.7,
    mutations.wrapping: 1.5,
    mutations.swapping: 4.0,
    mutations.deletion: 1.5,
    mutations.stepping: 2.0,
    mutations.crossover: 2.0,
    mutations.regrouping: 0.7,
}
MOVE_COUNT = len(MOVES)
SCREEN_ROWS, SPARE_ROWS, SMALLEST_CAP = 32, 4, 6.0
NEARLY_EXACT = 1e-22
WORK_PER_CHILD, WORK_PER_FIT, WORK_PER_STEP = 2.6e-6, 2.6e-6, 5.7e-10


def _dispatcher() -> Any:
    lines = [f" if move == {k}: return move_{k}(run)" for k in range(len(MOVES))]
    scope = {"__name__": __name__} | {f"move_{k}": move for k, move in enumerate(MOVES)}
    exec("\n".join(["def mutate(run, move):", *lines, " return False"]), scope)
    return inner(scope["mutate"])


mutate = _dispatcher()


@allocating
def _fit(
    run: Run, genome: Genome, count: int, rows: int, steps: int, tolerance: float, goal: float
) -> float:
    """The written program, with the parent's weights. If it meets the goal, it keeps the result."""
    table = run.columns[: 2 * run.inputs], run.scales[: run.inputs + 1], run.y[:rows]
    weights = run.parent_weights[:rows]
    nodes, loss, information, taken = least_squares(
        run.nodes[:count], table[0], table[1], table[2], weights, steps, tolerance, goal
    )
    run.work += WORK_PER_FIT + WORK_PER_STEP * taken * (rows + 40) * (count + len(information))
    if not (loss <= goal and loss < np.inf):
        return np.inf
    read_constants(genome, nodes)
    write_program(run, genome)
    return loss


@allocating
def _linearise(run: Run, genome: Genome, count: int, deep: bool) -> None:
    """The written program's values go to lane 1. If `deep`, it is the parent's."""
    n, scales = run.rows, run.scales[: run.inputs + 1]
    planes, jacobian = linearise(
        run.nodes[:count], run.columns[: 2 * run.inputs], scales, run.parent_weights[:n], 0, n, deep
    )
    run.work += WORK_PER_FIT + WORK_PER_STEP * n * count * (1 + 3 * deep)
    for row in range(n):
        run.lanes[1, row] = planes[ARGUMENT, -1, row]
    if not deep:
        return
    for gene in range(after(genome, 0)):
        node = genome[gene].node
        for row in range(n):
            own = planes[ADJOINT, node, row]
            own *= planes[VALUE, node, row] if genome[gene].function == TERM_GENE else 1.0
            run.adjoints[gene, row] = own / scales[-1] if gene == 0 else own
    for k in range(len(jacobian)):
        jacobian[k, n] = 0.0
    basis, size = orthonormal(jacobian), len(jacobian)
    run.tangent_count = min(size, MOST_CONSTANTS)
    for row in range(n):
        run.tangents[1, row] = run.parent_weights[row] * (run.y[row] - run.lanes[1, row])
    for k in range(run.tangent_count + 4):
        along = 0.0
        for row in range(n):
            run.tangents[k + 2, row] = basis[k, row] if k < size else 0.0
            along += run.tangents[k + 2, row] * run.tangents[1, row]
        for row in range(n):
            run.tangents[1, row] -= along * run.tangents[k + 2, row]
    for gene in range(1, after(genome, 0)):
        node, constant, run.doubts[gene] = genome[gene].node, 0, 0.0
        if genome[gene].function != TERM_GENE or run.nodes[node, OWNER] < 0:
            continue
        for earlier in range(node):
            constant += run.nodes[earlier, OWNER] >= 0
        effect, column = 0.0, 0.0
        for row in range(n):
            effect += run.adjoints[gene, row] ** 2
            column += jacobian[constant, row] ** 2
        for k in range(size):
            run.doubts[gene] += basis[k, constant - size] ** 2 * column / effect


@inner
def _robust_loss(run: Run, reweighs: bool) -> float:
    """Of the values in lane 1. It follows the typical miss, so that a few wild rows hide nothing."""
    n, total = run.rows, 0.0
    for row in range(n):
        run.lanes[2, row] = (run.weights[row] * (run.y[row] - run.lanes[1, row])) ** 2
        total += run.lanes[2, row]
    if not (run.is_robust and NEARLY_EXACT * n < total < np.inf):
        for row in range(n * reweighs):
            run.parent_weights[row] = run.weights[row]
        return total / n
    low, high = total * 1e-14, total
    for _ in range(10):
        middle, under = np.sqrt(low * high), 0
        for row in range(n):
            under += run.lanes[2, row] < middle
        low, high = (middle, high) if under < run.knobs[7] * n else (low, middle)
    floor, total = run.knobs[8] * high, 0.0
    for row in range(n):
        run.lanes[3, row] = log(run.lanes[2, row] + floor)
    for row in range(n):
        total += run.lanes[3, row]
    for row in range(n * reweighs):
        run.parent_weights[row] = run.weights[row] / np.sqrt(1 + run.lanes[2, row] / floor)
    return np.exp(total / n)


@inner
def _misfit(run: Run, loss: float) -> float:
    return max(loss - run.noise_loss, 0.0) + run.resolution


@inner
def _front(run: Run, size: float) -> float:
    """The best merit of any member that is no larger."""
    front = 0.0
    for member in range(run.count):
        front = max(front, run.merits[member] if run.sizes[member] < size + 0.3 else 0.0)
    return front


@inner
def _choose(run: Run, worst: bool) -> int:
    """The best member at a random trade-off between size and error; or a poor one, to make room."""
    rows = run.pace[0] * (run.pace[1] / run.pace[0]) ** uniform(run)
    cap = SMALLEST_CAP - run.knobs[24] * np.log(1 - uniform(run))
    cap, patience = cap + run.base_size, (rows / 10) ** 0.7
    limit = run.sizes[run.exact] + 1 if run.exact >= 0 else np.inf
    found, best = below(run, run.count), np.inf
    for k in range(8 if worst else run.count):
        member = below(run, run.count) if worst else k
        size = run.sizes[member]
        priority = 0.5 * rows * (run.knobs[25] * max(size - cap, 0.0) - run.merits[member]) + size
        if worst:
            priority = run.merits[member] - _front(run, size)
            priority -= run.knobs[11] * run.handicaps[member] * (priority < 0) + 0.002 * size
        else:
            priority += patience * run.handicaps[member]
            if size > limit:
                continue
        if priority < best and not (worst and member == run.exact):
            found, best = member, priority
    return found


@inner
def _merit(run: Run, loss: float) -> float:
    """Digits come cheaply to a large approximation, so each further one counts for less."""
    digits = max(-np.log(_misfit(run, max(loss, NEARLY_EXACT))), -1.0)
    return 2 * run.knobs[26] * np.sqrt(1 + digits / run.knobs[26])


@inner
def _admit(run: Run, loss: float, size: float, free: int) -> float:
    """The child joins, unless a smaller member is the same function. Gives its gain on the front."""
    merit, place, front = _merit(run, loss), -1, 0.0
    for member in range(run.count):
        if abs(run.merits[member] - merit) < run.knobs[12] and (loss < 0.95 or run.losses[member] == loss):
            if run.sizes[member] < size + 0.3:
                return 0.0
            place = member
        front = max(front, run.merits[member] if run.sizes[member] < size + 0.3 else 0.0)
    if place < 0:
        place = run.count if run.count < MEMBERS else _choose(run, True)
        run.count = max(run.count, place + 1)
        run.handicaps[place] = 0.0
    run.handicaps[place] *= 0.5
    copy(run.members[place], run.child)
    run.losses[place], run.merits[place], run.sizes[place] = loss, merit, size
    run.constants[place] = free
    is_exact = loss < NEARLY_EXACT and free + SPARE_ROWS <= run.rows
    if is_exact and (run.exact < 0 or size < run.sizes[run.exact]):
        run.exact = place
    run.admitted += 1
    return max(merit - front, 0.0)


@inner
def _round_exponents(run: Run, reach: float) -> bool:
    """Learned exponents become whole or half, where one lies within reach."""
    has_rounded = False
    for gene in range(1, after(run.child, 0)):
        own = run.child[gene]
        for j in range(run.inputs * (own.function == TERM_GENE)):
            exponent = own.exponents[j]
            near = np.rint(exponent)
            if abs(exponent - near) > 0.35 and not run.is_signed[j]:
                near = np.rint(2 * exponent) / 2
            if own.free >> j & 1 and (abs(exponent - near) < reach or run.is_signed[j]):
                own.value *= run.scales[j] ** (exponent - near)
                own.exponents[j], has_rounded = near, True
                own.free &= ~(1 << j)
    return has_rounded


@inner
def _free_constants(run: Run, count: int) -> int:
    free = 0
    for node in range(count):
        free += run.nodes[node, OWNER] >= 0
    return free


@allocating
def _offer(run: Run, is_seed: bool) -> float:
    """The child's gain on the front; -1 if it was not fitted to every row."""
    child = run.child
    if not tidy(run, child):
        return -1.0
    key = key_of(run, child)
    slot = key & (KEYS - 1)
    # A form can have several minima, so a far better parent gives it another start.
    if run.keys[slot] == key and not run.parent_loss < run.knobs[13] * run.key_losses[slot]:
        return -1.0
    run.keys[slot], run.key_losses[slot] = key, run.parent_loss
    count = write_program(run, child)
    free = _free_constants(run, count)
    size = size_of(run, child)
    if size > 1.3 * run.largest_size or free > min(MOST_CONSTANTS, run.rows - 2):
        return -1.0
    misfit, allowed = _misfit(run, run.parent_loss), np.inf
    if not is_seed:
        allowed = run.knobs[14] * np.exp(run.knobs[15] * max(run.parent_size - size, -run.knobs[16]))
    ratio = 1 + (allowed - 1) * misfit / max(run.parent_loss, misfit)
    run.screened += 1
    if not is_seed and run.rows > SCREEN_ROWS + LANES and 2 * free < SCREEN_ROWS:
        goal = max(ratio * run.knobs[17] * run.parent_errors[0], NEARLY_EXACT)
        if _fit(run, child, count, SCREEN_ROWS, int(run.knobs[18]), 0.05, goal) == np.inf:
            return -1.0
    run.fitted += 1
    tolerance = run.knobs[19] * misfit / max(run.parent_loss, misfit)
    goal = max(ratio * run.parent_errors[1], NEARLY_EXACT)
    loss = _fit(run, child, count, run.rows, 20, tolerance, goal)
    # An exponent of 1.99 buys digits for an imitation, and hides what it lacks.
    if NEARLY_EXACT < loss < np.inf and _round_exponents(run, run.knobs[10]):
        if not tidy(run, child):
            return -1.0
        count = write_program(run, child)
        free = _free_constants(run, count)
        loss = _fit(run, child, count, run.rows, 20, tolerance, goal)
    if loss == np.inf:
        return -1.0
    if run.is_robust:
        _linearise(run, child, count, False)
        loss = _robust_loss(run, False)
    size = size_of(run, child)
    if not (loss < np.inf and size < run.largest_size):
        return 0.0
    return _admit(run, loss, size, free)


@allocating
def _offer_with_roundings(run: Run, is_seed: bool) -> float:
    gain = _offer(run, is_seed)
    if gain >= 0 and _round_exponents(run, 0.5):
        gain += max(_offer(run, is_seed), 0.0)
    return gain


@allocating
def _file_part(run: Run, place: int) -> None:
    """The spare genome's one term enters the library, unless it is there or is not finite."""
    spare = run.spare
    if not tidy(run, spare) or after(spare, 1) < after(spare, 0) or after(spare, 0) > PART_GENES:
        return
    key = key_of(run, spare)
    for part in range(run.part_count):
        if run.part_keys[part] == key:
            return
    spare[1].value = 1.0
    count = write_program(run, spare)
    _linearise(run, spare, count, False)
    total = 0.0
    for row in range(run.rows):
        total += run.lanes[1, row] ** 2
    size = np.sqrt(total / run.rows)
    if 1e-150 < size < 1e150:
        copy(run.parts[place], spare)
        for row in range(run.rows):
            value = run.lanes[1, row] / size
            run.part_values[place, row] = value if abs(value) > 1e-30 else 0.0
        run.part_sizes[place], run.part_keys[place] = size * run.scales[run.inputs], key
        run.part_costs[place] = size_of(run, spare) / 2 - 2
        run.part_count = max(run.part_count, place + 1)


@allocating
def _stock_library(run: Run) -> None:
    """With 1, the inputs, their products and their ratios; then with random monomials."""
    count = run.inputs
    for k in range(-1, int(run.knobs[20])):
        clear(run.spare)
        exponents, first, second = run.spare[1].exponents, k // count % (count + 1), k % count
        if k >= 2 * count * (count + 1):
            for _ in range(1 + (k > 0.6 * run.knobs[20] and count > 2)):
                mutations.random_monomial(run, run.spare, 1)
        elif k >= 0:
            exponents[second] += 1 if k < count * (count + 1) else -1
            exponents[first - 1] += first > 0
        _file_part(run, run.part_count)
    run.monomial_count = run.part_count


@allocating
def _adopt(run: Run, member: int) -> None:
    parent = run.parent
    copy(parent, run.members[member])
    run.handicaps[member] += run.pace[2]
    run.parent_loss, run.parent_size, run.pick[0] = run.losses[member], run.sizes[member], -1
    count = write_program(run, parent)
    if run.is_robust:
        _linearise(run, parent, count, False)
        _robust_loss(run, True)
        _fit(run, parent, count, run.rows, 5, 0.02, np.inf)
        _linearise(run, parent, count, False)
        loss = _robust_loss(run, True)
        if loss < 0.9 * run.parent_loss:
            copy(run.members[member], parent)
            run.parent_loss = run.losses[member] = loss
            run.merits[member] = _merit(run, loss)
    _linearise(run, parent, count, True)
    total = 1e-300
    for row in range(run.rows):
        total += (run.parent_weights[row] * (run.y[row] - run.lanes[1, row])) ** 2
        run.parent_errors[int(row >= SCREEN_ROWS)] = total / (row + 1)
    run.parent_errors[1] = total / run.rows


@kernel(*SOURCES, "search/population/*.py", nogil=True)
def breed(runs: np.ndarray, until: float) -> None:
    """Until so much work is spent. With none to spend, the child is offered as a seed."""
    run = runs[0]
    if until == 0:
        run.parent_loss, run.parent_errors[1] = 1e30, 1.0
        for row in range(run.rows):
            run.parent_weights[row] = run.weights[row]
        _offer_with_roundings(run, True)
    elif not run.part_count:
        _stock_library(run)
    has_exact = run.exact >= 0
    while run.work < until and run.count and (has_exact or run.exact < 0):
        _adopt(run, _choose(run, False))
        for _ in range(int(run.knobs[21]) * (12 if run.part_count < run.monomial_count + 300 else 1)):
            mutations.random_part(run)
            if after(run.spare, 0) > 2:
                oldest = run.monomial_count + below(run, PARTS - run.monomial_count)
                _file_part(run, run.part_count if run.part_count < PARTS else oldest)
        total = 0.0
        for move in range(MOVE_COUNT):
            total += run.odds[move]
        for _ in range(int(run.knobs[22])):
            copy(run.child, run.parent)
            run.anchor, before = below(run, run.rows), run.work
            run.bred, run.work = run.bred + 1, run.work + WORK_PER_CHILD
            move, chance = 0, uniform(run) * total
            while chance > run.odds[move] and move < MOVE_COUNT - 1:
                move, chance = move + 1, chance - run.odds[move]
            gain = -1.0
            if mutate(run, move) and after(run.child, 0) <= GENES:
                gain = _offer_with_roundings(run, False)
            run.tries[move] += run.work - before
            run.gains[move] += max(gain, 0.0)
