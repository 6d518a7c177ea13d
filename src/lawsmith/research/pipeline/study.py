"""The jobs of the Symbolic Pursuit study, apart from the pursuit itself."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sympy
from sklearn.datasets import load_diabetes

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.names import identifiers
from lawsmith.expression.symbolic import evaluate, parse
from lawsmith.fitting.score import r_squared
from lawsmith.pursuit.linear import linear_surrogate
from lawsmith.research.benchmark import loss_surface, sampling
from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.benchmark.importances import importance_table, on_a_linear_function
from lawsmith.research.benchmark.pmlb import read_pmlb
from lawsmith.research.benchmark.sampling import Table, stream
from lawsmith.research.benchmark.summary import fidelity_table
from lawsmith.research.pipeline.explain import load_black_boxes, load_queries
from lawsmith.research.pipeline.files import join_tables, write_frame, write_text
from lawsmith.research.pipeline.generate import load_trials, save_trials
from lawsmith.research.pipeline.records import journal_of, read_records
from lawsmith.tables.reader import read_table
from lawsmith.tables.selection import select

TEST_SHARE = 0.2
LAW_ROWS = 2000  # As many as the paper's largest table, roughly.
# The supplement's equations 26 to 31, and the same for a plane: (prediction, what it is held to).
COMPARISONS = {
    "black_box": ("black_box", "y"),
    "symbolic": ("symbolic", "y"),
    "fidelity": ("symbolic", "black_box"),
    "linear": ("linear", "y"),
    "linear_fidelity": ("linear", "black_box"),
}


def split(output: str, dataset: str, source: dict[str, Any], splits: int, seed: int) -> None:
    X, y = _read(dataset, source, seed)
    names = tuple(identifiers(X.columns))  # A formula is stored as text.
    orders = (stream(seed, dataset, trial, "split").permutation(len(y)) for trial in range(splits))
    save_trials(output, [Table(names, X.to_numpy(float)[o], y[o], TEST_SHARE) for o in orders])


def score(
    data: str, black_boxes: str, queries: str, fits: str, outputs: Sequence[str], lime: bool
) -> None:
    """Errors on the held-out real rows, and the importances at the first of them."""
    tables, models, asked = load_trials(data), load_black_boxes(black_boxes), load_queries(queries)
    scores, importances = [], pd.DataFrame(columns=["feature"])
    for record in read_records(fits):
        key, table = (record["noise"], record["trial"]), tables[record["trial"]]
        which = {"table": record["dataset"], "black_box": record["method"]}
        # From the stored text, so that the errors shown are that formula's.
        formula = partial(_values, parse(record["equation"] or "nan", table.columns), table.columns)
        points, answers = asked[key]
        values = {
            "y": table.test.y,
            "black_box": models[key].predict(table.test.X),
            "symbolic": formula(table.test.X),
            "linear": linear_surrogate(points.to_numpy(), answers)(table.test.X),
        }
        row = which | {"split": record["trial"], "terms": len(record["terms"])}
        for name, (predicted, wanted) in COMPARISONS.items():
            row[f"{name}_mse"] = np.mean((values[wanted] - values[predicted]) ** 2)
            row[f"{name}_r2"] = r_squared(values[wanted], values[predicted])
        scores.append(row | {k: record[k] for k in ("seconds", "status", "error", "equation")})
        if record["trial"] == 0:
            importances = importance_table(
                table.columns, formula, models[key].predict, table.train.X, table.test.X[0], lime
            ).assign(**which)
    write_frame(outputs[0], pd.DataFrame(scores))
    write_frame(outputs[1], importances)
    journal_of(fits).unlink(missing_ok=True)


def summarise(inputs: Sequence[str], summary: str, headline: str) -> None:
    join_tables(inputs, summary)
    write_text(headline, fidelity_table(pd.read_csv(summary)))


def linear_functions(output: str, count: int, lime: bool, seed: int) -> None:
    rows = [
        {"function": number, "explainer": explainer, "squared_error": error}
        for number in range(count)
        for explainer, error in on_a_linear_function(stream(seed, number, "linear"), lime).items()
    ]
    write_frame(output, pd.DataFrame(rows))


def losses(output: str) -> None:
    b = np.concatenate([np.linspace(-0.6, -0.4, 21), np.linspace(-0.375, 1, 56)]).round(3).tolist()
    exact, numerical = map(loss_surface.closed_form, b), map(loss_surface.by_mpmath, b)
    write_frame(output, pd.DataFrame({"b": b, "closed_form": exact, "mpmath": numerical}))


def _values(expression: sympy.Expr, columns: Sequence[str], X: Matrix) -> Vector:
    return evaluate(expression, dict(zip(columns, X.T, strict=True)), len(X))


def _read(name: str, source: dict[str, Any], seed: int) -> tuple[pd.DataFrame, Vector]:
    if "path" in source:
        own = read_table(Path(source["path"]), [source["target"]])
        chosen = select(own, source["target"], ignore=source.get("ignore", []), is_plain=True)
        print(*chosen.notes, sep="\n")
        return chosen.X, chosen.y.to_numpy()
    if "pmlb" in source:
        frame = read_pmlb(source["pmlb"], source["pmlb_cache"])
        return frame.drop(columns="target"), frame["target"].to_numpy(float)
    if name == "diabetes":
        X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
        return X, y.to_numpy(float)
    table = sampling.generate(problems()[name], LAW_ROWS, stream(seed, name, "study"))
    return pd.DataFrame(table.X, columns=list(table.columns)), table.y
