"""Notice stored results that were cut, emptied or overwritten, and have them made again.

Each result has a seal beside it, with its size and checksum. Results from before there were seals
are known to be whole by their structure.
"""

import csv
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lawsmith.writing import atomic

RESULTS = Path("results")
ENDINGS = {
    ".csv": b"\n", ".jsonl": b"}\n", ".txt": b"\n", ".json": b"", ".npz": b"", ".pickle": b"u.",
    ".png": b"IEND\xaeB`\x82", ".pdf": b"%%EOF\n", ".html": b"</html>",
}  # fmt: skip
# Where results were kept before they had seals. Any other file without one is the user's.
UNSEALED = (
    "jobs.json", "summary.csv", "headline.txt", "data/*.npz", "black_boxes/*/*.pickle",
    "mixup/*/*.npz", "fits/*/*.jsonl", "checks/*/*.csv", "datasets/*.csv", "experiments/**/*.csv",
    "figures/*", "pursuit/**/*", "tables/summary.csv", "tables/headline.txt", "tables/*/*",
)  # fmt: skip
VERDICTS = ("checks", "scores")  # Folders beside `fits` whose tables have a row for each fit.


class DamagedResult(OSError):
    pass


@contextmanager
def sealed(path: str | Path) -> Iterator[Path]:
    """A scratch path that becomes `path`, with its seal, if the block finishes."""
    with atomic(path) as scratch:
        yield scratch
        _beside(Path(path), "seal").unlink(missing_ok=True)
    seal(Path(path))


def seal(path: Path) -> None:
    with atomic(_beside(path, "seal")) as scratch:
        scratch.write_text(f"{path.stat().st_size} {_checksum(path)}\n")


def damage_of(path: Path) -> str | None:
    """A sentence that says what is wrong with the file, if anything is."""
    size = path.stat().st_size
    fault: str | None
    if not size:
        fault = "it is empty"
    elif not (written := _seal_of(path)):
        fault = _unsealed_fault(path)
    elif size < written[0]:
        fault = f"it is cut short, at {size:,} of {written[0]:,} bytes"
    else:
        fault = None if (size, _checksum(path)) == written else "it is not as it was written"
    return fault and f"{path} is damaged: {fault}."


def require_sound(path: str | Path) -> None:
    if damage := damage_of(Path(path)):
        raise DamagedResult(f"{damage} The next run makes it again.")


def find_damage(folder: Path) -> dict[Path, str]:
    """What is wrong with each damaged result of the workflow that ran in `folder`."""
    results = folder / RESULTS
    paths = {path for pattern in UNSEALED for path in results.glob(pattern)}
    paths = {path for path in paths if path.suffix in ENDINGS and path.name[0] != "."}
    paths |= set(map(_subject, results.rglob(".*.seal")))
    return {p: damage for p in sorted(paths) if p.is_file() and (damage := damage_of(p))}


def set_aside(path: Path) -> None:
    path.replace(aside := _beside(path, "damaged"))
    aside.touch()


def once_damaged(folder: Path) -> dict[Path, int]:
    """The results that have been set aside, and when that last was."""
    asides = (folder / RESULTS).rglob(".*.damaged")
    return {_subject(aside): aside.stat().st_mtime_ns for aside in asides}


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name}.{ending}")


def _subject(beside: Path) -> Path:
    return beside.with_name(beside.stem[1:])


def _seal_of(path: Path) -> tuple[int, int] | None:
    """A seal that is damaged itself is no seal."""
    try:
        size, checksum, _ = _beside(path, "seal").read_text().replace("\n", " ").split(" ")
        return int(size), int(checksum)
    except (FileNotFoundError, ValueError):
        return None


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _unsealed_fault(path: Path) -> str | None:
    if not _is_whole(path):
        return "it is cut short"
    if path.suffix not in (".csv", ".jsonl") or path.parent.name == "figures":
        return None
    if not (rows := _row_count(path)):
        return "it has no rows"
    stage, method = path.parent.parent, path.parent.name
    twins = [(name, ".csv") for name in VERDICTS if stage.name == "fits"]
    twins += [("fits", ".jsonl")] * (stage.name in VERDICTS)
    for name, suffix in twins:
        twin = stage.with_name(name) / method / f"{path.stem}{suffix}"
        if twin.exists() and not _seal_of(twin) and rows < _row_count(twin):
            return f"it has {rows} of the {_row_count(twin)} rows of {twin}"
    return None


def _is_whole(path: Path) -> bool:
    if path.suffix == ".npz":
        return zipfile.is_zipfile(path)
    content = path.read_bytes().replace(b"\r\n", b"\n")
    if path.suffix == ".json":
        try:
            json.loads(content)
        except ValueError:
            return False
    ending = ENDINGS.get(path.suffix, b"")
    return content.endswith((ending, ending + b"\n"))


def _row_count(path: Path) -> int:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return sum(1 for _ in (csv.DictReader(file) if path.suffix == ".csv" else file))
