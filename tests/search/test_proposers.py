import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from lawsmith import Ensemble, compare
from lawsmith.expression.structure import all_factors, features
from lawsmith.expression.symbolic import parse
from lawsmith.expression.wording import printed_size
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.search import similarity
from lawsmith.search.polynomials import contractions
from lawsmith.search.problem import EVERY_FUNCTION
from lawsmith.search.proposers.enumeration import Formulas
from lawsmith.search.proposers.peeling import Peeler
from lawsmith.search.proposers.relations import quotient, root, variable_sets
from lawsmith.search.seeds import REMAINDER_LINKS
from lawsmith.search.transforms import Transform, values_of


def related(rows):
    for terms in variable_sets(rows, EVERY_FUNCTION, False):
        yield from filter(None, (find(terms, rows, 200, Budget()) for find in (quotient, root)))


@pytest.mark.parametrize(
    "law",
    [
        "(a*b - 2*c)/(1 + a*c + 3*d)",
        "(1 + a*a)/(b + c*sin(a - d))",
        "2*d - sqrt(a*a + 3*b*c + 1)",
        "a/b + sqrt(1 + c/d)",
    ],
)
def test_a_relation_gives_a_quotient_or_a_root_at_once(law, rows_of):
    rows = rows_of(law, rows=300)
    assert any(Fit(normalise(each, rows), rows).is_exact for each in related(rows))


def test_a_law_of_another_kind_has_no_relation(rows_of):
    assert not list(related(rows_of("a*exp(b/c)")))


@settings(max_examples=15)
@given(st.floats(0.3, 3), st.floats(-3, -0.3), st.integers(1, 3))
def test_a_product_of_sums_comes_back_from_its_expansion(rows_of, equation, p, q, power):
    law = f"(a + {p}*b*c)**{power}*(d**2 + {q})"
    rows = rows_of(law)
    expanded = equation(str(sympy.expand(parse(law))), rows)
    shortest = Fit(min(contractions(expanded, rows), key=printed_size), rows)
    assert shortest.is_exact
    assert sorted(f.exponent for f in all_factors(shortest.equation)) == [1, power]


def test_a_quotient_is_divided_out(rows_of, equation):
    rows = rows_of("a + b + 2/(c*d + 3)")
    long = equation("(a*c*d + b*c*d + 3*a + 3*b + 2)/(c*d + 3)", rows)
    shortest = Fit(min(contractions(long, rows), key=printed_size), rows)
    assert shortest.is_exact
    assert len(shortest.equation) == 3


def test_a_view_gives_other_rows_and_takes_their_equation_back(rows_of, equation):
    rows = rows_of("3 + d*exp(-a*(b - c))")
    quantities = equation("a", rows), equation("b - c", rows)
    transform = Transform(quantities, equation("d", rows)[0], equation("3", rows))
    seen = transform.on(rows)
    np.testing.assert_allclose(seen.target(), np.exp(-np.prod(seen.x.T * seen.scales[:2], axis=1)))
    assert Fit(transform.expanded(equation("exp(-a*b)", seen), rows), rows, 0).is_exact


def test_a_close_fit_shows_the_level_the_prefactor_and_the_group(rows_of, equation):
    law = "2 + d**0.4*c*tanh(a/b)"
    rows = rows_of(law)
    seen = similarity.in_groups(equation(law, rows), rows).on(rows)
    assert len(seen.own) == 1
    assert np.all(np.diff(np.sign(np.diff(seen.target()[np.argsort(seen.x[0])]))) == 0)


def test_inputs_that_are_only_a_prefactor_show_without_any_fit(rows_of):
    rows = rows_of("a**2*sqrt(b)/(1 + (c - d)**2)", rows=1000)
    transform = similarity.without_prefactor(rows)
    assert [power[:2] for power in transform.scale.powers] == [(0, 2), (1, 0.5)]
    assert [features(own) for own in transform.quantities] == [[2], [3]]


