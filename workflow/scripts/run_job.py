"""Call a function of `lawsmith.pipeline` with a rule's settings, files and wildcards.

Most jobs work for less time than they take to start and stop. So this stands in for Snakemake's
slower script wrapper, rarely collects garbage, and skips the interpreter's teardown.
"""

import argparse
import gc
import json
import os
import sys
from importlib import import_module

gc.set_threshold(200_000)
parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
parser.add_argument("job", help="module.function")
parser.add_argument("--settings", type=json.loads, default={})
for name in ("dataset", "method", "data", "fits", "summary", "headline", "output"):
    parser.add_argument(f"--{name}")
for name in ("inputs", "outputs"):
    parser.add_argument(f"--{name}", nargs="+")
arguments = vars(parser.parse_args())
module, function = arguments.pop("job").split(".")
settings = arguments.pop("settings")
getattr(import_module(f"lawsmith.pipeline.{module}"), function)(**settings, **arguments)
sys.stdout.flush()
os._exit(0)
