"""Where a command's results go."""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import BadParameter

from lawsmith.expression.names import printable
from lawsmith.notes import unquoted
from lawsmith.writing import claimed, write_new

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System
    from lawsmith.fitting.data import Data
    from lawsmith.law.law import Law

OVERWRITE = "Pass --force to replace it."
PACKED = (".gz", ".bz2", ".xz", ".zip")
FORMATS = {
    ".csv", ".tsv", ".tab", ".txt", ".gz", ".bz2", ".xz", ".zip", ".xlsx", ".xlsm", ".xls", ".xlsb",
    ".ods", ".parquet", ".pq", ".feather", ".h5", ".hdf5", ".nc", ".mat", ".npy", ".npz", ".pkl",
    ".pickle", ".sav", ".dta", ".rds", ".json", ".yaml", ".xml", ".html", ".pdf", ".doc", ".docx",
    ".png", ".jpg", ".svg", ".ipynb", ".tex", ".py", ".c", ".h", ".zst", ".lz4", ".7z", ".tar",
}  # fmt: skip


def deliver(
    model: "Law | System", paths: list[Path], json: bool, write: Callable[[], None]
) -> None:
    """The equation is printed at once, since drawing takes longer than a small search."""
    from lawsmith.law.saving import to_json

    try:
        print(to_json(model).rstrip() if json else model, flush=True)
    finally:
        write()
    announce(model, paths, json)


def write(law: "Law", data: "Data", paths: list[Path], terms: Any = None) -> None:
    if paths:
        from lawsmith.report.drawings import drawings_of

        _save(law, drawings_of(law, data, terms), paths)


def write_system(system: "System", shot: Any, paths: list[Path]) -> None:
    if paths:
        from lawsmith.report.orbits import drawings_of

        _save(system, drawings_of(system, shot), paths)


def _save(model: "Law | System", drawings: Any, paths: list[Path]) -> None:
    """The paths have been claimed."""
    from lawsmith.law.saving import to_json
    from lawsmith.report.page import render

    texts = to_json(model), render(model.summary, drawings)
    write_new(dict(zip(paths, texts, strict=True)), True, "")


def announce(model: "Law | System", paths: list[Path], json: bool) -> None:
    """What the JSON does not quote is said beside it."""
    kept = unquoted(model.notes)
    for note in (note for note in model.notes if json and note not in kept):
        print(printable(note), file=sys.stderr)
    if paths:
        print(f"Wrote {paths[0]} and {paths[1]}.", file=sys.stderr)


def for_each(out: Path | None, targets: Sequence[str]) -> list[Path | None]:
    """With several targets, each has a folder inside `out`, or its name in the file's."""
    if out is None or len(targets) == 1:
        return [out] * len(targets)
    stems = [re.sub(r"\W+", "_", target).strip("_") or "target" for target in targets]
    folded = [stem.casefold() for stem in stems]
    stems = [f"{s}_{k}" if folded.count(s.casefold()) > 1 else s for k, s in enumerate(stems, 1)]
    return [
        out.with_stem(f"{out.stem}_{stem}") if _names_a_file(out) else out / stem for stem in stems
    ]


def outputs(out: Path | None, file: Path) -> list[Path]:
    if out is None:
        return []
    if _names_a_file(out):
        paths = [out.with_suffix(".json"), out.with_suffix(".html")]
    else:
        if not out.is_dir():
            require_format(out, (), "Name a folder, or NAME.json.")
        paths = [out / "model.json", out / "report.html"]
    if file.resolve() in map(Path.resolve, paths):
        raise BadParameter(f"--out would replace the table {file}.")
    return paths


def claim(paths: list[Path], force: bool) -> AbstractContextManager[None]:
    return claimed(paths, force, OVERWRITE)


def require_format(out: Path, written: Collection[str], way_out: str) -> None:
    """A name that says a format gets that format, or nothing."""
    inner, ending = Path(out.stem).suffix.lower(), out.suffix.lower()
    is_packed = ending in PACKED and inner in FORMATS - {".csv", ".tsv", ".tab", ".txt"}
    if is_packed or (ending in FORMATS and ending not in written):
        raise BadParameter(f"--out cannot be a {inner * is_packed}{ending} file. {way_out}")


def _names_a_file(out: Path) -> bool:
    return out.suffix.lower() in (".json", ".html") and not out.is_dir()


def state_file(out: Path) -> Path:
    return out.with_suffix(".search.json") if _names_a_file(out) else out / "search.json"


def vacated(saved: Path, force: bool) -> Path | None:
    """Where a fresh search may keep its state. What is there never stops it, and is not lost."""
    from lawsmith.search.state import FORMAT

    if not (saved.is_file() and f'"{FORMAT}"'.encode() in saved.read_bytes()[:100]):
        print(f"{saved} is not a search, so it stays, and this one is not kept.", file=sys.stderr)
        return None
    if not force:
        aside = saved.replace(saved.with_suffix(".earlier.json"))
        print(f"Without --resume it starts afresh. The last search is in {aside}.", file=sys.stderr)
    return saved
