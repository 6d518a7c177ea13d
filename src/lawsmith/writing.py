"""Write files whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A scratch path beside `path`, moved into place if the block finishes."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem}.{os.getpid()}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def require_writable(paths: Iterable[Path], overwrite: bool, way_out: str) -> None:
    """So that a long fit does not end in a refusal."""
    for path in paths:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder. Name a file.")
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists. {way_out}")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise PermissionError(f"{path} cannot be written: {folder} is no folder to write in.")


def write_new(texts: Mapping[Path, str], overwrite: bool, way_out: str) -> None:
    """None is moved into place until all are written."""
    require_writable(texts, overwrite, way_out)
    with ExitStack() as files:
        for path, text in texts.items():
            files.enter_context(atomic(path)).write_text(text, encoding="utf-8")
