"""Whoever waits for a search: they can see its progress, and end it early with Ctrl-C."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias

from lawsmith.equation.structure import Sum

INTERRUPTED = "The search was interrupted; this is its best equation so far."
# The best equation so far, and the share of the work that is spent.
Progress: TypeAlias = Callable[[Sum, float], None]


@dataclass
class Watcher:
    progress: Progress | None = None
    interrupted: bool = False


WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched(progress: Progress | None = None) -> Iterator[Watcher]:
    """Within it, the first Ctrl-C makes every budget late, and the second raises as usual."""
    if outer := WATCHER.get():
        yield outer
        return
    watcher = Watcher(progress)

    def interrupt(*_: object) -> None:
        watcher.interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    # A program that has its own plans for the signal keeps them.
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    token = WATCHER.set(watcher)
    if ours:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield watcher
    finally:
        WATCHER.reset(token)
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if watcher.interrupted and progress is None:
        warnings.warn(INTERRUPTED, stacklevel=4)
