"""What every fitting job does: try each fit, and keep its record as soon as it has one."""

import hashlib
import json
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lawsmith.expression.symbolic import to_text
from lawsmith.research.benchmark.sampling import stream
from lawsmith.research.pipeline.files import FORMAT_VERSION
from lawsmith.research.pipeline.records import Record, journal_of, write_records


def record_fits(
    data: str,
    output: str,
    dataset: str,
    method: str,
    recipe: list[Any],
    wanted: list[tuple[float, int]],
    fit_one: Callable[[float, int], Record],
) -> None:
    """Fit at each noise level and trial. Fits that a killed job finished are not redone."""
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode() + Path(data).read_bytes())
    fingerprint, journal = digest.hexdigest()[:16], journal_of(output)
    finished = {
        (record["noise"], record["trial"]): record
        for record in _journalled(journal)
        if record["fingerprint"] == fingerprint and record["status"] == "ok"
    }
    journal.parent.mkdir(parents=True, exist_ok=True)
    for level, trial in wanted:
        if (level, trial) not in finished:
            finished[level, trial] = {
                "format_version": FORMAT_VERSION,
                "dataset": dataset,
                "method": method,
                "noise": level,
                "trial": trial,
                **fit_one(level, trial),
                "fingerprint": fingerprint,
            }
            with journal.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps(finished[level, trial])}")
        record = finished[level, trial]
        print(
            f"noise {level:g}, trial {trial}: {record['equation'] or record['error']}", flush=True
        )
    write_records(output, (finished[key] for key in wanted))


def fit_seed(seed: int, trial: int) -> int:
    return int(stream(seed, trial, "fit").integers(2**31))


def attempt(model: Any, fit: Callable[[], object]) -> Record:
    """A fit that raises is recorded as failed. One that lacks memory fails its job, for a retry."""
    start = time.process_time()
    try:
        fit()
        seconds = time.process_time() - start
        outcome = {"equation": to_text(model.sympy()), "status": "ok", "error": ""}
    except MemoryError:
        raise
    except Exception as error:
        traceback.print_exc()
        seconds = time.process_time() - start
        reason = f"{type(error).__name__}: {error}"
        outcome = {"equation": "", "status": "fit_failed", "error": reason}
    return {**outcome, "is_laurent": getattr(model, "is_laurent_", None), "seconds": seconds}


def _journalled(journal: Path) -> Iterator[Record]:
    """A line that a kill cut short is no record, and its fit is made again."""
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError):
            yield json.loads(line)
