"""Compile kernels with Numba: once where that can be kept, and never without a word."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import binding
from numba import njit, types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.extending import lower_cast

COMPILING = "Lawsmith is compiling its inner loop. That takes about a minute"
_uncached: list[str] = []

# No fast-math: reordered sums would differ between a fresh kernel and a cached one.
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Unfinished(JITCodeLibrary):
    """A helper's code. It is optimised once, in the entry point that it is linked into.

    Numba would optimise and assemble it at every level of calls, which takes four times as long.
    """

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        whole = self._final_module
        cells = (str(cell) for cell in whole.global_variables if "NumbaEnv" in cell.name)
        self._final_module = binding.parse_assembly("\n".join(cells))  # Numba writes to these.
        super()._finalize_final_module()
        self._final_module = whole


class _HelperCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Unfinished(target.codegen(), "helper"), *rest)


class _Helper(CPUDispatcher):
    """Numba would compile a version for each literal, integer width and nested array."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_general, args)), kws)


def _general(kind: Any) -> Any:
    kind = types.unliteral(kind)
    if isinstance(kind, types.NestedArray):
        return types.Array(kind.dtype, kind.ndim, "C")
    return types.int64 if isinstance(kind, types.Integer) else kind


@lower_cast(types.NestedArray, types.Array)
def _as_array(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    return value


def _helper(**options: Any) -> Any:
    """A decorator for what only kernels call."""
    options |= _SETTINGS | {"nopython": True, "no_cpython_wrapper": True}
    return lambda function: _Helper(function, {}, dict(options), _HelperCompiler)


inner = _helper(_nrt=False)
inline = _helper(_nrt=False, forceinline=True)
allocating = _helper(_nrt=True)


class _RebuiltCache(FunctionCache):
    """A crash or a full disk can leave a cache file empty or cut short. Numba would raise."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that it can compile, which takes a third of a second.
        rtsys.initialize(target_context)
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(sig, target_context)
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
