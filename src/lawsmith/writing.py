"""Write files whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LOCK_SECONDS = 2  # For the workers of a command that was killed to end too.


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A scratch path beside `path`, moved into place if the block finishes."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # It ends as the target does, since writers tell the format by that.
    scratch = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(scratch)):
            raise
        raise OSError(
            error.errno, f"not written: {os.strerror(error.errno)}", str(target)
        ) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def claimed(paths: Sequence[Path], overwrite: bool, way_out: str) -> Iterator[None]:
    """Keeps other commands from these files meanwhile. If none is written, nothing is left."""
    if not paths:
        yield
        return
    from filelock import FileLock, Timeout

    require_writable(paths, overwrite, way_out)
    made = [folder for folder in paths[0].absolute().parents if not folder.exists()]
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(paths[0].with_name(f".{paths[0].name}.lock"))
    try:
        lock.acquire(timeout=LOCK_SECONDS)
    except Timeout:
        raise BlockingIOError(
            f"Another command is writing {paths[0]}. Wait for it, or name another --out."
        ) from None
    except (OSError, NotImplementedError):  # Some shared file systems have no locks.
        pass
    try:
        require_writable(paths, overwrite, way_out)
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


def require_writable(paths: Iterable[Path], overwrite: bool, way_out: str) -> None:
    """So that a long fit does not end in a refusal."""
    for path in paths:
        if path.exists() and not path.is_file():
            raise OSError(f"{path} is a {'folder' if path.is_dir() else 'device'}. Name a file.")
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
