"""One way to write each genome, its hash, and its program."""

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.compiling import inner
from lawsmith.expression.program import (
    CONSTANT,
    DETAIL,
    FACTOR,
    FIXED,
    INDEX,
    KIND,
    OWNER,
    PARENT,
    POWER,
    TERM,
)
from lawsmith.expression.structure import COS, EVEN, EXP, ID, ODD, PLAIN, SIN, TAN
from lawsmith.fitting import score
from lawsmith.search.population.genes import (
    after,
    cut,
    deepen,
    has_powers,
    holder,
    is_number,
    raised,
    scale,
    scrambled,
    takes_size,
    value_of,
)
from lawsmith.search.population.layout import DEEPEST, GENES, TERM_GENE, Genome, Run

FREQUENCY_STEPS = 6.0  # In an e-fold. Waves further apart than one are different candidates.
STEEPEST = 12.0
HELD_SIZE, REAL_EXPONENT_SIZE = 0.75, 2.0  # Nats.


@inner
def _merge_terms(run: Run, genome: Genome, factor: int) -> None:
    term = factor + 1
    while term < after(genome, factor):
        other = after(genome, term)
        while other < after(genome, factor) and after(genome, term) == term + 1:
            is_same = after(genome, other) == other + 1
            for j in range(run.inputs):
                is_same &= genome[term].exponents[j] == genome[other].exponents[j]
            if is_same:
                genome[term].value += genome[other].value
                cut(genome, other, other + 1)
            else:
                other = after(genome, other)
        if genome[factor].function == EXP and is_number(genome, term):
            genome[holder(genome, factor)].value *= np.exp(genome[term].value)
            cut(genome, term, term + 1)
        else:
            term = after(genome, term)


@inner
def _power_cost(exponent: float) -> float:
    is_odd_one = exponent != np.rint(exponent)
    return 2 + 0.6 * abs(exponent) + 0.4 * (exponent < 0) + 2 * is_odd_one if exponent else 0.0


@inner
def _move_powers(run: Run, genome: Genome, factor: int) -> None:
    """Between a sum and the term around it, to where they are cheapest to state."""
    outer, end, exponent = (
        genome[holder(genome, factor)],
        after(genome, factor),
        genome[factor].value,
    )
    depth, is_whole = genome[factor].depth + 1, exponent == np.rint(exponent)
    for j in range(run.inputs):
        best, least = 0.0, np.inf
        for pivot in range(factor, end * (is_whole or not run.is_signed[j])):
            shift = genome[pivot].exponents[j] if pivot > factor else 0.0
            if pivot > factor and not (shift and genome[pivot].depth == depth):
                continue
            lowest = outer.exponents[j] + shift * exponent
            cost, free = _power_cost(lowest), outer.free
            for term in range(factor + 1, end):
                if genome[term].depth == depth:
                    left = genome[term].exponents[j] - shift
                    cost, lowest = cost + _power_cost(left), min(lowest, left)
                    free |= genome[term].free
            if cost < least and not (shift and (free or (lowest < 0 and run.has_zero[j]))):
                best, least = shift, cost - 1e-9
        outer.exponents[j] += best * exponent
        for term in range(factor + 1, end * (best != 0)):
            genome[term].exponents[j] -= best * (genome[term].depth == depth)


@inner
def _tidy_factor(run: Run, genome: Genome, factor: int) -> None:
    own, outer = genome[factor], genome[holder(genome, factor)]
    if own.function == EXP:
        scale(genome, factor, own.value)
        own.value, own.free = 1.0, 0
    _merge_terms(run, genome, factor)
    end, term = after(genome, factor), factor + 1
    if end == term or not own.value or (end == term + 1 and is_number(genome, term)):
        outer.value *= value_of(run, genome, factor)
        cut(genome, factor, end)
        return
    if own.function != ID:
        return
    exponent = own.value
    distributes = exponent == np.rint(exponent) and not own.free
    if not distributes and not own.free and end == term + 1:
        distributes = True
        for j in range(run.inputs):
            distributes &= not (run.is_signed[j] and genome[term].exponents[j])
    if distributes and after(genome, term) == end:
        outer.value *= raised(
            genome[term].value if exponent % 1 == 0 else abs(genome[term].value), exponent
        )
        outer.free |= genome[term].free
        for j in range(run.inputs):
            outer.exponents[j] += exponent * genome[term].exponents[j]
        scale(genome, term, exponent)  # What a term holds has exponents for values.
        deepen(genome, term + 1, end, -2)
        cut(genome, factor, term + 1)
        return
    if not own.free:
        _move_powers(run, genome, factor)
    unit = abs(genome[term].value)
    if 0 < raised(unit, exponent) < np.inf:
        scale(genome, factor, 1 / unit)
        genome[term].value = np.sign(genome[term].value)
        outer.value *= raised(unit, exponent)


