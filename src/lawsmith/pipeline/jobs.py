"""Call a job's function from the words of a rule's command line."""

import argparse
import json
import signal
from collections.abc import Sequence
from importlib import import_module


def run_job(words: Sequence[str]) -> None:
    """`module.function`, then the rule's settings as JSON, its files and its wildcards."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Or a search cut short would pass for a result.
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("job")
    parser.add_argument("--settings", type=json.loads, default={})
    files = ("data", "black-boxes", "queries", "fits", "summary", "headline", "output")
    for name in ("dataset", "method", *files):
        parser.add_argument(f"--{name}")
    for name in ("inputs", "outputs"):
        parser.add_argument(f"--{name}", nargs="+")
    arguments = vars(parser.parse_args(words))
    module, function = arguments.pop("job").split(".")
    settings = arguments.pop("settings")
    getattr(import_module(f"{__package__}.{module}"), function)(**settings, **arguments)
