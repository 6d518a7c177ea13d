import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.expression.symbolic import complexity, parse, to_text

x = sympy.Symbol("x")


@pytest.mark.parametrize("name", ["I", "S", "N", "gamma", "beta", "lambda", "µ", "e1", "g_", "_0"])
def test_names_that_sympy_or_python_own_are_plain_symbols(name):
    assert parse(f"2*{name} + 1e1") == 2 * sympy.Symbol(name) + 10.0


def test_pi_and_e_are_constants_unless_they_are_variables():
    assert parse("pi*E") == sympy.pi * sympy.E
    assert parse("pi*E", ["E"]) == sympy.pi * sympy.Symbol("E")


def test_a_caret_binds_as_a_power():
    assert parse("1 + 3*x^2/2") == 1 + 3 * x**2 / 2


@pytest.mark.parametrize(
    "text",
    ['__import__("os")', "x.real", "[x]", "x if x else x", "f(x)", "x +", "", "9**9**9**9", "1j"],
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(ValueError, match="Cannot read the formula"):
        parse(text)


@pytest.mark.parametrize(
    "text", ["x+" * 20_000 + "x", "-" * 5000 + "x", "(" * 900 + "x" + ")" * 900]
)
def test_formulas_past_the_limits_are_refused(text):
    with pytest.raises(ValueError, match="formula"):
        parse(text)


@given(st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False).filter(bool))
def test_text_keeps_every_bit_of_a_constant(value):
    assert float(parse(to_text(sympy.Float(value) * x)).coeff(x)) == value


def test_complexity_counts_operators_constants_and_features():
    assert complexity(parse("a*b")) == 3
    assert complexity(parse("a*b**2 + 1")) == 7
