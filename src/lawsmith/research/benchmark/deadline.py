"""A limit on CPU time for Python code that has no way to be told to stop, such as SymPy's."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
POLL_SECONDS = 0.02


class _Expired(BaseException):
    """Not an `Exception`, so that the interrupted code does not catch it."""


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """The result of `work`, or a TimeoutError once it has used `seconds` of CPU time.

    CPU time, so that a busy machine gives the same answer. A watcher thread raises the
    exception, since a signal would reach the main thread only.
    """
    worker, end = ctypes.c_ulong(threading.get_ident()), time.process_time() + seconds
    done, guard = threading.Event(), threading.Lock()
    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            if time.process_time() > end:
                with guard:
                    if not done.is_set():
                        interrupt(worker, ctypes.py_object(_Expired))
                done.wait(1.0)  # Again only if the first was swallowed.

    threading.Thread(target=watch, daemon=True).start()
    try:
        try:
            return work()
        finally:
            with guard:
                done.set()
    except _Expired:
        done.set()
        raise TimeoutError(f"No answer within {seconds:g} s.") from None
