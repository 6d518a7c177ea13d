"""How jobs store things: whole or not at all, and under a format version."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lawsmith.writing import atomic

# Of everything under results/. Raise it when a field changes meaning, and migrate on reading.
FORMAT_VERSION = 1


def require_known_format(version: object, path: str | Path) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise ValueError(
            f"{path} has format version {version}; this Lawsmith reads {FORMAT_VERSION}. "
            "Upgrade Lawsmith, or delete the file to have it made again."
        )


def write_rows(path: str | Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_frame(path: str | Path, frame: Any) -> None:
    with atomic(path) as scratch:
        frame.assign(format_version=FORMAT_VERSION).to_csv(scratch, index=False)


def join_tables(inputs: Sequence[str], output: str) -> None:
    """Stack result tables into one."""
    rows: list[dict[str, str]] = []
    for path in inputs:
        with Path(path).open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                require_known_format(row.get("format_version"), path)
                rows.append(row)
    write_rows(output, list(dict.fromkeys(column for row in rows for column in row)), rows)
