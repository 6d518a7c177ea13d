"""Fit records: one line of JSON for each fit."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from lawsmith.research.pipeline.files import require_known_format, write_text

Record: TypeAlias = dict[str, Any]


def write_records(path: str | Path, records: Iterable[Record]) -> None:
    write_text(path, "\n".join(map(json.dumps, records)))


def read_records(path: str | Path) -> list[Record]:
    records = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
    for record in records:
        require_known_format(record.get("format_version"), path)
    return records


def journal_of(fits: str | Path) -> Path:
    """Where a job keeps its finished fits. Snakemake deletes the outputs of a killed job."""
    return Path(fits).with_name(f".{Path(fits).stem}.journal")
