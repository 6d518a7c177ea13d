import shutil

import pytest


@pytest.fixture
def results(root, tmp_path, monkeypatch):
    """A finished run of version 0.1.0, which wrote no seals, in the working folder."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(root / "tests/stored/workflow_v1/results", tmp_path / "results")
