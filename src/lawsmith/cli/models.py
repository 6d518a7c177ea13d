"""The commands that use a saved model: `predict`, `plot`, `export` and `suggest`."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Context, Option

from lawsmith.cli import options, outputs, parsing
from lawsmith.writing import atomic

TABLES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".parquet", ".pq", *outputs.PACKED)
PICTURES, PRINT_DOTS = (".svg", ".pdf", ".png"), 300
LANGUAGES = {".tex": "latex", ".py": "numpy", ".c": "c", ".h": "c"}
Out = Annotated[
    Path | None, Option(metavar="FILE", help="Write here, in the format that the name says.")
]


def predict(
    context: Context,
    model: options.Model,
    file: options.File,
    level: Annotated[float, Option(metavar="SHARE", help="What the intervals cover.")] = 0.95,
    band: Annotated[
        Literal["row", "curve"],
        Option(case_sensitive=False, help="The interval of a new row, or of the law itself."),
    ] = "row",
    solve: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Find this input from each row's measured target."),
    ] = None,
    start: Annotated[
        list[str] | None,
        Option(metavar="X=1,Y=2", help="Where a system starts. By default, at the first row."),
    ] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    dates: options.Dates = None,
    zone: options.Zone = None,
    missing: options.Missing = None,
    out: Out = None,
    force: options.Force = False,
) -> None:
    """Add predictions and their intervals to a table. A system is simulated."""
    if out:
        outputs.require_format(out, TABLES, "Name a .csv, .tsv, .xlsx or .parquet file.")
        context.with_resource(outputs.claim([out], force))
    reading = decimal, sheet, dates, zone, parsing.missing_codes(missing)

    from lawsmith.expression.names import printable
    from lawsmith.law.law import Law
    from lawsmith.loading import load
    from lawsmith.tables.output import require_replaceable, text_frame, write_table
    from lawsmith.tables.predictions import label_columns, predictions, solutions
    from lawsmith.tables.reader import read_table

    if not isinstance(found := load(model), Law):
        from lawsmith.tables.simulations import simulation

        if solve:
            raise BadParameter("--solve is for a law from `lawsmith fit`, not a system of rates.")
        parsing.require_dates(bool(found.clock), dates, zone)
        expected, by = [found.names.time, *found.names.variables], found.names.by
        table = read_table(file, expected, *reading, by=by, is_verbatim=True)
        added, notes = simulation(found, table, level, parsing.start_values(start), band)
    elif start:
        raise BadParameter("--start is for a system of rates, from `lawsmith dynamics`.")
    else:
        parsing.require_dates(any(column.clock for column in found.used), dates, zone)
        expected = [column.source for column in (*found.features, found.target)]
        table = read_table(file, expected, *reading, by=[*label_columns(found)], is_verbatim=True)
        if solve is None:
            added, notes = predictions(found, table, level, band)
        else:
            added, notes = solutions(found, table, solve, level, band)
    if out:
        require_replaceable(table, out)
        with atomic(out) as scratch:
            write_table(table, added, scratch)
    else:
        text_frame(table, added).to_csv(sys.stdout, index=False, lineterminator="\n")
    for note in notes:
        print(printable(note), file=sys.stderr)


def plot(
    context: Context,
    model: options.Model,
    file: options.File,
    out: Annotated[Path, Option(metavar="FILE", help="The figure: .svg, .pdf or .png.")],
    log: Annotated[
        Literal["auto", "none", "x", "y", "xy"],
        Option(case_sensitive=False, help="Which axes are logarithmic."),
    ] = "auto",
    replicates: options.Replicates = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    dates: options.Dates = None,
    zone: options.Zone = None,
    missing: options.Missing = None,
    force: options.Force = False,
) -> None:
    """Draw a table's rows with the model's curve, its band and the residuals."""
    if out.suffix.lower() not in PICTURES:
        raise BadParameter(f"--out names a {', '.join(PICTURES[:-1])} or {PICTURES[-1]} file.")
    context.with_resource(outputs.claim([out], force))
    reading = decimal, sheet, dates, zone, parsing.missing_codes(missing)

    from matplotlib.figure import Figure

    from lawsmith.law.figure import SIZE, draw_figure
    from lawsmith.law.law import Law
    from lawsmith.loading import load
    from lawsmith.report.page import save_picture
    from lawsmith.tables.columns import named
    from lawsmith.tables.figures import points_in
    from lawsmith.tables.predictions import label_columns
    from lawsmith.tables.reader import read_table

    if not isinstance(law := load(model), Law):
        from lawsmith.dynamics.figure import draw_system
        from lawsmith.tables.simulations import runs_of

        if replicates:
            raise BadParameter("--replicates is for a law from `lawsmith fit`.")
        table = read_table(file, [law.names.time, *law.names.variables], *reading, by=law.names.by)
        fill: Callable = partial(draw_system, system=law, runs=runs_of(law, table)[0])
    else:
        expected = [column.source for column in (*law.features, law.target)]
        table = read_table(file, expected, *reading, by=[*label_columns(law)])
        fill = partial(
            draw_figure, law=law, points=points_in(law, table, named(table, replicates or []))
        )

    def draw() -> Figure:
        fill(figure := Figure(figsize=SIZE, layout="constrained"), log=log)
        return figure

    with atomic(out) as scratch:
        save_picture(draw, scratch, out.suffix.lower()[1:], PRINT_DOTS)


def forms() -> None:
    """List the named forms, such as hill(dose), that --form may call."""
    from lawsmith.expression.named import NAMED_FORMS

    calls = {
        f"{word}({', '.join(own.arguments)})": own for word, own in sorted(NAMED_FORMS.items())
    }
    for text, own in calls.items():
        print(
            f"{text:{max(map(len, calls))}}  {own.formula}"
            + f"  [{', '.join(own.derived)}]" * bool(own.derived)
        )
    print("\nThey may be added and multiplied. What stands in [] is derived unasked.")


def export(
    context: Context,
    model: options.Model,
    format: Annotated[
        Literal["latex", "numpy", "c", "spreadsheet"] | None,
        Option(case_sensitive=False, help="By default, what --out's name says, or else latex."),
    ] = None,
    out: Out = None,
    force: options.Force = False,
) -> None:
    """Write a model as LaTeX, a NumPy or C function, or a spreadsheet formula."""
    from lawsmith.loading import load

    named = LANGUAGES.get(out.suffix.lower()) if out else None
    language = format or named or "latex"
    if out:
        endings = [".txt", *(ending for ending, own in LANGUAGES.items() if own == language)]
        outputs.require_format(out, endings, f"For {language}, name a {endings[-1]} file.")
        context.with_resource(outputs.claim([out], force))
    text = load(model).export(language)
    if out:
        with atomic(out) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")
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
