"""What an equation could become next, the most promising first."""

from collections.abc import Iterator
from itertools import chain, repeat, zip_longest
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.equation.constants import ONE, ratio
from lawsmith.equation.structure import LOG, Factor, Sum, Term, power
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.kernels import ADJOINT, ARGUMENT, VALUE
from lawsmith.fitting.least_squares import Fit, linearise, tangent_basis
from lawsmith.fitting.sample import Sample
from lawsmith.nested.dictionary import Columns, Dictionary, Monomial, monomial_values, raised
from lawsmith.nested.editing import Site, release, sites, unit_monomial
from lawsmith.nested.rewrites import rewrites
from lawsmith.nested.shapes import bold_shapes, gentle_shapes, keeping_positive, one_plus, times
from lawsmith.nested.substitutions import substitutions

PICKS = 24  # Candidates of each kind that are kept from a scan.
PICKS_PER_BASE = 4
SAME_COLUMN = 0.97  # Candidates that correlate more than this would lead to the same fit.
# A candidate's score is the nats that it would gain on this many rows, less its cost.
SCORING_ROWS = 30
PLAIN_COST = 3.0  # At most: a pair of inputs, or a function of one at a natural frequency.
WORK_PER_SCAN = 1.5e-3
WORK_PER_SCAN_PRODUCT = 3e-11


class Base(NamedTuple):
    """Something that a candidate can multiply, to make a new term in the sum of `site`."""

    site: Site
    term: Term  # The site's own term, its monomial alone, or 1.
    size: float  # Of the derivative that the scan saw at unit size.


class Pick(NamedTuple):
    base: Base
    candidate: int
    slope: float  # The first-order estimate of its coefficient.


def moves(
    fit: Fit, dictionary: Dictionary, whole: bool, budget: Budget, rng: np.random.Generator
) -> Iterator[tuple[Sum, bool]]:
    """Starting points for fits, with the kinds of move interleaved, and whether each only adds."""
    sample, places = fit.sample, sites(fit.equation)
    work, _ = linearise(fit.equation, sample)
    monomials, atoms = _scan(fit, places, work, dictionary, whole, budget)
    leads = [(pick.base.site, dictionary.terms[pick.candidate].powers) for pick in monomials[:2]]
    tops = [site for site in places if site.parent < 0]
    grouped = [(site, group) for group in dictionary.groups[:2] for site in tops[:2]]
    kinds = [
        chain.from_iterable(_monomial_moves(pick, dictionary, whole, sample) for pick in monomials),
        chain.from_iterable(_atom_moves(pick, dictionary, whole, sample) for pick in atoms),
        _bold_moves(grouped[:1] + leads + grouped[1:], sample, rng),
        substitutions(places, dictionary.groups, sample, rng),
        chain(_logarithm_moves(places, work, sample), rewrites(places, work, sample, rng)),
    ]
    labelled = [zip(kind, repeat(k < 4)) for k, kind in enumerate(kinds)]
    turns = (labelled[k] for k in (0, 1, 3, 4, 0, 1, 3, 2, 3, 4))
    return (move for batch in zip_longest(*turns) for move in batch if move is not None)


def _scan(
    fit: Fit, places: list[Site], work: Matrix, dictionary: Dictionary, whole: bool, budget: Budget
) -> tuple[list[Pick], list[Pick]]:
    """The score test, for every candidate at every place where a term or factor could enter."""
    sample = fit.sample
    jacobian = linearise(fit.equation if whole else release(fit.equation, sample), sample)[1]
    if 2 * len(jacobian) > sample.rows:
        jacobian = linearise(fit.equation, sample)[1]
    tangent = tangent_basis(jacobian)
    residual = sample.weights * (sample.y - work[ARGUMENT, -1])
    residual -= (tangent @ residual) @ tangent
    norm = float(np.linalg.norm(residual))

    bases, columns = [], []
    for site in places:
        adjoint, powers = work[ADJOINT, site.parent], site.term.powers
        unit = sample.scales[-1] if site.parent < 0 else 1.0
        options = [(site.term, adjoint * work[VALUE, site.number])]
        if site.term.factors and powers:
            options.append(
                (unit_monomial(powers, sample, unit), adjoint * work[ARGUMENT, site.number])
            )
        if site.position == 0 and all(t.powers or t.factors for t in site.siblings):
            options.append((Term(unit), adjoint))
        for term, column in options:
            size = float(np.abs(column).max())
            if 0 < size < np.inf:
                bases.append(Base(site, term, size))
                columns.append(column / size)
    if not (bases and 0 < norm < np.inf):
        return [], []
    derivatives = np.array(columns)

    def picks(candidates: Columns) -> list[Pick]:
        if not len(candidates.costs):
            return []
        shares, slopes = candidates.scores(derivatives, residual / norm, tangent)
        products = shares.size * sample.rows * (len(tangent) + 2) * candidates.values.itemsize / 4
        budget.spent += WORK_PER_SCAN + WORK_PER_SCAN_PRODUCT * products
        scores = (
            -0.5 * SCORING_ROWS * np.log1p(1e-4 - shares)
            - (1.0 if whole else 0.25) * candidates.costs
        )

        def ranking(scores: Matrix) -> list[Pick]:
            ranked = []
            for b, base in enumerate(bases):
                best = np.argpartition(-scores[b], min(20, len(scores[b]) - 1))[:20]
                best = best[np.argsort(-scores[b, best])]
                distinct = _distinct(candidates.values[best] * derivatives[b], tangent)
                for rank, c in enumerate(best[distinct].tolist()):
                    pick = Pick(base, c, float(slopes[b, c]) * norm / base.size)
                    ranked.append((scores[b, c] * 0.75**rank if scores[b, c] > 0 else -rank, pick))
            ranked.sort(key=lambda entry: -entry[0])
            return [pick for _, pick in ranked[:PICKS]]

        if not whole:
            return ranking(scores)
        # Among thousands, some odd candidate always edges out the plain one that is right.
        plain = ranking(np.where(candidates.costs <= PLAIN_COST, scores + 3, -np.inf))
        both = chain.from_iterable(zip(plain, ranking(scores), strict=False))
        return list({(id(pick.base), pick.candidate): pick for pick in both}.values())

    return picks(dictionary.term_columns), picks(dictionary.atom_columns)


def _distinct(columns: Matrix, tangent: Matrix) -> list[int]:
    """The first few columns whose new parts do not repeat an earlier one's."""
    novel = columns - (columns @ tangent.T) @ tangent
    novel /= np.linalg.norm(novel, axis=1, keepdims=True) + 1e-300
    alike = (np.abs(novel @ novel.T) > SAME_COLUMN).tolist()
    kept: list[int] = []
    for k, row in enumerate(alike):
        if len(kept) < PICKS_PER_BASE and not any(row[other] for other in kept):
            kept.append(k)
    return kept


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
