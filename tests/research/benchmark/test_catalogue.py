import numpy as np
import pandas as pd
import pytest
import sympy

from lawsmith.expression.symbolic import parse
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.sampling import add_noise, generate, stream
from lawsmith.research.benchmark.summary import published

FEYNMAN = [problems()[name] for name in suites()["feynman"]]


def test_the_feynman_suite_has_the_published_counts():
    assert len(FEYNMAN) == 119
    assert sum(problem.srbench for problem in FEYNMAN) == 116
    assert len(suites()["feynman_laurent"]) == 48


def test_the_laurent_flags_agree_with_sympy():
    for problem in FEYNMAN:
        top, bottom = sympy.fraction(sympy.together(parse(problem.formula)))
        symbols = [sympy.Symbol(name) for name in problem.ranges]
        polynomial = top.is_polynomial(*symbols) and bottom.is_polynomial(*symbols)
        assert problem.laurent == bool(polynomial and sympy.Poly(bottom, *symbols).is_monomial)


def test_the_catalogue_agrees_with_pmlb(reference_data):
    for row in pd.read_csv(reference_data / "feynman/pmlb_feynman.csv").itertuples():
        problem = problems()[row.name]
        assert parse(problem.formula) == parse(row.formula)
        assert ";".join(f"{c.name}:{c.low}:{c.high}" for c in problem.inputs) == row.variables
        assert problem.srbench == row.in_srbench


def test_the_published_rates_agree_with_srbench(reference_data):
    results = pd.read_csv(reference_data / "published/srbench_feynman.csv")
    results = results[results["dataset"].isin(suites()["feynman_laurent"])]
    rates = 100 * results.groupby(["algorithm", "target_noise"])["symbolic_solution_rate"].mean()
    for name, entry in published()["laurent"].items():
        theirs = rates[name.replace(" ", "").replace("-FE", "_FE")]
        np.testing.assert_allclose(entry["by_noise"], theirs, atol=0.051)


def test_rows_follow_the_law_the_ranges_and_the_split():
    table = generate(problems()["feynman_I_10_7"], 1000, stream(0, "rows"))
    mass, v, c = table.X.T
    np.testing.assert_allclose(table.y, mass / np.sqrt(1 - v**2 / c**2))
    assert 3 <= c.min() < 3.1 < 9.9 < c.max() <= 10
    assert (len(table.train.y), len(table.test.y)) == (750, 250)


def test_streams_repeat_and_differ_by_purpose():
    assert stream(0, "a", 1).random() == stream(0, "a", 1).random() != stream(0, "a", 2).random()


def test_noise_is_a_share_of_the_rms(rng):
    y = np.tile([3e200, -4e200], 20_000)
    noise = (add_noise(y, 0.1, rng) - y) / 1e200
    assert noise.std() == pytest.approx(0.1 * 12.5**0.5, rel=0.02)


def test_the_other_suites_have_their_sizes():
    sizes = {name: len(suites()[name]) for name in ("strogatz", "nguyen", "srsd")}
    assert sizes == {"strogatz": 14, "nguyen": 12, "srsd": 120}
    assert not set(suites()["random_nested"]) & set(suites()["random_nested_held_out"])


@pytest.mark.parametrize(
    "suite", ["strogatz", "classic", "srsd", "textbook", "handbook", "random_nested", "phybench"]
)
def test_every_problem_gives_finite_rows(suite, rng):
    for name in suites()[suite]:
        table = generate(problems()[name], 100, rng)
        assert table.X.shape == (100, len(problems()[name].inputs))
        assert np.isfinite(table.X).all()
        assert np.isfinite(table.y).all()


def test_the_strogatz_laws_give_the_published_rows(reference_data):
    for name in suites()["strogatz"]:
        rows = pd.read_csv(reference_data / f"strogatz/{name}.csv")
        law = sympy.lambdify(sympy.symbols("x y"), parse(problems()[name].formula))
        np.testing.assert_allclose(law(rows["x"], rows["y"]), rows["target"], atol=1e-9)


@pytest.mark.parametrize("suite", ["phybench", "livermore2", "soose"])
def test_a_formula_suite_agrees_with_its_source(suite, reference_data):
    source = pd.read_csv(reference_data / f"formulas/{suite}.csv")
    assert len(source) == len(suites()[suite])
    for row in source.itertuples():
        problem = problems()[row.name.lower().replace("-", "_")]
        ranges = (variable.split(":") for variable in row.variables.split(";"))
        assert problem.formula == row.formula
        assert problem.ranges == {name: (float(low), float(high)) for name, low, high in ranges}


def test_livermore2_keeps_the_rows_that_are_defined_and_under_100(rng):
    table = generate(problems()["livermore2_vars2_1"], 300, rng)
    assert table.X.shape == (300, 2)
    assert table.X.sum(axis=1).min() > 0
    assert 90 < np.abs(table.y).max() < 100
