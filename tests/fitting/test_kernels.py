import os
import subprocess
import sys
import types
from unittest.mock import patch

import mpmath
import numba
import numpy as np
import pytest
import sympy
from numba import njit
from scipy.optimize import curve_fit

from lawsmith.compiling import kernel
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.operators import CODES, FUNCTIONS, SEARCHED
from lawsmith.expression.parse import read
from lawsmith.expression.program import CONSTANT, of_equation, of_formula, to_equation
from lawsmith.expression.structure import EVEN, EXP, ID, ODD, Factor, Power, Term
from lawsmith.expression.symbolic import to_sympy
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.kernels import elementary
from lawsmith.fitting.least_squares import Fit, predictions, tangent_basis
from lawsmith.fitting.objective import as_given, make_objective
from lawsmith.fitting.snapping import covariance

NAMES = ["a", "b"]


def objective_of(X, y):
    return make_objective(X, y, np.ones(len(y)))


def by_sympy(equation, rows):
    expression, columns = to_sympy(to_formula(equation, NAMES)), rows.x * rows.scales[:-1, None]
    return sympy.lambdify(sympy.symbols(NAMES), expression)(*columns) / rows.scales[-1]


@pytest.mark.parametrize("name", elementary.QUICKER)
def test_elementary_functions_agree_with_mpmath(name, rng):
    quick = elementary.QUICKER[name]
    function = njit(lambda x: quick(x))
    sizes = 10 ** rng.uniform(*((-300, 300) if name == "log" else (-9, 2.8)), 300)
    x = np.append(sizes * (1 if name == "log" else rng.choice([1, -1], 300)), [1 + 1e-9, np.pi])
    truth = [float(getattr(mpmath, name)(mpmath.mpf(value))) for value in x]
    assert [function(value) for value in x] == pytest.approx(truth, rel=1e-15, abs=0)
    edges = np.array([0.0, -1.0, 800.0, -800.0, np.inf, -np.inf, np.nan])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose([function(value) for value in edges], getattr(np, name)(edges))


