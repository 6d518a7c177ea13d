"""Local models: the supplement's equations 7 to 11, with signed increments."""

import math
from collections.abc import Sequence

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.pursuit.terms import Term, derivatives

MAX_ORDER = 20


def taylor_series(
    terms: Sequence[Term], x0: Vector, value: float, order: int, increments: Sequence[sympy.Expr]
) -> sympy.Expr:
    """value + Σ_k Σ_n w_k g_k⁽ⁿ⁾ Δz_kⁿ / n!, with Δz_k as given."""
    parts = [
        derivative / math.factorial(n) * increment**n
        for term, increment in zip(terms, increments, strict=True)
        for n, derivative in enumerate(derivatives(term, x0, order), start=1)
        if derivative
    ]
    return sympy.Add(value, *parts)


def increment_in_features(term: Term, x0: Vector) -> sympy.Expr:
    steps = zip(term.direction.items(), x0.tolist(), strict=True)
    return sympy.Add(*(v * (sympy.Symbol(str(name)) - at) for (name, v), at in steps if v))


def gradient(terms: Sequence[Term], x0: Vector) -> Vector:
    parts = (derivatives(term, x0, 1)[0] * term.direction.to_numpy() for term in terms)
    return sum(parts, np.zeros(len(x0)))


def hessian(terms: Sequence[Term], x0: Vector) -> Matrix:
    parts = (derivatives(t, x0, 2)[1] * np.outer(t.direction, t.direction) for t in terms)
    return sum(parts, np.zeros((len(x0), len(x0))))
