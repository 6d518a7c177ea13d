"""Each export is evaluated under its own language's rules, and must give what `predict` gives."""

import ctypes
import math
import re
import shutil
import subprocess

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import special

from lawsmith import FormRegressor
from lawsmith.expression.export.code import as_c, as_numpy, as_spreadsheet
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import values
from lawsmith.expression.operators import FUNCTIONS
from lawsmith.expression.parse import read
from lawsmith.expression.symbolic import to_sympy
from lawsmith.expression.text import portable_text

POINT = {"a": 0.7, "b": -1.3}
COLUMNS = {"a": "a", "b": "b"}
EVERYWHERE = [op for op in FUNCTIONS[1:] if op.spreadsheet and op.torch]
NAMES = ["lambda", "float", "Δp", '*/ __import__("os")\n#']
needs_c = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


def random_text(rng, depth):
    if not depth:
        return str(rng.choice(["a", "b", "a", "b", "2", "3", "0.37", "1.5e-3", "pi"]))
    u, v = (random_text(rng, rng.integers(depth)) for _ in range(2))
    op = EVERYWHERE[rng.integers(len(EVERYWHERE))]
    shapes = "{} + {}|{} - ({})|({})*{}|{}/({})|-{}**2|-({})**2|(-{})**3|({})**-2|2**-({})|-({})"
    shapes += (
        "|a**{}**2|{}*-{}|{} - -{}|-(-{})|" + f"{op.name}({', '.join(['{}'] * op.arity)})|" * 4
    )
    return str(rng.choice(shapes.split("|")[:-1])).format(u, v)


def value(formula):
    return values(formula, POINT, 1)[0]


def random_formulas(count):
    rng, found = np.random.default_rng(0), []
    while len(found) < count:
        formula = read(random_text(rng, 4))
        parts = [value(node) for node in formula.walk()]
        # Where it is ill-conditioned, the libraries' last bits would decide.
        nudged = values(formula, {name: x * (1 + 1e-13) for name, x in POINT.items()}, 1)[0]
        if np.abs(parts).max() < 1e6 and abs(nudged - parts[0]) <= 1e-10 * abs(parts[0]):
            found.append(formula)
    return found


CALLS = [read(f"{op.name}({', '.join(['a', 'b'][: op.arity])})") for op in EVERYWHERE]
FORMULAS = [*random_formulas(300), *(call for call in CALLS if np.isfinite(value(call)))]
BESSEL = [read(f"besselj({order}, {x})") for order in (0, 1, 4) for x in ("a", "b", "90*a")]
EXPECTED = pytest.approx([value(formula) for formula in FORMULAS], rel=1e-9, abs=1e-12)


def in_a_spreadsheet(formula, cells):
    """Excel's grammar: a sign binds before ^, which associates to the left."""
    tokens = re.findall(r"[A-Z]+\d*|[\d.]+(?:e[+-]\d+)?|>=|.", formula[1:])[::-1]
    levels = [
        {">=": lambda x, y: x >= y},
        {"+": lambda x, y: x + y, "-": lambda x, y: x - y},
        {"*": lambda x, y: x * y, "/": lambda x, y: x / y},
        {"^": math.pow},
    ]
    own = {"LN": math.log, "PI": lambda: math.pi, "IF": lambda c, x, y: x if c else y, "ABS": abs}
    own |= {"MAX": max, "MIN": min, "SIGN": np.sign, "BESSELJ": lambda x, n: special.jv(n, x)}

    def binary(level):
        if level == len(levels):
            return operand()
        result = binary(level + 1)
        while tokens and tokens[-1] in levels[level]:
            result = levels[level][tokens.pop()](result, binary(level + 1))
        return result

    def operand():
        token = tokens.pop()
        if token == "-":
            return -operand()
        if token in cells or token[0].isdigit():
            return cells[token] if token in cells else float(token)
        arguments = []
        assert token == "(" or tokens.pop() == "("
        while tokens[-1] != ")":
            arguments.append(binary(0))
            if tokens[-1] == ",":
                tokens.pop()
        tokens.pop()
        if token == "(":
            return arguments[0]
        return (own.get(token) or getattr(math, token.lower()))(*arguments)

    result = binary(0)
    assert not tokens
    return result


