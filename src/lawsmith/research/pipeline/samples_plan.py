"""What the config asks for on users' own tables."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lawsmith.research.pipeline.config_checks import ConfigError, require_known

KEYS = ("name", "file", "target", "options", "law", "searches", "time")
REMARKS = ("note", "notes", "remark", "comment", "description", "")
_THE_WORKFLOWS = ("out", "json", "force", "resume", "merge", "only")
MAX_SEARCHES = 1000


def make_samples(samples: str | list[Mapping[str, Any]] | None) -> dict[str, dict[str, str]]:
    """By name, each with the other `KEYS`. `samples` is a sheet's path, or its rows."""
    if not samples:
        return {}
    if isinstance(samples, str):
        from lawsmith.tables.sample_sheet import read_sheet

        sheet = Path(samples).expanduser()
        try:
            entries: Mapping[str, Mapping[str, Any]] = read_sheet(sheet)
        except ValueError as error:
            raise ConfigError(str(error)) from None
        if not entries:
            raise ConfigError(f"The sample sheet {sheet} lists no table.")
        folder = sheet.parent
    else:
        entries, folder = {f"Sample {k + 1}": entry for k, entry in enumerate(samples)}, Path()
    found: dict[str, dict[str, str]] = {}
    for place, entry in entries.items():
        try:
            sample = _checked(entry, folder)
            targets = list(dict.fromkeys(parsed_options(sample).get("target") or ["rates"]))
        except ValueError as error:
            raise ConfigError(f"{place}: {error}") from None
        stem = entry.get("name") or Path(sample["file"]).name.removesuffix(".gz").rsplit(".", 1)[0]
        for k, target in enumerate(targets):
            if ((name := _plain(stem)) in found and not entry.get("name")) or targets[1:]:
                name = _plain(f"{stem}_{target}")
            if name in found:
                raise ConfigError(
                    f'{place}: "{name}" is taken. Give the sample a `name` of its own.'
                )
            found[name] = sample | {
                "options": sample["options"] + f" --only={k}" * (len(targets) > 1)
            }
    return found


def command_line(file: str, target: str, options: str, time: str = "") -> list[str]:
    first = ["dynamics", f"--time={time}"] if time else ["fit", f"--target={target}"]
    return [*first, *shlex.split(options), "--", file]


def parsed_options(sample: Mapping[str, str]) -> dict[str, Any]:
    """As the command reads them."""
    import typer

    from lawsmith.cli.main import app

    name, *words = command_line(*(sample.get(k, "") for k in ("file", "target", "options", "time")))
    command = typer.main.get_command(app).commands[name]  # type: ignore[attr-defined]
    try:
        return command.make_context(name, words).params
    except typer.TyperException as error:
        raise ValueError(error.format_message()) from None


def _checked(entry: Mapping[str, Any], folder: Path) -> dict[str, str]:
    for key in set(entry) - set(REMARKS):
        require_known("column", key, KEYS)
    sample = {key: str(entry.get(key) or "") for key in KEYS[1:-1]}
    if entry.get("time"):
        sample["time"] = str(entry["time"])
        if sample["target"] or sample["law"] or sample["searches"] not in ("", "1"):
            raise ValueError(
                "A time series takes no target, law or searches. Options has --states."
            )
    if not (sample["file"] and (sample["target"] or "time" in sample)):
        raise ValueError("A sample needs a file and a target, or a file and a time.")
    given = Path(sample["file"]).expanduser()
    if not (paths := [path for path in (folder / given, given) if path.is_file()]):
        raise ValueError(f"There is no file {folder / given}.")
    sample["file"] = str(paths[0])
    if re.search("{.*}", sample["file"]):
        raise ValueError(f"Snakemake takes the braces in {paths[0]} for a wildcard. Rename it.")
    options = parsed_options(sample)
    if ours := list(filter(options.get, _THE_WORKFLOWS)):
        raise ValueError(f"The workflow sets --{ours[0]} itself.")
    wanted = entry.get("searches")
    count = re.fullmatch(r"(\d{1,9})([.,]0*)?", "1" if wanted in (None, "") else str(wanted))
    if not (count and 1 <= int(count[1]) <= MAX_SEARCHES):
        raise ValueError(f"searches must be a whole number from 1 to {MAX_SEARCHES:,}.")
    if int(count[1]) > 1 and options["forms"] and "?" not in "".join(options["forms"]):
        raise ValueError("This form has no ? to search for, so leave out its searches.")
    return sample | {"searches": count[1]}


def _plain(name: object) -> str:
    return re.sub(r"\W+", "_", str(name)).strip("_") or "table"
