import numpy as np
import pytest

from lawsmith import Dynamics


@pytest.fixture
def decay(rng):
    t = np.linspace(0, 6, 60)
    return {"t": t, "x": 5 * np.exp(-0.7 * t) * rng.normal(1, 0.02, 60)}


def test_a_bound_holds_a_constant_back(decay):
    model = Dynamics(form="x' = -k*x", bounds={"k": (None, 0.6)}).fit(decay, "t")
    assert [constant.value for constant in model.constants_] == [pytest.approx(0.6)]


@pytest.mark.parametrize("noise", ["absolute", "relative"])
def test_the_noise_that_is_named_is_used(decay, noise):
    model = Dynamics(form="x' = -k*x", noise=noise).fit(decay, "t")
    assert model.law_.states[0].noise.kind == noise
    assert model.constants_[0].value == pytest.approx(0.7, rel=0.03)


def test_an_alternative_that_there_is_not_is_refused(decay):
    with pytest.raises(ValueError, match="alternative"):
        Dynamics(form="x' = -k*x", pick=9).fit(decay, "t")
