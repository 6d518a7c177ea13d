"""Open a saved law or system."""

import json
from pathlib import Path
from typing import Any

from lawsmith.dynamics import saving as systems
from lawsmith.law import saving as laws
from lawsmith.law.loading import from_dict

MAX_BYTES = 200_000_000  # The most groups, with many constants each, take about half.
_VERSIONS = {laws.FORMAT: laws.FORMAT_VERSION, systems.FORMAT: systems.FORMAT_VERSION}


def load(path: str | Path) -> Any:
    """The `Law` or `System` that `--out` or `save` wrote; from the file, or from its folder."""
    file = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is not a Lawsmith model: it has over {MAX_BYTES:,} bytes.")
    try:
        stored = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} is not a Lawsmith model, which is JSON: {error}.") from None
    if not isinstance(stored, dict) or str(stored.get("format")) not in _VERSIONS:
        raise ValueError(f"{file} is not a Lawsmith model. `lawsmith fit --out` writes one.")
    newest = _VERSIONS[stored["format"]]
    if (version := stored.get("format_version")) not in range(1, newest + 1):
        raise ValueError(
            f"{file} has format version {version}; this Lawsmith reads up to {newest}. "
            "Upgrade Lawsmith."
        )
    try:
        return from_dict(stored) if stored["format"] == laws.FORMAT else _system(stored)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{file} is damaged: {reason}.") from None


def _system(stored: dict[str, Any]) -> Any:
    from lawsmith.dynamics.loading import from_dict  # A law needs no integrator.

    return from_dict(stored)
