import ctypes
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy.parsing.sympy_parser import parse_expr

from lawsmith import FormRegressor
from lawsmith.equation.evaluate import evaluate
from lawsmith.export.code import as_numpy
from lawsmith.export.latex import as_latex

NAMES = ["lambda", "E", "Δp", '*/ __import__("os")\n#']
FORMS = [
    "-k*lambda**2 + E/(2*Δp**3)",
    "k*exp(-E**2/lambda)*sqrt(Δp) - 1/3",
    f"k*log(lambda)/cos(E/9)**2 + asin(1/`{NAMES[3]}`)",
    "k*E**(-3/2)*lambda**(Δp/7)/(pi - tanh(E)) + abs(E - 3)",
]


@pytest.fixture(scope="module", params=FORMS)
def case(request):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1.5, 5, (12, 4)), columns=NAMES)
    law = FormRegressor(request.param).fit(X, X.E + 1.23e-3).law_
    return law, X, X[[column.name for column in law.used]].to_numpy(), law.predict(X)


def test_numpy_reproduces_predict(case):
    law, _, used, expected = case
    exec(law.export("numpy"), scope := {})
    assert scope["predict"](*used.T) == pytest.approx(expected, rel=1e-13)


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_c_reproduces_predict(case, tmp_path):
    law, _, used, expected = case
    (tmp_path / "law.c").write_text(law.export("c") + "\n", "utf-8")
    flags = ["-std=c99", "-Wall", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "law.c", "-o", "law.so", "-lm"], cwd=tmp_path, check=True)
    predict = ctypes.CDLL(str(tmp_path / "law.so")).predict
    predict.restype = ctypes.c_double
    values = [predict(*map(ctypes.c_double, row)) for row in used]
    assert values == pytest.approx(expected, rel=1e-13)


def test_the_spreadsheet_formula_reproduces_predict(case):
    law, X, _, expected = case
    formula = law.export("spreadsheet")
    assert not re.search(r"[=(]-\w+\^", formula)  # A spreadsheet would negate first.
    text = formula[1:].lower().replace("^", "**").replace("pi()", "pi")
    cells = {f"{letter}2": value for letter, value in zip("abcd", X.iloc[0], strict=True)}
    assert float(parse_expr(text, cells)) == pytest.approx(expected[0], rel=1e-13)


def test_torch_reproduces_predict_and_has_gradients(case):
    torch = pytest.importorskip("torch")
    law, X, _, expected = case
    inputs = torch.tensor(X.to_numpy(), requires_grad=True)
    assert law.torch()(inputs).detach().numpy() == pytest.approx(expected, rel=1e-13)
    assert torch.autograd.gradcheck(law.torch(), inputs)


def test_latex_keeps_every_digit_and_treats_names_as_text():
    x, y = sympy.symbols("x y")
    text = as_latex(6.674301234567e-11 * x / y**2, {"x": r"\input{a}$", "y": "gamma"})
    assert r"6.674301234567 \cdot 10^{-11}" in text
    assert r"\text{\textbackslash{}input\{a\}\$}" in text
    assert r"\gamma^{2}" in text


expressions = st.recursive(
    st.sampled_from([*sympy.symbols("a b"), sympy.Float(-1.7), sympy.Rational(-2, 3), sympy.pi]),
    lambda parts: st.one_of(
        st.builds(sympy.Add, parts, parts),
        st.builds(sympy.Mul, parts, parts),
        st.builds(sympy.Pow, parts, st.sampled_from([-1, 2, -3])),
        st.builds(sympy.sin, parts),
    ),
    max_leaves=8,
)


@given(expressions)
def test_brackets_never_change_a_value(expression):
    exec(as_numpy(expression, {"a": "a", "b": "b"}), scope := {})
    expected = evaluate(expression, {"a": 0.7, "b": -1.3}, 1)[0]
    assert scope["predict"](0.7, -1.3) == pytest.approx(expected, rel=1e-9)
