import math

import mpmath
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import special

from lawsmith import meijerg
from lawsmith.meijer.function import derivative, with_gradient
from lawsmith.meijer.parameters import Parameters
from lawsmith.meijer.precise import precise_values
from lawsmith.pursuit.g_shapes import FAMILIES

Z = np.linspace(0.05, 1, 8)
ROOT_PI = math.sqrt(math.pi)
GENERIC = [0.31, -0.42, 1.17, 0.73, 1.36, -0.19]


def generic(family):
    return Parameters.of(family, GENERIC[: family[2] + family[3]])


def reference(parameters, z):
    with mpmath.workdps(40):
        return np.array([float(mpmath.re(mpmath.meijerg(*parameters.nested, x))) for x in z])


def assert_matches_mpmath(parameters, z):
    expected = reference(parameters, z)
    assert np.abs(meijerg(*parameters.nested, z) - expected).max() <= 1e-9 * np.abs(expected).max()


@given(st.sampled_from(FAMILIES), st.integers(0, 10**6))
def test_random_parameters_match_mpmath(family, seed):
    values = np.random.default_rng(seed).uniform(-3, 3, family[2] + family[3])
    assert_matches_mpmath(Parameters.of(family, values.tolist()), Z)


@given(st.sampled_from(FAMILIES), st.lists(st.integers(-4, 4), min_size=6, max_size=6))
def test_half_whole_parameters_match_mpmath_or_are_refused_as_undefined(family, halves):
    parameters = Parameters.of(family, [h / 2 for h in halves[: family[2] + family[3]]])
    assume(parameters.cancelled() == parameters)
    if any(a > b and (a - b) % 1 == 0 for a in parameters.alpha for b in parameters.beta):
        with pytest.raises(ValueError, match="undefined"):
            meijerg(*parameters.nested, Z)
    else:
        z = np.array([0.05, 0.4, 1])
        expected = limit(parameters, z)
        found = meijerg(*parameters.nested, z)
        assert np.abs(found - expected).max() <= 1e-9 * np.abs(expected).max() + 1e-11


def limit(parameters, z):
    """From parameters that are slightly apart: mpmath's own limit fails in some of these cases."""
    with mpmath.workdps(80):
        nudges = (mpmath.sqrt(prime) / 10**20 for prime in (2, 3, 5, 7, 11, 13))
        moved = Parameters.of(parameters.family, [v + next(nudges) for v in parameters.flat])
        return np.array([float(mpmath.meijerg(*moved.nested, x).real) for x in z])


def test_a_zero_on_coinciding_poles_is_right_in_both_precisions():
    parameters, z = Parameters((0.0, 0.0), (0.5,), (-0.5, 1.5), (0.5,)), np.array([0.4])
    assert meijerg(*parameters.nested, z) == pytest.approx(limit(parameters, z))
    assert precise_values(parameters, z, False, 0, 1.0) == pytest.approx(limit(parameters, z))


@pytest.mark.parametrize("family", [f for f in FAMILIES if f[0] == 2])
@pytest.mark.parametrize("gap", [0, 1, -2, 1e-12, 1 + 1e-7, 0.009, 0.011])
def test_coinciding_poles_match_mpmath(family, gap):
    parameters = generic(family)._replace(beta=(0.25, 0.25 + gap))
    assert_matches_mpmath(parameters, np.array([1e-6, 0.05, 0.5, 1]))


