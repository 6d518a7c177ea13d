"""What an equation could become next, the most promising first."""

from collections.abc import Iterator
from itertools import chain, repeat, zip_longest

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.equation.constants import ONE, ratio
from lawsmith.equation.structure import LOG, Factor, Sum, Term, power
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.kernels import ADJOINT, ARGUMENT, VALUE
from lawsmith.fitting.least_squares import Fit, linearise
from lawsmith.fitting.sample import Sample
from lawsmith.nested.dictionary import Dictionary, Monomial, monomial_values, raised
from lawsmith.nested.editing import Site, sites, unit_monomial
from lawsmith.nested.rewrites import rewrites
from lawsmith.nested.scan import Base, Pick, scan
from lawsmith.nested.shapes import bold_shapes, gentle_shapes, keeping_positive, one_plus, times
from lawsmith.nested.substitutions import substitutions


def moves(
    fit: Fit, dictionary: Dictionary, whole: bool, budget: Budget, rng: np.random.Generator
) -> Iterator[tuple[Sum, bool]]:
    """Starting points for fits, with the kinds of move interleaved, and whether each only adds."""
    sample, places = fit.sample, sites(fit.equation)
    work, _ = linearise(fit.equation, sample)
    monomials, atoms = scan(fit, places, work, dictionary, whole, budget)
    leads = [(pick.base.site, dictionary.terms[pick.candidate].powers) for pick in monomials[:2]]
    tops = [site for site in places if site.parent < 0]
    grouped = [(site, group) for group in dictionary.groups[:2] for site in tops[:2]]

    def adding(kind: Iterator[Sum]) -> Iterator[tuple[Sum, bool]]:
        return zip(kind, repeat(True))

    terms = adding(
        m for pick in monomials for m in _monomial_moves(pick, dictionary, whole, sample)
    )
    functions = adding(m for pick in atoms for m in _atom_moves(pick, dictionary, whole, sample))
    bold = adding(_bold_moves(grouped[:1] + leads + grouped[1:], sample, rng))
    bent = adding(substitutions(places, dictionary.groups, sample, rng))
    logarithms = _logarithm_moves(places, work, sample)
    rewritten = zip(chain(logarithms, rewrites(places, work, sample, rng)), repeat(False))
    turns = (terms, functions, bent, rewritten, terms, functions, bent, bold, bent, rewritten)
    return (move for batch in zip_longest(*turns) for move in batch if move is not None)


def _added(base: Base, term: Term, sample: Sample) -> Sum:
    new = product(base.term, term, sample)
    return base.site.becomes(base.site.term, new._replace(coefficient=float(new.coefficient)))


def _monomial_moves(
    pick: Pick, dictionary: Dictionary, whole: bool, sample: Sample
) -> Iterator[Sum]:
    base, u = pick.base, dictionary.terms[pick.candidate]
    values, monomial = dictionary.term_columns.column(pick.candidate), bool(u.powers or u.factors)
    own = base.term is base.site.term
    slope = pick.slope or 1e-3
    if own and base.term.factors and monomial:
        yield base.site.times(one_plus(u, slope, ONE))
    else:
        # Under a root or a logarithm, a full step could leave the domain.
        step = keeping_positive(slope, values) if own and base.site.parent >= 0 else slope
        yield _added(base, times(u, step), sample)
    if own and monomial:
        if whole:
            yield base.site.becomes(product(base.term, u, sample))
        yield from (base.site.times(shape) for shape in gentle_shapes(u, values, slope))
        # x^w becomes (x + c·m)^w.
        for exponent in {p.exponent for p in base.term.powers if abs(p.exponent) >= 2}:
            yield base.site.times(one_plus(u, keeping_positive(slope / exponent, values), exponent))


def _atom_moves(pick: Pick, dictionary: Dictionary, whole: bool, sample: Sample) -> Iterator[Sum]:
    base, factor = pick.base, dictionary.atoms[pick.candidate].factor(whole)
    atom, values = Term(1.0, (), (factor,)), dictionary.atom_columns.column(pick.candidate)
    slope = pick.slope or 1e-3
    if base.term is not base.site.term:
        yield _added(base, times(atom, slope), sample)
        return
    mean = float(values.mean())
    size = 1 / mean if abs(mean) > 0.5 * values.std() else slope
    yield base.site.becomes(product(base.term, times(atom, size), sample))
    if base.term.factors or base.site.parent < 0:
        yield base.site.times(one_plus(atom, slope, ONE))
    else:
        yield _added(base, times(atom, keeping_positive(slope, values)), sample)
    yield base.site.times(one_plus(atom, keeping_positive(-slope, values), -1.0))


def _bold_moves(
    leads: list[tuple[Site, Monomial]], sample: Sample, rng: np.random.Generator
) -> Iterator[Sum]:
    """Functions of the likeliest arguments. These change a term too much for a first-order test."""
    for site, monomial in dict.fromkeys(leads):
        options = []
        for argument in (monomial, raised(monomial, -1)) if monomial else ():
            values = monomial_values(argument, sample)
            if np.isfinite(values).all():
                options += bold_shapes(unit_monomial(argument, sample), values)
        yield from (
            normalise(site.times(options[k]), sample) for k in rng.permutation(len(options))
        )


def _logarithm_moves(places: list[Site], work: Matrix, sample: Sample) -> Iterator[Sum]:
    """T becomes T·log(m). The scan cannot see this, as it is T's derivative by its exponents."""
    usable = [j for j in sample.varying if not sample.has_zero[j]][:20]
    design = np.vstack([np.ones(sample.rows), sample.logs[usable]])
    residual = sample.weights * (sample.y - work[ARGUMENT, -1])
    for site in places if usable else ():
        column = work[ADJOINT, site.parent] * work[VALUE, site.number]
        if len(site.siblings) > 2 or not np.isfinite(column).all():
            continue
        level, *slopes = np.linalg.lstsq((design * column).T, residual + column)[0].tolist()
        scale = max(slopes, key=abs)
        if abs(level) < 10 * abs(scale):
            exponents = [ratio(round(2 * slope / scale), 2) for slope in slopes]
            pairs = zip(usable, exponents, strict=True)
            powers = tuple(power(j, w, False, sample.signed[j]) for j, w in pairs if w)
            log = Factor(LOG, (unit_monomial(powers, sample, float(np.exp(level / scale))),))
            yield site.becomes(product(site.term, Term(scale, (), (log,)), sample))
