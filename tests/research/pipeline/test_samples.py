import numpy as np
import pandas as pd
import pytest
from scipy.special import j0

from lawsmith import load
from lawsmith.research.pipeline import samples
from lawsmith.research.pipeline.samples_plan import make_samples
from lawsmith.search import searcher
from lawsmith.search.state import load_state


@pytest.fixture(autouse=True)
def hard_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.linspace(0.1, 8, 100)
    pd.DataFrame({"x": x, "y": j0(x)}).to_csv("t.csv", index=False)


def test_the_last_job_merges_the_searches_and_plays_no_round_of_its_own(tmp_path):
    parts = [tmp_path / f"searches/{part}/search.json" for part in range(2)]
    for part, path in enumerate(parts):
        samples.fit([str(path)], "t.csv", "y", "--effort 0.01 --seed 7", part=part)
    samples.fit(["model.json"], "t.csv", "y", "--effort 0.01 --seed 7", inputs=[*map(str, parts)])
    first, second = map(load_state, parts)
    assert (first.seed, second.seed) == (7, 8)
    assert load_state(tmp_path / "search.json").outcomes == first.outcomes + second.outcomes
    assert load("model.json").rmse <= max(load(path.parent).rmse for path in parts) * 1.001


@pytest.mark.parametrize(("options", "threads"), [("", 1), ("--jobs 16", 2)])
def test_a_job_keeps_to_its_threads(options, threads, monkeypatch):
    asked, search = [], searcher.search

    def spy(problem, state, jobs, keep):
        asked.append(jobs)
        return search(problem, state, 1, keep)

    monkeypatch.setattr(searcher, "search", spy)
    samples.fit(["model.json"], "t.csv", "y", f"--effort 0.001 {options}", threads)
    assert asked == [threads]


def test_a_row_with_groups_and_two_targets_is_two_samples(tmp_path):
    x, run = np.tile([1.0, 2, 3, 4, 5], 2), np.repeat([2.5, 4.0], 5)
    pd.DataFrame({"run": run, "x": x, "a": run * x, "b": 3 * run * x}).to_csv("g.csv", index=False)
    row = {
        "file": "g.csv",
        "target": "a",
        "options": "--target b --by run --form k*x",
        "law": "c*x",
    }
    found = make_samples([row])
    assert list(found) == ["g_a", "g_b"]
    samples.fit(["model.json"], *(found["g_b"][key] for key in ("file", "target", "options")))
    assert load("model.json").by_group["k"] == pytest.approx([7.5, 12])
    samples.check("model.json", "check.csv", "g_b", found["g_b"], 5)
    assert pd.read_csv("check.csv").form[0]
