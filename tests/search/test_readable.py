import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.estimators.peers.base import equation_of
from lawsmith.expression.formula import values
from lawsmith.expression.symbolic import parse
from lawsmith.expression.text import short_text
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import make_objective
from lawsmith.fitting.snapping import snap_coefficients
from lawsmith.research.benchmark.random_nested import random_nested
from lawsmith.research.benchmark.sampling import generate
from lawsmith.search.readable import readable


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("a/sqrt(1/b**2 - 1/c**2)", "a*b/sqrt(1 - b**2/c**2)"),
        ("(a/b + 1)/(1/b + a/c**2)", "(a + b)/(1 + a*b/c**2)"),
        ("1/2 - cos(2*a*b)/2", "sin(a*b)**2"),
        ("c*(cos(2*a) + 1)", "2*c*cos(a)**2"),
        ("sin(2*a)/(1 - cos(2*a))", "cos(a)/sin(a)"),
        ("c*(1 - cos(a))", "c*(1 - cos(a))"),
        ("sqrt(a**2 + b**2)", "sqrt(a**2 + b**2)"),
        ("exp(2*a*b - a**2 - b**2)", "exp(-(a - b)**2)"),
        ("c/(a**4 - 2*a**2*c**2 + c**4)", "c/(a**2 - c**2)**2"),
    ],
)
def test_sums_take_their_usual_form(found, expected, rows_of, equation):
    rows = rows_of(found, low=[1, 1, 5, 1], high=[2, 2, 9, 2])
    exact = snap_coefficients(Fit(equation(found, rows), rows)).equation
    text = short_text(to_formula(readable(exact, rows), "abcd"))
    assert parse(text) in (
        parse(expected),
        parse(expected.replace("(a**2 - c**2)", "(c**2 - a**2)")),
    ), text


@given(st.integers(2000, 10**6))
def test_values_do_not_change(seed):
    problem = random_nested(seed, "test")
    table = generate(problem, 30, np.random.default_rng(0))
    rows = make_objective(table.X, table.y, np.ones(30))
    worded = readable(
        normalise(equation_of(parse(problem.formula), list(table.columns)), rows), rows
    )
    found = values(to_formula(worded), {f"x{j}": x for j, x in enumerate(table.X.T)}, 30)
    np.testing.assert_allclose(found, table.y, rtol=1e-9, atol=1e-12)


def test_an_input_of_either_sign_stays_under_its_root(rows_of, equation):
    rows = rows_of(law := "a/sqrt(1/b**2 - 1/c**2)", low=[1, -2, 5, 1], high=[2, 2, 9, 2])
    assert Fit(readable(equation(law, rows), rows), rows, 0).is_exact
