"""Starting points from a polynomial relation between the target and its inputs.

A quotient z = P/Q is Q·z − P = 0, and z = L ± √R is a quadratic in z. Both are linear in their
coefficients. So on rows without noise, with the products in order of degree, the first that depends
on the earlier ones gives every term at once.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector, quantile_of
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import COS, EXP, ID, LOG, SIN, Factor, Power, Sum, Term, times
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import product, scaled_by
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.proposers.registry import proposer
from lawsmith.search.round import Round
from lawsmith.search.seeds import IDENTITY, LINKS, Link
from lawsmith.search.transforms import Transform, column, values_of

# Of a column: what is left of it outside the earlier ones, and how far below theirs that must lie.
NULL, GAP = 1e-10, 300.0
DUST = 1e-8  # Of the largest term.
ROWS_PER_COLUMN, HIGHEST_DEGREE, MOST_INPUTS = 1.2, 10, 8
LARGEST_ARGUMENT = 40.0  # Beyond it, an input is hardly an angle or an exponent as it stands.
RELATED = ("y", "y²", "cos y", "sin y", "tan y", "exp y")  # The links whose relations are sought.


class Variable(NamedTuple):
    term: Term
    values: Vector
    size: float  # The values are the term's, divided by this.


class Relation(NamedTuple):
    """Σ z^k · polynomial_k = 0."""

    coefficients: Matrix  # [k, product]
    products: list[tuple[int, ...]]  # The variables of each.


def variable_sets(rows: Objective, functions: frozenset[int], wide: bool) -> Iterator[list[Term]]:
    """The inputs; then with a wave of one, or of a difference. If `wide`, with other functions."""
    inputs = [column(j) for j in rows.own]
    if len(inputs) > MOST_INPUTS:
        return
    yield inputs
    if wide:
        yield [Term(ONE, (Power(j, ratio(2)),)) for j in rows.own]
    for k, j in enumerate(rows.own):
        x, others = inputs[k], inputs[:k] + inputs[k + 1 :]
        is_small = np.abs(rows.x[j]).max() * rows.scales[j] < LARGEST_ARGUMENT
        kinds = [COS, SIN, *[EXP] * wide] * bool(is_small) + [LOG] * (wide and not rows.signed[j])
        for function in (f for f in kinds if f in functions):
            atom = Term(ONE, (), (Factor(function, (x,)),))
            yield from [[*others, atom]] * wide + [[*inputs, atom]]
        if wide and not rows.signed[j]:
            yield [*others, Term(ONE, (Power(j, ratio(1, 2)),))]
    for a, b in combinations(inputs, 2) if len(inputs) < 5 else ():
        for wave in functions & {COS, SIN}:
            yield [*inputs, Term(ONE, (), (Factor(wave, (a, Term(-ONE, b.powers))),))]


def quotient(terms: Sequence[Term], rows: Objective, columns: int, budget: Budget) -> Sum | None:
    """The target as a ratio of polynomials in these terms."""
    return _quotient(_variables(terms, rows), rows.target(), rows, columns, budget)


def root(terms: Sequence[Term], rows: Objective, columns: int, budget: Budget) -> Sum | None:
    """The target as one such ratio, plus the root of another."""
    variables, z = _variables(terms, rows), rows.target()
    size = quantile_of(np.abs(z), 0.5) or 1.0
    relation = _relation(variables, z / size, 2, columns, budget)
    if relation is None or not relation.coefficients[1:].any(axis=1).all():
        return None
    _, linear, square = relation.coefficients @ _products(variables, relation.products, rows.rows)
    middle = -0.5 * size * linear / square
    level, inside = (
        _quotient(variables, part, rows, columns, budget) for part in (middle, (z - middle) ** 2)
    )
    if not (level and inside):
        return None
    signs = [Term(ONE), *(v.term for v in variables if v.values.min() < 0)]
    for sign in signs:
        side = np.sign((z - middle) * values_of((sign,), rows))
        if abs(side.mean()) > 0.95:
            inverse = Term(ONE, (), (Factor(ID, (sign,), ratio(-2)),))
            under = Factor(ID, tuple(product(t, inverse, rows) for t in inside), ratio(1, 2))
            return (*level, product(sign, Term(float(np.median(side)), (), (under,)), rows))
    return None


def _variables(terms: Sequence[Term], rows: Objective) -> list[Variable]:
    each = [values_of((term,), rows) for term in terms]
    sizes = [quantile_of(np.abs(values), 0.7) or 1.0 for values in each]
    return [Variable(t, v / size, size) for t, v, size in zip(terms, each, sizes, strict=True)]


def _quotient(
    variables: list[Variable], z: Vector, rows: Objective, columns: int, budget: Budget
) -> Sum | None:
    size = quantile_of(np.abs(z), 0.5) or 1.0
    if (relation := _relation(variables, z / size, 1, columns, budget)) is None:
        return None
    above, below = (_sum(own, relation.products, variables, rows) for own in relation.coefficients)
    if not (above and below):
        return None
    parts = Factor(ID, scaled_by(above, above[0])), Factor(ID, scaled_by(below, below[0]), -ONE)
    return (Term(-size * abs(above[0].coefficient / below[0].coefficient), (), parts),)


def _relation(
    variables: list[Variable], z: Vector, order: int, columns: int, budget: Budget
) -> Relation | None:
    """The one of lowest degree, with z up to this power."""
    columns = min(columns, int(len(z) / ROWS_PER_COLUMN))
    products, powers, own = _layout(len(variables), order, columns)
    count = min(len(z), math.ceil(ROWS_PER_COLUMN * len(own)) + 20)
    if budget.is_late or len(own) < 3:
        return None
    budget.spent += tuning.WORK_PER_RELATION + tuning.WORK_PER_RELATION_CELL * count * len(own) ** 2
    table = _products(variables, products, count)[own] * (z[:count] ** np.c_[: order + 1])[powers]
    table /= np.sqrt(np.abs(table).max(axis=0) * (1 + np.abs(z[:count])) ** order)
    sizes = np.linalg.norm(table, axis=1)
    if not (np.isfinite(sizes).all() and sizes.all()):
        return None
    triangle = np.asarray(np.linalg.qr((table / sizes[:, None]).T, mode="r"))
    left = np.abs(triangle.diagonal())
    last = int(np.argmax(left < NULL))
    if not last or left[:last].min() < GAP * max(left[last], 1e-16):
        return None
    null = np.append(np.linalg.solve(triangle[:last, :last], -triangle[:last, last]), 1.0)
    dust = max(DUST, 30 * max(left[last], 1e-16) / left[:last].min()) * np.abs(null).max()
    kept = np.flatnonzero(np.abs(null) > dust)
    if not 1 < len(kept) <= tuning.MOST_RELATION_TERMS:
        return None
    # Without the other columns it is far better conditioned.
    _, strengths, (*_, null) = np.linalg.svd(triangle[: last + 1, kept], full_matrices=False)
    if strengths[-1] > NULL or strengths[-2] < GAP * GAP * strengths[-1]:
        return None
    coefficients = np.zeros((order + 1, len(products)))
    coefficients[powers[kept], own[kept]] = null * (np.abs(null) > DUST) / sizes[kept]
    return Relation(coefficients, products)


@cache
def _layout(count: int, order: int, columns: int) -> tuple[list[tuple[int, ...]], Indices, Indices]:
    """The products of the variables; and for each column, its power of z and its product."""
    products: list[tuple[int, ...]] = []
    for degree in range(HIGHEST_DEGREE + 1):
        if len(products) < columns:
            products += combinations_with_replacement(range(count), degree)
    # A power of z counts as a degree: laws grow with their inputs more often than they fall.
    ranked = sorted(
        (len(own) + k, -k, place) for place, own in enumerate(products) for k in range(order + 1)
    )
    _, powers, own = np.array(ranked[:columns]).reshape(-1, 3).T
    return products[: own.max(initial=0) + 1], -powers, own


def _products(variables: list[Variable], products: list[tuple[int, ...]], rows: int) -> Matrix:
    found: dict[tuple[int, ...], Vector] = {(): np.ones(rows)}
    for own in products[1:]:
        found[own] = found[own[:-1]] * variables[own[-1]].values[:rows]
    return np.array(list(found.values()))


def _sum(
    coefficients: Vector,
    products: list[tuple[int, ...]],
    variables: list[Variable],
    rows: Objective,
) -> Sum:
    terms = []
    for place in np.flatnonzero(coefficients):
        term = Term(float(coefficients[place]))
        for k in products[place]:
            term = product(term, times(variables[k].term, 1 / variables[k].size), rows)
        terms.append(term)
    return tuple(terms)


@proposer(share=0.1, wait=0.03)
def relations(round: Round, turn: int) -> Iterator[Sum]:
    """With units, each turn has other groups."""
    if round.is_clean and (round.by_units or not turn):
        yield from related(round, round.by_units or Transform(), round.rows, tuning.FEW_COLUMNS)


@proposer(share=0.05, wait=0.4)
def wide_relations(round: Round, turn: int) -> Iterator[Sum]:
    """With every variable and column. By the second turn the groups are clearer."""
    if round.is_clean and turn < 2:
        yield from related(round, round.reduced, round.many, tuning.MOST_COLUMNS, wide=True)


def related(
    round: Round,
    transform: Transform,
    rows: Objective,
    columns: int,
    wide: bool = False,
    plain: bool = False,
) -> Iterator[Sum]:
    """If `plain`, with no function of an input among the variables."""

    def solutions(link: Link, linked: Objective) -> Iterator[Sum]:
        is_main = link.unitless
        sets = variable_sets(linked, round.problem.limits.functions, wide and is_main)
        for k, terms in enumerate(sets):
            count = columns if k < 2 and is_main else min(columns, tuning.SOME_COLUMNS)
            found = quotient(terms, linked, count, round.budget)
            if not found and link is IDENTITY and (wide or not k):
                found = root(terms, linked, count, round.budget)
            yield from [found] if found else []
            if plain or round.main.is_done:
                return

    for link in round.allowed(LINKS):
        if link.name in RELATED:
            yield from round.through(transform, link, partial(solutions, link), rows)
