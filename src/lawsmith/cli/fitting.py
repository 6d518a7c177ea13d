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
    from lawsmith.inference.data import Data
    from lawsmith.law.law import Law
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
        Literal["auto", "absolute", "relative", "robust", "poisson", "binomial"],
        Option(help="Errors of one size, growing with the target, with bad rows, or of counts."),
    ] = "auto",
    trials: Annotated[
        str | None, Option(metavar="COLUMN", help="The target counts successes out of these.")
    ] = None,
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
    effort: Annotated[float, Option(metavar="N", help="Search this many times as long.")] = 1.0,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the search that --out holds.")
    ] = False,
    merge: Annotated[list[Path] | None, Option(hidden=True)] = None,  # The workflow's searches.
    jobs: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Cores to use; by default, all. The result is the same."),
    ] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Find the equation of a column, with error bars and a verdict."""
    if (start and form is None) or (form is not None and (functions is not None or resume)):
        raise BadParameter(
            "--start needs --form; --functions and --resume are for a search without one."
        )
    if trials is not None and noise not in ("auto", "binomial"):
        raise BadParameter(f"--trials is for --noise binomial, not {noise}.")
    noise = "binomial" if trials is not None else noise
    if not 0 < effort < math.inf:
        raise BadParameter(f"--effort must be a positive number, not {effort}.")
    saved = None if out is None or form is not None else _state_file(out)
    if resume and not saved:
        raise BadParameter("--resume needs --out, with the folder of the earlier search.")
    earlier = [saved] if saved and resume and saved.exists() else []
    force = force or bool(earlier)
    deadline, paths = _deadline(time_limit, out), _outputs(out, force, file)
    if resume and not earlier:
        print(f"There is no {saved} to go on from, so the search starts afresh.", file=sys.stderr)
    begin = _start(start or "")
    selection = _read(file, target, features, ignore, sigma, decimal, sheet, jobs, noise, trials)

    from lawsmith.cli.laws import data_of, search_deadline, search_law
    from lawsmith.cli.progress import live
    from lawsmith.fitting.budget import INTERRUPTED, watched
    from lawsmith.law.analysis import form_law
    from lawsmith.search.workers import usable_cores
    from lawsmith.tables.selection import independent

    selection = independent(selection) if form is None else selection
    data = data_of(selection, noise)
    if saved and saved.exists() and not resume:
        saved = _vacated(saved, force)
    with live("Fitting", data.names) as show, watched(show) as watcher:
        if form is None:
            how = seed, 0.0 if merge else effort, jobs or usable_cores(), merge or earlier, saved
            law = search_law(data, _functions(functions), deadline, *how)
        else:
            try:
                law = form_law(form, begin, data, search_deadline(deadline, data), seed)
            except ValueError as error:
                raise ValueError(f"{file}: {error}") from None
    law = law.noted(*[INTERRUPTED] * bool(watcher.interrupted))
    _deliver(law, selection, data, file, paths, force, json)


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

    from lawsmith.cli.laws import data_of
    from lawsmith.cli.progress import live
    from lawsmith.cli.surrogates import explain_table
    from lawsmith.fitting.budget import watched
    from lawsmith.tables.selection import independent

    selection, kind = independent(selection), None if predictions else black_box
    data = data_of(selection, "absolute")
    with live("Explaining") as show, watched(show):
        try:
            law, pursuit = explain_table(data, kind, max_terms, deadline, seed)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
    _deliver(law, selection, data, file, paths, force, json, pursuit.plot)


def _read(
    file: Path,
    target: str,
    features: list[str] | None,
    ignore: list[str] | None,
    sigma: str | None,
    decimal: str | None,
    sheet: str | None,
    threads: int | None,
    noise: str = "auto",
    trials: str | None = None,
) -> "Selection":
    import pyarrow

    from lawsmith.tables.counts import require_counts
    from lawsmith.tables.reader import read_table
    from lawsmith.tables.selection import select

    pyarrow.set_cpu_count(threads or pyarrow.cpu_count())
    table = read_table(file, [target, *(features or [])], decimal, sheet)
    selection = select(table, target, features or [], ignore or [], sigma, trials)
    if noise in ("poisson", "binomial"):
        require_counts(table, selection, noise)
    del table
    pyarrow.default_memory_pool().release_unused()
    return selection


def _deliver(
    law: "Law",
    selection: "Selection",
    data: "Data",
    file: Path,
    paths: list[Path],
    force: bool,
    json: bool,
    terms: Any = None,
) -> None:
    from lawsmith.cli.laws import in_file
    from lawsmith.law.saving import to_json

    law = in_file(law, selection)
    if paths:
        from lawsmith.report.page import render

        texts = to_json(law), render(law, data, file.name, terms)
        write_new(dict(zip(paths, texts, strict=True)), force, OVERWRITE)
    print(to_json(law).rstrip() if json else law, flush=True)
    if paths:
        print(f"Wrote {paths[0]} and {paths[1]}.", file=sys.stderr)


def _outputs(out: Path | None, force: bool, file: Path) -> list[Path]:
    if out is None:
        return []
    if _names_a_file(out):
        paths = [out.with_suffix(".json"), out.with_suffix(".html")]
    else:
        paths = [out / "model.json", out / "report.html"]
    if file.resolve() in map(Path.resolve, paths):
        raise BadParameter(f"--out would replace the table {file}.")
    require_writable(paths, force, OVERWRITE)
    return paths


def _names_a_file(out: Path) -> bool:
    return out.suffix.lower() in (".json", ".html") and not out.is_dir()


def _state_file(out: Path) -> Path:
    return out.with_suffix(".search.json") if _names_a_file(out) else out / "search.json"


def _vacated(saved: Path, force: bool) -> Path | None:
    """Where a fresh search may keep its state. What is there never stops it, and is not lost."""
    from lawsmith.search.state import FORMAT

    if not (saved.is_file() and f'"{FORMAT}"'.encode() in saved.read_bytes()[:100]):
        print(f"{saved} is not a search, so it stays, and this one is not kept.", file=sys.stderr)
        return None
    if not force:
        aside = saved.replace(saved.with_suffix(".earlier.json"))
        print(f"Without --resume it starts afresh. The last search is in {aside}.", file=sys.stderr)
    return saved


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
