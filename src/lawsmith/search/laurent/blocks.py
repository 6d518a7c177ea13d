"""Power-term blocks, and the score test that says which one to add.

A block is exp(w · log|x|), times sign(x_j) for each feature j that is `odd`.
"""

from collections.abc import Iterable
from itertools import combinations, product

import numpy as np

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.expression.constants import ratio
from lawsmith.expression.structure import Power, Sum, Term, power
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning

# In a step's column 0 counts as this, so that x² can still step down to x.
NEARLY_ZERO = 1e-12


def oddness(exponents: Matrix, objective: Objective) -> Mask:
    """That of the nearest whole exponents."""
    return (np.rint(exponents) % 2 == 1) & objective.signed


def rounded_blocks(equation: Sum, objective: Objective) -> Matrix:
    """[term, feature]: the nearest Laurent monomials that have the terms' signs."""
    exponents, odd = np.zeros((2, len(equation), len(objective.x)))
    for k, term in enumerate(equation):
        for part in term.powers:
            exponents[k, part.feature], odd[k, part.feature] = part.exponent, part.odd
    if any(objective.signed):
        two_sided = np.logical_and((objective.x > 0).any(axis=1), objective.signed)
        exponents = np.where(two_sided, 2 * np.rint((exponents - odd) / 2) + odd, exponents)
    return defined(np.rint(exponents), objective)


def defined(exponents: Matrix, objective: Objective) -> Matrix:
    """Without negative powers of a column that has zeros."""
    return np.where(objective.has_zero, np.maximum(exponents, 0), exponents) + 0.0


def fixed_term(exponents: Vector) -> Term:
    """A Laurent monomial as a term, with only its coefficient free."""
    return Term(
        1.0, tuple([Power(j, ratio(int(w))) for j, w in enumerate(exponents.tolist()) if w])
    )


def free_term(exponents: Vector, odd: Mask, objective: Objective, in_use: Iterable[int]) -> Term:
    """A block as a term whose exponents are learned."""
    wide = len(objective.varying) > tuning.MAX_FREED_FEATURES
    learned, powers = set(in_use if wide else objective.varying), []
    for j, (w, is_odd) in enumerate(zip(exponents.tolist(), odd.tolist(), strict=True)):
        # At x = 0, x^w jumps as w passes 0: such an exponent can only enter by a whole step.
        if w or is_odd or (j in learned and not objective.has_zero[j]):
            powers.append(power(j, w, is_odd, objective.signed[j]))
    return Term(1.0, tuple(powers))


def block_columns(
    exponents: Matrix, objective: Objective, odd: Mask | None = None, as_step: bool = False
) -> Matrix:
    """[block, row]."""
    logs = objective.logs
    if as_step and any(objective.has_zero):
        logs = np.where(objective.x == 0, np.log(NEARLY_ZERO), logs)
    columns = np.exp(exponents @ logs)
    if any(objective.signed):
        odd = oddness(exponents, objective) if odd is None else odd
        columns *= 1 - 2 * ((odd.astype(float) @ (objective.x < 0)).astype(int) & 1)
    return columns


class Neighbourhood:
    """The blocks that lie one short step from given blocks, scored all at once."""

    def __init__(self, objective: Objective, rng: np.random.Generator, whole: bool) -> None:
        """With `whole`, steps keep a Laurent monomial one; without, signs also change alone."""
        self.objective = objective
        self.steps = _whole_steps(objective, rng)
        self.flips = oddness(self.steps, objective)
        if not whole and any(objective.signed):
            patterns = _sign_patterns(objective, rng)
            self.steps = np.vstack([self.steps, np.zeros(patterns.shape)])
            self.flips = np.vstack([self.flips, patterns])
        self._columns = block_columns(self.steps, objective, self.flips, True).T
        self._squares = self._columns**2

    def project(
        self, seeds: Matrix, odd: Mask | None, residual: Vector, tangent: Matrix
    ) -> tuple[Matrix, Matrix, Matrix]:
        """For each [seed, step]: the column's product with the residual, and the squared norm of
        its part outside the orthonormal `tangent`. Then its coordinates [seed, tangent, step].

        What lies inside could be had by refitting alone. So adding the column lowers the squared
        error, to first order, by the first result squared over the second.
        """
        rows = self.objective
        columns = block_columns(seeds, rows, odd, True) * rows.weights
        probes = columns[:, None] * np.concatenate([residual[None], tangent])
        products = (probes.reshape(-1, rows.rows) @ self._columns).reshape(
            len(seeds), len(tangent) + 1, -1
        )
        inside, norms = products[:, 1:], columns**2 @ self._squares
        outside = np.maximum(norms - np.einsum("stc,stc->sc", inside, inside), 1e-13 * norms)
        usable = (outside > 0) & (outside < np.inf)
        if any(rows.has_zero):
            zero = np.array(rows.has_zero)
            usable &= (seeds[:, None, zero] + self.steps[:, zero] >= 0).all(axis=2)
        if not usable.all():
            products, outside = np.where(usable[:, None], products, 0), np.where(usable, outside, 1)
        return products[:, 0], outside, products[:, 1:]


def _whole_steps(objective: Objective, rng: np.random.Generator) -> Matrix:
    unit = np.eye(len(objective.x))[list(objective.varying)]
    pairs = np.array(list(combinations(range(len(unit)), 2)), int).reshape(-1, 2)
    first, second = unit[pairs[np.sort(rng.permutation(len(pairs))[: tuning.MAX_PAIRS])].T]
    forward = np.vstack([unit, 2 * unit, 3 * unit, first + second, first - second])
    return np.vstack([np.zeros(len(objective.x)), forward, -forward])


def _sign_patterns(objective: Objective, rng: np.random.Generator) -> Mask:
    """Blocks of different signs are uncorrelated, so no chain of short steps leads between them."""
    signed = [j for j in objective.varying if objective.signed[j]]
    if 2 ** len(signed) <= tuning.MAX_SIGN_PATTERNS + 1:
        choices = np.array(list(product((False, True), repeat=len(signed))), dtype=bool)[1:]
    else:
        choices = rng.random((tuning.MAX_SIGN_PATTERNS, len(signed))) < 3 / len(signed)
    patterns = np.zeros((len(choices), len(objective.x)), dtype=bool)
    patterns[:, signed] = choices
    return patterns
