"""The commands `workflow` and `status`."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import lawsmith


def workflow_folder() -> Path:
    """In a wheel it lies beside the package; in a checkout, above `src`."""
    beside = Path(lawsmith.__file__).parents[1]
    checkout = beside.parent
    is_checkout = beside.name == "src" and (checkout / "Snakefile").exists()
    return checkout if is_checkout else beside / "lawsmith_workflow"


def unmet_need() -> str | None:
    """What the workflow needs and this machine lacks."""
    if sys.platform == "win32":
        return "The workflow needs Linux or macOS: on Windows, use WSL. Other commands work here."
    if not find_spec("snakemake"):
        return (
            'The workflow needs Snakemake. In the clone, run pip install ".[workflow]"; '
            "from Python 3.14 on, that takes a C compiler."
        )
    return None


def workflow(context: typer.Context) -> None:
    """Run the Snakemake workflow in this folder.

    config/paper.yaml and profiles/slurm mean the packaged ones, unless this folder has its own.
    """
    if need := unmet_need():
        raise ValueError(need)
    folder = workflow_folder()

    def packaged(word: str) -> str:
        is_ours = word.startswith(("config/", "profiles/")) and (folder / word).exists()
        return str(folder / word) if is_ours and not Path(word).exists() else word

    os.environ["LAWSMITH_COMMAND"] = "lawsmith workflow"
    words = ["--snakefile", str(folder / "Snakefile")]
    words += map(packaged, context.args)
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *words])


def status(
    folder: Annotated[Path, typer.Argument(help="Where the workflow ran.")] = Path(),
) -> None:
    """List the workflow's jobs that failed: why, their logs, and how to redo them."""
    # The workflow builds on the command, so it is started as a program of its own, as above.
    words = [sys.executable, "-X", "utf8", "-m", "lawsmith.research.pipeline.status", str(folder)]
    answer = subprocess.run(words, capture_output=True, encoding="utf-8")
    if answer.returncode:
        raise ValueError(answer.stderr.strip().rpartition("\n")[2].partition(": ")[2])
    print(answer.stdout, end="")
