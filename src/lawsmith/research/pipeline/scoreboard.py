"""The jobs that measure a page of results.

Each block of the page names its benchmark, whose tables follow:

    <!-- scoreboard NAME -->
    `script.py ARGUMENTS`
    …
    <!-- end -->
"""

import os
import platform
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from lawsmith.research.pipeline.files import write_text
from lawsmith.research.pipeline.warm_start import ONE_THREAD

_BLOCK = re.compile(
    r"(<!-- scoreboard (\w+) -->\n(?:`([^`\n]+)`\n\n)?).*?(<!-- end -->)", re.DOTALL
)
SKIPPED = "Skipped:"


def benchmarks_of(page: Path) -> dict[str, str]:
    """Each one's command, by name; none if there is no such page, as in an installed package."""
    blocks = _BLOCK.finditer(page.read_text("utf-8") if page.exists() else "")
    return {block[2]: block[3] for block in blocks if block[3]}


def arguments(command: str, folders: Mapping[str, str]) -> list[str]:
    return [Template(word).substitute(folders) for word in shlex.split(command)]


def lacking(command: str, folders: Mapping[str, str]) -> list[str]:
    """The reference tables that it needs, and that are not there."""
    pairs = zip(shlex.split(command), arguments(command, folders), strict=True)
    return [word for word, path in pairs if word.startswith("$DATA") and not Path(path).exists()]


def measure(output: str, root: str, command: str, folders: Mapping[str, str]) -> None:
    if absent := lacking(command, folders):
        write_text(output, f"{SKIPPED} there is no `{'`, `'.join(absent)}`.")
        return
    script, *words = arguments(command, folders)
    line = [sys.executable, str(Path(root, "benchmarks", script)), *words]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    print(done.stderr)
    reason = done.stderr.strip().rpartition("\n")[2]
    if done.returncode and not reason.startswith(("ImportError", "ModuleNotFoundError")):
        raise OSError(f"{script} failed: {reason}")
    write_text(
        output, f"{SKIPPED} {reason.partition(': ')[2]}" if done.returncode else done.stdout.strip()
    )


def assemble(inputs: Sequence[str], output: str, root: str) -> None:
    """The page, with these tables in the place of its own."""
    tables = {Path(path).stem: Path(path).read_text("utf-8").strip() for path in inputs}
    tables["machine"] = _machine(root)
    page = Path(root, "docs/results.md").read_text("utf-8")
    write_text(output, _BLOCK.sub(lambda own: f"{own[1]}{tables[own[2]]}\n{own[4]}", page).strip())
    for name, text in tables.items():
        for line in re.findall(rf"^{SKIPPED}.*", text, re.MULTILINE):
            print(f"{name}: {line}")


def _machine(root: str) -> str:
    line = ["git", "-C", root, "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.run(line, capture_output=True, text=True).stdout.strip() or "unknown"
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    processor = named[1] if named else platform.machine()
    return f"Measured at commit {commit}, with Python {platform.python_version()}, on: {processor}."
