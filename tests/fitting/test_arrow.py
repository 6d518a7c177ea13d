import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from lawsmith.fitting.arrow import BlockArrow, held_damping


def problem(seed, count, own, shared):
    """The blocks' normal equations, and the same as one large least squares."""
    rng = np.random.default_rng(seed)
    a, b, y = (rng.normal(size=(count, 9, size)) for size in (own, shared, 1))
    a *= 10.0 ** rng.integers(-4, 5, own)
    corner, pull = (b.mT @ b).sum(axis=0), (b.mT @ y).sum(axis=0)[:, 0]
    whole = np.hstack([block_diag(*a), np.vstack(b)]), y.ravel()
    return BlockArrow(a.mT @ a, a.mT @ b, corner), ((a.mT @ y)[..., 0], pull), whole


@given(st.integers(0, 99), st.integers(1, 5), st.integers(1, 3), st.integers(0, 3))
def test_a_step_is_that_of_one_large_least_squares(seed, count, own, shared):
    arrow, gradients, whole = problem(seed, count, own, shared)
    assert np.append(*arrow.step(*gradients)) == pytest.approx(np.linalg.lstsq(*whole)[0], rel=1e-5)


def test_what_is_left_gives_the_covariance_of_the_shared_constants():
    arrow, _, (design, _) = problem(0, 4, 2, 3)
    expected = np.linalg.inv(design.T @ design)[-3:, -3:]
    assert np.linalg.inv(arrow.eliminated()[2]) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("is_pushed_out", [True, False])
def test_a_constant_stays_on_its_bound_only_while_it_is_pushed_out(is_pushed_out):
    arrow, (own, pull), (design, y) = problem(1, 3, 2, 1)
    limits = np.array([[-np.inf], [0.0]] if (pull[0] > 0) == is_pushed_out else [[0.0], [np.inf]])
    step = np.append(*arrow.damped(0.0, held_damping(np.zeros(1), pull, limits)).step(own, pull))
    expected = np.linalg.lstsq(design * [1, 1, 1, 1, 1, 1, not is_pushed_out], y)[0]
    assert step == pytest.approx(expected, rel=1e-6, abs=1e-12)
