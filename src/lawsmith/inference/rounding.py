"""Whether the digits that a table has lost account for the residuals."""

import numpy as np

from lawsmith.arrays import Vector, norm, quantile_of
from lawsmith.expression.formula import values
from lawsmith.models.curve import Curve

ARITHMETIC = 1e-12  # Relative: what floating point leaves, with room for cancellation.
# Of a column's size and of its range. A coarser one is as likely a list of settings, or of rough
# readings, as a rounded one.
ROUNDED_SHARE = 2e-4
# Of the bounds, the most and the least that rounding fills: errors are uniform within them.
WIDEST, FULLEST, EMPTIEST = 1.5, 0.75, 0.1
ROWS = 2000


def only_rounding_is_left(curve: Curve) -> bool:
    """Rounding is bounded, so every row must be within its bound, and not just most."""
    if (sides := curve.objective.censored) is not None:
        is_within = (sides * curve.objective.distances(curve.values) <= ARITHMETIC).all()
        measured = curve.objective.take(np.flatnonzero(sides == 0)).plain()
        return bool(is_within) and only_rounding_is_left(curve.on(measured))
    rows, scale = curve.objective.plain(), curve.objective.scales[-1]
    y = rows.target() / scale
    arithmetic = ARITHMETIC * (np.abs(y) + quantile_of(np.abs(y), 0.5)) + 1e-300
    if not norm(y - curve.values) <= 10 * ROUNDED_SHARE * norm(y):
        return False
    if (np.abs(y - curve.values) <= arithmetic).all():
        return True

    def filled(bound: Vector) -> float:
        # The constants were fitted with other weights than these, which may have cost a little.
        shares = np.abs(y - curve.on(rows.weighted(1 / bound)).fitted(2).values) / bound
        return norm(shares) / np.sqrt(len(y)) if shares.max() <= WIDEST else np.inf

    own = last_digit(rows.target()) / (2 * scale) + arithmetic
    if filled(own) <= FULLEST:
        return True
    columns, inherited = curve.inputs, np.zeros(len(y))
    for symbol in (curve.symbols[j] for j in curve.used):
        if not _holds_settings(x := columns[symbol]):
            moved = columns | {symbol: x + last_digit(x) / 2}
            shifted = values(curve.form, moved, len(y)) / scale
            inherited += np.nan_to_num(np.abs(shifted - curve.values))
    # An input whose rounding would leave far more than is left was not rounded.
    return bool(inherited.any() and EMPTIEST <= filled(own + inherited) <= FULLEST)


def _holds_settings(column: Vector) -> bool:
    """Whole numbers, such as counts and clock seconds, and even steps were chosen, not rounded."""
    gaps = np.diff(np.unique(column))
    is_even = len(gaps) > 2 and np.mean(gaps < 1.001 * gaps.min()) > 0.5
    return bool(
        is_even
        or ((column % 1 == 0).all() and (np.abs(column) < 1e15).all() and (column % 10).any())
    )


def last_digit(column: Vector) -> Vector:
    """The unit of the last digit that each value was stored with; zero if it seems unrounded."""
    seen = column[:: len(column) // ROWS + 1]
    if not len(seen := np.abs(seen[seen != 0])):
        return np.zeros(len(column))
    parts = [np.format_float_scientific(value, trim="-").split("e") for value in seen]
    digits = np.array([len(mantissa.replace(".", "")) for mantissa, _ in parts])
    leading = np.array([int(exponent) for _, exponent in parts])
    if digits.max() > 9 and (seen.astype(np.float32) == seen).all():
        return np.spacing(np.abs(column).astype(np.float32)).astype(float)
    # A file keeps either so many decimals or so many significant digits; the coarser applies.
    by_digits = 10.0 ** (np.floor(np.log10(np.abs(column))) - digits.max() + 1)
    steps = np.maximum(10.0 ** (leading - digits + 1).min(), by_digits)
    is_fine = quantile_of(steps, 0.5) <= ROUNDED_SHARE * min(np.median(seen), 10 * np.ptp(column))
    return steps * is_fine
