"""The commands that use a saved model: `predict`, `export` and `suggest`."""

import sys
from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

from lawsmith.cli import options, parsing
from lawsmith.cli.outputs import OVERWRITE
from lawsmith.writing import atomic, require_writable, write_new

Out = Annotated[Path | None, Option(metavar="FILE", help="Write here, instead of printing.")]


def predict(
    model: options.Model,
    file: options.File,
    level: Annotated[float, Option(metavar="SHARE", help="What the intervals cover.")] = 0.95,
    start: Annotated[
        str | None,
        Option(metavar="X=1,Y=2", help="Where a system starts. By default, at the first row."),
    ] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    out: Out = None,
    force: options.Force = False,
) -> None:
    """Add predictions and their intervals to a table, as CSV. A system is simulated."""
    require_writable([out] if out else [], force, OVERWRITE)

    from lawsmith.expression.names import printable
    from lawsmith.law.law import Law
    from lawsmith.loading import load
    from lawsmith.tables.predictions import with_predictions
    from lawsmith.tables.reader import read_table

    if not isinstance(found := load(model), Law):
        from lawsmith.tables.simulations import with_simulation

        table = read_table(file, [found.names.time, *found.names.variables], decimal, sheet)
        frame, notes = with_simulation(found, table, level, parsing.start_values(start or ""))
    elif start:
        raise BadParameter("--start is for a system of rates, from `lawsmith dynamics`.")
    else:
        expected = [*found.labels.values(), *([found.groups.column] if found.groups else [])]
        frame, notes = with_predictions(found, read_table(file, expected, decimal, sheet), level)
    if out:
        with atomic(out) as scratch:
            frame.to_csv(scratch, index=False)
    else:
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")
    for note in notes:
        print(printable(note), file=sys.stderr)


def export(
    model: options.Model,
    format: Annotated[
        Literal["latex", "numpy", "c", "spreadsheet"],
        Option("--format", "--to", case_sensitive=False, help="The language."),
    ] = "latex",
    out: Out = None,
    force: options.Force = False,
) -> None:
    """Write a model as LaTeX, a NumPy or C function, or a spreadsheet formula."""
    from lawsmith.loading import load

    text = load(model).export(format)
    if out:
        write_new({out: text + "\n"}, force, OVERWRITE)
    else:
        print(text)


def suggest(
    model: options.Model,
    ranges: Annotated[
        list[str] | None,
        Option(
            "--range", metavar="X=0:10", help="Where you can measure. By default, the fitted range."
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Name the inputs at which one more measurement would tell the most."""
    from lawsmith.law.law import Law
    from lawsmith.loading import load

    if not isinstance(law := load(model), Law):
        raise ValueError(f"{model} is a system of rates; `suggest` is for a law from `fit`.")
    suggestion = law.suggest(parsing.ranges("--range", ranges))
    print(dumps(asdict(suggestion), indent=2) if json else suggestion)
