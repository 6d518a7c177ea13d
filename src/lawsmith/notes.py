"""Notes on a file. The terminal may quote it; a model or a report, which is passed on, may not."""

from collections.abc import Iterable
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
