import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import make_objective
from lawsmith.search import tuning
from lawsmith.search.engine import search
from lawsmith.search.problem import Problem
from lawsmith.search.state import load_state, merged

UNREACHABLE = "a*besselj(0, 3*b)"


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    for name in ("FIRST_ROUND_WORK", "LONGEST_ROUND_WORK", "SIDE_WORK"):
        monkeypatch.setattr(tuning, name, 0.01)


@pytest.fixture
def problem(rows_of):
    return Problem(rows_of(UNREACHABLE, rows=300), seed=3, effort=0.1)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_any_number_of_cores_gives_one_answer(problem, rows_of, noise):
    problem = replace(problem, objective=rows_of(UNREACHABLE, rows=300, noise=noise), effort=0.2)
    alone = search(problem)
    assert len(alone.state.outcomes) > 3
    assert search(problem, jobs=3) == alone


def test_a_search_that_was_killed_ends_as_if_it_had_not_been(problem, tmp_path):
    states = []
    whole = search(problem, keep=states.append)
    states[2].save(tmp_path / "state.json")
    assert load_state(tmp_path / "state.json") == states[2]
    assert search(replace(problem, seed=99), load_state(tmp_path / "state.json")) == whole


def test_a_finished_search_goes_on_where_a_longer_one_would_have(problem):
    first = search(problem).state
    further, longer = search(problem, first).state, search(replace(problem, effort=0.2)).state
    rounds = len(longer.outcomes)
    assert len(first.outcomes) < rounds <= len(further.outcomes)
    assert further.outcomes[:rounds] == longer.outcomes


def test_merged_searches_are_as_good_as_the_best_of_them(problem):
    results = [search(replace(problem, seed=seed, effort=0.02)) for seed in range(3)]
    results.append(search(replace(problem, effort=0), merged([each.state for each in results])))
    *alone, together = (Fit(each.equation, problem.objective).length for each in results)
    assert together < min(alone) + 10
    assert len(results[-1].state.outcomes) == sum(len(r.state.outcomes) for r in results[:-1])


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-40], lambda text: "", lambda text: text.replace("0.", "1.", 1)]
)
def test_a_damaged_state_is_refused(damage, root, tmp_path):
    (tmp_path / "state.json").write_text(damage((root / "tests/stored/search_v1.json").read_text()))
    with pytest.raises(ValueError, match="is damaged"):
        load_state(tmp_path / "state.json")


def test_a_state_of_format_1_opens_whole(root, tmp_path):
    stored = root / "tests/stored/search_v1.json"
    load_state(stored).save(tmp_path / "again.json")
    before, after = (json.loads(path.read_text()) for path in (stored, tmp_path / "again.json"))
    for own in before["state"][3]:
        own[:] = [own[0] + own[2], own[1], *own[3:5], [], []]  # Its seeds are now on the front.
    assert after["state"][:5] == before["state"]


def test_a_fit_from_the_command_needs_neither_scikit_learn_nor_sympy(root):
    words = ["fit", str(root / "examples/decay.csv"), "--target", "activity", "--effort", "0.01"]
    code = f"import sys; from lawsmith.cli.main import run; run({words}); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "Verdict" in printed
    assert not {"sklearn", "sympy", "matplotlib"} & set(printed.split())


def test_one_far_row_does_not_hide_an_exponential_in_a_small_table(rng):
    x = np.array([-800.0, *range(8)])
    y = 0.5 * np.exp(0.6 * x) + rng.normal(0, 0.2, len(x))
    found = search(Problem(make_objective(x[:, None], y, np.ones(len(x))))).equation
    (term,) = found
    assert term.coefficient == pytest.approx(0.5, rel=0.2)
    assert term.factors[0].argument[0].coefficient == pytest.approx(0.6, rel=0.05)
