"""The supplement's equation 20: the loss of G(b | x) = xᵇ e⁻ˣ as a model of e⁻ˣ on (0, 1)."""

import math

import mpmath
from scipy.special import gamma, gammainc


def closed_form(b: float) -> float:
    """∫ e⁻²ˣ (1 − xᵇ)² dx, which diverges from b = −1/2 down."""

    def moment(power: float) -> float:
        return float(gamma(power + 1) * gammainc(power + 1, 2) / 2 ** (power + 1))

    return moment(0) - 2 * moment(b) + moment(2 * b) if b > -0.5 else math.inf


def by_mpmath(b: float) -> float:
    """The same integral by quadrature, which returns a finite number even where it diverges."""

    def squared_error(x: mpmath.mpf) -> mpmath.mpf:
        return (mpmath.exp(-x) - mpmath.meijerg([[], []], [[b], []], x)) ** 2

    return float(mpmath.quad(squared_error, [0, 1]))
