"""Power-term blocks, and the score test that says which one to add.

A block is exp(w · log|x|), times sign(x_j) for each feature j that is `odd`.
"""

from collections.abc import Iterable
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Indices, Mask, Matrix, Vector
from lawsmith.equation.constants import ratio
from lawsmith.equation.structure import Term, power
from lawsmith.fitting.sample import Sample

MAX_PAIR_STEPS = 600  # Every pair up to 17 features; a random choice of them beyond.
MAX_SIGN_PATTERNS = 255  # Every pattern up to 8 signed features.
MAX_FREED_FEATURES = 12  # In wider tables a block learns only the exponents in use.
# In a step's column 0 counts as this, so that x² can still step down to x.
NEARLY_ZERO = 1e-12


class Block(NamedTuple):
    exponents: tuple[float, ...]
    odd: tuple[bool, ...]


def whole_block(exponents: Iterable[float], sample: Sample) -> Block:
    """The Laurent monomial with these whole exponents."""
    whole = tuple(float(w) + 0.0 for w in exponents)
    return Block(whole, tuple(s and w % 2 == 1 for w, s in zip(whole, sample.signed, strict=True)))


def first_block(sample: Sample) -> Block:
    """A regression of log|y| on log|x|; a feature is odd if its sign helps to explain y's."""
    exponents = np.zeros(len(sample.x))
    used = [j for j in sample.varying if (sample.x[j] != 0).mean() > 0.5]
    rows = (sample.y != 0) & (sample.x[used] != 0).all(axis=0)
    if rows.sum() > len(used) + 1:
        design = np.vstack([sample.logs[used][:, rows], np.ones(rows.sum())]).T
        exponents[used] = np.linalg.lstsq(design, np.log(np.abs(sample.y[rows])))[0][:-1]
    exponents[np.array(sample.has_zero) & (exponents < 0.1)] = 0.0
    exponents = np.clip(exponents, -30, 30)
    return Block(tuple(exponents.tolist()), whole_block(np.rint(exponents), sample).odd)


def block_of(term: Term, sample: Sample) -> Block:
    exponents, odd = [0.0] * len(sample.x), [False] * len(sample.x)
    for part in term.powers:
        exponents[part.feature] = float(part.exponent)
        odd[part.feature] = sample.signed[part.feature] and part.odd
    return Block(tuple(exponents), tuple(odd))


def rounded(block: Block, sample: Sample) -> Block:
    """The nearest Laurent monomial that has the block's signs and is defined on every row."""
    w, odd = np.array(block.exponents), np.array(block.odd)
    two_sided = np.logical_and((sample.x > 0).any(axis=1), sample.signed)
    w = np.where(two_sided, 2 * np.rint((w - odd) / 2) + odd, np.rint(w))
    return whole_block(np.where(sample.has_zero, np.maximum(w, 0), w), sample)


def fixed_term(block: Block) -> Term:
    """A Laurent monomial as a term, with only its coefficient free."""
    powers = [power(j, ratio(int(w)), False, False) for j, w in enumerate(block.exponents) if w]
    return Term(1.0, tuple(powers))


def free_term(block: Block, sample: Sample, in_use: Iterable[int] = ()) -> Term:
    """A block as a term whose exponents are learned."""
    learned = set(sample.varying if len(sample.varying) <= MAX_FREED_FEATURES else in_use)
    powers = []
    for j, (w, odd) in enumerate(zip(*block, strict=True)):
        # At x = 0, x^w jumps as w passes 0: such an exponent can only enter by a whole step.
        if w or odd or (j in learned and not sample.has_zero[j]):
            powers.append(power(j, w, odd, sample.signed[j]))
    return Term(1.0, tuple(powers))


def block_columns(exponents: Matrix, odd: Mask, sample: Sample) -> Matrix:
    """[block, row]."""
    columns = np.exp(exponents @ np.where(sample.x == 0, np.log(NEARLY_ZERO), sample.logs))
    if odd.any():
        columns *= 1 - 2 * ((odd.astype(float) @ (sample.x < 0)).astype(int) & 1)
    return columns


class Neighbourhood:
    """The blocks that lie one short step from a given block, scored all at once."""

    def __init__(self, sample: Sample, rng: np.random.Generator, whole: bool) -> None:
        """With `whole`, steps keep a Laurent monomial one; without, signs also change alone."""
        self.sample = sample
        self.steps = _whole_steps(sample, rng)
        self.flips = (self.steps % 2 == 1) & sample.signed
        if not whole:
            patterns = _sign_patterns(sample, rng)
            self.steps = np.vstack([self.steps, np.zeros(patterns.shape)])
            self.flips = np.vstack([self.flips, patterns])
        self._columns = block_columns(self.steps, self.flips, sample)
        self._squares = self._columns**2

    def block(self, seed: Block, step: int | np.integer) -> Block:
        exponents, odd = seed.exponents + self.steps[step], seed.odd ^ self.flips[step]
        return Block(tuple(exponents.tolist()), tuple(odd.tolist()))

    def project(
        self, seed: Block, residual: Vector, tangent: Matrix
    ) -> tuple[Vector, Vector, Matrix]:
        """For each neighbour's column: its product with the residual, the squared norm of its
        part outside the orthonormal `tangent`, and its coordinates inside.

        What lies inside could be had by refitting alone. So adding the column lowers the squared
        error, to first order, by the first result squared over the second.
        """
        column = block_columns(np.array([seed.exponents]), np.array([seed.odd]), self.sample)[0]
        column *= self.sample.weights
        products = self._columns @ (np.vstack([residual, tangent]) * column).T
        inside = products[:, 1:]
        norms = self._squares @ column**2
        outside = norms - np.einsum("ij,ij->i", inside, inside)
        usable = np.isfinite(products).all(axis=1) & np.isfinite(norms) & (norms > 0)
        if any(self.sample.has_zero):
            usable &= ~((seed.exponents + self.steps < 0) & self.sample.has_zero).any(axis=1)
        products[~usable] = 0.0
        return products[:, 0], np.where(usable, np.maximum(outside, 1e-13 * norms), 1.0), inside


def _whole_steps(sample: Sample, rng: np.random.Generator) -> Matrix:
    unit = np.eye(len(sample.x))
    singles = [size * unit[j] for j in sample.varying for size in (1, -1, 2, -2, 3, -3)]
    pairs = list(combinations(sample.varying, 2))
    chosen: Indices = rng.permutation(len(pairs))[: MAX_PAIR_STEPS // 4]
    doubles = [
        a * unit[pairs[k][0]] + b * unit[pairs[k][1]]
        for k in np.sort(chosen)
        for a, b in product((1, -1), repeat=2)
    ]
    return np.array([np.zeros(len(unit)), *singles, *doubles])


def _sign_patterns(sample: Sample, rng: np.random.Generator) -> Mask:
    """Blocks of different signs are uncorrelated, so no chain of short steps leads between them."""
    signed = [j for j in sample.varying if sample.signed[j]]
    if 2 ** len(signed) <= MAX_SIGN_PATTERNS + 1:
        choices = np.array(list(product((False, True), repeat=len(signed))), dtype=bool)[1:]
    else:
        choices = rng.random((MAX_SIGN_PATTERNS, len(signed))) < 3 / len(signed)
    patterns = np.zeros((len(choices), len(sample.x)), dtype=bool)
    patterns[:, signed] = choices
    return patterns
