"""The candidates of the score test: small monomials, and functions of simple arguments."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.constants import ONE, derived, ratio
from lawsmith.equation.structure import COS, EXP, ID, LOG, SIN, TAN, Factor, Power, Sum, Term
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.sample import Sample
from lawsmith.nested.editing import scaled, unit_monomial
from lawsmith.nested.groups import Group

Monomial = tuple[Power, ...]

# Sizes that keep a scan near the cost of the fits that follow it. Past them, a random choice.
MAX_FEATURES = 10
MAX_MONOMIALS = 900
MAX_COMPOUND_ARGUMENTS = 130
# Radians that a sine may turn through over the bulk of the data. A step of 1.5 leaves every
# frequency within reach of a fit from the nearest.
TURNS = np.arange(1.5, 60, 1.5)
COMPOUND_TURNS = np.array([1.5, 3, 4.5, 6, 8, 10.5, 13])
NATURAL_FREQUENCIES = (0.5, 1.0, 2.0, np.pi, 2 * np.pi)  # Of an angle, or of a count of cycles.
FREE_SCALE_COST = 4.0  # Nats, for a frequency or rate that has to be fitted.
E_FOLDS = np.array([-12, -5, -2, 2, 5.0])  # Over the bulk of the data; decay is the commoner.


class Atom(NamedTuple):
    """f(multiple · argument)^exponent."""

    function: int
    argument: Sum
    multiple: float
    exponent: float = ONE

    @property
    def is_natural(self) -> bool:
        return self.multiple in NATURAL_FREQUENCIES

    def factor(self, whole: bool) -> Factor:
        """With `whole`, a natural frequency stays fixed, and has no phase."""
        if self.function == ID:
            return Factor(ID, self.argument, self.exponent)
        if whole and self.is_natural and self.function != LOG:
            terms = [t._replace(coefficient=derived(t[0] * self.multiple)) for t in self.argument]
            return Factor(self.function, tuple(terms), self.exponent)
        phase = (Term(1e-3),) if self.function in (SIN, COS) else ()
        return Factor(self.function, scaled(self.argument, self.multiple) + phase, self.exponent)


class Columns:
    """Candidate columns [candidate, row], each with a largest size of 1."""

    def __init__(self, values: Matrix, costs: Sequence[float]) -> None:
        sizes = np.abs(values).max(axis=1, initial=0.0)
        usable = np.isfinite(sizes) & (sizes > 0)
        self.sizes = np.where(usable, sizes, 1.0)
        values /= self.sizes[:, None]
        self.values = values
        self.values[~usable] = 0
        self.values[np.abs(self.values) < 1e-15] = 0  # Subnormal products are very slow.
        self.squares = self.values**2
        self.costs = np.array(costs)

    def column(self, candidate: int) -> Vector:
        return self.values[candidate].astype(float) * self.sizes[candidate]

    def scores(self, bases: Matrix, residual: Vector, tangent: Matrix) -> tuple[Matrix, Matrix]:
        """[base, candidate]: the share of the squared error that base × candidate would remove,
        to first order, and its coefficient.

        `tangent` is an orthonormal basis of the present Jacobian, and `residual` a unit vector
        outside it. What lies in it could be had by refitting alone, so it earns nothing.
        """
        precision = self.values.dtype
        probes = bases[:, None, :] * np.vstack([residual, tangent])
        probes[np.abs(probes) < 1e-15] = 0
        flat = probes.reshape(-1, len(residual)).astype(precision) @ self.values.T
        products = flat.reshape(len(bases), len(tangent) + 1, -1)
        norms = np.maximum(bases**2, np.finfo(precision).eps).astype(precision) @ self.squares.T
        outside = norms - np.einsum("bkc,bkc->bc", products[:, 1:], products[:, 1:])
        outside = np.maximum(outside, 100 * np.finfo(precision).eps * norms) + 1e-35
        along = products[:, 0]
        return np.minimum(along**2 / outside, 1.0), along / outside / self.sizes


def focused(sample: Sample, in_use: Sequence[int], rng: np.random.Generator) -> Sample:
    """For a dictionary on a wide table: the features in use, and a random few of the others."""
    if len(sample.varying) <= MAX_FEATURES:
        return sample
    used = _at_most(MAX_FEATURES - 2, list(in_use), rng)
    others = _at_most(MAX_FEATURES - len(used), [j for j in sample.varying if j not in used], rng)
    return replace(sample, varying=tuple(sorted(used + others)))


class Dictionary:
    def __init__(
        self,
        sample: Sample,
        groups: Sequence[Group],
        functions: frozenset[int],
        rng: np.random.Generator,
    ) -> None:
        self.groups = [_monomial(enumerate(group)) for group in groups]
        multiples = [raised(group, k) for group in self.groups for k in (1, -1, 2, -2)]
        monomials = list(dict.fromkeys([(), *multiples, *_small_monomials(sample, rng)]))
        logarithmic = _logarithmic_terms(sample, rng) if LOG in functions else []
        self.terms = [unit_monomial(m, sample) for m in monomials] + logarithmic
        costs = [2.0 if m in multiples else _cost(m) for m in monomials] + [4.0] * len(logarithmic)
        columns = [monomial_values(m, sample) for m in monomials]
        columns += [predictions((term,), sample) * sample.scales[-1] for term in logarithmic]
        self.term_columns = Columns(np.array(columns), costs)

        self.atoms: list[Atom] = []
        rows, costs = [np.empty((0, sample.rows), np.float32)], []
        for argument, cost in _arguments(sample, self.groups, rng):
            atoms, values = atoms_of(argument, sample, functions, plain=cost <= 2)
            self.atoms += atoms
            rows.append(values)
            costs += [cost + (0.0 if atom.is_natural else FREE_SCALE_COST) for atom in atoms]
        self.atom_columns = Columns(np.vstack(rows), costs)


def monomial_values(monomial: Monomial, sample: Sample) -> Vector:
    """In the scaled inputs, so that it is near 1 at the centre of the data."""
    values = np.ones(sample.rows)
    for feature, exponent, _ in monomial:
        values = values * sample.x[feature] ** float(exponent)
    return values


def raised(monomial: Monomial, multiple: int) -> Monomial:
    return tuple(Power(p.feature, ratio(round(2 * multiple * p.exponent), 2)) for p in monomial)


def atoms_of(
    argument: Sum, sample: Sample, functions: frozenset[int], plain: bool
) -> tuple[list[Atom], Matrix]:
    """Functions of one argument, at the scales where they vary over the data, with their values.

    A `plain` argument gets a finer scan of frequencies, and the functions that have poles.
    """
    u = predictions(argument, sample) * sample.scales[-1]
    ordered = np.sort(u)
    spread = ordered[-1 - len(u) // 20] - ordered[len(u) // 20]
    if not (np.isfinite(u).all() and spread > 0):
        return [], np.empty((0, sample.rows), np.float32)
    natural = [w for w in NATURAL_FREQUENCIES if 0.3 < w * spread < 200]
    turns = TURNS[2 * len(u) > TURNS] if plain else COMPOUND_TURNS
    frequencies = np.array([*(turns / spread), *natural])
    angles = np.outer(frequencies, u).astype(np.float32)
    atoms, rows = [], []
    for function, wave in ((SIN, np.sin), (COS, np.cos)):
        if function in functions:
            atoms += [Atom(function, argument, w) for w in frequencies.tolist()]
            rows.append(wave(angles))
            if plain and natural:
                atoms += [Atom(function, argument, w, -ONE) for w in natural]
                rows.append(1 / wave(np.outer(natural, u)))
    if TAN in functions and plain and natural:
        for exponent in (ONE, -ONE):
            atoms += [Atom(TAN, argument, w, exponent) for w in natural]
            rows.append(np.tan(np.outer(natural, u)) ** int(exponent))
    if EXP in functions:
        atoms += [Atom(EXP, argument, rate) for rate in (E_FOLDS / spread).tolist()]
        rows.append(np.exp(np.outer(E_FOLDS / spread, u)))
    if LOG in functions and plain and ordered[0] > 0:
        atoms.append(Atom(LOG, argument, 1.0))
        rows.append(np.log(u)[None])
    if len(argument) > 1:
        for exponent in map(ratio, (1, 2, -1, -2)):
            atoms.append(Atom(ID, argument, 1.0, exponent))
            rows.append(u[None] ** float(exponent))
    return atoms, np.vstack([np.empty((0, len(u))), *rows], dtype=np.float32)


def _monomial(exponents: Iterable[tuple[int, float]]) -> Monomial:
    return tuple(Power(j, ratio(round(2 * w), 2)) for j, w in exponents if w)


def _cost(monomial: Monomial) -> float:
    return sum(1.0 + 0.5 * abs(abs(p.exponent) - 1) for p in monomial)


def _at_most(count: int, items: list, rng: np.random.Generator) -> list:
    return [items[k] for k in np.sort(rng.permutation(len(items))[: max(count, 0)])]


def _small_monomials(sample: Sample, rng: np.random.Generator) -> list[Monomial]:
    found = [
        _monomial([(j, w)]) for j in sample.varying for w in (1, -1, 2, -2, 3, -3, 4, 0.5, -0.5)
    ]
    for size, exponents in ((2, (1, -1, 2, -2)), (3, (1, -1)), (4, (1, -1)), (3, (1, -1, 2, -2))):
        choices = [
            (chosen, ws)
            for chosen in combinations(sample.varying, size)
            for ws in product(exponents, repeat=size)
        ]
        room = (MAX_MONOMIALS - len(found)) * 2 // 3
        found += [_monomial(zip(*choice, strict=True)) for choice in _at_most(room, choices, rng)]
    return found


def _logarithmic_terms(sample: Sample, rng: np.random.Generator) -> list[Term]:
    """Powers of log x, and z·log x and z·log(1 + x), which inside exp make z an exponent."""
    terms = []
    for j in _at_most(8, [j for j in sample.varying if not sample.signed[j]], rng):
        x = Term(ONE, (Power(j, ONE),))
        logs = [] if sample.has_zero[j] else [Factor(LOG, (x,))]
        terms += [
            Term(1.0, (), (log._replace(exponent=ratio(v)),)) for log in logs for v in (1, 2, 3)
        ]
        if abs(sample.log_scales[j]) < 4:  # Otherwise x is hardly a pure number.
            logs.append(Factor(LOG, (Term(ONE), x._replace(coefficient=1.0))))
        for i, w in product(_at_most(8, list(sample.varying), rng), (ONE, -ONE)):
            terms += [
                unit_monomial((Power(i, w),), sample)._replace(factors=(log,)) for log in logs
            ]
    return terms


def _arguments(
    sample: Sample, groups: list[Monomial], rng: np.random.Generator
) -> Iterator[tuple[Sum, float]]:
    """What functions are tried on, each with a cost in nats."""

    def term(*exponents: tuple[int, float], sign: float = ONE) -> Term:
        return Term(sign, _monomial(sorted(exponents)))

    singles = sample.varying
    yield from (((term((j, 1)),), 1.0) for j in singles)
    yield from (((Term(ONE, group),), 2.0) for group in groups[:3] if len(group) > 1)
    yield from (((Term(ONE, raised(group, -1)),), 2.0 + (len(group) == 1)) for group in groups[:3])

    pairs = list(combinations(sample.varying, 2))
    # Only quantities of a like size can be in the same units, and so be added.
    alike = [(i, j) for i, j in pairs if abs(sample.log_scales[i] - sample.log_scales[j]) < 3]
    near: list[Sum] = [(term((j, w)),) for j in singles for w in (2, -1)]
    near += [(term((i, a), (j, b)),) for i, j in pairs for a, b in ((1, 1), (1, -1), (-1, 1))]
    near += [(term((i, 1)), term((j, 1), sign=-1.0)) for i, j in alike]
    far: list[Sum] = [(term((j, w)),) for j in singles for w in (3, 0.5, -2)]
    far += [(term((i, 1)), term((j, 1), sign=1.0)) for i, j in alike]
    far += [
        (term(*zip(triple, ws, strict=True)),)
        for triple in combinations(sample.varying, 3)
        for ws in ((1, 1, 1), (1, 1, -1), (1, -1, 1), (-1, 1, 1))
    ]
    far += [
        (term((i, 1), (k, w)), term((j, 1), (k, w), sign=-1.0))
        for i, j in alike
        for k in singles
        for w in (1, -1)
        if k not in (i, j)
    ]
    near = _at_most(MAX_COMPOUND_ARGUMENTS * 3 // 4, near, rng)
    few = len(sample.varying) <= 2  # Then there is time for a fine scan of these too.
    yield from ((argument, 2.0 if few else 3.0) for argument in near)
    yield from ((a, 5.0) for a in _at_most(MAX_COMPOUND_ARGUMENTS - len(near), far, rng))
