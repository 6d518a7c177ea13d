"""The entry point: any fault becomes one line and an exit status."""

import gc
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from lawsmith.cli import dynamics, explaining, fitting, models, workflow
from lawsmith.cli.command import Command
from lawsmith.expression.names import printable

app = typer.Typer(
    help="Turn a table of numbers into an equation, with error bars and a verdict.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    fitting.fit,
    dynamics.dynamics,
    explaining.explain,
    models.predict,
    models.plot,
    models.forms,
    models.export,
    models.suggest,
    workflow.status,
):
    app.command(cls=Command)(command)
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[SNAKEMAKE ARGUMENTS]",
)(workflow.workflow)


@app.callback(invoke_without_command=True)
def _without_a_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        from importlib.metadata import version as version_of

        print(f"lawsmith {version_of('lawsmith')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(words: Sequence[str], settings: Mapping[str, Any] | None = None) -> int:
    """`settings` take the place of the options that have their names."""
    try:
        with warnings.catch_warnings(action="default", category=RuntimeWarning):
            warnings.showwarning = _show_warning
            status = app(list(words), "lawsmith", standalone_mode=False, obj=settings)
        sys.stdout.flush()
        return int(status or 0)
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except (KeyboardInterrupt, typer.Abort):
        return _fail("interrupted.", 130)
    except BrokenPipeError:  # As under `| head`.
        return 0
    except SystemExit as error:  # Typer's answer to that.
        if isinstance(error.__context__, BrokenPipeError):
            return 0
        raise
    except MemoryError:
        return _fail("out of memory. Use fewer rows or columns.", 1)
    except OSError as error:
        place = error.filename or (error.errno and "The output")
        return _fail(f"{place}: {error.strerror}." if place else str(error), 1)
    except ValueError as error:
        return _fail(str(error), 1)


def main() -> None:
    # The libraries make a million objects that live for ever; scanning them costs a second.
    gc.set_threshold(1_000_000)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or Path(os.devnull).open("w")  # noqa: SIM115
        # Windows would give a file or a pipe its own code page, which has no σ.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        setattr(sys, name, stream)
    status = run(sys.argv[1:])
    for descriptor, stream in enumerate((sys.__stdout__, sys.__stderr__), start=1):
        try:
            if stream:
                stream.flush()
        except OSError:  # It has been answered, and Python would complain again on closing it.
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    gc.freeze()
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        print(f"lawsmith: {printable(message).strip()}", file=sys.stderr)
    return status


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"lawsmith: warning: {printable(str(message))}", file=sys.stderr)
