"""Call a job's function from the words of a rule's command line."""

import argparse
import faulthandler
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Sequence
from importlib import import_module

from lawsmith.research.pipeline.damage import require_sound

STARTED, DONE, FAILED = "Started as process", "Done.", "Error:"
CLOCK = "LAWSMITH_CLOCK"  # Multiplies a job's minutes, which Snakemake keeps whole.
INPUTS = ("data", "black_boxes", "queries", "fits")
NAMES = (*INPUTS, "dataset", "method", "experiment", "summary", "headline", "output")
GRACE = 0.9  # A job ends itself at this share of its time, so that its log can say where it hung.


def run_job(words: Sequence[str]) -> int:
    """`module.function`, then the rule's settings as JSON, its files and its wildcards.

    Returns the exit status. A job that fails ends its log with one line that says why.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Or a search cut short would pass for a result.
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("job")
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--minutes", type=float, default=0)
    for name in ("gpus", "threads", "part"):
        parser.add_argument(f"--{name}", type=int)
    for name in NAMES:
        parser.add_argument(f"--{name.replace('_', '-')}")
    for name in ("inputs", "outputs"):
        parser.add_argument(f"--{name}", nargs="*")
    arguments = vars(parser.parse_args(words))
    module, function = arguments.pop("job").split(".")
    arguments |= arguments.pop("settings")
    minutes = arguments.pop("minutes") * float(os.environ.get(CLOCK, 1))
    print(f"{STARTED} {os.getpid()}.", flush=True)
    if minutes:
        faulthandler.dump_traceback_later(GRACE * 60 * minutes, exit=True)
    try:
        for path in filter(None, [*map(arguments.get, INPUTS), *arguments.get("inputs", ())]):
            require_sound(path)
        getattr(import_module(f"{__package__}.{module}"), function)(**arguments)
    except SystemExit:  # It has said why.
        return 1
    except Exception as error:
        if not isinstance(error, OSError):  # That is the fault of a file, and not of the code.
            traceback.print_exc()
        print(f"{FAILED} {' '.join(str(error).split()) or type(error).__name__}", file=sys.stderr)
        return 1
    print(f"It took {time.process_time():.2f} CPU seconds. {DONE}", flush=True)
    return 0
