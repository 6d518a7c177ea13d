import ctypes
import gc
import json
import os
import re
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

gc.set_threshold(100_000)  # The libraries hold a million objects that are slow to scan.

ROOT = Path(__file__).parents[1]
SLOW_FIXTURES = {"finished", "slurm", "spreadsheet"}


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Before the workers start, so that they neither all compile nor each use every core."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from lawsmith.research.pipeline.fit import load_kernels

    load_kernels(adam=bool(find_spec("torch")))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a slow fixture share a worker. The longest go first, to end together."""
    for item in items:
        for name in SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.xdist_group(name))
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def reference_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the published reference tables are not beside the checkout")
    return folder


@pytest.fixture
def lawsmith(capsys, tmp_path, monkeypatch):
    """Runs the command in `tmp_path`, and gives its status, output and messages."""
    from lawsmith.cli.main import run

    monkeypatch.chdir(tmp_path)

    def command(*words):
        status = run([str(word) for word in words])
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return command


@pytest.fixture
def fitted(lawsmith):
    """Fits a frame's last column through the command, and gives the JSON."""

    def fit(frame, *options):
        frame.to_csv("table.csv", index=False)
        result = lawsmith("fit", "table.csv", "--target", frame.columns[-1], "--json", *options)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return fit


@pytest.fixture(scope="session")
def spreadsheet(tmp_path_factory):
    """Has LibreOffice work out pairs of a formula and the cells of its row 2. An error is NaN."""
    import openpyxl
    from openpyxl.formula.translate import Translator

    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("spreadsheet")

    def calculated(cases):
        book = openpyxl.Workbook()
        for row, (formula, cells) in enumerate(cases, 1):
            moved = Translator(formula, "AE2").translate_formula(f"AE{row}")
            book.active.append([*cells, *[None] * (30 - len(cells)), moved])
        book.save(folder / "in.xlsx")
        line = [program, f"-env:UserInstallation={folder.as_uri()}/user", "--headless"]
        line += ["--convert-to", "xlsx", "--outdir", folder / "out", folder / "in.xlsx"]
        subprocess.run(line, check=True, capture_output=True)
        results = openpyxl.load_workbook(folder / "out/in.xlsx", data_only=True).active["AE"]
        return [np.nan if isinstance(cell.value, str) else cell.value for cell in results]

    return calculated


@pytest.fixture
def compiled(tmp_path):
    """Each C source's `predict`, compiled strictly."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")

    def functions(sources):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        own = [re.sub(r"\bpredict\(", f"predict_{k}(", text) for k, text in enumerate(sources)]
        (folder / "law.c").write_text("\n".join(own) + "\n", "utf-8")
        flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, "law.c", "-o", "law.so", "-lm"], cwd=folder, check=True)
        library = ctypes.CDLL(str(folder / "law.so"))
        found = [library[f"predict_{k}"] for k in range(len(sources))]
        for function in found:
            function.restype = ctypes.c_double
        return found

    return functions
