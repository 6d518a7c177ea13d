"""Random changes to the child. Each says whether it could be made."""

import numpy as np

from lawsmith.compiling import inner
from lawsmith.expression.structure import ACOS, ASIN, COS, COSH, EXP, ID, LOG, SIN, TAN
from lawsmith.search.population.genes import (
    after,
    below,
    clear,
    copy,
    cut,
    deepen,
    drawn,
    evaluate,
    holder,
    insert,
    is_number,
    multiply,
    put,
    restore,
    scale,
    spread,
    uniform,
    value_of,
)
from lawsmith.search.population.layout import GENES, MOST_INPUTS, TERM_GENE, Genome, Run

# Each as often as it is to be drawn.
INPUT_EXPONENTS = np.repeat([1, -1, 2, -2, 3, 0.5, -0.5, 4, -3], [26, 16, 9, 4, 2, 3, 2, 1, 1])
SUM_EXPONENTS = np.repeat([-1, 0.5, 1, 2, -0.5, -2, 1.5, -1.5, 3, 0.25], [10, 7, 4, 4, 3, 2, 1, 1, 1, 1])
FUNCTION_EXPONENTS = np.repeat([1.0, -1.0, 2.0, -2.0], [24, 4, 3, 1])
PURE_SIZES = (0.02, 400.0)  # An argument of such a size may be a pure number as it stands.
PROBES = 5  # Rows that show how large an argument is.


@inner
def random_monomial(run: Run, genome: Genome, term: int) -> None:
    """Multiply the term by a group, or by powers of a few inputs."""
    if run.group_count and uniform(run) < 0.25:
        group = int(uniform(run) ** 2 * run.group_count)
        exponent = INPUT_EXPONENTS[below(run, 55)]
        for j in range(run.inputs):
            genome[term].exponents[j] += exponent * run.groups[group, j]
        return
    while True:
        j, exponent = below(run, run.inputs), INPUT_EXPONENTS[below(run, len(INPUT_EXPONENTS))]
        exponent = 1.0 if run.is_signed[j] and exponent % 1 else exponent
        genome[term].exponents[j] += abs(exponent) if run.has_zero[j] else exponent
        if uniform(run) > 0.42:
            return


@inner
def bend(run: Run, genome: Genome, factor: int) -> None:
    """Give the factor a random function, and its sum a scale and a shift at which that bends."""
    own = genome[factor]
    function = run.functions[below(run, len(run.functions))]
    own.function, own.value, own.free = ID, 1.0, 0
    low, high, typical = np.inf, -np.inf, 0.0
    for _ in range(PROBES):
        evaluate(run, genome, below(run, run.rows))
        u = run.arguments[factor]
        low, high, typical = min(low, u), max(high, u), typical + np.log(abs(u) + 1e-300) / PROBES
    typical, largest, chance = np.exp(typical), max(-low, high), uniform(run)
    multiple, shift = spread(run, 1.5) / typical, 0.0
    if function in (ID, LOG):
        is_lone = after(genome, factor + 1) == after(genome, factor)
        if chance < (0.75 if is_lone else 0.3):
            shift = 1.0
            if not run.by_size and min(multiple * low, multiple * high) < -0.6:
                multiple *= 0.5 * uniform(run) / (abs(multiple) * largest)
        else:
            multiple = (abs(multiple) * 3 if chance < 0.9 else 1.0) * (1 if high > 0 else -1)
    elif function in (ASIN, ACOS):
        multiple = 1.0 if chance < 0.3 and largest < 1 else (0.3 + 0.5 * uniform(run)) / largest
    elif chance < run.knobs[0] and PURE_SIZES[0] < typical < PURE_SIZES[1]:
        multiple = np.sign(multiple) * (1.0 if uniform(run) < 0.75 else 2.0 ** (2 * below(run, 2) - 1))
    elif chance > 0.8 and high > low:
        multiple = 2 * spread(run, 1.0) / (high - low)
        shift = -multiple * (low + uniform(run) * (high - low))
    elif function in (SIN, COS, TAN) and chance > 0.7:
        shift = np.pi * (uniform(run) - 0.5)
    scale(genome, factor, multiple)
    if shift:
        put(genome, factor + 1, own.depth + 1, TERM_GENE, shift)
    exponents = SUM_EXPONENTS if function == ID else FUNCTION_EXPONENTS
    own.function, own.value = function, exponents[below(run, len(exponents))]
    if function == ID and uniform(run) < 0.06:
        own.free = 1


