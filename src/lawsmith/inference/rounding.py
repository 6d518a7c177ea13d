"""Whether the digits that a table has lost account for the residuals."""

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.inference.curve import Curve, Rows, norm, polished
from lawsmith.inference.slopes import value_and_slopes

ARITHMETIC = 1e-12  # Relative: what floating point leaves, with room for cancellation.
# A coarser column is as likely a list of settings, or of rough readings, as a rounded one.
ROUNDED_SHARE = 2e-4
ROWS = 2000


def only_rounding_is_left(curve: Curve, rows: Rows) -> bool:
    """Rounding is bounded, so every row must be within its bound, and not just most."""
    values = curve.values(rows.columns, len(rows))
    sizes = np.abs(rows.y) + np.median(np.abs(rows.y))
    if not norm(rows.y - values) <= 10 * ROUNDED_SHARE * norm(rows.y):
        return False
    if (np.abs(rows.y - values) <= ARITHMETIC * sizes).all():
        return True
    names = sorted({symbol.name for symbol in curve.form.free_symbols} & set(rows.columns))
    bounds = []
    for block in rows.blocks():
        slopes = value_and_slopes(curve.form, curve.bound(block.columns), names, len(block))[1]
        steps = [last_digit(block.columns[name]) for name in names]
        bounds.append(
            last_digit(block.y) + (np.abs(slopes) * np.reshape(steps, slopes.shape)).sum(axis=0)
        )
    bound = np.concatenate(bounds) / 2 + ARITHMETIC * sizes + 1e-300
    # The constants were fitted with other weights than these, which may have cost a little.
    from_bounds = Rows(rows.columns, rows.y, 1 / bound)
    misses = np.abs(polished(curve, from_bounds, 2).residuals(from_bounds))
    return bool(misses.max() <= 1.5 and norm(misses) <= 0.75 * np.sqrt(len(rows)))


def last_digit(column: Vector) -> Vector:
    """The unit of the last digit that each value was stored with; zero if it seems unrounded."""
    seen = np.abs(column[:: len(column) // ROWS + 1])
    seen = seen[seen > 0]
    if not len(seen):
        return np.zeros(len(column))
    parts = [np.format_float_scientific(value, trim="-").split("e") for value in seen]
    digits = np.array([len(mantissa.replace(".", "")) for mantissa, _ in parts])
    leading = np.array([int(exponent) for _, exponent in parts])
    if digits.max() > 9 and (seen.astype(np.float32) == seen).all():
        return np.spacing(np.abs(column).astype(np.float32)).astype(float)
    # A file keeps either so many decimals or so many significant digits; the coarser applies.
    by_digits = 10.0 ** (np.floor(np.log10(np.abs(column))) - digits.max() + 1)
    steps = np.maximum(10.0 ** (leading - digits + 1).min(), by_digits)
    return steps if np.median(steps) <= ROUNDED_SHARE * np.median(seen) else 0 * steps
