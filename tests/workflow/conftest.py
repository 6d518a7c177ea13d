import subprocess
import sys

import pytest

SMALL = [
    "datasets=[feynman_I_12_2,feynman_I_6_2a]",
    "methods=[ginnlp,ensemble]",
    "rows=400",
    "noise=[0,0.01]",
    "pursuit={tables: []}",
]


@pytest.fixture(scope="session")
def command(root):
    def line(folder, *arguments, config=SMALL):
        where = ["--snakefile", root / "Snakefile", "--directory", folder]
        return [sys.executable, "-m", "snakemake", *arguments, *where, "--config", *config]

    return line


@pytest.fixture(scope="session")
def snakemake(root, command):
    def run(*arguments, **options):
        line = command(*arguments, **options)
        return subprocess.run(
            line, cwd=root, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    return run
