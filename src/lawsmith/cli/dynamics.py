"""The command `dynamics`."""

from typing import Annotated, Literal

from typer import BadParameter, Context, Option

from lawsmith.cli import options, outputs, parsing


def dynamics(
    context: Context,
    file: options.File,
    time: Annotated[
        str, Option("--time", metavar="COLUMN", help="The times: numbers, dates or clock times.")
    ],
    by: Annotated[str | None, Option(metavar="COLUMN", help="Which run each row is of.")] = None,
    states: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The columns that get a rate. By default, all with numbers."),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Columns that drive the system. The time may be one."),
    ] = None,
    ignore: options.Ignore = None,
    order: Annotated[
        int, Option(min=1, max=2, metavar="N", help="2 finds accelerations from positions.")
    ] = 1,
    form: Annotated[
        list[str] | None,
        Option(metavar="SYSTEM", help="Fit this: \"x' = a*x - b*x*y; y' = ?\". A search fills ?."),
    ] = None,
    start: options.Start = None,
    bounds: options.Bounds = None,
    noise: Annotated[
        Literal["auto", "absolute", "relative"],
        Option(help="Errors of one size or growing with the state; both keep every value."),
    ] = "auto",
    functions: options.Functions = None,
    pick: options.Pick = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    jobs: options.Jobs = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    dates: options.Dates = None,
    zone: options.Zone = None,
    missing: options.Missing = None,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Find the differential equations of a time series."""
    if (start or bounds) and not form:
        raise BadParameter(f"--{'start' if start else 'bounds'} needs --form.")
    parsing.require_effort(effort)
    deadline, paths = parsing.deadline_for(time_limit, out), outputs.outputs(out, file)
    begin, ends = parsing.start_values(start), parsing.ranges("--bounds", bounds)
    reading = decimal, sheet, dates, zone, parsing.missing_codes(missing)
    context.with_resource(outputs.claim(paths, force))

    from lawsmith.tables.reader import read_table
    from lawsmith.tables.series import series_in

    table = read_table(file, [time, *(states or [])], *reading, by=by)
    series = series_in(table, time, states or [], inputs or [], ignore or [], by, order, form or [])
    parsing.require_dates(bool(series.clock), dates, zone)
    del table

    from lawsmith.cli.progress import live
    from lawsmith.discovery.systems import discover_system
    from lawsmith.dynamics.forms import system_model
    from lawsmith.fitting.budget import INTERRUPTED, watched
    from lawsmith.search.problem import Limits, function_codes
    from lawsmith.search.searcher import Searcher
    from lawsmith.search.workers import usable_cores

    model = system_model(form or None, series.names, begin, ends)
    parsing.require_search(bool(model.holes), functions, effort)
    limits = Limits(function_codes(parsing.function_names(functions)))
    searcher = Searcher(limits, seed, effort, jobs or usable_cores(), deadline)
    with live("Fitting"), watched() as watcher:
        system, shot = discover_system(series._replace(noise=noise), model, searcher, pick or 0)
    system = system.noted(*[INTERRUPTED] * watcher.interrupted)
    outputs.deliver(system, paths, json, lambda: outputs.write_system(system, shot, paths))
