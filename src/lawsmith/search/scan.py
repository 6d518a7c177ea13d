"""The score test: what each candidate would gain, at each place where it could enter."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.program import Program
from lawsmith.expression.structure import Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit, tangent_basis
from lawsmith.fitting.objective import ADJOINT, ARGUMENT, VALUE, Objective
from lawsmith.search import tuning
from lawsmith.search.dictionary import Columns
from lawsmith.search.editing import Site, freed, unit_monomial


class Pick(NamedTuple):
    """A candidate, times a base, as a new term in the sum of `site`."""

    site: Site
    base: Term  # The site's own term, its monomial alone, or 1.
    candidate: int
    slope: float  # The first-order estimate of its coefficient.


def residual_and_tangent(
    program: Program, rows: Objective, values: Vector | None = None
) -> tuple[Vector, Matrix]:
    """An orthonormal basis of what refitting alone could do, and the residual that lies outside."""
    own, jacobian = rows.slopes(program, 0, rows.rows)
    residual, tangent = rows.residuals(own if values is None else values), tangent_basis(jacobian)
    return residual - (tangent @ residual) @ tangent, tangent


def projected_gains(
    bases: Matrix, residual: Vector, tangent: Matrix, candidates: Columns, budget: Budget
) -> tuple[Matrix, Matrix]:
    """For each [base, candidate]: the share of a unit residual that their product explains, and
    its coefficient.
    """
    kind = candidates.values.dtype
    eps, probes = np.finfo(kind).eps, bases[:, None] * np.concatenate([residual[None], tangent])
    probes = (probes * (np.abs(probes) > 1e-15)).astype(kind).reshape(-1, bases.shape[1])
    products = (probes @ candidates.values.T).reshape(len(bases), len(tangent) + 1, -1)
    norms = np.maximum(bases**2, eps).astype(kind) @ candidates.squares.T
    along, inside = products[:, 0], products[:, 1:]
    outside = np.maximum(norms - np.einsum("bkc,bkc->bc", inside, inside), 100 * eps * norms)
    slopes = along / (outside + 1e-35)
    work = (len(probes) + len(bases)) * candidates.values.nbytes / 4
    budget.spent += tuning.WORK_PER_SCAN + tuning.WORK_PER_SCAN_PRODUCT * work
    return along * slopes, slopes


class Scan:
    def __init__(self, fit: Fit, sites: list[Site], planes: Matrix, whole: bool) -> None:
        """Unless `whole`, exponents will be learned, so what they could do earns nothing."""
        rows, self._whole = fit.objective, whole
        program = fit.program if whole else freed(fit.program, rows)
        self._residual, self._tangent = residual_and_tangent(program, rows, planes[ARGUMENT, -1])
        options = []
        for site in sites:
            adjoint, powers = planes[ADJOINT, site.parent], site.term.powers
            unit = float(rows.scales[-1]) if site.parent < 0 else 1.0
            options.append((site, site.term, adjoint * planes[VALUE, site.number]))
            if site.term.factors and powers:
                bare = unit_monomial(powers, rows, unit)
                options.append((site, bare, adjoint * planes[ARGUMENT, site.number]))
            if site.position == 0 and all(t.powers or t.factors for t in site.siblings):
                options.append((site, Term(unit), adjoint))
        columns = np.array([column for *_, column in options])
        sizes = np.abs(columns).max(axis=1)
        usable = np.flatnonzero((sizes > 0) & (sizes < np.inf))
        self._bases, self._sizes = [options[k][:2] for k in usable], sizes[usable]
        self._derivatives = columns[usable] / self._sizes[:, None]  # Of the equation by each base.

    def picks(self, candidates: Columns, budget: Budget) -> list[Pick]:
        norm = float(np.linalg.norm(self._residual))
        if not (self._bases and len(candidates.costs) and 0 < norm < np.inf):
            return []
        shares, slopes = projected_gains(
            self._derivatives, self._residual / norm, self._tangent, candidates, budget
        )
        gains = -0.5 * tuning.SCORING_ROWS * np.log(np.maximum(1 - shares, 0) + 1e-4)
        scores = gains - (1.0 if self._whole else tuning.FREED_COST_SHARE) * candidates.costs
        chosen = self._ranked(scores, candidates.values)
        if self._whole:  # Among thousands, some odd candidate always edges out the plain one.
            is_plain = candidates.costs <= tuning.PLAIN_COST
            plain = self._ranked(
                np.where(is_plain, scores + tuning.PLAIN_COST, -1e9), candidates.values
            )
            chosen = list(dict.fromkeys(chain.from_iterable(zip(plain, chosen, strict=False))))
        unit = norm / self._sizes
        return [
            Pick(*self._bases[b], c, float(slopes[b, c] / candidates.sizes[c] * unit[b]) or 1e-3)
            for b, c in chosen
        ]

    def _ranked(self, scores: Matrix, candidates: Matrix) -> list[tuple[int, int]]:
        """The best (base, candidate) pairs, spread over the bases, without near repeats."""
        bases, count = np.arange(len(scores))[:, None], min(tuning.SHORTLIST, scores.shape[1])
        best = np.argpartition(scores, -count)[:, -count:]
        best = best[bases, np.argsort(-scores[bases, best], kind="stable")]
        columns = candidates[best] * self._derivatives[:, None]
        novel = columns - (columns @ self._tangent.T) @ self._tangent
        overlaps = (novel @ novel.transpose(0, 2, 1)) ** 2
        own = np.sqrt(overlaps.diagonal(0, 1, 2))
        alike = (overlaps > tuning.SAME_COLUMN**2 * own[:, None] * own[:, :, None]) @ (
            1 << np.arange(count)
        )
        ranked = []
        shortlists = zip(best.tolist(), scores[bases, best].tolist(), alike.tolist(), strict=True)
        for b, shortlist in enumerate(shortlists):
            rank = taken = 0
            for k, (c, score, similar) in enumerate(zip(*shortlist, strict=True)):
                if rank < tuning.PICKS_PER_BASE and not similar & taken:
                    ranked.append(
                        (-score * tuning.RUNNER_UP_SHARE**rank if score > 0 else rank, b, c)
                    )
                    rank, taken = rank + 1, taken | 1 << k
        return [(b, c) for _, b, c in sorted(ranked)[: tuning.PICKS]]
