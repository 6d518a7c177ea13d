"""The commands `fit` and `explain`."""

import math
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import BadParameter, Option

from lawsmith.cli import options
from lawsmith.writing import require_writable, write_new

if TYPE_CHECKING:
    from lawsmith.inference.law import Law
    from lawsmith.tables.selection import Selection

OVERWRITE = "Pass --force to replace it."
REPORT_SECONDS = 1.0


def fit(
    file: options.File,
    target: Annotated[str, Option("--target", metavar="COLUMN", help="The column to explain.")],
    features: options.Features = None,
    ignore: options.Ignore = None,
    sigma: Annotated[
        str | None, Option(metavar="COLUMN", help="The target's standard uncertainties.")
    ] = None,
    noise: Annotated[
        Literal["auto", "absolute", "relative"],
        Option(help="Whether errors are of one size or grow with the target."),
    ] = "auto",
    functions: Annotated[
        str | None,
        Option(metavar="F,G", help="The functions allowed, such as exp,log; or none."),
    ] = None,
    form: Annotated[
        str | None,
        Option(metavar="FORMULA", help='Fit this and do not search: "b1*(1-exp(-b2*x))".'),
    ] = None,
    start: Annotated[
        str | None, Option(metavar="B1=1,B2=1", help="Where the form's constants begin.")
    ] = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    jobs: Annotated[
        int, Option(min=1, metavar="N", help="Threads. The result is the same for any number.")
    ] = 1,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Find the equation of a column, with error bars and a verdict."""
    deadline, paths = _deadline(time_limit, out), _outputs(out, force, file)
    if (start and form is None) or (form is not None and functions is not None):
        raise BadParameter("--start needs --form, and --functions is for a search without one.")
    begin = _start(start or "")
    selection = _read(file, target, features, ignore, sigma, decimal, sheet, jobs)

    from lawsmith.cli.progress import live
    from lawsmith.fitting.watching import INTERRUPTED, watched
    from lawsmith.table_fit import form_law, search_law
    from lawsmith.tables.selection import independent

    if form is None:
        selection = independent(selection)
    with live("Fitting", list(selection.X)) as show, watched(show) as watcher:
        if form is None:
            law = search_law(selection, noise, _functions(functions), deadline, seed, jobs)
        else:
            try:
                law = form_law(selection, form, begin, noise, deadline, seed, jobs)
            except ValueError as error:
                raise ValueError(f"{file}: {error}") from None
    if watcher.interrupted:
        law = law.noted(INTERRUPTED)
    _deliver(law, selection, file, paths, force, json)


def explain(
    file: options.File,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column to train a black box on.")
    ] = None,
    predictions: Annotated[
        str | None, Option(metavar="COLUMN", help="Explain these predictions, and train nothing.")
    ] = None,
    black_box: Annotated[Literal["mlp", "svr"], Option(help="What to train.")] = "mlp",
    max_terms: Annotated[int, Option(min=1, max=50, metavar="N", help="The most terms.")] = 8,
    features: options.Features = None,
    ignore: options.Ignore = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Give a formula that mimics a black-box model, by Symbolic Pursuit."""
    deadline, paths = _deadline(time_limit, out), _outputs(out, force, file)
    if not (explained := predictions or target):
        raise BadParameter("Name a column with --target, or with --predictions.")
    ignore = [*(ignore or []), *([target] if predictions and target else [])]
    selection = _read(file, explained, features, ignore, None, decimal, sheet, 1)

    from lawsmith.cli.progress import live
    from lawsmith.fitting.watching import watched
    from lawsmith.table_explain import explain_table
    from lawsmith.tables.selection import independent

    selection, kind = independent(selection), None if predictions else black_box
    with live("Explaining") as show, watched(show):
        try:
            law, pursuit = explain_table(selection, kind, max_terms, deadline, seed)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
    _deliver(law, selection, file, paths, force, json, pursuit.plot)


def _read(
    file: Path,
    target: str,
    features: list[str] | None,
    ignore: list[str] | None,
    sigma: str | None,
    decimal: str | None,
    sheet: str | None,
    threads: int,
) -> "Selection":
    import pyarrow

    from lawsmith.tables.reader import read_table
    from lawsmith.tables.selection import select

    pyarrow.set_cpu_count(threads)
    table = read_table(file, [target, *(features or [])], decimal, sheet)
    selection = select(table, target, features or [], ignore or [], sigma)
    del table  # Its text is several times the size of its numbers.
    pyarrow.default_memory_pool().release_unused()
    return selection


def _deliver(
    law: "Law",
    selection: "Selection",
    file: Path,
    paths: list[Path],
    force: bool,
    json: bool,
    terms: Any = None,
) -> None:
    from lawsmith.inference.storage import to_json

    if paths:
        from lawsmith.report.page import render

        texts = to_json(law), render(law, selection, file.name, terms)
        write_new(dict(zip(paths, texts, strict=True)), force, OVERWRITE)
    print(to_json(law).rstrip() if json else law, flush=True)
    if paths:
        print(f"Wrote {paths[0]} and {paths[1]}.", file=sys.stderr)


def _outputs(out: Path | None, force: bool, file: Path) -> list[Path]:
    if out is None:
        return []
    if out.suffix.lower() in (".json", ".html") and not out.is_dir():
        paths = [out.with_suffix(".json"), out.with_suffix(".html")]
    else:
        paths = [out / "model.json", out / "report.html"]
    if file.resolve() in map(Path.resolve, paths):
        raise BadParameter(f"--out would replace the table {file}.")
    require_writable(paths, force, OVERWRITE)
    return paths


def _deadline(seconds: float | None, out: Path | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise BadParameter(f"--time-limit must be a positive number of seconds, not {seconds}.")
    return seconds and time.monotonic() + seconds - REPORT_SECONDS * bool(out)


def _functions(text: str | None) -> list[str] | None:
    if text is None:
        return None
    names = re.findall(r"[^\s,]+", text.lower())
    # Roots are powers, which are always allowed.
    return [{"ln": "log"}.get(name, name) for name in names if name not in ("none", "sqrt")]


def _start(text: str) -> dict[str, float]:
    values = {}
    for part in filter(str.strip, re.split("[,;]", text)):
        name, _, value = part.partition("=")
        try:
            values[name.strip()] = float(value)
        except ValueError:
            raise BadParameter(f'--start takes NAME=NUMBER,…; "{part}" is not that.') from None
    return values
