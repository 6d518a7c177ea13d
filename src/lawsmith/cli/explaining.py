"""The command `explain`."""

from typing import Annotated, Literal

from typer import BadParameter, Context, Option

from lawsmith.cli import options, outputs, parsing


def explain(
    context: Context,
    file: options.File,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column to train a black box on.")
    ] = None,
    predictions: Annotated[
        str | None, Option(metavar="COLUMN", help="Explain these predictions, and train nothing.")
    ] = None,
    black_box: Annotated[
        Literal["mlp", "svr", "boosting", "forest"] | None,
        Option(help="What to train; by default, mlp."),
    ] = None,
    max_terms: Annotated[
        int, Option(min=1, max=50, metavar="N", help="The most terms of Symbolic Pursuit.")
    ] = 8,
    pick: Annotated[
        int, Option(min=0, metavar="N", help="Take the alternative of this number as the formula.")
    ] = 0,
    features: options.Features = None,
    ignore: options.Ignore = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    dates: options.Dates = None,
    zone: options.Zone = None,
    missing: options.Missing = None,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Give a short formula that mimics a black-box model."""
    deadline, paths = parsing.deadline_for(time_limit, out), outputs.outputs(out, file)
    if not (explained := predictions or target):
        raise BadParameter("Name a column with --target, or with --predictions.")
    if predictions and black_box:
        raise BadParameter("--predictions trains nothing, so leave out --black-box.")
    reading = decimal, sheet, dates, zone, parsing.missing_codes(missing)
    context.with_resource(outputs.claim(paths, force))

    from lawsmith.cli.laws import data_of, in_file
    from lawsmith.cli.progress import live
    from lawsmith.fitting.budget import watched
    from lawsmith.surrogates.explaining import explain_table
    from lawsmith.tables.reader import read_table
    from lawsmith.tables.selection import independent, select

    table = read_table(file, [explained, *(features or [])], *reading)
    roles, others = (features or [], ignore or []), [target] if predictions and target else []
    selection = independent(select(table, explained, *roles, other_targets=others, is_plain=True))
    parsing.require_dates(bool(selection.clocks), dates, zone)
    kind = None if predictions else black_box or "mlp"
    del table
    data = data_of(selection, "absolute")[0]
    with live("Explaining") as show, watched(show):
        try:
            law, pursuit = explain_table(data, kind, max_terms, deadline, seed, pick)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
    law = in_file(law, selection)
    outputs.deliver(law, paths, json, lambda: outputs.write(law, data, paths, pursuit.plot))
