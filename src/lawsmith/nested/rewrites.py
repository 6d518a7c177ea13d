"""Moves that rearrange, swap or remove what an equation already has."""

from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.equation.constants import ONE, Exact, ratio
from lawsmith.equation.structure import (
    ACOS,
    COS,
    COSH,
    EXP,
    ID,
    LOG,
    SIN,
    Factor,
    Power,
    Sum,
    Term,
    form,
    nodes,
)
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.kernels import ARGUMENT, UNIT, VALUE
from lawsmith.fitting.sample import Sample
from lawsmith.nested.editing import Site, scaled, with_factor
from lawsmith.nested.shapes import bold_shapes, times

SMALL_ARGUMENT = 0.3


def rewrites(
    places: list[Site], work: Matrix, sample: Sample, rng: np.random.Generator
) -> Iterator[Sum]:
    """The sure ones first and in order, then the long shots at random."""
    yield from (normalise(equation, sample) for equation in unwrappings(places, work))
    yield from _freed_exponents(places, work)
    yield from (normalise(equation, sample) for equation in _regroupings(places, sample))
    for kind in (_removals(places, work), chain(_reuses(places, work), _swaps(places, work))):
        found = list(kind)
        yield from (normalise(found[k], sample) for k in rng.permutation(len(found)))


def _factors(places: list[Site]) -> Iterator[tuple[Site, int, Factor, int]]:
    """Each factor, with its term, its position there and its number."""
    for site in places:
        number = site.number + 1 + len(site.term.powers)
        for k, factor in enumerate(site.term.factors):
            yield site, k, factor, number
            number += 1 + sum(1 for _ in nodes(factor.argument))


def unwrappings(places: list[Site], work: Matrix) -> Iterator[Sum]:
    """Where f only ever sees a small u, as in tanh(u/1000)·1000, its first terms will do."""
    for site, k, (function, argument, exponent), number in _factors(places):
        if function in (ID, LOG, ACOS) or np.abs(work[ARGUMENT, number]).max() > SMALL_ARGUMENT:
            continue
        series = argument
        if function == EXP:
            series = (Term(ONE), *scaled(argument, 1.0))
        elif function in (COS, COSH):
            square = Factor(ID, argument, ratio(2))
            series = (Term(ONE), Term(-0.5 if function == COS else 0.5, (), (square,)))
        yield site.becomes(with_factor(site.term, k, Factor(ID, series, exponent)))


def _freed_exponents(places: list[Site], work: Matrix) -> Iterator[Sum]:
    for site, k, (function, argument, exponent), number in _factors(places):
        if function == EXP or type(exponent) is not Exact:
            continue
        base, term = work[UNIT, number], site.term
        if function == ID and base.max() < 0:
            argument = tuple(t._replace(coefficient=-t.coefficient) for t in argument)
            term = times(term, (-1) ** round(exponent))
        elif base.min() <= 0:
            for step in (1, -1):
                whole = Factor(function, argument, ratio(round(exponent) + step))
                yield site.becomes(with_factor(term, k, whole))
            continue
        yield site.becomes(with_factor(term, k, Factor(function, argument, float(exponent))))
    for site in places:
        total = work[ARGUMENT, site.parent]
        if site.parent < 0 and site.index == 0 and len(site.siblings) > 1 and total.min() > 0:
            yield (Term(1.0, (), (Factor(ID, site.siblings, 1.0),)),)


def _regroupings(places: list[Site], sample: Sample) -> Iterator[Sum]:
    """Multiply out, take out a shared factor, or put a sum over one denominator."""
    for site, k, factor, _ in _factors(places):
        rest = with_factor(site.term, k)
        if factor.function == ID and factor.exponent == 1:
            yield site.becomes(*(product(rest, t, sample) for t in scaled(factor.argument, 1.0)))
        others = [t for t in site.siblings if t is not site.term]
        if not others:
            continue
        inverse = factor._replace(exponent=-factor.exponent)
        shared = [_without(t, factor) for t in others]
        if None not in shared:
            inner = scaled((rest, *(t for t in shared if t is not None)), 1.0)
            yield site.with_sum((Term(1.0, (), (factor, Factor(ID, inner))),))
        elif factor.function == ID and inverse.exponent == 1 and len(others) <= 2:
            lifted = (product(t, u, sample) for t in others for u in factor.argument)
            inner = scaled((rest, *lifted), 1.0)
            yield site.with_sum((Term(1.0, (), (factor, Factor(ID, inner))),))


def _without(term: Term, factor: Factor) -> Term | None:
    """The term less a factor of the same form, if it has one."""
    for k, own in enumerate(term.factors):
        if own.function == factor.function and form(own.argument) == form(factor.argument):
            return with_factor(term, k)
    return None


def _removals(places: list[Site], work: Matrix) -> Iterator[Sum]:
    for site in places:
        if len(site.siblings) > 1:
            yield site.becomes()
    for site, k, _, number in _factors(places):
        yield site.becomes(times(with_factor(site.term, k), float(np.median(work[VALUE, number]))))


def _reuses(places: list[Site], work: Matrix) -> Iterator[Sum]:
    """Laws use one quantity in several places, as in sin(u)/u and u/(1 + u)."""
    for owner, _, factor, number in _factors(places):
        varying = tuple(t for t in factor.argument if t.powers or t.factors)
        for site in places:
            if site.parent != owner.parent and site.parent >= 0:
                continue
            if site is not owner:
                size = float(np.abs(work[VALUE, number]).mean())
                yield site.becomes(times(site.term, 1 / (size or 1))._replace(factors=(*site.term.factors, factor)))
            if len(varying) > 1 and factor.function != ID:
                yield from (site.times(Factor(ID, varying, ratio(v))) for v in (-2, -1, 1))


def _swaps(places: list[Site], work: Matrix) -> Iterator[Sum]:
    """Another function of the same argument."""
    for site, k, factor, number in _factors(places):
        inner = [s for s in places if s.parent == number and (s.term.powers or s.term.factors)]
        values = sum((work[VALUE, s.number] for s in inner), np.zeros(work.shape[-1]))
        if not inner or not np.isfinite(values).all():
            continue
        varying = scaled(tuple(s.term for s in inner), 1.0)
        u = varying[0] if len(inner) == 1 else Term(1.0, (), (Factor(ID, varying),))
        bare = times(with_factor(site.term, k), float(np.median(work[VALUE, number])))
        for shape in bold_shapes(u, values):
            yield site.becomes(bare._replace(factors=(*bare.factors, shape)))