@pytest.mark.parametrize("op", [op for op in FUNCTIONS[1:] if op.arity < 3], ids=lambda op: op.name)
def test_every_operator_has_the_values_and_slopes_of_sympy(op, rng):
    inner = (
        "1 + p*a"
        if op.name == "acosh"
        else "p*a - q/b"
        if op.name in ("abs", "sign")
        else "p*a + q/b"
    )
    form = read(f"p*{op.name}({inner}{', q*b' * (op.arity - 1)}) + q*a")
    X, constants = rng.uniform(0.5, 1.5, (6, 2)), {"q": 0.21, "p": 0.33}
    rows = as_given(X, np.ones(6), np.ones(6))
    found, slopes = rows.slopes(of_formula(form, NAMES, constants), 0, 6)
    function = sympy.lambdify([*NAMES, *constants], to_sympy(form), "mpmath")
    assert found == pytest.approx([float(function(*x, 0.21, 0.33).real) for x in X], rel=1e-13)
    for slope, order in zip(slopes, [(0, 0, 1, 0), (0, 0, 0, 1)], strict=True):
        truth = [float(mpmath.diff(function, (*x, 0.21, 0.33), order).real) for x in X]
        assert slope == pytest.approx(truth, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("name", ["id", *SEARCHED])
def test_a_searched_equation_has_the_values_and_slopes_of_sympy(name, rng):
    def equation(c, v, u, k, w):
        inner = (Term(ratio(1, 2), (Power(0, u),)), Term(k, (Power(1, ratio(-1)),)))
        square = Factor(ID, (Term(ONE), Term(ONE, (Power(0, ONE),))), ratio(-2))
        outer = Factor(CODES[name], (*inner, Term(ONE)) if name == "log" else inner, v)
        return (Term(c, (Power(1, ratio(3, 2)),), (square, outer)), Term(ONE, (Power(0, w),)))

    start = np.array([1.3, 1.6, 0.4, 0.11, 0.7])
    rows = objective_of(rng.uniform(0.5, 1.5, (40, 2)), rng.normal(size=40))
    program = of_equation(equation(*start))
    assert to_equation(program) == equation(*start)
    np.testing.assert_allclose(rows.values(program), by_sympy(equation(*start), rows), rtol=1e-12)
    for slope, step in zip(rows.slopes(program, 0, 40)[1], 1e-6 * np.eye(5), strict=True):
        up, down = (by_sympy(equation(*p), rows) for p in (start + step, start - step))
        np.testing.assert_allclose(slope, (up - down) * rows.weights / 2e-6, rtol=1e-6, atol=1e-8)


def test_signs_and_zeros_agree_with_sympy(rng):
    X = rng.uniform(-2, 2, (30, 2))
    X[:3, 0] = 0
    rows = objective_of(X, rng.normal(size=30))
    equation = (
        Term(2.0, (Power(0, 1.5, ODD), Power(1, ratio(-3)))),
        Term(1.0, (Power(0, ratio(2)), Power(1, -0.3, EVEN))),
        Term(1e-3, (), (Factor(ID, (Term(ONE, (Power(1, ONE),)),), ratio(13)),)),
    )
    np.testing.assert_allclose(predictions(equation, rows), by_sympy(equation, rows), rtol=1e-12)


@pytest.mark.parametrize("rows", [50, 12_345], ids=["one block", "several blocks"])
def test_estimates_and_errors_agree_with_scipy(rows, rng):
    x = rng.uniform(100, 900, rows)
    y = 3e-4 * x**1.5 * np.exp(-x / 400) + rng.normal(0, 0.01, rows)
    decay = Factor(EXP, (Term(-1 / 300, (Power(0, ONE),)),))
    fit = Fit((Term(1.0, (Power(0, 1.0),), (decay,)),), objective_of(x[:, None], y), 100, 1e-12)
    best, spread = curve_fit(lambda x, c, w, k: c * x**w * np.exp(k * x), x, y, [3e-4, 1.5, -2e-3])
    np.testing.assert_allclose(fit.program.nodes[[0, 1, 3], CONSTANT], best, rtol=1e-5)
    assert covariance(fit, rows)[1, 1] == pytest.approx(spread[1, 1], rel=1e-3)


@pytest.mark.parametrize("rows", [30, 12_345], ids=["one block", "several blocks"])
@pytest.mark.parametrize("form", ["a + b*t", "log(exp(a + b*t))"])
def test_a_line_far_from_the_origin_is_fitted(form, rows, rng):
    seconds = rng.uniform(0, 30, rows)
    y = 1 + 2 * seconds + rng.normal(0, 0.4, rows)
    program = of_formula(read(form), ["t"], {"a": -1.7e9, "b": 1.0})
    fit = Fit(program, as_given(1.7e9 + seconds[:, None], y, np.ones(rows)), 50, 1e-12)
    assert fit.program.constants["b"] == pytest.approx(np.polyfit(seconds, y, 1)[0], rel=1e-5)


def test_an_equation_undefined_on_one_row_has_infinite_loss(rng):
    X = np.append(rng.uniform(1, 2, 20), 0.0)[:, None]
    fit = Fit((Term(1.0, (Power(0, ratio(-1)),)),), objective_of(X, rng.normal(size=21)))
    assert fit.loss == fit.length == np.inf


def test_a_basis_leaves_out_repeated_and_undefined_columns(rng):
    columns = rng.normal(size=(9, 21))
    columns[3], columns[6, 0] = columns[0] - columns[1], np.nan
    basis, kept = tangent_basis(columns), np.delete(columns, 6, axis=0)
    np.testing.assert_allclose(basis @ basis.T, np.eye(7), atol=1e-14)
    np.testing.assert_allclose(kept @ basis.T @ basis, kept, atol=1e-13)


def test_without_a_writable_cache_a_kernel_compiles_and_says_so():
    code = "from lawsmith.fitting.least_squares import *; print(tangent_basis(np.ones((1, 4))))"
    # The one place that Numba may then use cannot exist.
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": f"{os.devnull}/x",
    }
    run = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | nowhere, capture_output=True, text=True
    )
    assert run.stdout == "[[0.5 0.5 0.5 0.5]]\n"
    assert (run.stderr.count("\n"), "NUMBA_CACHE_DIR" in run.stderr) == (1, True)


@pytest.mark.parametrize(("ending", "kept"), [("nbi", 0), ("nbc", 0), ("nbc", 100)])
def test_a_damaged_cache_is_rebuilt(tmp_path, ending, kept):
    def double(x):
        return 2 * x

    def fresh():
        own = types.FunctionType(double.__code__, globals())
        return kernel()(own)

    with patch.object(numba.config, "CACHE_DIR", str(tmp_path)):
        fresh()(1.0)
        (file,) = tmp_path.rglob(f"*.{ending}")
        file.write_bytes(file.read_bytes()[:kept])
        assert fresh()(2.0) == 4
        assert ((again := fresh())(3.0), len(again.stats.cache_hits)) == (6, 1)