def in_numpy(source, *arguments):
    exec(source, scope := {})
    return scope["predict"](*arguments)


def in_c(sources, folder):
    for k, source in enumerate(sources):
        sources[k] = re.sub(r"\b(predict|bessel_j)\(", rf"\1_{k}(", source)
    (folder / "law.c").write_text("\n".join(sources) + "\n", "utf-8")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "law.c", "-o", "law.so", "-lm"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "law.so"))
    functions = [library[f"predict_{k}"] for k in range(len(sources))]
    for function in functions:
        function.restype = ctypes.c_double
    return functions


def test_the_stand_in_spreadsheet_negates_before_it_raises():
    assert in_a_spreadsheet("=-A2^2+2^3^2", {"A2": 3}) == 9 + 64


def test_predictions_are_what_sympy_makes_of_the_saved_text():
    some = FORMULAS[::5]
    for convert in (to_sympy, lambda formula: sympy.sympify(portable_text(formula))):
        found = [float(convert(formula).evalf(30, subs=POINT)) for formula in some]
        assert found == pytest.approx([value(formula) for formula in some], rel=1e-9, abs=1e-12)


def test_saved_text_reads_back_to_the_same_numbers():
    assert [value(read(portable_text(formula))) for formula in FORMULAS] == EXPECTED


def test_a_spreadsheet_gives_the_predictions():
    texts = [as_spreadsheet(formula, {"a": 0, "b": 27}) for formula in FORMULAS]
    assert [in_a_spreadsheet(text, {"A2": 0.7, "AB2": -1.3}) for text in texts] == EXPECTED


def test_numpy_gives_the_predictions():
    assert [in_numpy(as_numpy(formula, COLUMNS), 0.7, -1.3) for formula in FORMULAS] == EXPECTED


@needs_c
def test_c_gives_the_predictions(tmp_path):
    functions = in_c([as_c(formula, COLUMNS) for formula in FORMULAS], tmp_path)
    assert [f(ctypes.c_double(0.7), ctypes.c_double(-1.3)) for f in functions] == EXPECTED


def test_torch_gives_the_predictions():
    torch = pytest.importorskip("torch")
    from lawsmith.expression.export.torch_module import EquationModule

    X = torch.tensor([0.7, -1.3], dtype=torch.float64)
    assert [EquationModule(formula, "ab")(X).item() for formula in FORMULAS] == EXPECTED


@needs_c
def test_bessel_functions_need_nothing_beyond_iso_c(tmp_path):
    truth = [float(mpmath.besselj(*map(value, formula.parts))) for formula in BESSEL]
    functions = in_c([as_c(formula, COLUMNS) for formula in BESSEL], tmp_path)
    found = [f(ctypes.c_double(0.7), ctypes.c_double(-1.3)) for f in functions]
    assert found == pytest.approx(truth, abs=1e-14)
    texts = [as_spreadsheet(formula, {"a": 0, "b": 1}) for formula in BESSEL]
    assert [in_a_spreadsheet(t, {"A2": 0.7, "B2": -1.3}) for t in texts] == pytest.approx(truth)


def test_what_a_language_lacks_is_refused():
    with pytest.raises(ValueError, match="C has no such besselj"):
        as_c(read("besselj(0.5, a)"), COLUMNS)


@needs_c
def test_awkward_names_stay_text(tmp_path, rng):
    X = pd.DataFrame(rng.uniform(1.5, 5, (12, 4)), columns=NAMES)
    law = FormRegressor(f"k*exp(-(lambda - float)**2)*Δp/`{NAMES[3]}`").fit(X, X.Δp).law_
    expected = pytest.approx(law.predict(X), rel=1e-13)
    assert in_numpy(law.export("numpy"), *X.to_numpy().T) == expected
    (predict,) = in_c([law.export("c")], tmp_path)
    assert [predict(*map(ctypes.c_double, row)) for row in X.to_numpy()] == expected
    sheet = [dict(zip(["A2", "B2", "C2", "D2"], row, strict=True)) for row in X.to_numpy()]
    assert [in_a_spreadsheet(law.export("spreadsheet"), row) for row in sheet] == expected


