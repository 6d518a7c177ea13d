"""Notes on a file. The terminal may quote it; a model or a report, which is passed on, may not."""

from collections.abc import Iterable
from itertools import groupby
from typing import Self


class Quoting(str):
    """A note that holds text of the file, and knows how it reads without that."""

    unquoted: str

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.unquoted,)  # A pickle is passed on too.

    def __new__(cls, text: str, unquoted: str = "") -> Self:
        note = super().__new__(cls, text)
        note.unquoted = unquoted
        return note


def with_excerpt(note: str, excerpt: str) -> Quoting:
    return Quoting(f"{note}: {excerpt}", f"{note}.")


def unquoted(notes: Iterable[str]) -> tuple[str, ...]:
    plain = (note.unquoted if isinstance(note, Quoting) else note for note in notes)
    return tuple(filter(None, plain))


def as_runs(lines: Iterable[int], most: int) -> str:
    """Rising numbers, of which four or more in a row are a run.

    >>> as_runs([2, 3, 14, 15, 16, 17, 20], 3)
    '2, 3, 14 to 17 and 1 more'
    """
    steps = groupby(enumerate(dict.fromkeys(lines)), lambda each: each[1] - each[0])
    runs = ([line for _, line in run] for _, run in steps)
    parts = [part for run in runs for part in ([run] if run[3:] else [[line] for line in run])]
    text = ", ".join(f"{own[0]} to {own[-1]}" if own[1:] else str(own[0]) for own in parts[:most])
    return text + f" and {sum(map(len, parts[most:])):,} more" * bool(parts[most:])
