"""The generate job: one dataset's clean rows, for every trial."""

from typing import Any

import numpy as np

from lawsmith.research.benchmark import sampling
from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.sampling import Table, stream
from lawsmith.research.pipeline.files import require_known_format, write_arrays


def generate(output: str, dataset: str, *arguments: Any, **settings: Any) -> None:
    save_trials(output, make_trials(dataset, *arguments, **settings))


def make_trials(
    dataset: str,
    seed: int,
    rows: int,
    trials: int,
    irrelevant_inputs: int,
    pmlb_cache: str | None = None,
) -> list[Table]:
    problem = problems()[dataset]
    extra = sampling.irrelevant_inputs(problem, irrelevant_inputs)
    tables = []
    for trial in range(trials):
        rng = stream(seed, dataset, trial, "rows")
        if pmlb_cache is None:
            table = sampling.generate(problem, rows, rng)
        else:
            table = sampling.pmlb_rows(problem, rows, pmlb_cache, rng)
        tables.append(sampling.with_inputs(table, extra, rng))
    return tables


def save_trials(output: str, tables: list[Table]) -> None:
    X, y = [table.X for table in tables], [table.y for table in tables]
    write_arrays(output, columns=tables[0].columns, test_share=tables[0].test_share, X=X, y=y)
    print(f"{len(tables)} × {len(tables[0].y)} rows of {', '.join(tables[0].columns)}")


def load_trials(path: str) -> list[Table]:
    with np.load(path) as stored:
        require_known_format(stored["format_version"], path)
        columns = tuple(stored["columns"].tolist())
        share = float(stored.get("test_share", sampling.TEST_SHARE))
        return [Table(columns, X, y, share) for X, y in zip(stored["X"], stored["y"], strict=True)]
