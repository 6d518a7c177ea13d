"""Cut and join genomes, evaluate them on one row, and draw at random."""

import numpy as np

from lawsmith.compiling import inner
from lawsmith.expression.structure import ID, LOG
from lawsmith.fitting.kernels.rows import TASKS, apply
from lawsmith.search.population.layout import MOST_INPUTS, TERM_GENE, Genome, Run

GOLDEN, SCRAMBLERS = np.uint64(0x9E3779B97F4A7C15), (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
FIRST, SECOND = map(np.uint64, SCRAMBLERS)


@inner
def scrambled(key: int) -> int:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(key) + GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * SECOND
    return int(np.int64(bits ^ (bits >> np.uint64(31))))


@inner
def uniform(run: Run) -> float:
    run.random += GOLDEN
    return (scrambled(np.int64(run.random)) & (2**53 - 1)) / 2.0**53


@inner
def below(run: Run, count: int) -> int:
    return int(uniform(run) * count)


@inner
def spread(run: Run, e_folds: float) -> float:
    """A factor of either sign, within so many e-folds of 1."""
    size = np.exp(e_folds * (uniform(run) + uniform(run) - 1))
    return size if uniform(run) < 0.5 else -size


@inner
def after(genome: Genome, gene: int) -> int:
    """The first gene beyond this one's part. For gene 0 that is the length."""
    end = gene + 1
    while genome[end].depth > genome[gene].depth:
        end += 1
    return end


@inner
def holder(genome: Genome, gene: int) -> int:
    found = gene - 1
    while genome[found].depth >= genome[gene].depth:
        found -= 1
    return found


@inner
def drawn(run: Run, genome: Genome, is_term: bool, first: int) -> int:
    """A random term or factor from gene `first` on, or -1."""
    found, count = -1, 0
    for gene in range(first, after(genome, 0)):
        count += (genome[gene].function == TERM_GENE) == is_term
    place = below(run, count)
    for gene in range(first, after(genome, 0)):
        if (genome[gene].function == TERM_GENE) == is_term:
            found, place = gene if place == 0 else found, place - 1
    return found


@inner
def copy(genome: Genome, source: Genome) -> None:
    for gene in range(after(source, 0) + 1):
        genome[gene] = source[gene]


@inner
def cut(genome: Genome, start: int, stop: int) -> None:
    gene = stop
    while True:
        genome[gene - stop + start] = genome[gene]
        if not genome[gene].depth:
            return
        gene += 1


@inner
def _open(genome: Genome, at: int, count: int) -> None:
    end = at
    while genome[end].depth:
        end += 1
    for gene in range(end, at - 1, -1):
        genome[gene + count] = genome[gene]


@inner
def put(genome: Genome, at: int, depth: int, function: int, value: float) -> None:
    _open(genome, at, 1)
    genome[at].depth, genome[at].function = depth, function
    genome[at].value, genome[at].free = value, 0
    for j in range(MOST_INPUTS):
        genome[at].exponents[j] = 0.0


@inner
def clear(genome: Genome) -> None:
    """To the equation 1."""
    genome[0].depth, genome[0].function, genome[0].value, genome[0].free = 0, ID, 1.0, 0
    genome[1].depth = 0
    put(genome, 1, 1, TERM_GENE, 1.0)


@inner
def deepen(genome: Genome, start: int, stop: int, by: int) -> None:
    for gene in range(start, stop):
        genome[gene].depth += by


@inner
def insert(genome: Genome, at: int, depth: int, source: Genome, start: int, stop: int) -> None:
    """A slice of another genome, whose first gene gets this depth."""
    _open(genome, at, stop - start)
    for gene in range(start, stop):
        genome[at + gene - start] = source[gene]
    deepen(genome, at, at + stop - start, depth - source[start].depth)


@inner
def multiply(genome: Genome, term: int, source: Genome, other: int, exponent: float) -> None:
    """By a power of another genome's term, apart from that one's coefficient."""
    for j in range(MOST_INPUTS):
        genome[term].exponents[j] += exponent * source[other].exponents[j]
    genome[term].free |= source[other].free
    stop, depth = after(source, other), genome[term].depth + 1
    insert(genome, term + 1, depth, source, other + 1, stop)
    for gene in range(term + 1, term + stop - other):
        genome[gene].value *= exponent if genome[gene].depth == depth else 1.0


@inner
def scale(genome: Genome, factor: int, multiple: float) -> None:
    """The factor's sum."""
    for gene in range(factor + 1, after(genome, factor)):
        genome[gene].value *= multiple if genome[gene].depth == genome[factor].depth + 1 else 1.0


@inner
def has_powers(genome: Genome, term: int) -> bool:
    found = False
    for j in range(MOST_INPUTS):
        found |= genome[term].exponents[j] != 0
    return found


@inner
def is_number(genome: Genome, term: int) -> bool:
    return genome[term + 1].depth <= genome[term].depth and not has_powers(genome, term)


@inner
def takes_size(run: Run, genome: Genome, factor: int) -> bool:
    own = genome[factor]
    is_root = own.function == ID and (own.free or own.value != np.rint(own.value))
    return run.by_size and (is_root or own.function == LOG)


@inner
def raised(base: float, exponent: float) -> float:
    if exponent == 1 or exponent == -1:
        return base if exponent > 0 else 1 / base
    return base * base if exponent == 2 else base**exponent


@inner
def evaluate(run: Run, genome: Genome, row: int) -> None:
    """Fill `values` for every gene, and `arguments` for the factors, in the table's units."""
    count, cell = after(genome, 0), np.int64(run.lanes.ctypes.data)
    for depth in range(count + 2):
        run.stack[depth] = 1 - depth % 2
    for gene in range(count - 1, -1, -1):
        own = genome[gene]
        inside, run.stack[own.depth + 1] = run.stack[own.depth + 1], own.depth % 2
        if own.function == TERM_GENE:
            value = own.value * inside
            for j in range(run.inputs):
                if own.exponents[j]:
                    value *= raised(run.columns[j, row] * run.scales[j], own.exponents[j])
            run.stack[own.depth] += value
        else:
            run.arguments[gene] = inside
            run.lanes[0, 0] = abs(inside) if takes_size(run, genome, gene) else inside
            if own.function != ID:
                apply(TASKS * np.int64(own.function), cell, cell, cell, cell, 1)
            value = raised(run.lanes[0, 0], own.value)
            run.stack[own.depth] *= value
        run.values[gene] = value


@inner
def value_of(run: Run, genome: Genome, gene: int) -> float:
    """On the anchor."""
    evaluate(run, genome, run.anchor)
    return run.values[gene]


@inner
def restore(run: Run, term: int, value: float) -> bool:
    """Give the child's term this value on the anchor, if a coefficient can."""
    change = value / value_of(run, run.child, term)
    if not 0 < abs(change) < np.inf:
        return run.child[term].depth == 1  # The solver needs no start for that one.
    run.child[term].value *= change
    return True
