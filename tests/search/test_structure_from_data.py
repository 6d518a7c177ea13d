import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.estimators.peers.base import equation_of
from lawsmith.expression.program import of_equation, to_equation
from lawsmith.expression.structure import COS, SIN
from lawsmith.expression.symbolic import parse
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.objective import make_objective
from lawsmith.research.benchmark.random_nested import random_nested
from lawsmith.research.benchmark.sampling import generate
from lawsmith.search.editing import freed, with_small_phases
from lawsmith.search.groups import find_groups


def misses(equation, rows):
    return np.abs(rows.residuals(predictions(equation, rows))).max()


@pytest.mark.parametrize(
    ("formula", "groups"),
    [
        ("a*d**2/(exp(a*b/c**2) + 1)", {(1, 1, -2, 0)}),
        ("d*sin(a/b)*exp(-c*d)", {(1, -1, 0, 0), (0, 0, 1, 1)}),
        ("a*b/c", set()),
    ],
)
def test_groups_come_from_the_gradients(formula, groups, rows_of, equation):
    rows = rows_of(formula, rows=200)
    found = find_groups(equation(formula, rows), rows)
    assert groups <= set(found[:4])
    assert bool(found) == bool(groups)


@given(st.integers(2000, 10**6))
def test_rewriting_an_equation_keeps_its_values(seed):
    problem = random_nested(seed, "test")
    table = generate(problem, 50, np.random.default_rng(0))
    rows = make_objective(table.X, table.y, np.ones(50))
    equation = normalise(equation_of(parse(problem.formula), list(table.columns)), rows)
    loose = to_equation(freed(of_equation(equation), rows))
    phased = with_small_phases(loose, {SIN, COS})
    assert (
        max(misses(each, rows) for each in (equation, loose, phased, normalise(phased, rows)))
        < 1e-9
    )


@pytest.mark.parametrize(
    "formula", ["sqrt(a**2 + a**4*b**2)", "c/(a**3 + a*b)", "sqrt(a**2*b**2)", "sin(a + 4)**3"]
)
def test_the_gauge_respects_signs(formula, rows_of, equation):
    rows = rows_of(formula, low=-2, high=2)
    assert misses(with_small_phases(equation(formula, rows), {SIN, COS}), rows) < 1e-12
