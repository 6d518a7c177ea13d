"""How the Slurm executor learns that a job has ended."""

import subprocess
from typing import Any

SECONDS = 60  # For Slurm to answer.


def choose_status_command(settings: Any) -> None:
    """The plugin takes `sacct` wherever it is installed, but it works only with accounting.

    `squeue` forgets a job minutes after its end, so it is the second choice.
    """
    if getattr(settings, "status_command", None) == "sacct" and not _has_accounting():
        settings.status_command = "squeue"


def _has_accounting() -> bool:
    try:
        answer = subprocess.run(["sacct", "--allocations"], capture_output=True, timeout=SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return answer.returncode == 0