@needs_c
def test_a_saved_form_with_corners_and_steps_goes_through_every_export(lawsmith, fitted, tmp_path):
    x = np.linspace(-2, 5, 71)
    y = 2 * special.erf(x) + 0.7 * abs(x - 1) + 3 * np.maximum(x - 3, 0) - 1.5 * np.minimum(x, 0)
    y += 4 * (x > 2.05)
    form = "a*erf(x) + b*abs(x - 1) + c*max(x - 3, 0) + d*min(x, 0) + e*step(x - 2.05)"
    fitted(pd.DataFrame({"x": x, "y": y}), "--form", form, "--out", "m")
    python, c, sheet, latex = (
        lawsmith("export", "m", "--format", language).out.strip()
        for language in ("numpy", "c", "spreadsheet", "latex")
    )
    (predict,) = in_c([c], tmp_path)
    assert in_numpy(python, x) == pytest.approx(y)
    assert [predict(ctypes.c_double(each)) for each in x] == pytest.approx(y)
    assert [in_a_spreadsheet(sheet, {"A2": each}) for each in x] == pytest.approx(y)
    page = (tmp_path / "m/report.html").read_text("utf-8")
    for function in ("erf", "max", "min", "step"):
        assert function in latex
        assert f"<mi>{function}</mi>" in page


def test_a_torch_module_has_gradients(rng):
    torch = pytest.importorskip("torch")
    X = rng.uniform(1, 2, (9, 2))
    module = FormRegressor("k*erf(x0)*max(x0, x1)").fit(X, X[:, 0]).law_.torch()
    assert torch.autograd.gradcheck(module, torch.tensor(X, requires_grad=True))


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("6.674301234567e-11*a/b**2", r"\frac{6.674301234567 \cdot 10^{-11}\,a}{b^{2}}"),
        ("-(a - b)**2", r"-\left(a-b\right)^{2}"),
        ("(-a)**2*3", r"\left(-a\right)^{2} \cdot 3"),
        ("a - (b - 1)", r"a-\left(b-1\right)"),
        ("(a/b)**1e-05", r"\left(\frac{a}{b}\right)^{1 \cdot 10^{-5}}"),
        ("sin(a)**2*abs(b)", r"\sin^{2}\left(a\right)\,\left|b\right|"),
    ],
)
def test_latex_keeps_every_digit_and_bracket(text, latex):
    assert as_latex(read(text), {}) == latex


LABELS = {
    "Δp": r"{\Delta p}",
    "gamma": r"\gamma",
    "µ": r"\mu",
    r"\input{a}$": r"\text{\textbackslash{}input\{a\}\$}",
    "Größe": r"\text{Gr\"{o}\ss{}e}",
    "T (°C)": r"{\text{T (} {}^{\circ} \text{C)}}",
    "m²": r"{\text{m} {}^{2}}",
}


def test_latex_treats_names_as_text():
    assert {label: as_latex(read("a"), {"a": label}) for label in LABELS} == LABELS


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_latex_compiles(tmp_path):
    labels = [
        *LABELS,
        "x₁",
        "Å",
        "Ω·m",
        "R²",
        "a_b^c",
        "50 %",
        "ΔΔG‰",
        "E'",
        "ρ_0",
        "α²β",
        "ϑ",
        "ϕ",
    ]
    lines = [as_latex(read("a**2*b"), {"a": label}, "y") for label in labels]
    lines += [as_latex(formula, {}) for formula in (*FORMULAS, *BESSEL)]
    body = "\n".join(rf"\[{line}\]" for line in lines)
    page = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "law.tex").write_text(page, "utf-8")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "law"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert run.returncode == 0, run.stdout[-600:]
