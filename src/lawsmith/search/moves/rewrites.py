"""Moves that rearrange, swap or remove what an equation already has. The sure ones come first."""

from collections.abc import Iterator
from functools import partial, wraps
from itertools import combinations

import numpy as np

from lawsmith.expression.constants import ONE, Exact, ratio
from lawsmith.expression.structure import (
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
    power,
    times,
)
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.objective import ADJOINT, ARGUMENT, UNIT, VALUE, quantile_of
from lawsmith.search import tuning
from lawsmith.search.editing import scaled, unit_monomial, with_factor
from lawsmith.search.moves.bends import bold_shapes
from lawsmith.search.moves.registry import Parent, Starts, move
from lawsmith.search.quantity import Quantity

MAX_LOGGED = 20  # Features in the argument of a logarithm.


def rewrite(starts: Starts, at_random: bool = False) -> Starts:
    """Register a move whose equations need their gauge fixed."""

    @wraps(starts)
    def normalised(parent: Parent) -> Iterator[Sum]:
        found = parent.shuffled(list(starts(parent))) if at_random else starts(parent)
        return (normalise(equation, parent.objective) for equation in found)

    return move("rewrites")(normalised)


@move("rewrites")
def logarithms(parent: Parent) -> Iterator[Sum]:
    """T becomes T·log(m). The scan cannot see this, as it is T's derivative by its exponents."""
    rows, planes = parent.objective, parent.planes
    usable = [j for j in rows.varying if not rows.has_zero[j]][:MAX_LOGGED]
    design = np.vstack([np.ones(rows.rows), rows.logs[usable]])
    residual = rows.residuals(planes[ARGUMENT, -1])
    for site in parent.sites if usable else ():
        column = planes[ADJOINT, site.parent] * planes[VALUE, site.number]
        if len(site.siblings) > 2 or not np.isfinite(column).all():
            continue
        level, *slopes = np.linalg.lstsq((design * column).T, residual + column)[0].tolist()
        scale = max(slopes, key=abs)
        if abs(level) < 10 * abs(scale):
            exponents = [ratio(round(2 * slope / scale), 2) for slope in slopes]
            pairs = zip(usable, exponents, strict=True)
            powers = tuple(power(j, w, False, rows.signed[j]) for j, w in pairs if w)
            log = Factor(LOG, (unit_monomial(powers, rows, float(np.exp(level / scale))),))
            yield site.becomes(product(site.term, Term(scale, (), (log,)), rows))


@rewrite
def unwrappings(parent: Parent) -> Iterator[Sum]:
    """Where f only ever sees a small u, as in tanh(u/1000)·1000, its first terms will do."""
    for site, k, (function, argument, exponent), number in parent.factors:
        distance = np.abs(parent.planes[ARGUMENT, number] - (function == LOG)).max()
        if function in (ID, ACOS) or distance > tuning.SMALL_ARGUMENT:
            continue
        series = (Term(-1.0), *argument) if function == LOG else argument
        if function == EXP:
            series = (Term(ONE), *scaled(argument, 1.0))
        elif function in (COS, COSH):
            square = Factor(ID, argument, ratio(2))
            series = (Term(ONE), Term(-0.5 if function == COS else 0.5, (), (square,)))
        yield site.becomes(with_factor(site.term, k, Factor(ID, series, exponent)))


@rewrite
def limits(parent: Parent) -> Iterator[Sum]:
    """What powers imitate: (1 + u/n)^n tends to exp u, and n·(u^(1/n) − 1) to log u."""
    for site, k, factor, number in parent.factors:
        inner = [
            s for s in parent.sites if s.parent == number and (s.term.powers or s.term.factors)
        ]
        values = parent.planes[VALUE, number]
        if factor.function == EXP or not inner or not (values * values[0] > 0).all():
            continue
        design = np.array([np.ones(len(values)), *(parent.planes[VALUE, s.number] for s in inner)])
        if np.isfinite(design).all() and np.isfinite(values).all():
            level, *slopes = np.linalg.lstsq(design.T, np.log(np.abs(values)))[0].tolist()
            terms = tuple(times(s.term, slope) for s, slope in zip(inner, slopes, strict=True))
            term = with_factor(site.term, k, Factor(EXP, terms))
            yield site.becomes(times(term, float(np.sign(values[0]) * np.exp(level))))
    for first, second in combinations(parent.sites, 2):
        if first.parent != second.parent or len(first.siblings) > 3 or second.term.factors:
            continue
        share = parent.planes[VALUE, second.number] / parent.planes[VALUE, first.number]
        if first.term.factors or not (np.isfinite(share).all() and (share * share[0] > 0).all()):
            continue
        # a + b = a·(1 + b/a), and b/a is nearly straight in its own logarithm.
        middle = quantile_of(share, 0.5)
        inverse = tuple(p._replace(exponent=-p.exponent) for p in first.term.powers)
        quotient = product(second.term, Term(1 / first.term.coefficient, inverse), parent.objective)
        level = float(np.exp(np.clip(1 + 1 / middle, -20, 20))) / middle
        logarithm = Term(middle, (), (Factor(LOG, (times(quotient, level),)),))
        rest = tuple(t for t in first.siblings if t is not first.term and t is not second.term)
        yield first.with_sum((*rest, product(first.term, logarithm, parent.objective)))


