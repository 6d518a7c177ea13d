"""The results that exist so far, with a row of failed checks for each fit that is missing."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.summary import read_summary, with_recovered
from lawsmith.research.pipeline.check import COLUMNS, unsolved
from lawsmith.research.pipeline.files import read_rows
from lawsmith.research.pipeline.records import read_records


def gather(
    pattern: str, datasets: Sequence[str], methods: Mapping[str, Mapping[str, Any]], trials: int
) -> pd.DataFrame:
    """`pattern` names a table by method and dataset. `methods` is as in `Plan.expected`."""
    rows = []
    for dataset, (method, own) in product(datasets, methods.items()):
        path = Path(pattern.format(method=method, dataset=dataset))
        varied = [name for name in ("noise", "value") if name in own]
        keys = [*varied, "trial"]
        stored = read_summary(str(path)).to_dict("records") if _is_current(path) else []
        found = {tuple(row[key] for key in keys): row for row in stored}
        lacking = {"dataset": dataset, "method": method, "status": "missing"}
        for key in product(*map(own.get, varied), range(trials)):
            row = found.get(key) or lacking | unsolved(problems()[dataset])
            rows.append({**row, **own, **dict(zip(keys, key, strict=True))})
    return with_recovered(pd.DataFrame(rows, columns=["value", *COLUMNS]))


def _is_current(path: Path) -> bool:
    """A check outlives a refit that failed, but says nothing of it."""
    if path.parts[1] != "checks" or not path.exists():
        return path.exists()
    fits = Path("results/fits", *path.parts[2:]).with_suffix(".jsonl")
    if not fits.exists():
        return False
    return [row["equation"] for row in read_rows(path)] == [
        r["equation"] for r in read_records(fits)
    ]


def gather_study(whole: str, parts: Sequence[str]) -> list[pd.DataFrame]:
    """A table for each part that has been made. One that is gone may live on in the whole."""
    summed = read_study(whole) if Path(whole).exists() else None
    if not parts:
        return [] if summed is None else [summed]
    tables = []
    for path in map(Path, parts):
        if path.exists():
            tables.append(read_study(path))
        elif summed is not None:
            is_own = (summed["table"] == path.stem) & (summed["black_box"] == path.parent.name)
            tables += [summed[is_own]] * int(is_own.any())
    return tables


def read_study(path: str | Path) -> pd.DataFrame:
    texts = dict.fromkeys(("feature", "table"), str)
    return pd.read_csv(path, dtype=texts, keep_default_na=False, na_values="")
