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
    Factor,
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

SMALL_ARGUMENT = 0.3  # Below it, a function is within a few percent of its first terms.


def rewrites(
    places: list[Site], work: Matrix, sample: Sample, rng: np.random.Generator
) -> Iterator[Sum]:
    """The sure ones first and in order, then the long shots at random."""
    sure = chain(
        _unwrappings(places, work),
        _freed_exponents(places, work),
        _regroupings(places, sample),
        _limits(places, work, sample),
    )
    yield from (normalise(equation, sample) for equation in sure)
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


def _unwrappings(places: list[Site], work: Matrix) -> Iterator[Sum]:
    """Where f only ever sees a small u, as in tanh(u/1000)·1000, its first terms will do."""
    for site, k, (function, argument, exponent), number in _factors(places):
        distance = np.abs(work[ARGUMENT, number] - (function == LOG)).max()
        if function in (ID, ACOS) or distance > SMALL_ARGUMENT:
            continue
        series = (Term(-1.0), *argument) if function == LOG else argument
        if function == EXP:
            series = (Term(ONE), *scaled(argument, 1.0))
        elif function in (COS, COSH):
            square = Factor(ID, argument, ratio(2))
            series = (Term(ONE), Term(-0.5 if function == COS else 0.5, (), (square,)))
        yield site.becomes(with_factor(site.term, k, Factor(ID, series, exponent)))


def _limits(places: list[Site], work: Matrix, sample: Sample) -> Iterator[Sum]:
    """What powers imitate: (1 + u/n)^n tends to exp u, and n·(u^(1/n) − 1) to log u."""
    for site, k, factor, number in _factors(places):
        inner = [s for s in places if s.parent == number and (s.term.powers or s.term.factors)]
        values = work[VALUE, number]
        if factor.function == EXP or not inner or not (values * values[0] > 0).all():
            continue
        design = np.array([np.ones(len(values)), *(work[VALUE, s.number] for s in inner)])
        if np.isfinite(design).all() and np.isfinite(values).all():
            level, *slopes = np.linalg.lstsq(design.T, np.log(np.abs(values)))[0].tolist()
            terms = tuple(times(s.term, slope) for s, slope in zip(inner, slopes, strict=True))
            term = with_factor(site.term, k, Factor(EXP, terms))
            yield site.becomes(times(term, float(np.sign(values[0]) * np.exp(level))))
    for first, second in combinations(places, 2):
        if first.parent != second.parent or len(first.siblings) > 3 or second.term.factors:
            continue
        share = work[VALUE, second.number] / work[VALUE, first.number]
        if first.term.factors or not (np.isfinite(share).all() and (share * share[0] > 0).all()):
            continue
        # a + b = a·(1 + b/a), and b/a is nearly straight in its own logarithm.
        middle = float(np.median(share))
        inverse = tuple(p._replace(exponent=-p.exponent) for p in first.term.powers)
        quotient = product(second.term, Term(1 / first.term.coefficient, inverse), sample)
        level = float(np.exp(np.clip(1 + 1 / middle, -20, 20))) / middle
        logarithm = Term(middle, (), (Factor(LOG, (times(quotient, level),)),))
        rest = tuple(t for t in first.siblings if t is not first.term and t is not second.term)
        yield first.with_sum((*rest, product(first.term, logarithm, sample)))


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
        if site.parent < 0 and site.position == 0 and len(site.siblings) > 1 and total.min() > 0:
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
                yield site.becomes(
                    times(site.term, 1 / (size or 1))._replace(factors=(*site.term.factors, factor))
                )
            if len(varying) > 1 and factor.function != ID:
                yield from (site.times(Factor(ID, varying, ratio(v))) for v in (-2, -1, 1))


def _swaps(places: list[Site], work: Matrix) -> Iterator[Sum]:
    """Another function of the same argument."""
    for site, k, _, number in _factors(places):
        inner = [s for s in places if s.parent == number and (s.term.powers or s.term.factors)]
        values = sum((work[VALUE, s.number] for s in inner), np.zeros(work.shape[-1]))
        if not inner or not np.isfinite(values).all():
            continue
        varying = scaled(tuple(s.term for s in inner), 1.0)
        u = varying[0] if len(inner) == 1 else Term(1.0, (), (Factor(ID, varying),))
        bare = times(with_factor(site.term, k), float(np.median(work[VALUE, number])))
        for shape in bold_shapes(u, values):
            yield site.becomes(bare._replace(factors=(*bare.factors, shape)))
            if len(inner) > 1 and len(places) > 3:  # A hard-won argument deserves a fresh start.
                yield (Term(1.0, places[0].term.powers, (shape,)),)
