"""The command `fit`."""

import sys
from functools import partial
from json import dumps
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Context, Option

from lawsmith.cli import options, outputs, parsing


def fit(
    context: Context,
    file: options.File,
    target: Annotated[
        list[str],
        Option(
            "--target", metavar="COLUMN", help="The column to explain. Repeat it for a model each."
        ),
    ],
    features: options.Features = None,
    ignore: options.Ignore = None,
    sigma: Annotated[
        str | None, Option(metavar="COLUMN", help="The target's standard uncertainties.")
    ] = None,
    sigma_of: Annotated[
        list[str] | None, Option(metavar="INPUT=COLUMN", help="An input's standard uncertainties.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="One law for all its groups, with constants for each. Repeat it for combinations.",
        ),
    ] = None,
    subject: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Sampled individuals. The law is their population's."),
    ] = None,
    random: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The form's constants that vary between subjects."),
    ] = None,
    replicates: options.Replicates = None,
    noise: Annotated[
        str,
        Option(
            metavar="KIND", help="auto, absolute, relative, robust, lognormal, poisson or binomial."
        ),
    ] = "auto",
    trials: Annotated[
        str | None, Option(metavar="COLUMN", help="The target counts successes out of these.")
    ] = None,
    functions: options.Functions = None,
    forms: Annotated[
        list[str] | None,
        Option(
            "--form",
            metavar="FORMULA",
            help='Fit this: "b1*(1-exp(-b2*x))" or "hill(x)". A search fills any ?(x, z) in it. '
            "Repeat it to compare forms.",
        ),
    ] = None,
    derive: options.Derive = None,
    profile: options.Profile = False,
    start: options.Start = None,
    bounds: options.Bounds = None,
    shared: Annotated[
        list[str] | None, Option(metavar="A,B", help="The form's constants that all groups share.")
    ] = None,
    increasing: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The law never falls with this input.")
    ] = None,
    decreasing: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The law never rises with this input.")
    ] = None,
    positive: Annotated[bool, Option("--positive", help="The law is never negative.")] = False,
    define: Annotated[
        list[str] | None,
        Option(metavar="DEFINITION", help='A shape of your own: "f(u) = u/(1 + u**2)".'),
    ] = None,
    pick: options.Pick = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    resume: options.Resume = False,
    merge: Annotated[list[Path] | None, Option(hidden=True)] = None,  # The workflow's searches.
    only: Annotated[int | None, Option(hidden=True)] = None,  # The workflow's job has one target.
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
    """Find the equation of a column, with error bars and a verdict."""
    from lawsmith.fitting.data import NOISES
    from lawsmith.models.form import has_holes

    form = " ; ".join(forms) if forms else None  # For the columns that any of them uses.
    if noise not in NOISES:
        raise BadParameter(f"--noise is one of {', '.join(NOISES)}; not {noise!r}.")
    of_form = {"--start": start, "--bounds": bounds, "--shared": shared, "--random": random}
    for option, given in of_form.items():
        if given and form is None:
            raise BadParameter(f"{option} needs --form.")
    has_search = form is None or has_holes(form)
    parsing.require_search(has_search, functions, effort)
    if shared and not by:
        raise BadParameter("--shared needs --by, with the column of groups.")
    if random and not subject:
        raise BadParameter("--random needs --subject, with the column of individuals.")
    if resume and not has_search:
        raise BadParameter("--resume goes on with a search, and this form has no ? to search for.")
    if trials is not None and noise not in ("auto", "binomial"):
        raise BadParameter(f"--trials is for --noise binomial, not {noise}.")
    parsing.require_effort(effort)
    if resume and out is None:
        raise BadParameter("--resume needs --out, with the folder of the earlier search.")
    noise, targets = "binomial" if trials is not None else noise, list(dict.fromkeys(target))
    if targets[1:] and (sigma or replicates or pick is not None):
        raise BadParameter(
            "--sigma, --replicates and --pick are for one target. Fit each in a command of its own."
        )
    wanted, places = targets if only is None else [targets[only]], []
    deadline, uncertain = parsing.deadline_for(time_limit, out), parsing.column_pairs(sigma_of)
    begin, limits = parsing.start_values(start), parsing.ranges("--bounds", bounds)
    reading = decimal, sheet, dates, zone, parsing.missing_codes(missing)
    goes_on = resume or (pick is not None and only is None)
    for folder in outputs.for_each(out, wanted):
        saved = outputs.state_file(folder) if folder and has_search else None
        earlier = [saved] if saved and goes_on and saved.exists() else []
        paths = outputs.outputs(folder, file)
        context.with_resource(outputs.claim(paths, force or bool(earlier)))
        if resume and not earlier:
            print(
                f"There is no {saved} to go on from, so the search starts afresh.", file=sys.stderr
            )
        places.append((saved, earlier, paths))

    import pyarrow

    from lawsmith.categories import compared_columns
    from lawsmith.tables.columns import named
    from lawsmith.tables.counts import require_counts
    from lawsmith.tables.reader import read_table
    from lawsmith.tables.selection import independent, select

    pyarrow.set_cpu_count(jobs or pyarrow.cpu_count())
    labelled = [*parsing.column_names(by), *filter(None, [subject]), *compared_columns(form or "")]
    expected = [*(parsing.column_names(replicates) or targets), *(features or [])]
    table = read_table(file, expected, *reading, by=labelled)
    rising, falling = named(table, increasing or []), named(table, decreasing or [])
    roles, selections = (features or [], ignore or [], sigma, trials, by or [], uncertain), []
    for own in wanted:
        others = [other for other in targets if other != own]
        selections.append(
            select(
                table,
                own,
                *roles,
                form,
                [*rising, *falling],
                others,
                False,
                subject,
                replicates or [],
            )
        )
        parsing.require_dates(bool(selections[-1].clocks), dates, zone)
        if noise in ("poisson", "binomial"):
            require_counts(table, selections[-1], noise)
    del table
    pyarrow.default_memory_pool().release_unused()

    from lawsmith.cli.laws import data_of, in_file, require_seed, table_law
    from lawsmith.cli.progress import live
    from lawsmith.fitting.budget import INTERRUPTED, watched
    from lawsmith.law.law import Law
    from lawsmith.models.knowledge import Knowledge
    from lawsmith.search.problem import Limits
    from lawsmith.search.searcher import Searcher
    from lawsmith.search.state import StateError
    from lawsmith.search.workers import usable_cores

    knowledge = Knowledge(
        forms, begin, limits, parsing.words(shared), rising, falling, positive, define or [],
        parsing.function_names(functions), random=parsing.words(random), derive=derive or [],
        profile=profile,
    )  # fmt: skip
    laws: list[Law] = []
    for selection, (saved, earlier, paths) in zip(selections, places, strict=True):
        selection = independent(selection, [*rising, *falling]) if form is None else selection
        try:
            data, notes = data_of(selection, noise)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
        if saved and saved.exists() and not earlier:
            saved = outputs.vacated(saved, force)
        if earlier and seed:
            require_seed(earlier[0], seed)
        is_judged = merge or (earlier and pick is not None)  # The numbers are of the last search.
        work = 0.0 if is_judged else effort, jobs or usable_cores(), deadline
        searcher = Searcher(Limits(), seed, *work).sooner(1 / (len(places) - len(laws)))
        with live("Fitting", data.names) as show, watched(show) as watcher:
            try:
                law = table_law(data, knowledge, searcher, merge or earlier, saved, pick)
            except ValueError as error:
                is_the_form = form is not None and not isinstance(error, StateError)
                raise ValueError(f"{file}: {error}" if is_the_form else str(error)) from None
        laws.append(in_file(law.noted(*notes, *[INTERRUPTED] * watcher.interrupted), selection))
        write = partial(outputs.write, laws[-1], data, paths)
        if json and places[1:]:
            write()
            outputs.announce(laws[-1], paths, json)
        else:
            print(end="\n" * (len(laws) > 1))
            outputs.deliver(laws[-1], paths, json, write)
    if json and places[1:]:
        print(dumps([law.to_dict() for law in laws], indent=2))
