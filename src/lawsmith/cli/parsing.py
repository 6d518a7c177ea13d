"""The options that hold lists and pairs."""

import math
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from typer import BadParameter

REPORT_SECONDS = 1.0


def deadline_for(seconds: float | None, out: Path | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise BadParameter(f"--time-limit must be a positive number of seconds, not {seconds}.")
    return seconds and time.monotonic() + seconds - REPORT_SECONDS * bool(out)


def require_effort(effort: float) -> None:
    if not 0 < effort < math.inf:
        raise BadParameter(f"--effort must be a positive number, not {effort}.")


def function_names(texts: Sequence[str] | None) -> list[str] | None:
    if not texts:
        return None
    names = [word.lower() for word in words(texts)]
    if "none" in names and set(names) - {"none", "sqrt"}:
        raise BadParameter("--functions takes names or none, and not both.")
    # Roots are powers, which are always allowed.
    return [{"ln": "log"}.get(name, name) for name in names if name not in ("none", "sqrt")]


def start_values(texts: Iterable[str] | None) -> dict[str, float]:
    values: dict[str, float] = {}
    for part in (part for text in texts or () for part in re.split("[,;]", text) if part.strip()):
        name, _, value = part.partition("=")
        if name.strip() in values:
            raise BadParameter(f"--start names {name.strip()} twice.")
        try:
            values[name.strip()] = float(value)
        except ValueError:
            raise BadParameter(f'--start takes NAME=NUMBER,…; "{part}" is not that.') from None
    return values


def missing_codes(texts: Iterable[str] | None) -> tuple[float, ...] | None:
    """None if they are left to be told from the rows."""
    given = words(texts)
    try:
        return () if given == ["none"] else tuple(map(float, given)) or None
    except ValueError:
        raise BadParameter(f"--missing takes numbers or none, not {','.join(given)}.") from None


def require_dates(has_dates: bool, dates: str | None, zone: str | None) -> None:
    if (dates or zone) and not has_dates:
        raise BadParameter(f"--{'dates' if dates else 'zone'} is for dates, and none are in use.")


def require_search(has_search: bool, functions: Sequence[str] | None, effort: float) -> None:
    if not has_search and (functions or effort != 1):
        option = "--functions" if functions else "--effort"
        raise BadParameter(f"{option} is for a search, and this --form has no ? to search for.")


def words(texts: Iterable[str] | None) -> list[str]:
    return [word for text in texts or () for word in re.findall(r"[^\s,;]+", text)]


def column_names(texts: Iterable[str] | None) -> list[str]:
    """Each text, which may be one name with a comma in it; and the names that it may list."""
    return [*dict.fromkeys(own.strip() for text in texts or () for own in (text, *text.split(",")))]


def ranges(option: str, texts: Iterable[str] | None) -> dict[str, tuple[float, float]]:
    """An end that is left out is infinite."""
    found = {}
    for part in (part for text in texts or () for part in re.split("[,;]", text) if part.strip()):
        name, _, ends = part.rpartition("=")
        try:
            low, high = (
                float(end.strip() or open_end)
                for end, open_end in zip(ends.split(":"), ("-inf", "inf"), strict=True)
            )
            if not name.strip() or name.strip() in found:
                raise ValueError
        except ValueError:
            raise BadParameter(
                f'{option} takes NAME=LOW:HIGH,… with each name once; "{part}" is not that.'
            ) from None
        found[name.strip()] = low, high
    return found


def column_pairs(texts: Iterable[str] | None) -> dict[str, str]:
    """A name may have a comma in it, if its pair has the option to itself."""
    found: dict[str, str] = {}
    for text in texts or ():
        for part in text.split(",") if text.count("=") > 1 else [text]:
            x, _, column = (word.strip() for word in part.partition("="))
            if not (x and column):
                raise BadParameter(f'--sigma-of takes INPUT=COLUMN; "{part}" is not that.')
            if found.setdefault(x, column) != column:
                raise BadParameter(f'--sigma-of names "{x}" twice.')
    return found