@inner
def enclose(run: Run, genome: Genome, start: int, stop: int) -> None:
    """Put these terms into a random function. It is the only factor of a new term at `start`."""
    depth = genome[start].depth
    deepen(genome, start, stop, 2)
    put(genome, start, depth + 1, ID, 1.0)
    put(genome, start, depth, TERM_GENE, 1.0)
    bend(run, genome, start + 1)


@inner
def bend_spare(run: Run) -> None:
    """The spare genome's terms become one function of them; at times (1 + c·f(u))^v."""
    spare = run.spare
    enclose(run, spare, 1, after(spare, 0))
    function, chance = spare[2].function, uniform(run) / run.knobs[1]
    if function in (EXP, COS, COSH) and chance < 1.5:
        level = -1.0  # So that it vanishes with its argument.
    elif function in (EXP, COS, SIN, LOG, ID) and chance < 2.5 - 2 * (function == ID):
        level = spread(run, 1.5) * abs(value_of(run, spare, 1))
    else:
        return
    spare[2].value = -1.0 if function == ID else 1.0
    put(spare, after(spare, 0), 1, TERM_GENE, level)
    deepen(spare, 1, after(spare, 0), 2)
    put(spare, 1, 2, ID, SUM_EXPONENTS[below(run, len(SUM_EXPONENTS))])
    put(spare, 1, 1, TERM_GENE, 1.0)


@inner
def random_argument(run: Run) -> None:
    """Into the spare genome: a monomial, two of them, or a sum or term that a member has."""
    spare, chance = run.spare, uniform(run)
    clear(spare)
    donor = run.parent if chance < 0.18 else run.members[below(run, run.count)]
    gene = drawn(run, donor, uniform(run) < 0.5, 2)
    if chance < 0.28 and gene > 0 and after(donor, gene) - gene < 8:
        start = gene + (donor[gene].function != TERM_GENE)
        cut(spare, 1, 2)
        insert(spare, 1, 1, donor, start, after(donor, gene))
        return
    random_monomial(run, spare, 1)
    if chance > 0.85:
        put(spare, 2, 1, TERM_GENE, 1.0)
        random_monomial(run, spare, 2)
        balance = abs(value_of(run, spare, 1) / run.values[2])
        spare[2].value = spread(run, 0.0) * (1.0 if 0.03 < balance < 30 else balance)


@inner
def random_part(run: Run) -> None:
    """Into the spare genome, as its only term."""
    random_argument(run)
    if after(run.spare, 1) < after(run.spare, 0) or uniform(run) < 0.6:
        bend_spare(run)


@inner
def times_part(run: Run) -> bool:
    """T becomes T·f(u), or T·m."""
    term = drawn(run, run.child, True, 1)
    value = value_of(run, run.child, term)
    random_part(run)
    multiply(run.child, term, run.spare, 1, 1.0)
    return restore(run, term, value)


@inner
def substitution(run: Run) -> bool:
    """x^v becomes f(x)^v, since a power is often the first term of something else."""
    child, spare, term = run.child, run.spare, drawn(run, run.child, True, 1)
    value, j = value_of(run, child, term), below(run, run.inputs)
    for _ in range(run.inputs):
        j = j if child[term].exponents[j] else (j + 1) % run.inputs
    exponent, chance = child[term].exponents[j], uniform(run)
    if not exponent:
        return False
    clear(spare)
    if chance < 0.55:
        spare[1].exponents[j] = 1.0
    else:
        random_monomial(run, spare, 1)
        for k in range(run.inputs * (chance > 0.8)):
            is_taken = k == j or uniform(run) < 0.7
            spare[1].exponents[k] = child[term].exponents[k] / exponent * is_taken
        exponent = exponent / spare[1].exponents[j] if spare[1].exponents[j] else 1.0
    exponent = np.rint(2 * exponent) / 2
    multiply(child, term, spare, 1, -exponent)
    if chance < 0.15:
        put(spare, 2, 1, TERM_GENE, 1.0)
        random_monomial(run, spare, 2)
        spare[2].value = 0.4 * spread(run, 1.0) * value_of(run, spare, 1) / run.values[2]
    bend_spare(run)
    if after(spare, 0) < 3:
        return False
    if uniform(run) < 0.75:
        spare[2].value = exponent if spare[2].function == ID else np.rint(exponent * 1.01)
    multiply(child, term, spare, 1, 1.0)
    return restore(run, term, value)


