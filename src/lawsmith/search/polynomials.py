"""Shorter ways to write a long sum: as a product of sums, or a quotient as terms and a remainder.

Each factor of a term counts as one more variable, so the sums need not be true polynomials.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ONE, ZERO, Exact, derived, ratio
from lawsmith.expression.structure import (
    COSH,
    EXP,
    ID,
    PLAIN,
    SINH,
    Factor,
    Power,
    Sum,
    Term,
    term_form,
    times,
)
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.objective import Objective
from lawsmith.search.editing import sites, with_factor

MISS = 1e-6  # Of a sum's terms: what a common root may leave.
SAME_ROOT = 2e-3  # Rounding splits a fourfold root by about this much.
HIGHEST_MULTIPLE, MOST_TERMS = 4, 80


class Polynomial(NamedTuple):
    variables: list[int | Factor]
    exponents: Matrix  # [term, variable]
    coefficients: Vector

    def term(self, exponents: Vector, coefficient: float) -> Term:
        pairs = [(v, derived(w)) for v, w in zip(self.variables, exponents, strict=True) if w]
        powers = sorted(Power(v, w) for v, w in pairs if not isinstance(v, Factor))
        factors = (v._replace(exponent=w) for v, w in pairs if isinstance(v, Factor))
        return Term(coefficient, tuple(powers), tuple(factors))

    def as_sum(self) -> Sum:
        return tuple(map(self.term, self.exponents, self.coefficients.tolist()))


def contractions(equation: Sum, rows: Objective) -> Iterator[Sum]:
    """With every sum factored; with each quotient divided out; and with cosh for two exponentials.

    They are starts for a fit."""
    for version in (equation, *_divisions(equation, rows), *_hyperbolic(equation)):
        if (shorter := _factored(version, rows)) != equation:
            yield normalise(shorter, rows)


def _polynomial(total: Sum) -> Polynomial | None:
    each: list[dict] = [
        {j: w if sign == PLAIN else 0.0 for j, w, sign in term.powers}
        | {f._replace(exponent=ONE): f.exponent for f in term.factors}
        for term in total
    ]
    if len(total) > MOST_TERMS or any(type(w) is not Exact for own in each for w in own.values()):
        return None
    variables = list(dict.fromkeys(v for own in each for v in own))
    exponents = np.array([[own.get(v, ZERO) for v in variables] for own in each])
    return Polynomial(variables, exponents, np.array([term.coefficient for term in total]))


def _factored(total: Sum, rows: Objective) -> Sum:
    total = tuple(
        term._replace(factors=tuple(Factor(f, _factored(u, rows), v) for f, u, v in term.factors))
        for term in total
    )
    if len(total) < 3 or not (rest := _polynomial(total)) or not rest.variables:
        return total
    found: list[list] = []  # Each binomial's step and root, and how often it divides.
    while len(rest.exponents) > 1 and (division := _binomial(rest)):
        step, root, rest = division
        for known in found:
            if (known[0] == step).all() and abs(known[1] / root - 1) < SAME_ROOT:
                known[2] += 1
                break
        else:
            found.append([step, root, 1])
    factors = [
        Factor(ID, (rest.term(step, ONE), Term(-root)), ratio(count)) for step, root, count in found
    ]
    return (Term(1.0, (), (*factors, Factor(ID, rest.as_sum()))),) if found else total


def _binomial(whole: Polynomial) -> tuple[Vector, float, Polynomial] | None:
    """A factor x^step − root, and what is left.

    The terms fall into chains along the step: polynomials in x^step, which all share the root.
    """
    gaps = whole.exponents[1:] - whole.exponents[0]
    steps = {
        tuple(step * np.sign(step[np.flatnonzero(step)[0]]) + 0.0)
        for gap in gaps[gaps.any(axis=1)]
        for k in range(1, HIGHEST_MULTIPLE + 1)
        if not ((step := gap / k) % 1).any() or k == 1
    }
    # A long step first: x² − y² is shorter than its own factors.
    for step in map(np.array, sorted(steps, key=lambda step: (-np.abs(step).sum(), step))):
        axis, chains = np.abs(step).argmax(), defaultdict[tuple, dict](dict)
        places = np.floor(whole.exponents[:, axis] / step[axis] + 1e-9).astype(int)
        for own, place, value in zip(whole.exponents, places, whole.coefficients, strict=True):
            chains[tuple(np.round(own - place * step, 9) + 0.0)][place] = value
        if any(len(chain) < 2 for chain in chains.values()):
            continue
        lines = [
            np.array([chain.get(k, 0.0) for k in range(max(chain), min(chain) - 1, -1)])
            for chain in chains.values()
        ]
        if (root := _common_root(lines)) is None:
            continue
        terms = [
            (np.array(base) + (max(chain) - 1 - k) * step, value)
            for (base, chain), line in zip(chains.items(), lines, strict=True)
            for k, value in enumerate(_deflated(line, root))
            if value
        ]
        exponents, coefficients = map(np.array, zip(*terms, strict=True))
        return step, root, Polynomial(whole.variables, exponents, coefficients)
    return None


def _common_root(lines: list[Vector]) -> float | None:
    shortest = min(lines, key=len)
    if not np.isfinite(shortest / shortest[0]).all():
        return None
    roots = np.roots(shortest)
    centres = [float(roots[np.abs(roots - r) <= SAME_ROOT * abs(r)].mean().real) for r in roots]
    # A lone chain has a root wherever it changes sign. Only a repeated one makes it shorter.
    tests = lines if lines[1:] else [shortest, np.polyder(shortest)]

    def left(root: float) -> float:
        return max(
            float(abs(np.polyval(t, root)) / np.polyval(np.abs(t), abs(root))) for t in tests
        )

    best = min(filter(None, centres), key=left, default=None)
    return best if best and left(best) < MISS else None


def _deflated(line: Vector, root: float) -> list[float]:
    quotient = [float(line[0])]
    for value in line[1:-1].tolist():
        total = value + root * quotient[-1]
        quotient.append(total * (abs(total) > MISS * abs(value)))
    return quotient


def _divisions(equation: Sum, rows: Objective) -> Iterator[Sum]:
    """P/Q as A + R/Q, where taking multiples of Q from P cancels more terms than it brings."""
    for site in sites(equation):
        match sorted(site.term.factors, key=lambda factor: factor.exponent):
            case [Factor(0, below, -1) as divisor, Factor(0, above, 1)]:
                if not (both := _polynomial((*above, *below))):
                    continue
            case _:
                continue
        count, whole = len(above), []
        left = dict(zip(map(tuple, both.exponents[:count]), both.coefficients, strict=False))
        exponents, coefficients = both.exponents[count:], both.coefficients[count:]

        def less(rest: dict, shift: Vector, multiple: float) -> dict:
            rest = dict(rest)
            for key, part in zip(map(tuple, exponents + shift), multiple * coefficients):  # noqa: B023, B905
                if abs(value := rest.pop(key, 0.0) - part) > MISS * abs(part):
                    rest[key] = value
            return rest

        while left:
            options = [
                (less(left, np.array(key) - own, value / c), np.array(key) - own, value / c)
                for key, value in left.items()
                for own, c in zip(exponents, coefficients, strict=True)
            ]
            rest, shift, multiple = min(options, key=lambda option: len(option[0]))
            if len(rest) >= len(left):
                break
            left = rest
            whole.append(both.term(shift, float(multiple)))
        if whole:
            remainder = tuple(both.term(np.array(key), float(v)) for key, v in left.items())
            whole += [Term(1.0, (), (divisor, Factor(ID, remainder)))] * bool(left)
            outer = times(with_factor(with_factor(site.term, 0), 0), 1.0)
            yield site.becomes(*(product(outer, term, rows) for term in whole))


def _hyperbolic(equation: Sum) -> Iterator[Sum]:
    for first, second in combinations(sites(equation), 2):
        a, b = first.term, second.term
        if first.parent != second.parent or abs(abs(a[0]) - abs(b[0])) > MISS * abs(a[0]):
            continue
        for k, (u, v) in enumerate(zip(a.factors, b.factors, strict=False)):
            is_like = term_form(with_factor(a, k)) == term_form(with_factor(b, k))
            if is_like and u.function == v.function == EXP and len(u[1]) == len(v[1]):
                pairs = zip(u.argument, v.argument, strict=True)
                if all(p[1:] == q[1:] and abs(p[0] + q[0]) < MISS * abs(p[0]) for p, q in pairs):
                    merged = Factor(COSH if a[0] * b[0] > 0 else SINH, u.argument)
                    rest = (term for term in first.siblings if term is not a and term is not b)
                    yield first.with_sum((*rest, times(with_factor(a, k, merged), 2.0)))
