from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy

from lawsmith import compare
from lawsmith.research.benchmark import verdicts
from lawsmith.research.benchmark.catalogue import problems, suites

BOX = {"a": (1, 5), "b": (1, 5), "c": (1, 5)}


@pytest.mark.parametrize(
    ("truth", "candidate", "expected"),
    [
        ("a*b", "b*a", "exact form srbench"),
        ("a*(b - c)", "a*b - 1.0*a*c", "exact form srbench"),
        ("a/(4*pi)", "0.0795774715*a", "exact form srbench"),
        ("a/3 + b/7", "0.33333333*a + 0.14285714*b", "exact form srbench"),
        ("0.1*a + 0.3*b", "(a + 3*b)/10", "exact form srbench"),
        ("a**2*sqrt(b)", "a**2.0*b**0.5", "exact form srbench"),
        ("sin(a)*cos(a)", "sin(2*a)/2", "exact form srbench"),
        ("sqrt(a*b/c)", "sqrt(a)*sqrt(b)/sqrt(c)", "exact form"),
        ("0.0003*a*b", "0.0003*a*b", "exact form"),
        ("6.674e-11*a/b**2", "6.7e-11*a/b**2", "form"),
        ("a*b", "1.02*a*b", "form srbench"),
        ("a*b", "1.00001*a*b", "form srbench"),
        ("a*exp(-b/c)", "1.01*a*exp(-0.98*b/c)", "form"),
        ("a**0.16*b", "a**0.163*b", "form"),
        ("a/(1 + b)", "1.9*a/(2.02 + 1.88*b)", "form"),
        ("a*b", "1.3*a*b", "srbench"),
        ("a*b", "a*b + 2", "srbench"),
        ("a*b", "a*b + 0.01", "srbench"),
        ("a*b/5", "a*b/5 + 0.0004*exp(a*b/5)", "srbench"),
        ("a*b", "a*b + 1e-9*c", "srbench"),
        ("a*b", "100*a*b", ""),
        ("a*b", "a*b + exp(-100*c)", ""),
        ("a**2", "a**2.01", ""),
        ("a**0.5", "a**0.505", ""),
        ("a*b", "a*b*c**0.01", ""),
        ("a*b", "a*b*exp(0.001*c)", ""),
        ("a*b + c", "a*(b + 0.3*c) + c - 0.29*a*c", ""),
        ("exp(-a/5)", "0.5*exp(-0.19*a) + 0.5*exp(-0.21*a)", ""),
        ("b*c*sin(a/100)", "b*c*(a/100 - a**3/6000000)", ""),
        ("a*b", "a*b + sqrt(c - 3)", ""),
        ("a*b", "nan", ""),
        ("a*b", "9", ""),
        ("a", "a*(sin(b)**2 + cos(b)**2)*(sin(c)**2 + cos(c)**2)", "srbench"),
    ],
)
def test_verdicts(truth, candidate, expected):
    found = compare(truth, candidate, BOX)
    assert [v for v in ("exact", "form", "srbench") if getattr(found, v)] == expected.split()
    assert not found.timed_out


@pytest.mark.parametrize(
    "candidate",
    [
        " + ".join(f"sin({k}*a)/{k + 1}" for k in range(1, 300)),
        "a**(10**10)",
        "exp(exp(exp(exp(a))))",
        "a*b*(1 + 1e-3*(a + b + c)**-200*tan(a)**50)",
        "10**400*a",
        "1/(a - a)",
    ],
    ids=lambda text: text[:20],
)
def test_a_monstrous_candidate_gets_a_verdict(candidate):
    assert not compare("a*b", candidate, BOX, time_limit=2).form


def test_sameness_is_judged_on_the_given_ranges():
    assert compare("a", "sqrt(a**2)", {"a": (1, 2)}).exact
    assert not compare("a", "sqrt(a**2)", {"a": (-1, 2)}).exact


@pytest.mark.parametrize("name", suites()["feynman"])
def test_each_law_matches_itself_and_not_its_double(name):
    problem = problems()[name]
    same = compare(problem.formula, problem.formula, problem.ranges)
    assert (same.exact, same.form, same.srbench) == (True, True, True)
    assert not compare(problem.formula, f"2*({problem.formula})", problem.ranges).form


def test_symbols_match_by_name_whatever_their_assumptions():
    current, energy = sympy.symbols("I E", positive=True)
    assert compare("I*E", current * energy, {"I": (1, 2), "E": (1, 2)}).exact


def test_a_check_that_never_ends_times_out_in_any_thread(monkeypatch):
    def never_ends(*_):
        while True:
            pass

    monkeypatch.setattr(verdicts, "passes_srbench", never_ends)
    with ThreadPoolExecutor() as pool:
        in_thread = pool.submit(compare, "a", "a", BOX, time_limit=0.1).result()
    expected = verdicts.Verdicts(exact=False, form=False, srbench=False, timed_out=True)
    assert compare("a", "a", BOX, time_limit=0.1) == in_thread == expected


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({}, "No range is given for a"),
        ({"a": (2, 1)}, "range of a"),
        ({"a": (-2, -1)}, "undefined"),
    ],
)
def test_bad_ranges_are_named(ranges, message):
    with pytest.raises(ValueError, match=message):
        compare("log(a)", "a", ranges)
