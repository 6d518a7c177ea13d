import inspect
from pathlib import Path

import pytest

import lawsmith
from lawsmith.fitting.score import r_squared
from lawsmith.research.benchmark.sampling import generate
from lawsmith.research.pipeline import code_hash as hashing
from lawsmith.research.pipeline import explain, fit, samples
from lawsmith.research.pipeline import generate as generate_job
from lawsmith.research.pipeline.code_hash import code_hash, files_behind

PACKAGE = {
    "__init__.py": "if TYPE_CHECKING:\n from lawsmith.public import Public\n from .unused import U",
    "job.py": (
        "import lawsmith\nfrom lawsmith.part import top\n"
        "if TYPE_CHECKING:\n from lawsmith.unused import U\n"
        "def run():\n import lawsmith.late\n from .on_gpu import train\n lawsmith.Public()"
    ),
    "part/__init__.py": "",
    "part/top.py": "from .. import job\nfrom .deep import x\nPAGE = 'page.html'",
    "part/deep.py": "def read(name):\n return f'{name}.toml'",
    "part/unused.py": "OWN = 'data/unused.toml'",
    "part/page.html": "",
    "part/data/suite.toml": "",
    "part/data/unused.toml": "",
    "part/data/.suite.toml.swp": "",
    "part/unnamed.txt": "",
    "late.py": "not even Python",
    "public.py": "",
    "unused.py": "",
    "on_gpu.py": "from lawsmith import kernel",
    "kernel.py": "import torch.nn",
}


def forget():
    for function in vars(hashing).values():
        getattr(function, "cache_clear", lambda: None)()


@pytest.fixture
def package(tmp_path, monkeypatch):
    for name, text in PACKAGE.items():
        (tmp_path / "lawsmith" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lawsmith" / name).write_text(text)
    monkeypatch.setattr(hashing, "ROOT", tmp_path)
    forget()
    yield tmp_path / "lawsmith"
    forget()


@pytest.mark.parametrize("with_torch", [False, True])
def test_an_edit_changes_the_hash_just_if_the_job_can_reach_the_file(package, with_torch):
    unnoticed = set()
    for name, text in PACKAGE.items():
        before = code_hash("lawsmith.job.run", with_torch=with_torch)
        (package / name).write_text(f"{text}\n# edited")
        forget()
        if code_hash("lawsmith.job.run", with_torch=with_torch) == before:
            unnoticed.add(name)
    optional = set() if with_torch else {"on_gpu.py", "kernel.py"}
    assert unnoticed == optional | {name for name in PACKAGE if "unused" in name or "swp" in name}


def home(thing):
    return Path(inspect.getfile(thing))


def test_the_jobs_reach_what_they_run():
    assert home(r_squared) in files_behind(explain.__name__)
    assert home(generate) in files_behind(generate_job.__name__)
    assert "feynman.toml" in {path.name for path in files_behind(generate_job.__name__)}
    assert "report.html" in {path.name for path in files_behind(samples.__name__)}


def test_an_edit_to_one_method_leaves_the_others():
    behind = {
        name: files_behind(fit.__name__, f"lawsmith.{name}")
        for name in ("GINNLP", "NestedGINN", "Ensemble", "OperonRegressor", "GplearnRegressor")
    }
    behind["adam"] = files_behind(fit.__name__, "lawsmith.GINNLP", with_torch=True)
    behind["pursuit"] = files_behind(explain.__name__)

    def rerun_by(path):
        return {name for name, files in behind.items() if path in files}

    assert rerun_by(home(lawsmith.NestedGINN)) == {"NestedGINN", "Ensemble"}
    assert rerun_by(home(lawsmith.OperonRegressor)) == {"OperonRegressor"}
    assert rerun_by(home(lawsmith.SymbolicPursuit)) == {"pursuit"}
    assert rerun_by(home(lawsmith).with_name("adam") / "kernel.py") == {"adam"}
    assert "pursuit" not in rerun_by(home(lawsmith.GINNLP))
