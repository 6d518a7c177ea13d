"""The score test: what each candidate would gain, at each place where it could enter."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.structure import Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.kernels import ADJOINT, ARGUMENT, VALUE
from lawsmith.fitting.least_squares import Fit, linearise, tangent_basis
from lawsmith.fitting.sample import Sample
from lawsmith.nested.dictionary import Columns, Dictionary
from lawsmith.nested.editing import Site, release, unit_monomial

PICKS = 24  # Candidates of each kind that are kept from a scan.
# Of each base's shortlist a few are kept, the later ones at a discount, so that no base takes all.
SHORTLIST, PICKS_PER_BASE, RUNNER_UP_SHARE = 20, 4, 0.75
SAME_COLUMN = 0.97  # Candidates that correlate more than this would lead to the same fit.
# A candidate's score is the nats that it would gain on this many rows, less its cost.
SCORING_ROWS = 30
FREED_COST_SHARE = 0.25  # A start matters less when its exponents are about to be learned.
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


def scan(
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

    bases, columns = _bases(places, work, sample)
    if not (bases and 0 < norm < np.inf):
        return [], []
    derivatives = np.array(columns)

    def picks(candidates: Columns) -> list[Pick]:
        if not len(candidates.costs):
            return []
        shares, slopes = candidates.scores(derivatives, residual / norm, tangent)
        products = shares.size * sample.rows * (len(tangent) + 2) * candidates.values.itemsize / 4
        budget.spent += WORK_PER_SCAN + WORK_PER_SCAN_PRODUCT * products
        gains = -0.5 * SCORING_ROWS * np.log1p(1e-4 - shares)
        scores = gains - (1.0 if whole else FREED_COST_SHARE) * candidates.costs

        def ranking(scores: Matrix) -> list[Pick]:
            chosen = _ranked(scores, candidates.values, derivatives, tangent)
            return [
                Pick(bases[b], c, float(slopes[b, c]) * norm / bases[b].size) for b, c in chosen
            ]

        if not whole:
            return ranking(scores)
        # Among thousands, some odd candidate always edges out the plain one that is right.
        plain = ranking(np.where(candidates.costs <= PLAIN_COST, scores + PLAIN_COST, -np.inf))
        both = chain.from_iterable(zip(plain, ranking(scores), strict=False))
        return list({(id(pick.base), pick.candidate): pick for pick in both}.values())

    return picks(dictionary.term_columns), picks(dictionary.atom_columns)


def _bases(places: list[Site], work: Matrix, sample: Sample) -> tuple[list[Base], list[Vector]]:
    """What candidates can multiply, each with the derivative of the equation by it."""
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
    return bases, columns


def _ranked(
    scores: Matrix, candidates: Matrix, derivatives: Matrix, tangent: Matrix
) -> list[tuple[int, int]]:
    """The best (base, candidate) pairs, spread over the bases."""
    ranked = []
    for b, own in enumerate(scores):
        best = np.argpartition(-own, min(SHORTLIST, len(own) - 1))[:SHORTLIST]
        best = best[np.argsort(-own[best])]
        distinct = _distinct(candidates[best] * derivatives[b], tangent)
        for rank, c in enumerate(best[distinct].tolist()):
            ranked.append((own[c] * RUNNER_UP_SHARE**rank if own[c] > 0 else -rank, b, c))
    ranked.sort(key=lambda entry: -entry[0])
    return [(b, c) for _, b, c in ranked[:PICKS]]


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
