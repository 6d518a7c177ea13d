"""PySINDy with polynomial libraries, at the settings whose simulation fits the run best."""

import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np
import pysindy
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.research.benchmark.forecasts import path_of, path_r2

DEGREES, THRESHOLDS = (2, 3, 5), (0.01, 0.05, 0.2)


def sindy_rates(times: Vector, measured: Matrix, is_weak: bool, seed: int) -> list[sympy.Expr]:
    np.random.seed(seed)  # noqa: NPY002 (the weak form places its windows by this generator)
    with warnings.catch_warnings(action="ignore"):
        found = list(_fits(times, measured, is_weak))
    return max(
        found, key=lambda rates: path_r2(measured, path_of(rates, measured[0].tolist(), times))
    )


def _fits(times: Vector, measured: Matrix, is_weak: bool) -> Iterator[list[sympy.Expr]]:
    states = sympy.symbols(f"x:{measured.shape[1]}")
    # Smoothing helps under noise and harms without, so the plain form tries both.
    differences = [pysindy.FiniteDifference(), pysindy.SmoothedFiniteDifference()][: 2 - is_weak]
    for degree, threshold, difference in product(DEGREES, THRESHOLDS, differences):
        library = polynomials = pysindy.PolynomialLibrary(degree).fit(measured)
        if is_weak:
            library = pysindy.WeakPDELibrary(polynomials, spatiotemporal_grid=times, K=100)
        model = pysindy.SINDy(pysindy.STLSQ(threshold=threshold), library, difference)
        terms = [
            sympy.prod(map(sympy.Pow, states, powers)) for powers in polynomials.powers_.tolist()
        ]
        yield list(sympy.Matrix(model.fit(measured, t=times).coefficients()) * sympy.Matrix(terms))
