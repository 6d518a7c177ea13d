import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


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
