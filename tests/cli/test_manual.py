"""The manual's commands run as they are written."""

import re
import shlex
import shutil

import pytest


@pytest.mark.parametrize("page", ["recipes", "rows"])
def test_a_pages_commands_run(lawsmith, root, tmp_path, page):
    shutil.copytree(root / "examples", tmp_path / "examples")
    commands = re.findall(r"^lawsmith (.*)", (root / f"docs/{page}.md").read_text("utf-8"), re.M)
    assert commands
    for command in commands:
        result = lawsmith(*shlex.split(command))
        assert result.status == 0, result.err
        assert "Verdict:   approximate" not in result.out
