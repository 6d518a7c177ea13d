import numpy as np
import pytest

from lawsmith.expression.constants import ONE
from lawsmith.expression.formula import values
from lawsmith.expression.operators import CODES, SHAPES
from lawsmith.expression.parse import read
from lawsmith.expression.program import CONSTANT, OWNER, Program, of_equation
from lawsmith.expression.structure import Factor, Line, Term
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import make_objective
from lawsmith.fitting.reweighting import POSSIBLE_OUTLIERS
from lawsmith.research.benchmark.random_curves import KINDS, has_form, random_curve
from lawsmith.search.problem import Limits, Problem, Result, function_codes
from lawsmith.search.shapes.steps import with_placed_steps
from lawsmith.search.shapes.survey import Survey, shaped
from lawsmith.search.shapes.upright import upright

TRUTHS = {
    "gaussian": "exp(-u**2)", "lorentzian": "1/(1 + u**2)", "logistic": "1/(1 + exp(-u))",
    "saturation": "u/(1 + u)", "rise": "1 - exp(-u)", "hinge": "max(u, 0)", "jump": "step(u)",
    "vee": "abs(u)",
}  # fmt: skip


def rows_on(x, y):
    return make_objective(x[:, None], y, np.ones(len(x))).with_origins()


def best_shape(x, y, limits=None):
    rows = rows_on(x, y).under(NORMAL, POSSIBLE_OUTLIERS)
    problem = Problem(rows, limits or Limits())
    fits = shaped(problem, Survey(rows, True), [], Budget(), np.random.default_rng(0))
    return min((fit for fit in fits if fit.objective is rows), key=lambda fit: fit.length)


@pytest.mark.parametrize("shape", [shape.name for shape in SHAPES])
@pytest.mark.parametrize("slope", [0.7, -0.7, ONE, -ONE])
def test_a_shape_is_fitted_and_written_as_it_is_defined(shape, slope):
    x = np.linspace(0.11, 1.9, 23)
    rows, offset = rows_on(x, x), -0.6 * np.sign(slope)
    equation = (Term(2.5, (), (Factor(CODES[shape], Line(0, slope, offset).as_sum()),)),)
    program = of_equation(equation)
    truth = 2.5 * values(read(TRUTHS[shape]), {"u": slope * x + offset}, len(x))
    assert rows.values(program) * rows.scales[-1] == pytest.approx(truth)
    assert values(to_formula(equation), {"x0": x}, len(x)) == pytest.approx(truth)
    free = np.flatnonzero(program.nodes[:, OWNER] >= 0)
    for node, slopes in zip(free, rows.slopes(program, 0, len(x))[1], strict=True):
        moved = program.nodes.copy()
        moved[node, CONSTANT] += 1e-7
        change = (rows.values(Program(moved)) - rows.values(program)) * rows.weights / 1e-7
        assert slopes == pytest.approx(change, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("seed", range(len(KINDS)), ids=list(KINDS))
def test_each_kind_of_curve_is_found_with_its_bad_rows(seed):
    curve = random_curve(seed + 2 * len(KINDS) * (seed in (1, 18)))
    fit = best_shape(curve.x, curve.y)
    result = Result(fit.equation, frame=fit.objective.frame)
    assert has_form(result, curve.x[:, None], curve.truth, curve.constants)
    assert (0 if fit.kept is None else np.sum(~fit.kept)) == len(curve.bad)


@pytest.mark.parametrize("law", ["2 + exp(-((u - 0.4)/0.1)**2)", "1 + exp(-4*u)*cos(30*u + 1)"])
@pytest.mark.parametrize(("origin", "unit"), [(1871, 99), (1.7e9, 4e5), (4855, 10), (0, 3e-8)])
def test_origin_and_unit_do_not_change_the_curve(law, origin, unit, rng):
    u = np.linspace(0, 1, 80)
    y = values(read(law), {"u": u}, 80) + rng.normal(0, 0.01, 80)
    near, far = best_shape(u, y), best_shape(origin + unit * u, 1e6 * y)
    assert (far.free, far.loss) == (near.free, pytest.approx(near.loss, rel=1e-5))


def test_shapes_keep_to_the_functions_that_are_allowed():
    x = np.linspace(0, 4, 40)
    fit = best_shape(x, np.abs(x - 1.7), Limits(function_codes(["sin"])))
    assert {node.kind for node in to_formula(fit.equation).walk()}.isdisjoint({"abs", "max", "exp"})


def test_a_step_goes_to_the_roundest_number_between_its_rows():
    x = np.array([0.1, 0.35, 0.52, 0.77, 0.83, 0.9, 1.4, 1.6])
    start = (Term(1.0), Term(1.0, (), (Factor(CODES["jump"], Line(0, ONE, -1.2).as_sum()),)))
    fit = with_placed_steps(Fit(start, rows_on(x, 2 + 3.0 * (x > 0.8))))
    assert (fit.is_exact, fit.equation[1].factors[0].argument[0].coefficient) == (True, -0.8)


@pytest.mark.parametrize("function", ["sin", "cos", "logistic", "jump"])
@pytest.mark.parametrize("slope", [3.0, -3.0])
def test_a_shape_is_turned_upright_without_changing_it(function, slope):
    factor = Factor(CODES[function], Line(0, slope, -8.0 * np.sign(slope)).as_sum())
    equation, x = (Term(0.3), Term(-2.0, (), (factor,))), {"x0": np.linspace(0, 5, 30)}
    turned = upright(equation)
    assert values(to_formula(turned), x, 30) == pytest.approx(values(to_formula(equation), x, 30))
    assert turned[1].coefficient == 2
    if function in ("sin", "cos"):
        assert abs(turned[1].factors[0].argument[0].coefficient) <= np.pi
