import numpy as np
import pytest

from lawsmith import meijerg
from lawsmith.pursuit.backfitting import Model, Ridge, Target
from lawsmith.pursuit.cancellation import lower_orders
from lawsmith.pursuit.curves import profile
from lawsmith.pursuit.g_shapes import FAMILIES, g_shape, g_shapes
from lawsmith.pursuit.projection import Affine, Clipped
from lawsmith.pursuit.shapes import NAMED


@pytest.mark.parametrize("kind", [Affine, Clipped])
@pytest.mark.parametrize("shape", [*NAMED, *g_shapes(list(FAMILIES), True)], ids=lambda s: s.name)
def test_the_jacobian_matches_finite_differences(rng, shape, kind):
    x = rng.uniform(0, 1, (3, 60))
    target = Target(kind(x, x), rng.normal(size=60), np.full(60, 1 / 60))
    tried = (Model([Ridge(shape, p, np.array([1, 0.4, -0.5]))], target) for p in shape.starts[0])
    model = next(model for model in tried if np.isfinite(model.loss))
    for row, step in zip(model.jacobian(), 1e-6 * np.eye(len(model.constants)), strict=False):
        above, below = (model.moved_to(model.constants + s).columns[0] for s in (step, -step))
        assert row == pytest.approx(model.sizes[0] * (above - below) / 2e-6, abs=1e-5)


def test_the_supplement_s_example_of_a_cancelled_pole():
    z = [1.5, 4]
    whole = meijerg([[1], [np.pi]], [[np.pi], [0.5]], z)
    assert whole == pytest.approx((1 - 1 / np.array(z)) ** -0.5 / np.sqrt(np.pi))


def test_the_lasso_lowers_a_g_function_to_the_exponential_that_it_nearly_is():
    x = np.linspace(0, 1, 2000)[None]
    projection, direction = Affine(x, x), np.ones(1)
    # G(2,1,2,3) with both poles a little way from their zeros.
    start = np.array([0.5, 1.2, 0.0, 1.45, 0.3, np.log(3), 1, 0.2])
    ridge = Ridge(g_shape((2, 1, 2, 3), False, True), start, direction)
    view = profile(projection, direction, np.exp(-3 * x[0]), 0.0)
    lower = list(lower_orders(ridge, view))
    assert [sum(each.shape.family[2:]) for each in lower] == [3, 1]
    assert lower[-1].shape.family == (1, 0, 0, 1)
    assert view.fitted(lower[-1].shape, lower[-1].parameters).loss < 1e-8
