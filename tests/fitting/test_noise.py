import numpy as np
import pytest

from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import Power, Term
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import likeliest_floor, refit_of
from lawsmith.fitting.objective import make_objective
from lawsmith.fitting.patterns import find_pattern

LINE = (Term(1.0, (Power(0, ONE),)),)


def line_through(X, y):
    return Fit(LINE, make_objective(X, y, np.ones(len(y))))


def test_noise_seldom_has_a_pattern(rng):
    alarms = 0
    for rows in rng.choice([12, 60, 300], 200):
        X = rng.uniform(1, 3, (rows, 3)).round(rng.integers(1, 5))
        fit = line_through(X, 2 * X[:, 0] + 0.1 * rng.standard_t(3, rows))
        alarms += bool(find_pattern(fit.program, fit.objective, 0.02))
    assert alarms <= 8


@pytest.mark.parametrize(
    "left",
    [
        lambda a, b: 0.1 * a**2,
        lambda a, b: np.sin(90 * b),
        lambda a, b: np.sin(9 * a) * np.sin(9 * b),
    ],
    ids=["a slow bend", "a ripple along another column", "a pattern in no one column"],
)
def test_structure_beside_noise_is_seen(left, rng):
    X = rng.uniform(1, 3, (600, 2))
    fit = line_through(X, 5 * X[:, 0] + left(*X.T) + rng.normal(0, 0.2, 600))
    assert find_pattern(fit.program, fit.objective, 1e-3)


@pytest.mark.parametrize("is_relative", [False, True])
def test_errors_that_grow_with_the_target_are_told_apart(is_relative, rng):
    x = 10 ** rng.uniform(0, 3, 200)
    fit = line_through(x[:, None], x + rng.normal(0, 0.01, 200) * (x if is_relative else 1))
    assert (
        likeliest_floor(refit_of(fit.program, fit.objective), fit.objective)[1] is not None
    ) == is_relative
