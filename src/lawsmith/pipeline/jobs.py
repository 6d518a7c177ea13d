"""Call a job's function from the words of a rule's command line."""

import argparse
import faulthandler
import json
import os
import signal
import time
from collections.abc import Sequence
from importlib import import_module

STARTED, DONE = "Started as process", "Done."
CLOCK = "LAWSMITH_CLOCK"  # Multiplies a job's minutes, which Snakemake keeps whole.
NAMES = (
    "dataset", "method", "experiment", "data", "black-boxes", "queries", "fits", "summary",
    "headline", "output",
)  # fmt: skip
GRACE = 0.9  # A job ends itself at this share of its time, so that its log can say where it hung.


def run_job(words: Sequence[str]) -> None:
    """`module.function`, then the rule's settings as JSON, its files and its wildcards."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Or a search cut short would pass for a result.
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("job")
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--minutes", type=float, default=0)
    parser.add_argument("--gpus", type=int)
    for name in NAMES:
        parser.add_argument(f"--{name}")
    for name in ("inputs", "outputs"):
        parser.add_argument(f"--{name}", nargs="+")
    arguments = vars(parser.parse_args(words))
    module, function = arguments.pop("job").split(".")
    settings, minutes = arguments.pop("settings"), arguments.pop("minutes")
    minutes *= float(os.environ.get(CLOCK, 1))
    print(f"{STARTED} {os.getpid()}.", flush=True)
    if minutes:
        faulthandler.dump_traceback_later(GRACE * 60 * minutes, exit=True)
    getattr(import_module(f"{__package__}.{module}"), function)(**settings, **arguments)
    print(f"It took {time.process_time():.2f} CPU seconds. {DONE}", flush=True)
