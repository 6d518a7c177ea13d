from types import SimpleNamespace

import pytest

from lawsmith.research.pipeline.slurm import choose_status_command


@pytest.mark.parametrize(
    ("asked", "status", "chosen"),
    [("sacct", 0, "sacct"), ("sacct", 1, "squeue"), ("squeue", 0, "squeue")],
)
def test_accounting_is_used_where_it_answers(tmp_path, monkeypatch, asked, status, chosen):
    (tmp_path / "sacct").write_text(f"#!/bin/sh\nexit {status}\n")
    (tmp_path / "sacct").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    choose_status_command(settings := SimpleNamespace(status_command=asked))
    assert settings.status_command == chosen