@inner
def wrapping(run: Run) -> bool:
    """A term, several, or one factor go into a function."""
    child, term, chance = run.child, drawn(run, run.child, True, 1), uniform(run)
    end, outer = after(child, term), holder(child, term)
    if chance < 0.35 and end > term + 1:
        value, factor = value_of(run, child, term), drawn(run, child, False, term)
        factor = factor if factor < end and holder(child, factor) == term else term + 1
        deepen(child, factor, after(child, factor), 2)
        put(child, factor, child[term].depth + 2, TERM_GENE, 1.0)
        put(child, factor, child[term].depth + 1, ID, 1.0)
        bend(run, child, factor)
        return restore(run, term, value)
    if chance > 0.6:
        term, end = outer + 1, after(child, outer)
        other, stop = term, end
        while chance > 0.8 and other < stop:  # Some stay outside.
            following = after(child, other)
            if uniform(run) < 0.35 and (other > term or following < end):
                copy(run.spare, child)
                cut(child, other, following)
                insert(child, term, child[outer].depth + 1, run.spare, other, following)
                term += following - other
            other = following
    evaluate(run, child, run.anchor)
    value = 0.0
    for gene in range(term, end):
        value += run.values[gene] if child[gene].depth == child[term].depth else 0.0
    enclose(run, child, term, end)
    if outer == 0 and uniform(run) < 0.4:
        put(child, after(child, term), 1, TERM_GENE, 1.0)
    return restore(run, term, value)


@inner
def swapping(run: Run) -> bool:
    """Another function of the same argument, or another power of the same function."""
    child, factor, chance = run.child, drawn(run, run.child, False, 1), uniform(run)
    if factor < 0:
        return False
    own, term = child[factor], holder(child, factor)
    for gene in range(factor + 1, after(child, factor) * (uniform(run) < 0.3)):
        size = child[gene].value  # No fit carries a pole past a row, so a near miss is rounded.
        if child[gene].function == TERM_GENE and abs(size - np.rint(size)) < 0.12 * abs(size):
            child[gene].value = np.rint(size)
    value = value_of(run, child, term)
    if chance < 0.25:
        own.free = own.function == ID and chance < 0.08
        own.value = own.value if own.free else SUM_EXPONENTS[below(run, len(SUM_EXPONENTS))]
        own.value = own.value if own.function == ID else np.rint(own.value * 1.01)
    elif chance < 0.45:
        own.function = run.functions[below(run, len(run.functions))]
        scale(child, factor, 1.0 if chance < 0.37 else 0.5)
        own.value, own.free = FUNCTION_EXPONENTS[below(run, len(FUNCTION_EXPONENTS))], 0
        if own.function in (SIN, COS, TAN) and uniform(run) < 0.5:
            put(child, factor + 1, own.depth + 1, TERM_GENE, np.pi / 4 * below(run, 4))
    else:
        for gene in range(after(child, factor) - 1, factor, -1):
            if child[gene].depth == own.depth + 1 and is_number(child, gene):
                cut(child, gene, gene + 1)
        if after(child, factor) == factor + 1:
            return False
        for j in range(run.inputs * (chance > 0.88 and after(child, factor) == factor + 2)):
            child[factor + 1].exponents[j] *= -1
        bend(run, child, factor)
    if uniform(run) < 0.25:
        put(child, after(child, term), child[term].depth, TERM_GENE, 0.1 * value)
    return restore(run, term, value)


@inner
def deletion(run: Run) -> bool:
    """Of a term, a factor or a power; or of a function, which leaves its argument."""
    child, chance = run.child, uniform(run)
    gene = drawn(run, child, chance < 0.55, 1)
    if gene < 0:
        return False
    term = gene if chance < 0.55 else holder(child, gene)
    value = value_of(run, child, term)
    if chance < 0.4:
        outer = holder(child, gene)
        cut(child, gene, after(child, gene))
        return after(child, outer) > outer + 1
    if chance < 0.55:
        j = below(run, run.inputs)
        for _ in range(run.inputs):
            j = j if child[term].exponents[j] else (j + 1) % run.inputs
        child[term].exponents[j] = 0.0
        child[term].free &= ~(1 << j)
    elif chance < 0.8:
        cut(child, gene, after(child, gene))
    else:
        if child[gene].function in (EXP, COS):
            put(child, gene + 1, child[gene].depth + 1, TERM_GENE, 1.0)
        child[gene].value = child[gene].value if child[gene].function != ID else 1.0
        child[gene].function, child[gene].free = ID, 0
    return restore(run, term, value)


