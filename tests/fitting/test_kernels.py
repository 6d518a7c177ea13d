import numpy as np
import pytest
import sympy
from scipy.optimize import curve_fit

from lawsmith.equation.constants import ONE, ratio
from lawsmith.equation.structure import EVEN, EXP, FUNCTIONS, ID, ODD, Factor, Power, Term
from lawsmith.equation.symbolic import to_sympy
from lawsmith.fitting.least_squares import linearise, predictions, refine
from lawsmith.fitting.sample import make_sample
from lawsmith.fitting.snapping import covariance

NAMES = ["a", "b"]


def sample_of(X, y):
    return make_sample(X, y, np.ones(len(y)))


def by_sympy(expression, sample):
    columns = sample.x * sample.scales[:-1, None]
    return sympy.lambdify(sympy.symbols(NAMES), expression)(*columns) / sample.scales[-1]


@pytest.mark.parametrize("function", range(len(FUNCTIONS)), ids=FUNCTIONS)
def test_values_and_derivatives_agree_with_sympy(function, rng):
    def equation(c, w, k, u, v):
        inner = (Term(ratio(1, 2), (Power(0, u),)), Term(k, (Power(1, ratio(-1)),)))
        square = Factor(ID, (Term(ONE), Term(ONE, (Power(0, ONE),))), ratio(-2))
        outer = Factor(function, inner, ratio(3) if FUNCTIONS[function] == "log" else v)
        return (Term(c, (Power(1, ratio(3, 2)),), (square, outer)), Term(ONE, (Power(0, w),)))

    start = np.array([1.3, 0.7, 0.11, 0.4, 1.6])
    sample = sample_of(rng.uniform(0.5, 1.5, (40, 2)), rng.normal(size=40))
    values = by_sympy(to_sympy(equation(*start), NAMES), sample)
    np.testing.assert_allclose(predictions(equation(*start), sample), values, rtol=1e-12)

    jacobian = linearise(equation(*start), sample)[1]
    jacobian /= np.linalg.norm(jacobian, axis=1, keepdims=True)
    for step in 1e-6 * np.eye(5):
        up, down = (
            by_sympy(to_sympy(equation(*p), NAMES), sample) for p in (start + step, start - step)
        )
        slope = (up - down) * sample.weights
        if slope.any():  # The same direction as one of the Jacobian's rows.
            assert (jacobian @ slope).max() == pytest.approx(np.linalg.norm(slope), rel=1e-9)


def test_signs_and_zeros_agree_with_sympy(rng):
    X = rng.uniform(-2, 2, (30, 2))
    X[:3, 0] = 0
    sample = sample_of(X, rng.normal(size=30))
    equation = (
        Term(2.0, (Power(0, 1.5, ODD), Power(1, ratio(-3)))),
        Term(1.0, (Power(0, ratio(2)), Power(1, -0.3, EVEN))),
    )
    expected = by_sympy(to_sympy(equation, NAMES), sample)
    np.testing.assert_allclose(predictions(equation, sample), expected, rtol=1e-12)


@pytest.mark.parametrize("rows", [50, 3000], ids=["one block", "several blocks"])
def test_estimates_and_errors_agree_with_scipy(rows, rng):
    x = rng.uniform(100, 900, rows)
    y = 3e-4 * x**1.5 * np.exp(-x / 400) + rng.normal(0, 0.01, rows)
    decay = Factor(EXP, (Term(-1 / 300, (Power(0, ONE),)),))
    fit = refine((Term(1.0, (Power(0, 1.0),), (decay,)),), sample_of(x[:, None], y), 100, 1e-12)
    best, spread = curve_fit(lambda x, c, w, k: c * x**w * np.exp(k * x), x, y, [3e-4, 1.5, -2e-3])
    np.testing.assert_allclose(fit.constants[[0, 1, 3]], best, rtol=1e-5)
    assert covariance(fit, rows)[1, 1] == pytest.approx(spread[1, 1], rel=1e-3)


def test_an_equation_undefined_on_one_row_has_infinite_loss(rng):
    X = np.append(rng.uniform(1, 2, 20), 0.0)[:, None]
    fit = refine((Term(1.0, (Power(0, ratio(-1)),)),), sample_of(X, rng.normal(size=21)))
    assert fit.loss == fit.length == np.inf
