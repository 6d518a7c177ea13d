import numpy as np
import pytest
import sympy

from lawsmith.expression.formula import size, values
from lawsmith.expression.parse import read
from lawsmith.expression.symbolic import complexity, from_sympy, parse, to_sympy
from lawsmith.expression.text import portable_text, short_text
from lawsmith.research.benchmark.catalogue import problems, suites


@pytest.mark.parametrize(
    "text",
    ["L/(1 + exp(-(t - t0)/w))", "b*x + a", "x/x*(y - y)", "ln(x)*max(0, x - c)", "a/b/(c/d)"],
)
def test_a_formula_prints_as_it_was_typed(text):
    assert short_text(read(text)) == text


def test_negative_constants_leave_no_double_signs():
    assert (
        short_text(read("a + b*(x - c) - d*x").at({"b": -2, "c": -3, "d": -4}))
        == "a - 2*(x + 3) + 4*x"
    )


def test_sympy_keeps_a_shifted_exponent_whole():
    expression = to_sympy(read("84.0/(1 + exp(-0.36*(x - 2009.3)))"))
    assert sympy.lambdify("x", expression)(2010.0) == pytest.approx(84 / (1 + np.exp(-0.252)))
    assert values(from_sympy(expression), {"x": 2009.3}, 1) == [42]


def test_size_is_sympys_count_of_nodes():
    laws = [problems()[name] for name in suites()["feynman"] + suites()["textbook"]]
    expressions = [parse(law.formula, law.ranges) for law in laws]
    assert [size(from_sympy(each)) for each in expressions] == list(map(complexity, expressions))


def test_every_name_that_sympy_owns_is_quoted():
    assert [
        word for word in sympy.__all__ if "Symbol(" not in portable_text(read(word, [word]))
    ] == []
