"""Which of the workflow's jobs failed, why, and how to redo them."""

import argparse
import json
import re
import shlex
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lawsmith.expression.names import printable
from lawsmith.research.pipeline.damage import find_damage, once_damaged, require_sound
from lawsmith.research.pipeline.devices import NO_GPU
from lawsmith.research.pipeline.files import (
    FORMAT_VERSION,
    read_rows,
    require_known_format,
    write_text,
)
from lawsmith.research.pipeline.jobs import DONE, FAILED

RECORD, LOCK = "results/jobs.json", ".snakemake/lawsmith.lock"
CLOCK_SLACK = 2  # Seconds by which a file system's clock may trail.
KILLED = "It ended without a message: it was killed for its memory, or the run was stopped."
_WHICH = ("experiment", "method", "dataset", "part", "figure")
_CAUSE = re.compile(r"^(?:[\w.]*(?:Error|Exception)\b|lawsmith: |The job was killed).*", re.M)
_TIMEOUT = re.compile(r"^Timeout \(([\d:]+)[.\d]*\)!", re.M)


def record_jobs(jobs: Iterable[Any], program: str, options: Sequence[str]) -> None:
    """Note a run's jobs, beside those of earlier runs."""
    record = _read(Path(RECORD)) if Path(RECORD).exists() else {"jobs": {}, "runs": {}}
    run = repr(time.time())
    record["runs"][run] = {"program": program, "options": list(options)}
    for job in jobs:
        if job.output and job.log:
            dataset = job.wildcards_dict.get("dataset")
            whole = (
                re.match("results/(data|black_boxes|mixup|fits|checks)/", job.output[0]) and dataset
            )
            record["jobs"][str(job.log[0])] = {
                "name": " ".join(
                    [job.rule.name, *filter(None, map(job.wildcards_dict.get, _WHICH))]
                ),
                "output": str(job.output[0]),
                "others": [str(output) for output in job.output[1:]],
                "target": f"results/datasets/{dataset}.csv" if whole else str(job.output[0]),
                "run": run,
            }
    record["runs"] = {job["run"]: record["runs"][job["run"]] for job in record["jobs"].values()}
    write_text(RECORD, json.dumps(record | {"format_version": FORMAT_VERSION}))


def status(folder: Path, is_over: bool = False) -> str:
    if not (folder / RECORD).exists():
        raise ValueError(f"No workflow has run in {folder.absolute()}: it has no {RECORD}.")
    record, running = _read(folder / RECORD), not is_over and is_running(folder)
    lost = (path for path in once_damaged(folder) if not (running or path.exists()))
    damaged = {path: f"{path} was damaged, and is set aside." for path in lost}
    damaged |= find_damage(folder)
    done, failed, on_cpu, faults = 0, 0, [], []
    for name, job in record["jobs"].items():
        log, output, run = folder / name, folder / job["output"], record["runs"][job["run"]]
        began = log.exists() and log.stat().st_mtime > float(job["run"]) - CLOCK_SLACK
        text = log.read_text("utf-8", "replace") if began else ""
        on_cpu += [log] * (NO_GPU in text)
        outputs = (output, *(folder / other for other in job.get("others", ())))
        damage = [damaged.pop(path) for path in outputs if path in damaged]
        cause = damage[0] if damage else None
        has_stopped = began and not output.exists() and not text.rstrip().endswith(DONE)
        if has_stopped and (_cause(text) != KILLED or not running):
            cause = _cause(text)
        if cause:
            failed += 1
            faults.append(_entry(job["name"], cause, log, _command(folder, run, job["target"])))
        elif output.exists():
            done += 1
            for cause in _failed_rows(output):
                fits = Path(str(log).replace("logs/check/", "logs/fit/"))
                redo = _command(folder, run, job["target"], "--forceall")
                faults.append(
                    _entry(job["name"], cause, fits if "fit_failed" in cause else log, redo)
                )
    rest = f"{len(record['jobs']) - done - failed} {'running or waiting' if running else 'not run'}"
    lines = [f"Jobs: {done} done, {failed} failed, {rest}.", *faults]
    # What no recorded job made, such as the pictures of the target `figures`.
    lines += [f"\n{printable(damage)} Run the workflow again." for damage in damaged.values()]
    if on_cpu:
        lines.append(f"\nJobs that asked for a GPU and found none: {len(on_cpu)}. See {on_cpu[0]}.")
    return "\n".join(lines)


def _entry(job: str, cause: str, log: Path, command: str) -> str:
    lines = ["", job, f"  why:  {cause[:400]}", f"  log:  {log}", f"  redo: {command}"]
    return "\n".join(map(printable, lines))


def _cause(log: str) -> str:
    if late := _TIMEOUT.search(log):
        return f"It ran past its time limit, {late[1]}. The config key job_minutes raises that."
    causes = _CAUSE.findall(log)
    return causes[-1].removeprefix(f"{FAILED} ") if causes else KILLED


def _failed_rows(output: Path) -> Iterator[str]:
    """A fit that raises does not fail its job: it is a row with that status."""
    if output.suffix == ".csv" and {"checks", "experiments", "scores"} & set(output.parts[-4:-2]):
        rows = read_rows(output)
        if failed := [row for row in rows if row["status"].endswith("_failed")]:
            yield f"{len(failed)} of {len(rows)} are {failed[0]['status']}: {failed[0]['error']}"


def lasting_options(words: Sequence[str], root: Path, configs: Iterable[Path]) -> list[str]:
    """What a redo must repeat of a command line, or it would run under another config."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for names in (
        ["--profile"],
        ["--directory", "-d"],
        ["--snakefile", "-s"],
        ["--executor", "-e"],
    ):
        parser.add_argument(*names, nargs=1)
    parser.add_argument("--sdm", "--software-deployment-method", nargs="+")
    parser.add_argument("--configfile", "--configfiles", nargs="+")
    parser.add_argument("--config", "-C", nargs="*")
    given = vars(parser.parse_known_args(words)[0])
    if given["directory"]:  # The other paths were typed from a folder that is no longer known.
        given |= {"directory": [str(Path.cwd())], "snakefile": [str(root / "Snakefile")]}
        given["configfile"] = [str(path) for path in configs]
        if given["profile"] and (root / given["profile"][0]).exists():
            given["profile"] = [str(root / given["profile"][0])]
    return [word for name, values in given.items() if values for word in (f"--{name}", *values)]


def _command(folder: Path, run: dict[str, Any], *words: str) -> str:
    options = run["options"]
    if run["program"] != "snakemake":  # `lawsmith workflow` supplies the Snakefile itself.
        place = options.index("--snakefile")
        options = options[:place] + options[place + 2 :]
    stays = "--directory" in options or folder.resolve() == Path.cwd()
    move = "" if stays else f"cd {shlex.quote(str(folder))} && "
    return f"{move}{run['program']} {shlex.join([*words, *options])}"


def is_running(folder: Path) -> bool:
    try:
        with FileLock(folder / LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # Someone else's folder.
        return False


def _read(path: Path) -> dict[str, Any]:
    require_sound(path)
    record = json.loads(path.read_text("utf-8"))
    require_known_format(record.get("format_version"), path)
    return record


if __name__ == "__main__":
    print(status(Path(sys.argv[1])))
