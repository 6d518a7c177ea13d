import numpy as np
import pytest

from lawsmith.estimators.peers.base import equation_of
from lawsmith.expression.formula import values
from lawsmith.expression.parse import read
from lawsmith.expression.symbolic import parse
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.fitting.objective import make_objective

NAMES = list("abcd")


@pytest.fixture(autouse=True)
def as_in_a_search():
    with quiet_arithmetic():
        yield


@pytest.fixture(scope="session")
def rows_of():
    """The objective of a law in a, b, c and d."""

    def make(law, low=1.0, high=3.0, rows=120, noise=0.0):
        rng = np.random.default_rng(0)
        X = rng.uniform(low, high, (rows, 4))
        y = values(read(law), dict(zip(NAMES, X.T, strict=True)), rows)
        return make_objective(X, y + rng.normal(0, noise, rows), np.ones(rows))

    return make


@pytest.fixture(scope="session")
def equation():
    return lambda text, objective: normalise(equation_of(parse(text), NAMES), objective)
