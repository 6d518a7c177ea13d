"""The compiled inner loop."""

from lawsmith.compiling import kernel

# What the kernels are compiled from, beside the entry point's own file.
SOURCES = "fitting/kernels/*.py", "fitting/score.py", "expression/[op][pr]*.py"
entry = kernel(*SOURCES)
