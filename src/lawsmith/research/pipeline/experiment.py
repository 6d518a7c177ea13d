"""The experiment job: one method on one clean dataset, as one setting varies."""

from typing import Any

from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.sampling import Table
from lawsmith.research.pipeline.attempts import fit_seed
from lawsmith.research.pipeline.check import COLUMNS, judge
from lawsmith.research.pipeline.files import FORMAT_VERSION, write_rows
from lawsmith.research.pipeline.fit import Case, fitter, load_kernels
from lawsmith.research.pipeline.generate import make_trials


def experiment(
    output: str,
    dataset: str,
    method: str,
    experiment: str,
    values: list[int],
    model: dict[str, Any],
    source: dict[str, Any],
    labels: dict[str, Any],
    seconds: float,
    code: str,
    gpus: int = 0,
) -> None:
    """`code` is here only so that a change to it reruns the job."""
    load_kernels()
    rows = []
    for value in values:
        change: dict[str, Any] = {experiment: value}
        tables = make_trials(dataset, **source | (change if experiment in source else {}))
        if experiment == "train_rows":
            tables = [_with_train_rows(table, value) for table in tables]
        parameters = model["parameters"] | (
            change if experiment in ("epochs", "n_instances") else {}
        )
        cases = {
            (0.0, trial): Case(table.train, table.train.y, fit_seed(source["seed"], trial))
            for trial, table in enumerate(tables)
        }
        fit_one = fitter(model | {"parameters": parameters}, cases, gpus)
        for level, trial in cases:
            record = {"dataset": dataset, "method": method, "noise": level, "trial": trial}
            record |= fit_one(level, trial) | labels | {"format_version": FORMAT_VERSION}
            print(f"{experiment} {value}, trial {trial}: {record['equation']}", flush=True)
            row = judge(record, problems()[dataset], tables[trial], seconds)
            rows.append({"value": value} | {column: row.get(column) for column in COLUMNS})
    write_rows(output, ["value", *COLUMNS], rows)


def _with_train_rows(table: Table, count: int) -> Table:
    """The test rows stay the same."""
    kept = [*range(min(count, len(table.train.y))), *range(len(table.train.y), len(table.y))]
    return Table(table.columns, table.X[kept], table.y[kept], len(table.test.y) / len(kept))
