"""The jobs on users' own tables: fit one, check it against a known law, and sum them up."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lawsmith.cli.main import run
from lawsmith.cli.parsing import missing_codes
from lawsmith.dynamics.description import statements
from lawsmith.estimators.form import FormRegressor
from lawsmith.expression.names import printable
from lawsmith.expression.symbolic import to_sympy, to_text
from lawsmith.expression.text import full_text
from lawsmith.law.law import Law
from lawsmith.loading import load
from lawsmith.models.form import read_form, solved_for
from lawsmith.research.benchmark.verdicts import compare
from lawsmith.research.pipeline.damage import seal
from lawsmith.research.pipeline.files import join_tables, write_frame, write_text
from lawsmith.research.pipeline.samples_plan import command_line, parsed_options
from lawsmith.tables.censoring import with_limits
from lawsmith.tables.columns import named
from lawsmith.tables.labels import labels_in
from lawsmith.tables.matching import Match
from lawsmith.tables.output import as_text
from lawsmith.tables.reader import read_table


def fit(
    outputs: Sequence[str],
    file: str,
    target: str,
    options: str,
    threads: int = 1,
    inputs: Sequence[str] = (),
    part: int = 0,
    time: str = "",
) -> None:
    """Just as the command does it. The known law is not passed in.

    A search that is spread over jobs has a `part` in each, and their states are the last job's
    `inputs`.
    """
    given = parsed_options({"file": file, "target": target, "options": options, "time": time})
    seed = (given["seed"] + part) % 2**32
    ours = {"out": Path(outputs[0]).parent, "force": True, "jobs": threads, "seed": seed}
    if not time:
        is_part = Path(outputs[0]).name == "search.json"
        ours |= {"only": given["only"] or 0, "merge": [*map(Path, inputs)]}
        ours["pick"] = None if is_part else given["pick"]
    if status := run(command_line(file, target, options, time), ours):
        sys.exit(status)
    for output in outputs:
        seal(Path(output))


def check(fits: str, output: str, dataset: str, sample: dict[str, str], seconds: float) -> None:
    law = load(fits)
    if isinstance(law, Law):
        target, equation, rmse = law.target.name, full_text(law.formula), law.rmse
    else:
        own = statements(law, law.rates, law.free)
        pairs = ((full_text(left) + "'" * primes, full_text(right)) for left, right, primes in own)
        target, equation, rmse = (
            ", ".join(law.names.states),
            "; ".join(map(" = ".join, pairs)),
            math.nan,
        )
    texts = as_text(pd.Series({"file": sample["file"], "target": target}))
    row = {"name": dataset, **texts, "equation": equation, "verdict": law.verdict}
    row |= {"r2": law.r2, "rmse": rmse, "complexity": law.complexity}
    row |= {"rows": law.rows, "law": None, "exact": None, "form": None}
    if sample["law"]:
        rows = _rows(law, sample)
        truth = _known_law(law, sample["law"], rows)
        ranges = {c.symbol: (rows[c.name].min(), rows[c.name].max()) for c in law.features}
        verdicts = compare(truth, _first_group(law).equation, ranges, time_limit=seconds)
        row |= {"law": to_text(truth), "exact": verdicts.exact, "form": verdicts.form}
    write_frame(output, pd.DataFrame([row]))


def summarise(inputs: Sequence[str], summary: str, headline: str) -> None:
    join_tables(inputs, summary)
    lines = []
    for path in map(Path, inputs):
        law, form = load(path.parent), pd.read_csv(path)["form"][0]
        known = "" if pd.isna(form) else f"; {'has' if form else 'lacks'} the known law's form"
        lines.append(f"{path.parent.name} ({law.verdict}{known}):")
        lines += (printable(f"  {law.summary.line(each)}") for each in law.summary.equations)
    write_text(headline, "\n".join(lines))


def _first_group(law: Law) -> Law:
    return law.group(law.groups.labels[0]) if law.groups else law


def _rows(law: Law, sample: dict[str, str]) -> pd.DataFrame:
    """The law's columns, the target last; and any groups as the index."""
    options, columns = parsed_options(sample), [*law.features, law.target]
    reading = [options[key] for key in ("decimal", "sheet", "dates", "zone")]
    reading.append(missing_codes(options["missing"]))
    by = law.groups.columns if law.groups else ()
    table = read_table(Path(sample["file"]), [c.source for c in law.features], *reading, by=by)
    match = Match(table, {c.name: c.unit for c in columns})
    values = {
        c.name: c.level.indicator(labels_in(table, c.source)[0])
        if c.level
        else match.values(c.name, c.clock)[0]
        for c in law.features
    }
    groups = law.groups.codes({own: labels_in(table, own)[0] for own in by}) if law.groups else None
    rows, targets = pd.DataFrame(values, groups), named(table, options["replicates"] or [])
    measured = (with_limits(table, own)[1:] for own in targets or [match.required(law.target.name)])
    each = (rows.assign(**{law.target.name: y})[sides == 0] for y, sides in measured)
    return pd.concat(each).dropna()


def _known_law(law: Law, text: str, rows: pd.DataFrame) -> Any:
    """With any named constants fitted to the table, or to its first group."""
    columns = [*law.features, law.target]
    form = read_form(text, [c.name for c in columns], [c.symbol for c in columns])
    if not form.constants:
        return to_sympy(solved_for(form.left, law.target.symbol, form.right))
    rows = rows[rows.index == 0] if law.groups else rows
    return (
        FormRegressor(text, noise="absolute").fit(rows.iloc[:, :-1], rows.iloc[:, -1]).law_.equation
    )
