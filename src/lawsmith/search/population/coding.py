"""Equations to genomes, and back."""

from collections.abc import Sequence

import numpy as np

from lawsmith.expression.constants import ONE, Exact, derived, is_integer, ratio
from lawsmith.expression.defined import code_at
from lawsmith.expression.structure import ID, LOG, Factor, Power, Sum, Term, features, times
from lawsmith.fitting.objective import Objective
from lawsmith.search.population.layout import GENE, GENES, MOST_INPUTS, TERM_GENE, Genome
from lawsmith.search.transforms import values_of


def encoded(equation: Sum, inputs: Sequence[int], rows: Objective) -> Genome | None:
    """None if it is too long, or needs other features. A signed input gets a whole exponent."""
    none = (0.0,) * MOST_INPUTS
    genes: list[tuple] = [(0, ID, 0, 0, 1.0, none)]

    def visit(terms: Sum, depth: int) -> None:
        for coefficient, powers, factors in terms:
            exponents, free = list(none), 0
            for feature, exponent, _ in powers:
                place, is_signed = inputs.index(feature), rows.signed[feature]
                exponents[place] = round(exponent) if is_signed else exponent
                free |= (type(exponent) is not Exact and not is_signed) << place
            genes.append((depth, TERM_GENE, free, 0, coefficient, exponents))
            for function, argument, exponent in factors:
                genes.append((depth + 1, function, type(exponent) is not Exact, 0, exponent, none))
                visit(argument, depth + 2)

    if not set(inputs).issuperset(features(equation)):
        return None
    visit(equation, 1)
    return np.array([*genes, genes[0]], GENE) if len(genes) <= GENES else None


def decoded(genome: Genome, inputs: Sequence[int], by_size: Objective | None = None) -> Sum:
    """`by_size` has the rows, if its roots and logarithms took the size of their argument."""
    count = int(np.argmax(genome["depth"][1:] == 0))
    inside: list[list] = [[] for _ in range(count + 3)]  # By depth, the parts that await a holder.
    for depth, function, free, _, value, exponents in reversed(genome[1 : count + 1].tolist()):
        own, inside[depth + 1] = tuple(reversed(inside[depth + 1])), []
        if function == TERM_GENE:
            pairs = enumerate(zip(inputs, exponents.tolist(), strict=False))
            powers = tuple(Power(j, w if free >> k & 1 else derived(w)) for k, (j, w) in pairs if w)
            is_held = depth > 1 and abs(value) == 1
            inside[depth].append(Term(derived(value) if is_held else value, powers, own))
        else:
            factor = Factor(code_at(function), own, value if free else derived(value))
            inside[depth].append(_of_size(factor, by_size) if by_size else factor)
    return tuple(reversed(inside[1]))


def _of_size(factor: Factor, rows: Objective) -> Factor:
    """Written so that it needs no |·|."""
    function, argument, exponent = factor
    if function != LOG and (function != ID or is_integer(exponent)):
        return factor
    values = values_of(argument, rows)
    if values.min() >= 0:
        return factor
    if values.max() <= 0:
        return Factor(function, tuple(times(term, -1.0) for term in argument), exponent)
    square = (Term(ONE, (), (Factor(ID, argument, ratio(2)),)),)
    if function == ID:
        return Factor(ID, square, derived(exponent / 2, exponent))
    return Factor(LOG, (Term(ONE, (), (Factor(ID, square, ratio(1, 2)),)),), exponent)
