"""The jobs on users' own tables: fit one, check it against a known law, and sum them up."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lawsmith.benchmark.verdicts import compare
from lawsmith.cli.main import run
from lawsmith.equation.names import printable
from lawsmith.equation.symbolic import complexity, to_text
from lawsmith.inference.description import shown
from lawsmith.inference.form import read_form
from lawsmith.inference.form_estimator import FormRegressor
from lawsmith.inference.law import Law
from lawsmith.inference.sides import solved_for
from lawsmith.inference.storage import load
from lawsmith.pipeline.damage import seal
from lawsmith.pipeline.files import join_tables, write_frame, write_text
from lawsmith.pipeline.samples_plan import fit_arguments, parsed_options
from lawsmith.tables.predictions import as_text
from lawsmith.tables.reader import read_table


def fit(outputs: Sequence[str], file: str, target: str, options: str) -> None:
    """Just as the command does it. The known law is not passed in."""
    folder = f"--out={Path(outputs[0]).parent}"
    if status := run(["fit", folder, "--force", *fit_arguments(file, target, options)]):
        sys.exit(status)
    for output in outputs:
        seal(Path(output))


def check(fits: str, output: str, dataset: str, sample: dict[str, str], seconds: float) -> None:
    law = load(fits)
    texts = as_text(pd.Series({"file": sample["file"], "target": law.target.name}))
    row = {"name": dataset, **texts, "equation": to_text(law.equation), "verdict": law.verdict}
    row |= {"r2": law.r2, "rmse": law.rmse, "complexity": complexity(law.equation)}
    row |= {"rows": law.rows, "law": None, "exact": None, "form": None}
    if sample["law"]:
        truth = _known_law(law, sample)
        ranges = {c.symbol: (c.low, c.high) for c in law.features}
        verdicts = compare(truth, law.equation, ranges, time_limit=seconds)
        row |= {"law": to_text(truth), "exact": verdicts.exact, "form": verdicts.form}
    write_frame(output, pd.DataFrame([row]))


def summarise(inputs: Sequence[str], summary: str, headline: str) -> None:
    join_tables(inputs, summary)
    lines = []
    for path in map(Path, inputs):
        law, form = load(path.parent), pd.read_csv(path)["form"][0]
        known = "" if pd.isna(form) else f"; {'has' if form else 'lacks'} the known law's form"
        lines.append(f"{path.parent.name} ({law.verdict}{known}):")
        lines.append(printable(f"  {law.target.name} = {shown(law, law.equation)}"))
    write_text(headline, "\n".join(lines))


def _known_law(law: Law, sample: dict[str, str]) -> Any:
    """With any named constants fitted to the table."""
    columns = [*law.features, law.target]
    form = read_form(sample["law"], [c.name for c in columns], [c.symbol for c in columns])
    if not form.constants:
        return solved_for(form.left, law.target.symbol, form.right)
    options, names = parsed_options(sample), [column.name for column in columns]
    table = read_table(Path(sample["file"]), names, options["decimal"], options["sheet"])
    rows = pd.DataFrame({name: table.values(name) for name in names}).dropna()
    return FormRegressor(sample["law"]).fit(rows[names[:-1]], rows[names[-1]]).law_.equation
