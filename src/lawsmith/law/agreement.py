"""What the likely forms agree on, which is often the real finding."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.formula import values
from lawsmith.fitting.data import Data

if TYPE_CHECKING:
    from lawsmith.law.column import Column
    from lawsmith.law.law import Law

LIKELY = 0.9  # Of the listed forms' probability: the first that hold so much must all agree.
MOST_INPUTS, POINTS = 3, 201
SAME_EXPONENT, SAME_LIMIT = 0.2, 0.25  # The second is of the curve's range on the rows.
FAR = 1e4  # In spans of the rows.


def agreement(law: Law, data: Data) -> list[str]:
    """With groups it is of the first, and says only what holds for any constants."""
    own = law.group(law.groups.labels[0]) if law.groups else law
    rivals = [each for each in own.alternatives if each.kind == "rival" and each.probability]
    chances = np.cumsum([own.probability or 0, *(each.probability or 0 for each in rivals)])
    forms = [own.formula, *(each.formula for each in rivals)]
    forms = forms[: int(np.searchsorted(chances, LIKELY * chances[-1])) + 1]
    if len(forms) < 2 or law.verdict != "consistent":
        return []
    counts = {c: sum(c.symbol in form.names for form in forms) for c in law.features if not c.level}
    used, unused = ([c for c in counts if counts[c] == n] for n in (len(forms), 0))
    found = []
    if len(counts) > 1 and used:
        found.append(
            f"The target depends on {_names(used)}"
            + f", and not on {_names(unused)}" * (0 < len(unused) < 9)
            + "."
        )
    typical = {
        symbol: float(np.quantile(x, 0.5, method="lower")) for symbol, x in data.columns.items()
    }
    where = ", with the other inputs at their medians" * (len(own.used) > 1)
    for column in used[:MOST_INPUTS]:

        def curves(x: Vector, symbol: str = column.symbol) -> Matrix:
            return np.array([values(form, typical | {symbol: x}, len(x)) for form in forms])

        x, far = np.linspace(column.low, column.high, POINTS), FAR * (column.high - column.low)
        ends = curves(column.high + far * np.array([1.0, 10.0]))
        if np.isfinite(y := curves(x)).all() and (
            said := next(_along(column, x, y, ends, bool(law.by_group)), None)
        ):
            found.append(f"It {said}{where}.")
    return found


def _along(column: Column, x: Vector, y: Matrix, ends: Matrix, is_one_group: bool) -> Iterator[str]:
    """From the most telling to the least."""
    title, steps = f'"{column.name}"', np.diff(y)
    if x[0] > 0 and (y * y[0, 0] > 0).all():
        slopes = (np.diff(np.log(np.abs(y))) / np.diff(np.log(x)))[:, POINTS // 20 :]
        if np.ptp(slopes) < SAME_EXPONENT and not is_one_group:
            yield f"goes as {title} to a power of {_span(slopes.min(), slopes.max(), '.2f')}"
    for word, places in (("peaks", y.argmax(axis=1)), ("is least", y.argmin(axis=1))):
        if ((places > 0) & (places < POINTS - 1)).all() and not is_one_group:
            low, high = x[places].min(), x[places].max()
            shown = (
                f"{column.shown(low)} to {column.shown(high)}" if column.clock else _span(low, high)
            )
            yield f"{word} where {title} is {shown}"
    for word, sign in (("rises", 1), ("falls", -1)):
        if (sign * steps >= 0).all() and steps.any(axis=1).all():
            is_level = np.ptp(ends) < SAME_LIMIT * np.ptp(y) and not is_one_group
            limit = (
                _span(*np.round([ends.min(), ends.max()], 3 - int(np.log10(np.ptp(y)))))
                if is_level
                else ""
            )
            yield f"{word} with {title}" + f", and levels off at {limit}" * bool(limit)


def _span(low: float, high: float, style: str = ".4g") -> str:
    return " to ".join(dict.fromkeys(format(end + 0.0, style) for end in (low, high)))


def _names(columns: list[Column]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)
