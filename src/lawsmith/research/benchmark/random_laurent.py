"""Random Laurent polynomials, with arbitrary coefficients, signs and units."""

import math
import random

from lawsmith.research.benchmark.problem import Input, Problem


def random_laurent(seed: int) -> Problem:
    """1 to 6 terms in 2 to 6 inputs, beside an irrelevant one; exponents from −3 to 3.

    Terms are of comparable size in natural units. Each input, and the target, is then put in a
    unit of its own between 1e-9 and 1e9.
    """
    rng = random.Random(f"laurent {seed}")
    relevant, n_terms = rng.randint(2, 6), rng.randint(1, 6)
    units = [10 ** rng.uniform(-9, 9) for _ in range(relevant + 1)]
    inputs = [_random_input(f"x{j}", unit, rng) for j, unit in enumerate(units)]
    unused, target_unit = rng.randrange(relevant + 1), 10 ** rng.uniform(-9, 9)

    monomials: set[tuple[int, ...]] = set()
    while len(monomials) < n_terms or sum(map(any, zip(*monomials, strict=True))) < relevant:
        if len(monomials) == n_terms:  # An input went unused.
            monomials.clear()
        monomials.add(tuple(0 if j == unused else rng.randint(-3, 3) for j in range(len(units))))

    terms = []
    for exponents in sorted(monomials):
        coefficient = rng.choice((-1, 1)) * 10 ** rng.uniform(-1, 1) * target_unit
        coefficient /= math.prod(unit**w for unit, w in zip(units, exponents, strict=True))
        powers = [f"x{j}**({w})" for j, w in enumerate(exponents) if w]
        terms.append("*".join([repr(coefficient), *powers]))
    name = f"random_laurent_{seed}"
    return Problem(name, "random_laurent", " + ".join(terms), tuple(inputs), laurent=True)


def _random_input(name: str, unit: float, rng: random.Random) -> Input:
    low, high = rng.uniform(0.3, 1) * unit, rng.uniform(2, 4) * unit
    return rng.choice(
        [
            Input(name, low, high),
            Input(name, low, high, sign="negate"),
            Input(name, low, high, sign="either"),
            Input(name, -high, high),  # Through zero, so negative powers have poles.
        ]
    )