@inner
def stepping(run: Run) -> bool:
    """A term is multiplied by a monomial; at times every term of its sum, or its holder divided."""
    child, spare, term = run.child, run.spare, drawn(run, run.child, True, 1)
    value, outer, chance = value_of(run, child, term), holder(child, term), uniform(run)
    clear(spare)
    random_monomial(run, spare, 1)
    sign = spread(run, 0.0)
    multiply(child, term, spare, 1, sign)
    if chance < 0.2 and outer:
        above = holder(child, outer)
        whole = run.values[above]
        multiply(child, above, spare, 1, -sign * child[outer].value)
        return restore(run, term, value) and restore(run, above, whole)
    return (chance > 0.85 and outer > 0) or restore(run, term, value)


@inner
def crossover(run: Run) -> bool:
    """A term or factor of another member is added, or takes the place of one."""
    child, is_term = run.child, uniform(run) < 0.5
    first, second = below(run, run.count), below(run, run.count)
    donor = run.members[first if run.merits[first] > run.merits[second] else second]
    given, site = drawn(run, donor, is_term, 1), drawn(run, child, is_term, 1)
    if given < 0:
        return False
    replaces = site > 0 and uniform(run) < 0.5
    term = drawn(run, child, True, 1) if site < 0 else site if is_term else holder(child, site)
    value, depth = value_of(run, child, term), child[term].depth
    if replaces:
        cut(child, site, after(child, site))
    insert(child, term + (not is_term), depth + (not is_term), donor, given, after(donor, given))
    return restore(run, term, value * (0.3 if is_term and not replaces else 1.0))


@inner
def regrouping(run: Run) -> bool:
    """Multiply a bracket out, or let a factor reach the other terms of its sum."""
    child, spare, factor = run.child, run.spare, drawn(run, run.child, False, 1)
    if factor < 0:
        return False
    term, end, chance = holder(child, factor), after(child, factor), uniform(run)
    outer, depth = holder(child, term), child[term].depth
    copy(spare, child)
    if child[factor].function == ID and child[factor].value == 1 and chance < 0.6:
        cut(spare, factor, end)
        cut(child, term, factor + 1)
        cut(child, end - factor - 1 + term, after(spare, term) + end - factor - 1 - (factor - term))
        deepen(child, term, term + end - factor - 1, -2)
        for gene in range(term + end - factor - 2, term - 1, -1):
            if child[gene].depth == depth and after(child, 0) < 2 * GENES:
                child[gene].value *= spare[term].value
                multiply(child, gene, spare, term, 1.0)
        return True
    if after(child, outer) == after(child, term) and term == outer + 1:
        return False
    # f·a + b becomes f·(a + b/f), where b/f is taken for a monomial or loses a like factor.
    evaluate(run, child, run.anchor)
    own = run.values[factor]
    cut(child, factor, end)
    for gene in range(after(child, outer) - 1, outer, -1):
        if child[gene].depth == depth and gene != term:
            is_like = child[gene + 1].depth > depth and child[gene + 1].function == spare[factor].function
            if is_like:
                cut(child, gene + 1, after(child, gene + 1))
            else:
                child[gene].value /= own
    deepen(child, outer + 1, after(child, outer), 2)
    put(child, outer + 1, depth + 1, ID, 1.0)
    insert(child, outer + 1, depth + 1, spare, factor, end)
    put(child, outer + 1, depth, TERM_GENE, 1.0)
    return True


@inner
def freeing(run: Run) -> bool:
    """The exponents of one term, or of all, are learned; those of absent inputs too."""
    child, term, chance = run.child, drawn(run, run.child, True, 1), uniform(run)
    terms = 0
    for gene in range(1, after(child, 0)):
        terms += child[gene].function == TERM_GENE
    for gene in range(1, after(child, 0)):
        own, above = child[gene], holder(child, gene)
        is_held = above == gene - 1 > 0 and child[above].function == ID
        if own.function != TERM_GENE or is_held or not (gene == term or chance < 0.5):
            continue
        takes_all = (gene == term or terms * run.inputs < 16) and (gene == term or not is_number(child, gene))
        for j in range(min(run.inputs, MOST_INPUTS)):
            if own.exponents[j] or (takes_all and not run.has_zero[j]):
                own.free |= 1 << j
    return True