@rewrite
def freed_exponents(parent: Parent) -> Iterator[Sum]:
    """A factor, or the whole sum, gets an exponent of its own."""
    for site, k, (function, argument, exponent), number in parent.factors:
        if function == EXP or type(exponent) is not Exact:
            continue
        base, term = parent.planes[UNIT, number], site.term
        if function == ID and base.max() < 0:
            argument = tuple(t._replace(coefficient=-t.coefficient) for t in argument)
            term = times(term, (-1) ** round(exponent))
        elif base.min() <= 0:
            for step in (1, -1):
                whole = Factor(function, argument, ratio(round(exponent) + step))
                yield site.becomes(with_factor(term, k, whole))
            continue
        yield site.becomes(with_factor(term, k, Factor(function, argument, float(exponent))))
    for site in parent.sites:
        total = parent.planes[ARGUMENT, site.parent]
        if site.parent < 0 and site.position == 0 and len(site.siblings) > 1 and total.min() > 0:
            yield (Term(1.0, (), (Factor(ID, site.siblings, 1.0),)),)


@rewrite
def regroupings(parent: Parent) -> Iterator[Sum]:
    """Multiply out, take out a shared factor, or put a sum over one denominator."""
    for site, k, factor, _ in parent.factors:
        rest = with_factor(site.term, k)
        if factor.function == ID and factor.exponent == 1:
            yield site.becomes(
                *(product(rest, t, parent.objective) for t in scaled(factor.argument, 1.0))
            )
        others = [t for t in site.siblings if t is not site.term]
        if not others:
            continue
        inverse = factor._replace(exponent=-factor.exponent)
        shared = [_without(t, factor) for t in others]
        if None not in shared:
            inner = scaled((rest, *(t for t in shared if t is not None)), 1.0)
            yield site.with_sum((Term(1.0, (), (factor, Factor(ID, inner))),))
        elif factor.function == ID and inverse.exponent == 1 and len(others) <= 2:
            lifted = (product(t, u, parent.objective) for t in others for u in factor.argument)
            inner = scaled((rest, *lifted), 1.0)
            yield site.with_sum((Term(1.0, (), (factor, Factor(ID, inner))),))


def _without(term: Term, factor: Factor) -> Term | None:
    """The term less a factor of the same form, if it has one."""
    for k, own in enumerate(term.factors):
        if own.function == factor.function and form(own.argument) == form(factor.argument):
            return with_factor(term, k)
    return None


@partial(rewrite, at_random=True)
def swaps(parent: Parent) -> Iterator[Sum]:
    """Another function of the same argument, or of its inverse."""
    for site, k, _, number in parent.factors:
        inner = [
            s for s in parent.sites if s.parent == number and (s.term.powers or s.term.factors)
        ]
        values = sum(
            (parent.planes[VALUE, s.number] for s in inner), np.zeros(parent.objective.rows)
        )
        if not inner or not np.isfinite(values).all():
            continue
        varying = scaled(tuple(s.term for s in inner), 1.0)
        u = varying[0] if len(inner) == 1 else Term(1.0, (), (Factor(ID, varying),))
        bare = times(with_factor(site.term, k), quantile_of(parent.planes[VALUE, number], 0.5))
        shapes = bold_shapes(Quantity.of(u, values))
        if not u.factors and values.all():  # 1/(1 + 1/u) is a rise in u.
            inverse = Term(1 / u.coefficient, tuple(p._replace(exponent=-p[1]) for p in u.powers))
            shapes += bold_shapes(Quantity.of(inverse, 1 / values))
        for shape in shapes:
            yield site.becomes(bare._replace(factors=(*bare.factors, shape)))
            if (
                len(inner) > 1 and len(parent.sites) > 3
            ):  # A hard-won argument deserves a fresh start.
                yield (Term(1.0, parent.sites[0].term.powers, (shape,)),)
