"""How jobs store things: whole or not at all, sealed, and under a format version."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lawsmith.research.pipeline.damage import sealed

# Of everything under results/. Raise it when a field changes meaning, and migrate on reading.
FORMAT_VERSION = 1


def require_known_format(version: object, path: str | Path) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise ValueError(
            f"{path} has format version {version}; this Lawsmith reads {FORMAT_VERSION}. "
            "Upgrade Lawsmith, or delete the file to have it made again."
        )


def write_rows(path: str | Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with sealed(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_frame(path: str | Path, frame: Any) -> None:
    with sealed(path) as scratch:
        frame.assign(format_version=FORMAT_VERSION).to_csv(scratch, index=False)


def write_text(path: str | Path, text: str) -> None:
    with sealed(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def write_arrays(path: str | Path, **arrays: Any) -> None:
    import numpy as np  # The Snakefile needs this module, and is read for every job on a cluster.

    with sealed(path) as scratch:
        np.savez(scratch, format_version=FORMAT_VERSION, **arrays)


def read_rows(path: str | Path) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        require_known_format(row.get("format_version"), path)
    return rows


def join_tables(inputs: Sequence[str], output: str) -> None:
    """Stack result tables into one."""
    rows = [row for path in inputs for row in read_rows(path)]
    write_rows(output, list(dict.fromkeys(column for row in rows for column in row)), rows)
