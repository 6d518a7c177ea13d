import math

import mpmath
import numpy as np
import pytest

from lawsmith import meijerg
from lawsmith.research.benchmark.importances import on_a_linear_function
from lawsmith.research.benchmark.loss_surface import by_mpmath, closed_form


@pytest.mark.parametrize("b", [-0.2, 0, 0.3, 1])
def test_the_closed_form_is_the_integral(b):
    assert closed_form(b) == pytest.approx(by_mpmath(b), abs=1e-9)


def test_the_loss_diverges_from_minus_one_half_down_though_quadrature_does_not_say_so():
    def loss_from(cut, b):
        logs = np.linspace(math.log(cut), 0, 20_001)
        x = np.exp(logs)
        return np.trapezoid(x * (np.exp(-x) - meijerg([[], []], [[b], []], x)) ** 2, logs)

    assert loss_from(1e-80, -0.4) == pytest.approx(closed_form(-0.4), rel=1e-4)
    assert loss_from(1e-80, -0.5) - loss_from(1e-40, -0.5) == pytest.approx(math.log(1e40))
    assert loss_from(1e-80, -0.6) > 1e15
    assert closed_form(-0.5) == closed_form(-0.6) == math.inf
    assert mpmath.isfinite(by_mpmath(-0.6))


def test_lime_recovers_a_linear_function_only_when_set_up_for_slopes(rng):
    pytest.importorskip("lime")
    errors = on_a_linear_function(rng, with_lime=True)
    assert errors["Symbolic Pursuit"] < 1e-18
    assert errors["LIME, continuous and unscaled"] < 1e-4
    assert errors["LIME, default settings"] > 1e-2
