"""PMLB's tables, from a folder that is laid out as `datasets/` is in its repository."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def pmlb_path(name: str, cache: str | Path) -> Path:
    return Path(cache).expanduser() / name / f"{name}.tsv.gz"


def read_pmlb(name: str, cache: str | Path, inputs: Sequence[str] = ()) -> "pd.DataFrame":
    """The complete rows. The table must have the columns `inputs` and `target`."""
    import pandas as pd  # Slow to import, and neither a download nor a Snakefile needs it.

    path = pmlb_path(name, cache)
    try:
        frame = pd.read_csv(path, sep="\t", dtype=float).dropna()
        if absent := [column for column in (*inputs, "target") if column not in frame]:
            raise ValueError(f"it has no column {', '.join(absent)}")
        if frame.empty:
            raise ValueError("it has no rows")
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise OSError(
            f"PMLB's {name} could not be downloaded or read from {path}: {error}. Replace the "
            "file, or delete it to have it downloaded again."
        ) from None
    return frame
