"""The check job: recovery and test error for each fit of one method on one dataset."""

from lawsmith.expression.symbolic import complexity, evaluate, parse
from lawsmith.fitting.score import r_squared
from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.problem import Problem
from lawsmith.research.benchmark.sampling import Table, irrelevant_inputs
from lawsmith.research.benchmark.verdicts import compare
from lawsmith.research.pipeline.files import write_rows
from lawsmith.research.pipeline.generate import load_trials
from lawsmith.research.pipeline.records import Record, journal_of, read_records

COLUMNS = (
    "dataset", "method", "noise", "trial", "equation", "exact", "form", "srbench", "r2_test",
    "complexity", "seconds", "status", "error", "is_laurent", "suite", "truth", "truth_complexity",
    "truth_is_laurent", "in_srbench", "train_rows", "irrelevant_inputs", "format_version",
    "estimator", "solver",
)  # fmt: skip


def check(data: str, fits: str, output: str, seconds: float, labels: Record | None = None) -> None:
    tables, rows = load_trials(data), []
    for record in read_records(fits):
        record |= labels or {}
        row = judge(record, problems()[record["dataset"]], tables[record["trial"]], seconds)
        print(
            ", ".join(f"{key} {row[key]}" for key in ("noise", "trial", "exact", "form", "status"))
        )
        rows.append({column: row.get(column) for column in COLUMNS})
    write_rows(output, COLUMNS, rows)
    journal_of(fits).unlink(missing_ok=True)  # Only now is it certain that the fits are kept.


def unsolved(problem: Problem) -> Record:
    """The columns of a fit that has passed no check."""
    truth = parse(problem.formula, [column.name for column in problem.inputs])
    return dict.fromkeys(("exact", "form", "srbench"), False) | {
        "suite": problem.suite,
        "truth": problem.formula,
        "truth_complexity": complexity(truth),
        "truth_is_laurent": problem.laurent,
        "in_srbench": problem.srbench,
    }


def judge(record: Record, problem: Problem, table: Table, seconds: float) -> Record:
    truth = parse(problem.formula, table.columns)
    extra = irrelevant_inputs(problem, len(table.columns) - len(problem.inputs))
    row = record | unsolved(problem)
    row |= {
        "seconds": round(record["seconds"], 4),
        "train_rows": len(table.train.y),
        "irrelevant_inputs": len(extra),
    }
    if record["status"] != "ok":
        return row
    try:
        # From the stored text, so that the error shown is that formula's.
        equation, test = parse(record["equation"], table.columns), table.test
        predicted = evaluate(equation, dict(zip(test.columns, test.X.T, strict=True)), len(test.y))
        ranges = problem.ranges | {column.name: column.range for column in extra}
        verdicts = compare(truth, equation, ranges, time_limit=seconds)
    except ValueError as error:
        return row | {"status": "check_failed", "error": str(error)}
    return row | {
        "exact": verdicts.exact,
        "form": verdicts.form,
        "srbench": verdicts.srbench,
        "r2_test": r_squared(test.y, predicted),
        "complexity": complexity(equation),
        "status": "check_timed_out" if verdicts.timed_out else "ok",
    }
