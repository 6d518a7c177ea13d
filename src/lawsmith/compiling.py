"""Compile kernels with Numba: once where that can be kept, and never without a word."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache

COMPILING = "Lawsmith is compiling its inner loop. That takes about half a minute"
_uncached: list[str] = []

# No fast-math: reordered sums would differ between a fresh kernel and a cached one.
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False, **_SETTINGS}
inner: Any = njit(**_INNER)
inline: Any = njit(forceinline=True, **_INNER)


class _RebuiltCache(FunctionCache):
    """A crash or a full disk can leave a cache file empty or cut short. Numba would raise."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling damaged bytes may raise anything.
            self.flush()
            return None


def kernel(*sources: str, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A cached entry point. `sources` are globs of the package's files that it calls into."""

    def compiled(function: Callable[..., Any]) -> Any:
        # Numba notices a change only in the function's own file, but it files by this name.
        function.__qualname__ += _digest(sources)
        dispatcher = njit(**_SETTINGS | options)(function)
        try:
            dispatcher._cache = _RebuiltCache(function)  # What cache=True does, with our class.
        except RuntimeError:  # No folder can be written, as in many containers.
            _uncached.append(function.__name__)
        return dispatcher

    return compiled


@cache
def _digest(sources: tuple[str, ...]) -> str:
    files = sorted(file for pattern in sources for file in Path(__file__).parent.glob(pattern))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]


class _Announcer(event.Listener):
    has_spoken = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("lawsmith") and not self.has_spoken:
            self.has_spoken = True
            always = " in every run, until NUMBA_CACHE_DIR names a folder that can be written."
            print(COMPILING + (always if _uncached else ", once."), file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
