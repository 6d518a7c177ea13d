"""The command `dynamics`."""

import sys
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
    subject: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Individuals, a run each. The system is their population's."),
    ] = None,
    varies: Annotated[
        list[str] | None,
        Option(
            "--varies",
            "--random",
            metavar="A,B",
            help="The constants that differ by run; or none. By default the rows decide.",
        ),
    ] = None,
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
    is_map: Annotated[
        bool, Option("--map", help="Find each state's next value, for steps in discrete time.")
    ] = False,
    form: Annotated[
        list[str] | None,
        Option(metavar="SYSTEM", help="Fit this: \"x' = a*x - b*x*y; y' = ?\". A search fills ?."),
    ] = None,
    derive: options.Derive = None,
    profile: options.Profile = False,
    start: options.Start = None,
    bounds: options.Bounds = None,
    noise: Annotated[
        Literal["auto", "absolute", "relative"],
        Option(
            help="Plain least squares, or errors that grow with a state. Both keep every value."
        ),
    ] = "auto",
    sigma: Annotated[
        list[str] | None,
        Option(metavar="[STATE=]COLUMN", help="Standard uncertainties: of all states, or of each."),
    ] = None,
    functions: options.Functions = None,
    pick: options.Pick = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    resume: options.Resume = False,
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
    if by and subject:
        raise BadParameter("--subject names the runs, so leave out --by.")
    if varies and not (by or subject):
        raise BadParameter("--varies needs --by or --subject, with the column of runs.")
    if sigma and noise == "relative":
        raise BadParameter("Each row's uncertainty is stated, so leave out --noise relative.")
    if resume and out is None:
        raise BadParameter("--resume needs --out, with the folder of the earlier search.")
    parsing.require_effort(effort)
    deadline, paths = parsing.deadline_for(time_limit, out), outputs.outputs(out, file)
    begin, ends = parsing.start_values(start), parsing.ranges("--bounds", bounds)
    reading = decimal, sheet, dates, zone, parsing.missing_codes(missing)
    saved, by = outputs.state_file(out) if out else None, by or subject
    earlier = saved if saved and resume and saved.exists() else None
    context.with_resource(outputs.claim(paths, force or bool(earlier)))
    if resume and not earlier:
        print(f"There is no {saved} to go on from, so the search starts afresh.", file=sys.stderr)

    from lawsmith.tables.reader import read_table
    from lawsmith.tables.series import series_in

    table = read_table(file, [time, *(states or [])], *reading, by=by)
    roles = states or [], inputs or [], ignore or [], by, order, form or [], is_map, sigma or []
    series = series_in(table, time, *roles)._replace(noise=noise)
    parsing.require_dates(bool(series.clock), dates, zone)
    del table

    from lawsmith.cli.progress import live
    from lawsmith.discovery.systems import SystemKnowledge, discover_system
    from lawsmith.fitting.budget import INTERRUPTED, watched
    from lawsmith.search.problem import Limits, function_codes
    from lawsmith.search.searcher import Searcher
    from lawsmith.search.state import load_state
    from lawsmith.search.workers import usable_cores

    words = None if varies is None else [word for word in parsing.words(varies) if word != "none"]
    knowledge = SystemKnowledge(form, begin, ends, words, bool(subject), derive or [], profile)
    has_search = any(model.holes for _, model in knowledge.models(series).values())
    parsing.require_search(has_search, functions, effort)
    if resume and not has_search:
        raise BadParameter("--resume goes on with a search, and this form has no ? to search for.")
    if has_search and saved and saved.exists() and not earlier:
        saved = outputs.vacated(saved, force)
    limits = Limits(function_codes(parsing.function_names(functions)))
    searcher = Searcher(limits, seed, effort, jobs or usable_cores(), deadline)
    with live("Fitting"), watched() as watcher:
        system, shot = discover_system(
            series, knowledge, searcher, pick or 0, load_state(earlier) if earlier else None,
            lambda state: state.save(saved) if saved else None,
        )  # fmt: skip
    system = system.noted(*[INTERRUPTED] * watcher.interrupted)
    outputs.deliver(system, paths, json, lambda: outputs.write_system(system, shot, paths))
