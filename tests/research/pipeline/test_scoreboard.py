import pytest

from lawsmith.research.pipeline.scoreboard import assemble, benchmarks_of, measure

PAGE = """# Results

<!-- scoreboard machine -->
An older commit.
<!-- end -->

Prose stays.

<!-- scoreboard sums -->
`sums.py 2 $DATA/here.csv`

| An older table |
<!-- end -->

<!-- scoreboard lost -->
`sums.py 3 $DATA/gone.csv`

<!-- end -->

<!-- scoreboard peer -->
`peer.py`

<!-- end -->
"""
SCRIPTS = {
    "sums.py": "import sys; print('a case', file=sys.stderr); print(f'| {sys.argv[1]} |')",
    "peer.py": "import a_peer_that_is_absent",
    "broken.py": "raise KeyError('x')",
}


@pytest.fixture
def project(tmp_path):
    files = {"docs/results.md": PAGE, "here.csv": ""}
    for name, text in (files | {f"benchmarks/{n}": text for n, text in SCRIPTS.items()}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_tables_are_replaced_and_what_is_lacking_is_named(project, capsys):
    commands = benchmarks_of(project / "docs/results.md")
    for name, command in commands.items():
        measure(str(project / f"{name}.md"), str(project), command, {"DATA": str(project)})
    assemble(
        [str(project / f"{name}.md") for name in commands], str(project / "new.md"), str(project)
    )
    page, said = (project / "new.md").read_text(), capsys.readouterr().out
    assert "`sums.py 2 $DATA/here.csv`\n\n| 2 |\n<!-- end -->" in page
    assert ("Prose stays." in page, "older" in page, "a case" in page) == (True, False, False)
    assert "lost: Skipped: there is no `$DATA/gone.csv`." in said
    assert "peer: Skipped: No module named 'a_peer_that_is_absent'" in said
    assert benchmarks_of(project / "new.md") == commands


def test_a_benchmark_that_fails_fails_its_job(project):
    with pytest.raises(OSError, match="KeyError"):
        measure(str(project / "out.md"), str(project), "broken.py", {})


def test_each_benchmark_of_the_results_exists(root):
    scripts = {command.split()[0] for command in benchmarks_of(root / "docs/results.md").values()}
    assert "suites.py" in scripts <= {path.name for path in root.glob("benchmarks/*.py")}