@inner
def tidy(run: Run, genome: Genome) -> bool:
    """Says whether the result is within the limits."""
    for gene in range(after(genome, 0) - 1, 0, -1):
        inside, end = genome[gene + 1], after(genome, gene)
        if genome[gene].function != TERM_GENE:
            _tidy_factor(run, genome, gene)
        elif (
            end > gene + 1
            and (inside.function == ID and inside.value == 1 and not inside.free)
            and after(genome, gene + 1) == end
            and not has_powers(genome, gene)
        ):
            scale(genome, gene + 1, genome[gene].value)
            deepen(genome, gene + 2, end, -2)
            cut(genome, gene, gene + 2)
    _merge_terms(run, genome, 0)
    is_sound = 1 < after(genome, 0) <= GENES
    for gene in range(1, after(genome, 0)):
        own = genome[gene]
        is_sound &= own.depth <= DEEPEST and abs(own.value) < (1e300 if own.depth % 2 else STEEPEST)
        for j in range(run.inputs):
            is_rough = run.is_signed[j] and own.exponents[j] != np.rint(own.exponents[j])
            is_sound &= abs(own.exponents[j]) < STEEPEST and not is_rough
    return is_sound


@inner
def is_held(genome: Genome, term: int) -> bool:
    """An inner coefficient of exactly ±1 is not fitted. The first under a power is always one."""
    return genome[term].depth > 1 and abs(genome[term].value) == 1


@inner
def key_of(run: Run, genome: Genome) -> int:
    """The same for any order of terms and factors, and for constants that lead to one fit."""
    count = after(genome, 0)
    for depth in range(count + 2):
        run.hashes[depth] = 0
    for gene in range(count - 1, -1, -1):
        own = genome[gene]
        key, run.hashes[own.depth + 1] = run.hashes[own.depth + 1], 0
        if own.function != TERM_GENE:
            key += own.function + 64 * (999 if own.free else int(60 * own.value))
        else:
            for j in range(run.inputs):
                exponent = 999 if own.free >> j & 1 else int(60 * own.exponents[j])
                key += scrambled(16 * exponent + j) if exponent else 0
            if own.depth > 1:
                function = genome[holder(genome, gene)].function
                key += is_held(genome, gene) << 20
                if function not in (SIN, COS, TAN):
                    key += own.value > 0
                elif not is_number(genome, gene):
                    key += int(FREQUENCY_STEPS * np.log(abs(own.value) + 1e-300) + 0.5 + 9000)
        run.hashes[own.depth] += scrambled(key)
    return run.hashes[0]


@inner
def _write(
    run: Run, node: int, kind: int, parent: int, index: int, detail: int, free: bool, value: float
) -> None:
    run.nodes[node, KIND], run.nodes[node, PARENT], run.nodes[node, INDEX] = kind, parent, index
    run.nodes[node, DETAIL], run.nodes[node, CONSTANT] = detail, value
    run.nodes[node, OWNER] = node if free else FIXED


@inner
def write_program(run: Run, genome: Genome) -> None:
    node, genome[0].node = 0, -1
    for gene in range(1, after(genome, 0)):
        own = genome[gene]
        own.node, parent = node, genome[holder(genome, gene)].node
        if own.function != TERM_GENE:
            sign = EVEN if takes_size(run, genome, gene) else PLAIN
            _write(run, node, FACTOR, parent, own.function, sign, own.free > 0, own.value)
        else:
            _write(run, node, TERM, parent, 0, 1, not is_held(genome, gene), own.value)
        node += 1
        for j in range(run.inputs):
            exponent, is_free = own.exponents[j], own.free >> j & 1 > 0
            if own.function == TERM_GENE and (exponent or is_free):
                sign = (ODD if exponent % 2 else EVEN) if is_free and run.is_signed[j] else PLAIN
                _write(run, node, POWER, own.node, j, sign, is_free, exponent)
                node += 1
    run.node_count = node


@inner
def free_before(run: Run, node: int) -> int:
    """The program's free constants up to this node."""
    count = 0
    for earlier in range(node):
        count += run.nodes[earlier, OWNER] >= 0
    return count


@inner
def read_constants(genome: Genome, nodes: Matrix) -> None:
    for gene in range(1, after(genome, 0)):
        own = genome[gene]
        own.value, node = nodes[own.node, CONSTANT], own.node + 1
        while node < len(nodes) and nodes[node, KIND] == POWER:
            own.exponents[int(nodes[node, INDEX])] = nodes[node, CONSTANT]
            node += 1


@inner
def size_of(run: Run, genome: Genome) -> float:
    """The nats that the equation may take once snapped. It is cheaper to guess than to find out."""
    size = 0.0
    for gene in range(1, after(genome, 0)):
        own = genome[gene]
        if own.function != TERM_GENE:
            size += score.factor_cost(int(np.int64(own.function)), own.value, not own.free)
            size += max(score.likely_exponent_cost(own.value, not own.free, 0.0), 0.5)
            continue
        for j in range(run.inputs):
            if own.exponents[j]:
                is_fixed = not own.free >> j & 1
                size += score.likely_exponent_cost(own.exponents[j], is_fixed, run.input_cost)
                size += 0.0 if is_fixed else REAL_EXPONENT_SIZE
        function, twos = genome[holder(genome, gene)].function, 2 * abs(own.value)
        is_plain = 0.9 < twos < 8.1 and abs(twos - np.rint(twos)) < 0.02
        size += score.TERM_COST + (HELD_SIZE if is_held(genome, gene) else run.constant_size)
        if function in (SIN, COS):
            size += score.PLAIN_ANGLE_COST if is_plain else score.FREE_ANGLE_COST
    return size