@pytest.mark.parametrize(
    "law",
    ["a*b - c + sqrt(2*c*c + 0.3*a*d + 40)", "a*b + d + 1/(a*c + 2*d)"],
)
def test_peeling_finds_the_sum_behind_plain_terms(law, rows_of, rng):
    rows = rows_of(law, -10, 10, 1000)
    peeler = Peeler(rows, EVERY_FUNCTION, Budget(), rng)
    found = (
        peeler.solved(transform, link)
        for transform in peeler.transforms((), False)
        for link in REMAINDER_LINKS
    )
    assert any(miss < 1e-12 and Fit(own, rows).is_exact for miss, own in found)


@pytest.mark.parametrize("law", ["(a - b)/log(a/b)", "2*(1 - exp(-a*(1 + b)))/(1 + b)"])
def test_a_short_law_is_among_the_listed_pairs(law, rows_of, equation):
    rows = rows_of(law, rows=48)
    rows = Transform((equation("a", rows), equation("b", rows))).on(rows)
    formulas = Formulas(rows, EVERY_FUNCTION, Budget(), np.random.default_rng(2))
    assert Fit(next(formulas.products(0.0, 5)), rows).is_exact


def test_each_listed_formula_has_the_values_that_were_listed(rows_of, rng):
    rows = rows_of("a", 0.1, 0.9, 30)
    formulas = Formulas(rows, EVERY_FUNCTION, Budget(), rng)
    for k in rng.integers(len(formulas.costs), size=200):
        np.testing.assert_allclose(values_of(formulas.written(k), rows), formulas.values[k], 1e-6)


@pytest.mark.parametrize(("top", "surprises"), [("a - b", False), ("a - 1.003*b", True)])
def test_a_pole_that_cancels_is_no_surprise(top, surprises, rows_of, equation):
    rows = rows_of("(a - b)/log(a/b)", noise=0.05)
    assert has_artefact(Fit(equation(f"({top})/log(a/b)", rows), rows, 0)) == surprises


@pytest.mark.parametrize(
    ("text", "cancels"),
    [
        ("3000*exp(-0.5*a) - 3000*exp(-0.5004*a)", True),
        ("3*exp(-0.3*a) - 3*exp(-0.9*a)", False),
    ],
)
def test_exponentials_that_cancel_are_an_artefact(text, cancels, rows_of, equation):
    rows = rows_of(text, noise=0.02)
    assert has_artefact(Fit(equation(text, rows), rows, 0)) == cancels


def test_the_empty_equation_has_no_artefact(rows_of):
    assert not has_artefact(Fit((), rows_of("a*b", noise=0.02), 0))


def test_a_rough_part_of_a_law_is_not_taken_for_noise(rng):
    X = rng.uniform(-10, 10, (600, 3))
    model = Ensemble(random_state=0).fit(X, 3 * X[:, 2] + np.cos(X[:, 0] * X[:, 1] + X[:, 2]))
    ranges = dict.fromkeys(("x0", "x1", "x2"), (-10, 10))
    assert compare("3*x2 + cos(x0*x1 + x2)", model.sympy(), ranges).exact


def test_two_opposite_exponentials_become_one_hyperbolic_function(rows_of, equation):
    law = "c*exp(0.7*a/b) - c*exp(-0.7*a/b) + d"
    rows = rows_of(law)
    (shorter,) = contractions(equation(law, rows), rows)
    assert Fit(shorter, rows).is_exact
    assert len(shorter) == 2


def test_a_long_regression_that_predicts_well_is_not_called_none(reference_data):
    table = pd.read_csv(reference_data / "blackbox/522_pm10.csv")
    X, X_test, y, y_test = train_test_split(table, table.pop("target"), random_state=2)
    model = Ensemble(random_state=2, effort=0.3).fit(X, y)
    assert model.verdict_ != "none"
    assert model.score(X_test, y_test) > 0.2
