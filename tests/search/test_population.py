import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lawsmith import Ensemble
from lawsmith.expression.formula import values
from lawsmith.expression.program import DETAIL, FACTOR, KIND, OWNER, Program, of_equation
from lawsmith.expression.structure import EVEN, ID, Factor, Term, all_factors, form
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit, predictions
from lawsmith.search import styles
from lawsmith.search.evolution import Population
from lawsmith.search.population.coding import decoded, encoded
from lawsmith.search.population.registry import MOVES
from lawsmith.search.problem import Limits, Problem, function_codes
from lawsmith.search.sampling import Sample

# A law, and an equation from which that move alone reaches it.
ONE_STEP = {
    "times_part": ("a*b*exp(-0.7*c)", "a*b"),
    "substitution": ("b*tanh(0.6*a)", "a*b"),
    "varying_power": ("c*exp(b*log(1 + a))", "c"),
    "cardinal": ("c*a/b/(exp(0.4*a/b) - 1)", "c*exp(-0.2*a/b)"),
    "wrapping": ("sqrt(a + 2.3*b)", "a + 2.3*b"),
    "crossover": ("a*sin(2.1*b) + exp(-1.3*c)", "a*sin(2.1*b)", "exp(-1.3*c)"),
    "scanned": ("a*b + 0.3*c/d**2", "a*b"),
    "pruning": ("a*b", "a*b + 0.01*c"),
    "wave": ("a + 0.5*sin(17.3*b + 0.4)", "a"),
    "swapping": ("b*atan(0.8*a)", "b*tanh(0.6*a)"),
    "deletion": ("a*b", "a*b*cos(0.2*c)**2*d"),
    "stepping": ("a*b**2*exp(-c)", "a*b*exp(-c)"),
    "regrouping": ("a*sin(c) + b*sin(c)", "a*sin(c) + b*sin(1.1*c)"),
    "freeing": ("a**1.37*b", "a*b"),
}


def population(rows, starts, seed=0, only=MOVES, limits=None, style=styles.STYLES[0]):
    problem = Problem(rows, limits or Limits(), without=frozenset(MOVES) - set(only))
    found = Population(problem, Sample(rows), style, [], [], np.random.default_rng(seed))
    found.seed(starts, [])
    return found


def members(bred):
    return [bred._equation(k) for k in range(bred.run["count"])]


@pytest.mark.parametrize("name", MOVES)
def test_each_move_reaches_a_law(name, rows_of, equation):
    rows = rows_of(ONE_STEP[name][0])
    starts = [equation(text, rows) for text in ONE_STEP[name][1:]]
    bred = population(rows, starts, only=[name])
    for _ in range(2):  # The second shrinks what the first has found.
        bred.breed(0.1, Budget())
    assert bred.has_exact
    assert form(bred.exact) != form(starts[0])
    assert Fit(bred.exact, rows).loss < 1e-20


@pytest.mark.parametrize("law", ["a*exp(-b/c) + 2.5", "sqrt(a + b**1.3)/(1 + c*cos(2*d))**2"])
def test_a_genome_holds_the_whole_equation(law, rows_of, equation):
    rows = rows_of(law)
    own = equation(law, rows)
    back = decoded(encoded(own, range(4), rows), range(4))
    np.testing.assert_allclose(predictions(back, rows), predictions(own, rows), 1e-14)
    assert encoded(own, [0, 1], rows) is None


@settings(max_examples=12, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), low=st.sampled_from([-3.0, 0.5]), count=st.integers(6, 48))
def test_each_member_has_the_loss_that_numpy_gives_its_formula(seed, low, count, rows_of):
    rows = rows_of("a*besselj(0, 3*b) + c", low, rows=count)
    bred = population(rows, [(Term(1.0),)], seed)
    bred.run["is_robust"] = False
    bred.breed(0.01, Budget())
    columns = {f"x{j}": rows.x[j] * rows.scales[j] for j in range(4)}
    found = [values(to_formula(own), columns, count) / rows.scales[-1] for own in members(bred)]
    losses = [np.mean(rows.residuals(own) ** 2) for own in found]
    # Where parts cancel, two orders of arithmetic differ.
    assert np.isclose(losses, bred.run["losses"][: len(losses)], 1e-4, 1e-18).mean() > 0.95
    assert len(losses) > 5


def test_a_repeat_is_fitted_once_however_it_is_ordered(rows_of, equation):
    rows = rows_of("a*besselj(0, 3*b)")
    own = equation("2.5*a*exp(-0.3*b)*log(c + 1.7*d) + 0.4*b", rows)
    turned = tuple(term._replace(factors=term.factors[::-1]) for term in own[::-1])
    nested = (Term(1.0, (), (Factor(ID, own),)),)
    assert population(rows, [own, turned, nested]).run["distinct"] == 1
    assert population(rows, [own, own[:1]]).run["distinct"] == 2


def test_the_slices_of_the_work_change_nothing(rows_of, monkeypatch):
    rows, found = rows_of("a*besselj(0, 3*b)"), []
    for work in (0.05, 0.001):
        monkeypatch.setattr("lawsmith.search.tuning.WORK_PER_CLOCK_READING", work)
        (bred := population(rows, [(Term(1.0),)])).breed(0.02, Budget())
        found.append(members(bred))
    assert found[0] == found[1]


@pytest.mark.parametrize("names", [[], ["exp"], ["sin", "log"]])
def test_only_the_allowed_functions_are_bred(names, rows_of):
    limits = Limits(function_codes(names))
    bred = population(rows_of("a*besselj(0, 3*b)"), [(Term(1.0),)], limits=limits)
    bred.breed(0.03, Budget())
    used = {factor.function for own in members(bred) for factor in all_factors(own)}
    assert {ID} <= used <= {ID, *limits.functions}


@pytest.mark.parametrize("law", ["log(a - 2.1)", "(a - 2.1)**0.5", "(a - 2.1)**-1.3"])
def test_a_function_of_a_size_has_its_value_and_slopes(law, rows_of, equation):
    rows = rows_of("a")
    nodes = of_equation(equation(law, rows)).nodes
    nodes[nodes[:, KIND] == FACTOR, DETAIL] = EVEN
    truth = values(
        to_formula(equation(law, rows)),
        {"x0": 2.1 + abs(rows.x[0] * rows.scales[0] - 2.1)},
        rows.rows,
    )
    own, slopes = rows.slopes(Program(nodes), 0, rows.rows)
    np.testing.assert_allclose(own * rows.scales[-1], truth, 1e-10)
    for slope, node in zip(slopes, np.flatnonzero(nodes[:, OWNER] >= 0), strict=True):
        step = np.zeros_like(nodes)
        step[node, -1] = 1e-7
        change = rows.values(Program(nodes + step)) - rows.values(Program(nodes - step))
        np.testing.assert_allclose(slope, rows.weights * change / 2e-7, 1e-4, 1e-6)


def test_a_wave_of_two_inputs_is_found_among_others(rng):
    X = rng.uniform(0, 1, (400, 5))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3]
    model = Ensemble(random_state=0).fit(X, y + rng.normal(0, 0.5, 400))
    assert np.std(model.predict(X) - y) < 0.25
