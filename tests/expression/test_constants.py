import math
import pickle

import sympy

from lawsmith.expression.constants import Exact, derived, ratio, simple_numbers
from lawsmith.expression.structure import Term
from lawsmith.expression.symbolic import to_sympy
from lawsmith.expression.wording import to_formula


def test_each_simple_number_has_the_value_of_its_symbolic_form():
    numbers = simple_numbers(0.3, 0.5)
    assert len(numbers) > 50
    for number in [*numbers, -numbers[0]]:
        symbolic = to_sympy(to_formula((Term(number),)))
        assert not symbolic.has(sympy.Float) or len(repr(abs(float(symbolic)))) <= len("0.125")
        assert math.isclose(symbolic, number, rel_tol=1e-15)


def test_arithmetic_stays_exact_only_on_exact_constants():
    half, third = ratio(1, 2), ratio(1, 3)
    assert type(derived(half + third, half, third)) is Exact
    assert type(derived(half + 0.5, half, 0.5)) is float


def test_an_exact_constant_survives_pickling():
    restored = pickle.loads(pickle.dumps(Exact(-1, 4, -1)))
    assert to_sympy(to_formula((Term(restored),))) == -1 / (4 * sympy.pi)
