"""Random monomials, arguments and functions, for moves and for the library."""

import numpy as np

from lawsmith.compiling import inner
from lawsmith.expression.structure import ACOS, ASIN, COS, COSH, EXP, ID, LOG, SIN, TAN
from lawsmith.search.population.genes import (
    after,
    below,
    clear,
    cut,
    deepen,
    drawn,
    evaluate,
    insert,
    put,
    scale,
    spread,
    uniform,
    value_of,
)
from lawsmith.search.population.layout import TERM_GENE, Genome, Run

# Each as often as it is to be drawn.
INPUT_EXPONENTS = np.repeat([1, -1, 2, -2, 3, 0.5, -0.5, 4, -3], [26, 16, 9, 4, 2, 3, 2, 1, 1])
GROUP_EXPONENTS = np.repeat([1.0, -1.0, 2.0, -2.0], [26, 16, 9, 4])
SUM_EXPONENTS = np.repeat(
    [-1, 0.5, 1, 2, -0.5, -2, 1.5, -1.5, 3, 0.25], [10, 7, 4, 4, 3, 2, 1, 1, 1, 1]
)
FUNCTION_EXPONENTS = np.repeat([1.0, -1.0, 2.0, -2.0], [24, 4, 3, 1])
PURE_SIZES = (0.02, 400.0)  # An argument of such a size may be a pure number as it stands.
PROBES = 5  # Rows that show how large an argument is.
GROUP_SHARE, ANOTHER_INPUT = 0.35, 0.42  # Of monomials.
PURE_SHARE = 0.4  # Of arguments: those that start as they stand, if their size allows.
BRACKETED_SHARE = 0.2  # Of functions: those that go on into (level + f)^v.


@inner
def random_monomial(run: Run, genome: Genome, term: int) -> None:
    """Multiply the term by a group, or by powers of a few inputs."""
    if run.group_count and uniform(run) < GROUP_SHARE:
        group = int(uniform(run) ** 2 * run.group_count)
        exponent = GROUP_EXPONENTS[below(run, len(GROUP_EXPONENTS))]
        for j in range(run.inputs):
            genome[term].exponents[j] += exponent * run.groups[group, j]
        return
    while True:
        j, exponent = below(run, run.inputs), INPUT_EXPONENTS[below(run, len(INPUT_EXPONENTS))]
        exponent = 1.0 if run.is_signed[j] and exponent % 1 else exponent
        genome[term].exponents[j] += abs(exponent) if run.has_zero[j] else exponent
        if uniform(run) > ANOTHER_INPUT:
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
    elif chance < PURE_SHARE and PURE_SIZES[0] < typical < PURE_SIZES[1]:
        multiple = np.sign(multiple) * (
            1.0 if uniform(run) < 0.75 else 2.0 ** (2 * below(run, 2) - 1)
        )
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
    function, chance = spare[2].function, uniform(run) / BRACKETED_SHARE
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
