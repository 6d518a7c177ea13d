import numpy as np
import pytest

from lawsmith.expression.defined import read_definition
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit
from lawsmith.search.dictionary import Dictionary
from lawsmith.search.moves import MOVES, Parent, moves
from lawsmith.search.problem import EVERY_FUNCTION

# For each move: a law, and an equation from which that move alone leads to it.
ONE_STEP = {
    "monomials": ("a*b/(1 + 0.3*c/d)", "a*b"),
    "functions": ("a*sin(3.3*b + 0.4)", "a"),
    "bold_functions": ("d*tanh(0.7*a/b)", "d"),
    "defined_shapes": ("c*sinh(0.8*a/b)", "c"),
    "substitutions": ("b*sinh(0.9*a)", "a*b"),
    "logarithms": ("c*log(2*a/b)", "c"),
    "unwrappings": ("c*(1 + 0.05*a)", "c*exp(0.05*a)"),
    "limits": ("b*exp(0.4*a)", "b*(1 + 0.1*a)**5"),
    "freed_exponents": ("b*(1 + a)**1.37", "b*(1 + a)**2"),
    "regroupings": ("(a + 2*b*c + 3*b)/(1 + c)", "b + a/(1 + c)"),
    "swaps": ("c*atan(a*b)", "c*tanh(a*b)"),
}


@pytest.fixture
def parent(rows_of, equation, rng):
    def make(law, start):
        rows = rows_of(law)
        dictionary = Dictionary(rows, range(4), [(1, -1, 0, 0)], EVERY_FUNCTION, rng)
        fit, own = Fit(equation(start, rows), rows, 0), read_definition("f(u) = exp(u) - exp(-u)")
        return Parent(fit, dictionary, False, Budget(), rng, [own.code])

    return make


@pytest.mark.parametrize("name", MOVES)
def test_a_move_leads_to_its_kind_of_law(name, parent):
    start = parent(*ONE_STEP[name])
    fits = [Fit(each, start.objective, 100, 1e-6) for each in MOVES[name].starts(start)]
    assert any(fit.is_exact for fit in fits)


def test_a_move_can_be_switched_off(parent):
    def kinds(*without):
        return {move.starts.__name__ for _, move in moves(parent("a*sin(b)", "a/(1 + b)"), without)}

    assert kinds() - kinds("functions") == {"functions"}


def test_the_scan_ranks_the_missing_term_first_and_estimates_it(parent):
    start = parent("a + 0.3*b*c/d", "a")
    start = Parent(start.fit, start.dictionary, True, Budget(), start.rng)
    pick = start.term_picks[0]
    term = start.dictionary.term(pick.candidate).term
    assert [power[:2] for power in term.powers] == [(1, 1), (2, 1), (3, -1)]
    assert pick.slope * pick.base.coefficient * term.coefficient == pytest.approx(0.3)


@pytest.mark.parametrize("whole", [False, True])
def test_the_dictionarys_columns_are_the_values_of_its_terms(whole, rows_of, rng):
    rows = rows_of("a", low=[1, 0.1, -2, 20], high=[3, 1, 2, 70])
    dictionary = Dictionary(rows, range(4), [(1, -2, 0, 0)], EVERY_FUNCTION, rng)
    kinds = (
        (dictionary.terms, dictionary.term),
        (dictionary.atoms, lambda k: dictionary.atom(k, whole)),
    )
    for columns, entry in kinds:
        for k in rng.choice(np.flatnonzero(columns.values.any(axis=1)), 150):
            term = Fit((entry(k).term,), rows, 0)
            agreement = np.corrcoef(term.values, columns.column(k))[0, 1] if k else 1
            assert abs(agreement) > 0.99
