"""Each export is evaluated under its own language's rules, and must give what `predict` gives."""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import special

from lawsmith import FormRegressor
from lawsmith.expression.export.code import as_c, as_numpy
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.export.spreadsheet import as_spreadsheet
from lawsmith.expression.formula import values
from lawsmith.expression.operators import FUNCTIONS
from lawsmith.expression.parse import read
from lawsmith.expression.symbolic import to_sympy
from lawsmith.expression.text import portable_text

POINT = {"a": 0.7, "b": -1.3}
COLUMNS = {"a": "a", "b": "b"}
EVERYWHERE = [op for op in FUNCTIONS[1:] if op.spreadsheet and op.torch]
NAMES = ["lambda", "float", "Δp", '*/ __import__("os")\n#']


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


def in_numpy(source, *arguments):
    exec(source, scope := {})
    return scope["predict"](*arguments)


def test_predictions_are_what_sympy_makes_of_the_saved_text():
    some = FORMULAS[::5]
    for convert in (to_sympy, lambda formula: sympy.sympify(portable_text(formula))):
        found = [float(convert(formula).evalf(30, subs=POINT)) for formula in some]
        assert found == pytest.approx([value(formula) for formula in some], rel=1e-9, abs=1e-12)


def test_saved_text_reads_back_to_the_same_numbers():
    assert [value(read(portable_text(formula))) for formula in FORMULAS] == EXPECTED


def test_a_spreadsheet_gives_the_predictions(spreadsheet):
    texts = [as_spreadsheet(formula, {"a": 0, "b": 27}) for formula in FORMULAS]
    assert spreadsheet([(text, [0.7, *[0] * 26, -1.3]) for text in texts]) == EXPECTED


def test_numpy_gives_the_predictions():
    assert [in_numpy(as_numpy(formula, COLUMNS), 0.7, -1.3) for formula in FORMULAS] == EXPECTED


def test_c_gives_the_predictions(compiled):
    functions = compiled([as_c(formula, COLUMNS) for formula in FORMULAS])
    assert [f(ctypes.c_double(0.7), ctypes.c_double(-1.3)) for f in functions] == EXPECTED


def test_torch_gives_the_predictions():
    torch = pytest.importorskip("torch")
    from lawsmith.expression.export.torch_module import EquationModule

    X = torch.tensor([0.7, -1.3], dtype=torch.float64)
    assert [EquationModule(formula, "ab")(X).item() for formula in FORMULAS] == EXPECTED


def test_bessel_functions_need_nothing_beyond_iso_c(compiled, spreadsheet):
    truth = [float(mpmath.besselj(*map(value, formula.parts))) for formula in BESSEL]
    functions = compiled([as_c(formula, COLUMNS) for formula in BESSEL])
    found = [f(ctypes.c_double(0.7), ctypes.c_double(-1.3)) for f in functions]
    assert found == pytest.approx(truth, abs=1e-14)
    texts = [as_spreadsheet(formula, {"a": 0, "b": 1}) for formula in BESSEL]
    assert spreadsheet([(text, [0.7, -1.3]) for text in texts]) == pytest.approx(truth)


LIMITS = """
    5/(1 + exp(-(a - 900))); 3/(1 + 1e9*exp(a))**2; exp(a)/(1 + exp(a)); 2/(1 + (3/a)**1.5)
    2/(1 + (a/3)**-0.3); exp(-4/a); exp(-exp(-a)); 1/(1 + exp(2*(log(a) - 1))); sech(a); exp(a); 1/a
    1/(1 + 10**((3 - a)*b)); tanh(sinh(a)); atan(b/a); 1/(1 + (a/2)**150); a**3/(exp(a) - 1)
    (1 + exp(a))**-0.5; max(2 - exp(a), 0); min(exp(a), 1); max(log(a), 0); step(sqrt(a))
    1/(1 + 1/a**2); exp(-a*a); 1/cosh(a)**2; b/(1 + (2/a)**b); 1/(2 - exp(a)); (1/(1 + exp(a)))**3
    exp(b*log(a))
"""
FAR = [-1e4, -900, -705, -400, -2, 0, 1e-3, 1.5, 400, 705, 710, 900, 1e4]


def test_every_export_has_the_limit_where_a_part_is_infinite(compiled, spreadsheet):
    sources, points = re.split("[;\n]", LIMITS.strip()), [(a, b) for a in FAR for b in (2.0, -0.5)]
    formulas = [*map(read, sources)]
    a, b = np.transpose(points)
    truth = np.array([values(formula, {"a": a, "b": b}, len(a)) for formula in formulas])
    truth[np.isinf(truth)] = np.nan
    functions = compiled([as_c(formula, COLUMNS) for formula in formulas])
    texts = [as_spreadsheet(formula, {"a": 0, "b": 1}) for formula in formulas]
    for found in (
        [in_numpy(as_numpy(formula, COLUMNS), a, b) for formula in formulas],
        [[f(*map(ctypes.c_double, point)) for point in points] for f in functions],
        np.reshape(spreadsheet([(t, point) for t in texts for point in points]), truth.shape),
    ):
        wrong = np.argwhere(~np.isclose(found, truth, 1e-9, 1e-100, equal_nan=True))
        assert [(sources[k].strip(), points[row], found[k][row]) for k, row in wrong] == []


def test_what_a_language_lacks_is_refused():
    with pytest.raises(ValueError, match="C has no such besselj"):
        as_c(read("besselj(0.5, a)"), COLUMNS)


def test_awkward_names_stay_text(compiled, spreadsheet, rng):
    X = pd.DataFrame(rng.uniform(1.5, 5, (12, 4)), columns=NAMES)
    law = FormRegressor(f"k*exp(-(lambda - float)**2)*Δp/`{NAMES[3]}`").fit(X, X.Δp).law_
    expected = pytest.approx(law.predict(X), rel=1e-13)
    assert in_numpy(law.export("numpy"), *X.to_numpy().T) == expected
    (predict,) = compiled([law.export("c")])
    assert [predict(*map(ctypes.c_double, row)) for row in X.to_numpy()] == expected
    assert spreadsheet([(law.export("spreadsheet"), row) for row in X.to_numpy()]) == expected


def test_a_saved_form_with_corners_and_steps_goes_through_every_export(
    lawsmith, fitted, compiled, spreadsheet
):
    x = np.linspace(-2, 5, 71)
    y = 2 * special.erf(x) + 0.7 * abs(x - 1) + 3 * np.maximum(x - 3, 0) - 1.5 * np.minimum(x, 0)
    y += 4 * (x > 2.05)
    form = "a*erf(x) + b*abs(x - 1) + c*max(x - 3, 0) + d*min(x, 0) + e*step(x - 2.05)"
    fitted(pd.DataFrame({"x": x, "y": y}), "--form", form, "--out", "m")
    python, c, sheet, latex = (
        lawsmith("export", "m", "--format", language).out.strip()
        for language in ("numpy", "c", "spreadsheet", "latex")
    )
    (predict,) = compiled([c])
    assert in_numpy(python, x) == pytest.approx(y)
    assert [predict(ctypes.c_double(each)) for each in x] == pytest.approx(y)
    assert spreadsheet([(sheet, [each]) for each in x]) == pytest.approx(y)
    page = Path("m/report.html").read_text("utf-8")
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
