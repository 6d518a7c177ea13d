"""A formula for a spreadsheet's cell."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from lawsmith.expression.export.code import from_table
from lawsmith.expression.export.infinities import Guard
from lawsmith.expression.export.lookup import Lookup
from lawsmith.expression.formula import Formula
from lawsmith.expression.text import Language
from lawsmith.grouping import label_key
from lawsmith.quantities.stamps import digits_in
from lawsmith.quantities.times import DAY, UNITS, Clock

MAX_CELL_LENGTH = 8192  # Excel's limit.
MAX_NESTED = 55  # A spreadsheet allows 64 levels of functions.
FIRST_DATE = datetime(
    1900, 3, 1
)  # Excel has no earlier ones, but for two months that it miscounts.


def as_spreadsheet(
    formula: Formula,
    positions: Mapping[str, int],
    lookups: Sequence[Lookup] = (),
    clocks: Mapping[str, Clock] = {},
    factors: Mapping[str, float] = {},
) -> str:
    """For row 2 of a sheet that has each column where the user's table has it.

    `factors` multiply what a cell holds, as 100 does for a column in %.
    """
    from openpyxl.utils import get_column_letter

    cells = {symbol: f"{get_column_letter(k + 1)}2" for symbol, k in positions.items()}
    cells |= {s: f"({cells[s]}*{factor!r})" for s, factor in factors.items() if factor != 1}
    cells |= {symbol: _counted(cells[symbol], clock) for symbol, clock in clocks.items()}
    for lookup in lookups:
        own = [cells[symbol] for symbol in lookup.symbols]
        cells |= {word: _looked_up(lookup, word, own) for word in lookup.constants}
    language = Language(
        from_table("spreadsheet", "A spreadsheet"),
        lambda word: cells.get(word, word),
        pi="PI()",
        power="^",
        sign_binds_first=True,
    )
    # Without its tests, a formula shows an error where a part overflows, and is right elsewhere.
    for written in (Guard(language.write, positions)(formula)[0], formula):
        text = "=" + re.sub(r'("[^"]*")| ', r"\1", language.write(written))
        if len(text) <= MAX_CELL_LENGTH:
            return text
    raise ValueError(
        f"The formula is over a cell's {MAX_CELL_LENGTH:,} characters. Export it as numpy or c."
    )


def _counted(cell: str, clock: Clock) -> str:
    """A spreadsheet has dates and times in days."""
    if clock.is_dated and (clock.start < FIRST_DATE or "/" in (clock.zone or "")):
        raise ValueError(
            "A spreadsheet has neither dates before March 1900 nor summer time. Export it as numpy."
        )
    if clock.is_dated and clock.written:
        cell = _from_digits(cell, clock.written, clock.start.year)
    origin = _serial(clock.start) if clock.is_dated else repr(clock.origin / DAY)
    per_day = DAY / UNITS[clock.unit]
    return f"({cell}-{origin})" if per_day == 1 else f"(({cell}-{origin})*{per_day:g})"


def _from_digits(cell: str, written: str, year: int) -> str:
    """A number such as 20260315 as a date."""
    fields, after = {"d": "1", "H": "0", "M": "0", "S": "0"}, digits_in(written)
    for letter in written.split("%")[1:]:
        after -= (width := 4 if letter == "Y" else 2)
        fields[letter] = f"MOD(INT({cell}/1E{after}),1E{width})"
    # A year of two digits is in the century that the origin's is.
    full = fields.get("Y") or f"{year - 29}+MOD({fields['y']}-{year - 29},100)"
    date = f"DATE({full},{fields['m']},{fields['d']})"
    return f"{date}+TIME({fields['H']},{fields['M']},{fields['S']})" if "H" in written else date


def _serial(moment: datetime) -> str:
    date = f"DATE({moment.year},{moment.month},{moment.day})"
    seconds = (moment - datetime(moment.year, moment.month, moment.day)).total_seconds()
    return f"({date}+{seconds!r}/86400)" if seconds else date


def _looked_up(lookup: Lookup, word: str, cells: list[str]) -> str:
    if len(lookup.keys) > MAX_NESTED:
        raise ValueError(
            f"A spreadsheet formula can hold {MAX_NESTED} groups, and this law has "
            f"{len(lookup.keys):,}. Export it as numpy or c."
        )
    columns = [Counter(map(label_key, set(labels))) for labels in zip(*lookup.keys, strict=True)]
    text, values = "NA()", lookup.constants[word]
    for key, value in reversed(list(zip(lookup.keys, values, strict=True))):
        parts = zip(cells, key, columns, strict=True)
        tests = [_holds(cell, label, counts[label_key(label)] > 1) for cell, label, counts in parts]
        test = f"AND({','.join(tests)})" if tests[1:] else tests[0]
        text = f"IF({test},{value!r},{text})"
    return text


def _holds(cell: str, label: str, has_twin: bool) -> str:
    """Whether the cell has the label: as text, or as what a spreadsheet makes of that text."""
    quoted, key = '"' + label.replace('"', '""') + '"', label_key(label)
    if has_twin:  # Its = ignores letter case, and the number 1.1 may have been typed as 1.10.
        return f"AND(ISTEXT({cell}),EXACT(TRIM({cell}),{quoted}))"
    as_text = f"TRIM({cell})={quoted}"
    if key in ("true", "false"):
        return f"OR({cell}={key.upper()},{as_text})"
    if re.fullmatch(r"-?\d+\.\d+(e[-+]\d+)?|-?\de[-+]\d+", key):
        return f"OR({cell}={key.removesuffix('.0')},{as_text})"
    if moment := _moment(label):
        return f"IF(ISNUMBER({cell}),ABS({cell}-{_serial(moment)})<1E-8,{as_text})"
    if re.fullmatch(r"[\d.]+ ?%|\d+([-/:.]\d+)+( [\d:]+)?", label):
        return f"IF(ISNUMBER({cell}),IFERROR(ABS({cell}-VALUE({quoted}))<1E-8,FALSE),{as_text})"
    return as_text


def _moment(label: str) -> datetime | None:
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?", label):
            return datetime.fromisoformat(label)
    return None
