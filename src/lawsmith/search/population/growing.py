"""Random moves that bring in a new part."""

import numpy as np

from lawsmith.expression.structure import ACOS, COS, COSH, EXP, ID, LOG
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
    spread,
    uniform,
    value_of,
)
from lawsmith.search.population.layout import TERM_GENE, Run
from lawsmith.search.population.parts import (
    bend,
    bend_spare,
    enclose,
    random_monomial,
    random_part,
)
from lawsmith.search.population.registry import move

CARDINAL_EXPONENTS = np.array([1.0, 1.0, -1.0, -1.0, 2.0, -2.0])


@move(1.2)
def times_part(run: Run) -> bool:
    """T becomes T·f(u), or T·m."""
    term = drawn(run, run.child, True, 1)
    value = value_of(run, run.child, term)
    random_part(run)
    multiply(run.child, term, run.spare, 1, 1.0)
    return restore(run, term, value)


@move(4.0)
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


@move(1.2, EXP, LOG)
def varying_power(run: Run) -> bool:
    """T becomes T·uᵐ, for a sum that it has, an input, or 1 + an input."""
    child, spare, term = run.child, run.spare, drawn(run, run.child, True, 1)
    value, factor, chance = value_of(run, child, term), term + 1, uniform(run)
    clear(spare)
    if child[factor].depth > child[term].depth and child[factor].function == ID and chance < 0.6:
        cut(spare, 1, 2)
        insert(spare, 1, 1, child, factor + 1, after(child, factor))
        cut(child, factor, after(child, factor))
    else:
        spare[1].exponents[below(run, run.inputs)] = 1.0
        if uniform(run) < 0.5:
            put(spare, 1, 1, TERM_GENE, 1.0)
    deepen(spare, 1, after(spare, 0), 4)
    for depth, function in ((4, LOG), (3, TERM_GENE), (2, EXP), (1, TERM_GENE)):
        put(spare, 1, depth, function, 1.0)
    spare[3].exponents[below(run, run.inputs)] = 1.0 if uniform(run) < 0.85 else -1.0
    size = abs(value_of(run, spare, 3))
    spare[3].value = spread(run, 0.0) if 0.03 < size < 30 else spread(run, 1.0) / size
    if chance > 0.85:
        for j in range(run.inputs):
            child[term].exponents[j] *= (
                spare[3].exponents[j] == 0 and spare[after(spare, 0) - 1].exponents[j] == 0
            )
    multiply(child, term, spare, 1, 1.0)
    return restore(run, term, value)


@move(1.5)
def cardinal(run: Run) -> bool:
    """A factor in u, or a new one, becomes (f(u)/u)^v, as in sin(u)/u and u/(exp(u) − 1)."""
    child, spare, factor = run.child, run.spare, drawn(run, run.child, False, 1)
    is_new = factor < 0 or uniform(run) < 0.25
    term = drawn(run, child, True, 1) if is_new else holder(child, factor)
    value = value_of(run, child, term)
    clear(spare)
    if is_new:
        random_monomial(run, spare, 1)
    else:
        cut(spare, 1, 2)
        for gene in range(factor + 1, after(child, factor)):
            if child[gene].depth == child[factor].depth + 1 and not is_number(child, gene):
                insert(spare, 1, 1, child, gene, after(child, gene))
        cut(child, factor, after(child, factor))
    exponent, end = CARDINAL_EXPONENTS[below(run, len(CARDINAL_EXPONENTS))], after(spare, 0)
    if not 1 < end < 8:
        return False
    insert(child, term + 1, child[term].depth + 2, spare, 1, end)
    put(child, term + 1, child[term].depth + 1, ID, -exponent)
    enclose(run, spare, 1, end)
    if spare[2].function in (ID, ACOS) or (is_number(spare, 3) != (spare[2].function == LOG)):
        return False
    spare[2].value = 1.0
    if spare[2].function in (EXP, COS, COSH):
        put(spare, after(spare, 0), 1, TERM_GENE, -1.0)
    insert(child, term + 1, child[term].depth + 2, spare, 1, after(spare, 0))
    put(child, term + 1, child[term].depth + 1, ID, exponent)
    return restore(run, term, value)


@move(1.2)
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


@move(2.0)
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
