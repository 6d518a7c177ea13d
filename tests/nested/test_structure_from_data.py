import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.benchmark.random_nested import random_nested
from lawsmith.benchmark.sampling import generate
from lawsmith.equation.parse import parse
from lawsmith.equation.structure import COS, SIN
from lawsmith.equation.symbolic import from_sympy
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.sample import make_sample
from lawsmith.nested.combinations import combined_inputs
from lawsmith.nested.editing import release, with_small_phases
from lawsmith.nested.groups import find_groups

NAMES = list("abcd")


def equation_on(formula, X):
    sample = make_sample(X, np.arange(len(X), dtype=float), np.ones(len(X)))
    return normalise(from_sympy(parse(formula), NAMES), sample), sample


@pytest.mark.parametrize(
    ("formula", "groups"),
    [
        ("a*d**2/(exp(a*b/c**2) + 1)", {(1, 1, -2, 0)}),
        ("d*sin(a/b)*exp(-c*d)", {(1, -1, 0, 0), (0, 0, 1, 1)}),
        ("a*b/c", set()),
    ],
)
def test_groups_come_from_the_gradients(formula, groups, rng):
    found = find_groups(*equation_on(formula, rng.uniform(1, 3, (200, 4))))
    assert groups <= set(found[:4])
    assert bool(found) == bool(groups)


def test_a_difference_of_inputs_becomes_one_input(rng):
    equation, sample = equation_on("c*sin(a - d)/b", rng.uniform(1, 4, (200, 4)))
    assert combined_inputs(equation, sample).sample.varying == (0, 1, 2)


@given(st.integers(2000, 10**6))
def test_rewriting_an_equation_keeps_its_values(seed):
    problem = random_nested(seed, "test")
    table = generate(problem, 50, np.random.default_rng(0))
    sample = make_sample(table.X, table.y, np.ones(50))
    equation = from_sympy(parse(problem.formula), table.columns)
    for rewrite in (normalise, release, lambda e, _: with_small_phases(e, {SIN, COS}), normalise):
        equation = rewrite(equation, sample)
        np.testing.assert_allclose(predictions(equation, sample), sample.y, atol=1e-9)


@pytest.mark.parametrize(
    "formula", ["sqrt(a**2 + a**4*b**2)", "c/(a**3 + a*b)", "sqrt(a**2*b**2)", "sin(a + 4)**3"]
)
def test_the_gauge_respects_signs(formula, rng):
    X = rng.uniform(-2, 2, (50, 4))
    equation, sample = equation_on(formula, X)
    equation = with_small_phases(equation, {SIN, COS})
    expected = [float(parse(formula).subs(dict(zip(NAMES, row, strict=True)))) for row in X]
    np.testing.assert_allclose(predictions(equation, sample) * sample.scales[-1], expected)
