import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp


@pytest.fixture(scope="session")
def solved():
    """A frame with "t" and the states, from SciPy's integrator."""

    def solve(rates, start, times, noise=0.0, seed=0):
        span = times[0], times[-1]
        path = solve_ivp(rates, span, list(start.values()), "DOP853", times, rtol=1e-11, atol=1e-13)
        errors = np.random.default_rng(seed).normal(size=path.y.T.shape) * path.y.std(axis=1)
        return pd.DataFrame(path.y.T + noise * errors, columns=list(start)).assign(t=times)

    return solve


@pytest.fixture(scope="session")
def spring(solved):
    def rates(_, x):
        return [x[1], -4.5 * x[0] - 0.4 * x[1]]

    def run(times=None, start=(1, 0), **options):
        times = np.linspace(0, 10, 120) if times is None else times
        return solved(rates, dict(zip("xv", start, strict=True)), times, **options)

    return run


@pytest.fixture(scope="session")
def terms():
    """Each state's coefficients, by the text of their terms."""

    def of(model):
        return {
            state: {str(term): float(c) for term, c in rate.expand().as_coefficients_dict().items()}
            for state, rate in model.sympy().items()
        }

    return of
