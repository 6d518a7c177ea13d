import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.benchmark.random_nested import random_nested
from lawsmith.benchmark.sampling import generate
from lawsmith.equation.evaluate import evaluate
from lawsmith.equation.parse import parse
from lawsmith.fitting.sample import make_sample
from lawsmith.nested.readable import readable


def worded(formula, low=1.0):
    X = np.linspace([low, low, 5], [2, 2, 9], 9)
    return readable(parse(formula), make_sample(X, X.sum(axis=1), np.ones(9)), ["u", "v", "c"])


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("u/sqrt(1/v**2 - 1/c**2)", "u*v/sqrt(1 - v**2/c**2)"),
        ("(u/v + 1)/(1/v + u/c**2)", "(u + v)/(1 + u*v/c**2)"),
        ("exp(c/(1/2 + 1/u))", "exp(c*u/(u/2 + 1))"),
        ("1/2 - cos(2*u*v)/2", "sin(u*v)**2"),
        ("c*(cos(2*u) + 1)", "2*c*cos(u)**2"),
        ("sin(2*u)/(1 - cos(2*u))", "cos(u)/sin(u)"),
        ("c*(1 - cos(u))", "c*(1 - cos(u))"),
        ("sqrt(u**2 + v**2)", "sqrt(u**2 + v**2)"),
    ],
)
def test_sums_take_their_usual_form(found, expected):
    assert worded(found) == parse(expected)


def test_an_input_of_either_sign_stays_under_its_root():
    assert worded("u/sqrt(1/v**2 - 1/c**2)", low=-1.1) == parse("u/sqrt(1/v**2 - 1/c**2)")


@given(st.integers(2000, 10**6))
def test_values_do_not_change(seed):
    problem = random_nested(seed, "test")
    table = generate(problem, 30, np.random.default_rng(0))
    sample = make_sample(table.X, table.y, np.ones(30))
    expression = readable(parse(problem.formula), sample, table.columns)
    values = evaluate(expression, dict(zip(table.columns, table.X.T, strict=True)), 30)
    np.testing.assert_allclose(values, table.y, rtol=1e-9, atol=1e-12)