@given(
    st.sampled_from([f for f in FAMILIES if f[0] == 2]),
    st.sampled_from([1e-7, -1e-7, 1e-4]),
    st.integers(0, 10**6),
)
def test_poles_that_nearly_coincide_match_mpmath(family, gap, seed):
    rng = np.random.default_rng(seed)
    parameters = Parameters.of(family, rng.uniform(-1, 2, family[2] + family[3]).tolist())
    first = parameters.beta[0]
    assert_matches_mpmath(parameters._replace(beta=(first, first + rng.integers(-1, 2) + gap)), Z)


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="long doubles are floats here")
@pytest.mark.parametrize("gap", [1e-7, 1.001, 0.37])
def test_terms_that_grow_quickly_are_summed_without_mpmath(monkeypatch, gap):
    monkeypatch.delattr("lawsmith.meijer.function.precise_values")
    parameters, z = (
        Parameters((-0.9, -0.6), (-0.1,), (0.5, 0.5 + gap), (1.1,)),
        np.linspace(0.1, 1, 901),
    )
    expected = reference(parameters, z[::150])
    assert meijerg(*parameters.nested, z)[::150] == pytest.approx(
        expected, abs=1e-10 * max(abs(expected))
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_large_arguments_are_right_point_by_point(family):
    z = np.linspace(1, 25, 400)
    found = meijerg(*generic(family).nested, z)[::57]
    assert found == pytest.approx(reference(generic(family), z[::57]), rel=1e-8)


def test_a_decaying_function_keeps_its_digits_where_its_series_cancels():
    z = np.linspace(1, 200, 500)
    assert meijerg([[], []], [[0], []], z) == pytest.approx(np.exp(-z), rel=1e-9, abs=0)


def padded(a, b, z):
    """Lemma 1.1: a pole that cancels a zero lifts a function into one of the five families."""
    return meijerg([a[0], [*a[1], 0.37]], [[*b[0], 0.37], b[1]], z)


NU = 0.7
PROPOSITION = {
    # With b₁ = a₁ the integrand has no poles; with b₁ = a₁ − 1 it has one, and G is a power.
    "id": (lambda z: z, lambda z: meijerg([[2], [2, 2]], [[], [1]], z)),
    "sin": (np.sin, lambda z: ROOT_PI * meijerg([[], []], [[0.5], [0]], z**2 / 4)),
    "cos": (np.cos, lambda z: ROOT_PI * meijerg([[], []], [[0], [0.5]], z**2 / 4)),
    "sinh": (np.sinh, lambda z: ROOT_PI * meijerg([[], []], [[0.5], [0]], -(z**2) / 4)),
    "cosh": (np.cosh, lambda z: ROOT_PI * meijerg([[], []], [[0], [0.5]], -(z**2) / 4)),
    "exp": (np.exp, lambda z: padded([[0.2], []], [[0], [0.2]], -z)),
    "log": (np.log1p, lambda z: padded([[1, 1], []], [[1], [0]], z)),
    "arcsin": (np.arcsin, lambda z: padded([[1, 1], []], [[0.5], [0]], -(z**2)) / (2 * ROOT_PI)),
    "arctan": (np.arctan, lambda z: padded([[1, 0.5], []], [[0.5], [0]], z**2) / 2),
    "reciprocal": (lambda z: 1 / (1 + z), lambda z: padded([[0, 0.2], []], [[0], [0.2]], z)),
    "J": (lambda z: special.jv(NU, z), lambda z: padded([[], []], [[NU / 2], [-NU / 2]], z**2 / 4)),
    "I": (
        lambda z: special.iv(NU, z),
        lambda z: padded([[], []], [[NU / 2], [-NU / 2]], -(z**2) / 4),
    ),
    "Y": (special.y1, lambda z: meijerg([[], [-1]], [[0.5, -0.5], [-1]], z**2 / 4)),
    "incomplete gamma": (
        lambda z: special.gamma(NU) * special.gammaincc(NU, z),
        lambda z: meijerg([[0.2], [1]], [[0, NU], [0.2]], z),
    ),
}


@pytest.mark.parametrize("name", PROPOSITION)
def test_each_function_of_proposition_1_1_is_a_g_function(name):
    function, as_g = PROPOSITION[name]
    assert as_g(Z) == pytest.approx(function(Z), rel=1e-9)


def test_shifting_every_parameter_multiplies_by_a_power():
    parameters = generic((2, 1, 2, 3))
    shifted = Parameters.of((2, 1, 2, 3), [value + 0.6 for value in parameters.flat])
    assert meijerg(*shifted.nested, Z) == pytest.approx(Z**0.6 * meijerg(*parameters.nested, Z))


def test_negative_arguments_follow_the_stated_convention():
    parameters = generic((2, 1, 2, 3))
    phase = mpmath.expjpi(parameters.beta[0])
    expected = [float((mpmath.meijerg(*parameters.nested, -x) / phase).real) for x in (0.3, 4, 25)]
    assert meijerg(*parameters.nested, [-0.3, -4, -25]) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("order", [1, 2, 5])
def test_derivatives_in_z_match_mpmath(family, order):
    parameters = generic(family)
    with mpmath.workdps(30):
        wanted = mpmath.diff(lambda z: mpmath.meijerg(*parameters.nested, 0.9 * z**1.5), 0.6, order)
    assert derivative(parameters, 0.6, order, 0.9, 1.5) == pytest.approx(float(wanted), rel=1e-8)


@pytest.mark.parametrize("family", [f for f in FAMILIES if f[2] <= f[3]])
def test_derivatives_in_the_parameters_match_mpmath(family):
    values = generic(family).flat
    gradient = with_gradient(family, np.array(values), np.array([0.6]))[2][:, 0]
    for j, found in enumerate(gradient):

        def moved(value, j=j):
            return mpmath.meijerg(
                *Parameters.of(family, [*values[:j], value, *values[j + 1 :]]).nested, 0.6
            )

        assert found == pytest.approx(float(mpmath.diff(moved, values[j])), rel=1e-6, abs=1e-8)


def test_the_result_has_the_shape_of_z():
    assert meijerg([[], []], [[0], []], 0) == 1
    assert isinstance(meijerg([[], []], [[0], []], 0.5), float)
    assert meijerg([[], []], [[0], []], np.ones((2, 3))).shape == (2, 3)
    assert meijerg([[], []], [[0], []], []).shape == (0,)


@pytest.mark.parametrize(
    ("a", "b", "z", "reason"),
    [
        ([[], []], [[0], []], 1e6, "outside the domain"),
        ([[], []], [[0], []], -900, "no finite value"),
        ([[], []], [[-1], []], 0, "no finite value"),
        ([[], []], [[0], []], np.nan, "finite"),
        ([[], []], [[0], []], 1j, "real"),
        ([[1, 1], []], [[1], [0]], -2, "outside the domain"),
        ([[2], []], [[1], []], 0.5, "undefined"),
        ([1], [0], 0.5, "two lists"),
        ([[np.nan], []], [[0], []], 0.5, "must lie within"),
    ],
)
def test_what_cannot_be_answered_is_refused(a, b, z, reason):
    with pytest.raises(ValueError, match=reason):
        meijerg(a, b, z)
