"""What the likely forms agree on, which is often the real finding."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product
from typing import TYPE_CHECKING

import numpy as np

from lawsmith.arrays import Matrix, Vector, norm
from lawsmith.expression.formula import Formula, values
from lawsmith.fitting.data import Data
from lawsmith.law.description import SURE
from lawsmith.law.intervals import Refit

if TYPE_CHECKING:
    from lawsmith.law.column import Column
    from lawsmith.law.law import Law

LIKELY = 0.9  # Of the listed forms' probability: the first that hold so much must all agree.
MOST_INPUTS, POINTS, ERRORS = 3, 201, 2.0
SAME_EXPONENT, SAME_LIMIT = 0.2, 0.25  # The second is of the curve's range on the rows.
FAR = 1e4  # In spans of the rows.


def agreement(law: Law, data: Data) -> list[str]:
    """With groups it is of the first, and says only what holds for any constants."""
    own = law.group(law.groups.labels[0]) if law.groups else law
    rivals = [each for each in own.alternatives if each.kind == "rival" and each.probability]
    chances = np.cumsum([own.probability or 0, *(each.probability or 0 for each in rivals)])
    forms = [own.formula, *(each.formula for each in rivals)]
    others = int(np.searchsorted(chances, LIKELY * chances[-1]))
    forms = forms[: 1 + max(others, chances[0] < SURE)]
    refits = [
        Refit(own.right_side, own.free, own.covariance_root),
        *(each.refit for each in rivals),
    ]
    is_plain = law.left_side.kind == "name" and not law.groups
    doubted = [
        f for each in refits[: len(forms)] if each and is_plain for f in _within_errors(each)
    ]
    if len(forms) < 2 or law.verdict != "consistent":
        return []
    counts = {c: sum(c.symbol in form.names for form in forms) for c in law.features if not c.level}
    used, unused = ([c for c in counts if counts[c] == n] for n in (len(forms), 0))
    found = []
    if len(counts) > 1 and used:
        found.append(
            f"They all depend on {_names(used)}"
            + f", and none on {_names(unused)}" * (0 < len(unused) < 9)
            + "."
        )
    typical = {
        symbol: float(np.quantile(x, 0.5, method="lower")) for symbol, x in data.columns.items()
    }
    where = ", with the other inputs at their medians" * (len(own.used) > 1)
    for column in used[:MOST_INPUTS]:

        def curves(x: Vector, symbol: str = column.symbol) -> Matrix:
            every = (*forms, *doubted)
            return np.array([values(form, typical | {symbol: x}, len(x)) for form in every])

        x, far = np.linspace(column.low, column.high, POINTS), FAR * (column.high - column.low)
        ends = curves(column.high + far * np.array([1.0, 10.0]))
        if np.isfinite((y := curves(x))[: len(forms)]).all():
            sound = np.isfinite(y).all(axis=1)
            curves_at = x, y[sound], ends[sound], len(forms)
            said = _along(column, *curves_at, bool(law.by_group), _if_freed(own, column))
            found += (f"The target {text}{where}." for text in islice(said, 1))
    return found


def _if_freed(law: Law, column: Column) -> list[float]:
    """The factors on a snapped exponent of the column that lie two errors from its free value."""
    return [
        (own.value + sign * own.stderr) / float(Fraction(str(own.snapped_to)))
        for own in law.constants
        if re.fullmatch(r"-?[\d.]+(/\d+)?", own.snapped_to or "")
        and re.match(rf"exponent of .*\b{re.escape(column.symbol)}\b", own.name)
        for sign in (-ERRORS, ERRORS)
    ]


def _within_errors(refit: Refit) -> Iterator[Formula]:
    """With each constant two errors off, and the others where they then fit best."""
    centre = np.array([*refit.constants.values()])
    for row, sign in product(refit.root, (-ERRORS, ERRORS)):
        moved = centre + sign * refit.root @ row / (norm(row) or 1)
        yield refit.form.at(dict(zip(refit.constants, moved.tolist(), strict=True)))


def _along(
    column: Column,
    x: Vector,
    y: Matrix,
    ends: Matrix,
    forms: int,
    is_one_group: bool,
    freed: list[float],
) -> Iterator[str]:
    """From the most telling to the least. The first curves are the `forms` as fitted, which must
    agree; the others allow for their errors, and widen the ranges.
    """
    title, steps = f'"{column.name}"', np.diff(y[:forms])
    is_signed = (y * y[0, 0] > 0).all(axis=1)
    if x[0] > 0 and is_signed[:forms].all() and not is_one_group:
        slopes = (np.diff(np.log(np.abs(y[is_signed]))) / np.diff(np.log(x)))[:, POINTS // 20 :]
        if np.ptp(slopes[:forms]) < SAME_EXPONENT and np.ptp(slopes[0]) < 1e-6:
            middles = np.median(slopes[np.ptp(slopes, axis=1) < SAME_EXPONENT], axis=1)
            middles = np.append(middles, middles[0] * np.array(freed))
            yield f"goes as {title} to a power of {_span(middles.min(), middles.max(), '.2f')}"
    for word, places in (("peaks", y.argmax(axis=1)), ("is least", y.argmin(axis=1))):
        if ((places > 0) & (places < POINTS - 1))[:forms].all() and not is_one_group:
            low, high = x[places].min(), x[places].max()
            shown = (
                f"{column.shown(low)} to {column.shown(high)}" if column.clock else _span(low, high)
            )
            yield f"{word} where {title} is {shown}"
    for word, sign in (("rises", 1), ("falls", -1)):
        if (sign * steps >= 0).all() and steps.any(axis=1).all():
            limit, reach = "", np.ptp(y[:forms])
            is_level = np.ptp(ends[:forms]) < SAME_LIMIT * reach and np.ptp(ends) < reach
            if is_level and not is_one_group:
                limit = _span(*np.round([ends.min(), ends.max()], 3 - int(np.log10(reach))))
            yield f"{word} with {title}" + f", and levels off at {limit}" * bool(limit)


def _span(low: float, high: float, style: str = ".4g") -> str:
    return " to ".join(dict.fromkeys(format(end + 0.0, style) for end in (low, high)))


def _names(columns: list[Column]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)
