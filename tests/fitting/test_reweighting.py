import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from lawsmith.expression.constants import ONE
from lawsmith.expression.parse import read
from lawsmith.expression.program import of_formula
from lawsmith.expression.structure import Power, Term
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.families import BINOMIAL, LOGNORMAL, NORMAL, POISSON
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.fitting.objective import as_given, make_objective
from lawsmith.fitting.patterns import find_pattern
from lawsmith.fitting.reweighting import POSSIBLE_OUTLIERS

LINE = (Term(1.0), Term(1.0, (Power(0, ONE),)))
X = np.linspace(0.2, 3, 40)


@pytest.fixture(autouse=True)
def as_in_a_search():
    with quiet_arithmetic():
        yield


def fitted(form, y, family=NORMAL, weights=1.0, x=X, **start):
    rows = as_given(x[:, None], y, weights * np.ones(len(y))).under(family)
    return Fit(of_formula(read(form), ["x"], start), rows, 50, 1e-14)


def likeliest(log_chances):
    settings = {"method": "Nelder-Mead", "options": {"xatol": 1e-9, "fatol": 1e-12}}
    return optimize.minimize(lambda p: -log_chances(*p).sum(), [1.0, 1.0], **settings).x


def test_counts_get_their_maximum_likelihood(rng):
    y = rng.poisson(9 * np.exp(-1.3 * X)).astype(float)
    truth = likeliest(lambda a, b: stats.poisson.logpmf(y, abs(a) * np.exp(-b * X)))
    fit = fitted("a*exp(-b*x)", y, POISSON, a=1.0, b=0.1)
    assert list(fit.program.constants.values()) == pytest.approx(truth, rel=1e-5)


def test_shares_get_their_maximum_likelihood(rng):
    trials = rng.integers(1, 30, len(X))
    k = rng.binomial(trials, expit(3 * X - 4))
    truth = likeliest(lambda a, b: stats.binom.logpmf(k, trials, expit(a * X - b)))
    fit = fitted("1/(1 + exp(b - a*x))", k / trials, BINOMIAL, trials**0.5, a=1.0, b=1.0)
    assert list(fit.program.constants.values()) == pytest.approx(truth, rel=1e-5)


def test_errors_by_a_factor_give_the_regression_on_logarithms(rng):
    y = 5 * X**1.7 * rng.lognormal(0, 0.8, len(X))
    slope, level = np.polyfit(np.log(X), np.log(y), 1)
    fit = fitted("a*x**b", y, LOGNORMAL, a=1.0, b=1.0)
    assert list(fit.program.constants.values()) == pytest.approx([np.exp(level), slope], rel=1e-5)


def robust(x, y):
    return Fit(LINE, as_given(x[:, None], y, np.ones(len(y))).under(NORMAL, POSSIBLE_OUTLIERS))


def test_bad_rows_leave_the_least_squares_of_the_others(rng):
    y, good = 2 + 3 * X + rng.normal(0, 0.1, 40), ~np.isin(np.arange(40), [0, 11, 12, 39])
    y[~good] += [4, -30, 2, 900]
    fit = robust(X, y)
    assert fit.kept.tolist() == good.tolist()
    assert [t.coefficient for t in fit.equation] == pytest.approx(
        np.polyfit(X[good], y[good], 1)[::-1]
    )


@pytest.mark.parametrize("rows", [8, 15, 40, 300])
def test_clean_tables_seldom_lose_a_row(rng, rows):
    x = np.linspace(1, 2, rows)
    assert sum(robust(x, x + rng.normal(0, 0.1, rows)).kept is not None for _ in range(300)) <= 6


def test_coarse_readings_are_not_bad_rows():
    assert robust(X, 5.0 + np.isin(np.arange(40), [3, 20, 31])).kept is None


def test_repeats_count_in_full_and_copies_once():
    x = np.repeat([1.0, 2.0, 3.0], 4)[:, None]
    assert make_objective(x, np.tile([0.0, 1.0, 1.0, 1.0], 3), np.ones(12)).rows == 12
    assert make_objective(x, 2 * x[:, 0], np.ones(12)).rows == 3


def test_repeated_rows_show_a_lack_of_fit(rng):
    x = np.repeat(np.arange(1.0, 7), 5)
    fit = fitted("a + b*x", x + 0.3 * (-1) ** x + rng.normal(0, 0.05, 30), x=x, a=1.0, b=1.0)
    assert find_pattern(fit.program, fit.objective, 1e-3).kind == "repeats"


def test_yes_and_no_have_no_pattern_under_the_right_curve(rng):
    x, alarms = rng.uniform(0, 3, 400), 0
    for _ in range(40):
        y = 1.0 * (rng.random(400) < expit(4 * x - 6))
        fit = fitted("1/(1 + exp(b - a*x))", y, BINOMIAL, x=x, a=4.0, b=6.0)
        alarms += bool(find_pattern(fit.program, fit.objective, 0.01))
    line = fitted("a + 0*x", y, BINOMIAL, x=x, a=0.5)
    assert (alarms <= 2, bool(find_pattern(line.program, line.objective, 0.01))) == (True, True)


@pytest.mark.parametrize(
    ("extra", "start"),
    [("c/(x - d)", {"c": 1e-3, "d": X[9] - 1e-4}), ("c*x**300", {"c": 1e-140})],
    ids=["pole", "steep power"],
)
def test_a_part_that_serves_one_row_is_a_surprise(rng, extra, start):
    y = 2 + 3 * X + rng.normal(0, 0.1, 40)
    y[9 if "d" in start else -1] += 20
    assert has_artefact(fitted(f"a + b*x + {extra}", y, a=2.0, b=3.0, **start))


def test_the_mean_of_a_skewed_column_is_no_surprise():
    assert not has_artefact(fitted("a", np.append(np.zeros(38), [30.0, 50.0]), a=1.0))


def test_a_pole_that_many_rows_show_is_no_surprise(rng):
    y = 2 + 1 / (X - 1.53) + rng.normal(0, 0.1, 40)
    assert not has_artefact(fitted("a + c/(x - d)", y, a=2.0, c=1.0, d=1.53))
