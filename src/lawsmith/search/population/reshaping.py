"""Random moves that change, rearrange or remove what an equation has."""

import numpy as np

from lawsmith.expression.structure import COS, EXP, ID, SIN, TAN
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
from lawsmith.search.population.layout import GENES, TERM_GENE, Run
from lawsmith.search.population.parts import (
    FUNCTION_EXPONENTS,
    SUM_EXPONENTS,
    bend,
    random_monomial,
)
from lawsmith.search.population.registry import move


@move(9.0)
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


@move(1.5)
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


@move(2.0)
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


@move(0.3)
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
            is_like = (
                child[gene + 1].depth > depth and child[gene + 1].function == spare[factor].function
            )
            if is_like:
                cut(child, gene + 1, after(child, gene + 1))
            else:
                child[gene].value /= own
    deepen(child, outer + 1, after(child, outer), 2)
    put(child, outer + 1, depth + 1, ID, 1.0)
    insert(child, outer + 1, depth + 1, spare, factor, end)
    put(child, outer + 1, depth, TERM_GENE, 1.0)
    return True


@move(2.0)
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
        takes_all = (gene == term or terms * run.inputs < 16) and (
            gene == term or not is_number(child, gene)
        )
        for j in range(run.inputs):
            if own.exponents[j] or (takes_all and not run.has_zero[j]):
                own.free |= 1 << j
    return True
