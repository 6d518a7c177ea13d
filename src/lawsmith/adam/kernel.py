"""An epoch of Adam, compiled. It is tested against torch's autograd."""

from typing import Any

import numpy as np

from lawsmith.compiling import kernel

# Sums may be reordered, so that they vectorise. NaN must still spread: it marks a lost instance.
_compiled: Any = kernel(fastmath={"reassoc", "contract"})
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)
_TINY = np.float32(1e-18)  # Below it a square is subnormal, and a hundred times slower.


@_compiled
def train_epoch(
    exponents: Any,
    coefficients: Any,
    bias: Any,
    moments: Any,
    logs: Any,
    y: Any,
    weights: Any,
    widths: Any,
    wanted: Any,
    order: Any,
    batch_size: int,
    sizes: Any,
    settings: Any,
) -> None:
    """Shapes are those of `Rows` and `PowerTermNetwork`. Only `wanted` instances are trained."""
    blocks = exponents.shape[2]
    batch = np.empty((logs.shape[2] + 2, batch_size), np.float32)  # The logs, y and the weights.
    terms = np.empty((blocks + 1, batch_size), np.float32)  # Each block, then ∂loss/∂output.
    for fit in range(len(exponents)):
        width = widths[fit]
        count = blocks * width
        flat = np.empty((exponents.shape[1], count + blocks + 1), np.float32)
        slopes = np.empty(flat.shape[1], np.float32)
        for k in range(blocks):
            flat[:, k * width : (k + 1) * width] = exponents[fit, :, k, :width]
        flat[:, count:-1], flat[:, -1] = coefficients[fit], bias[fit]
        for step in range(len(sizes)):
            rows = min(batch_size, len(order) - step * batch_size)
            for r in range(rows):
                row = order[step * batch_size + r]
                for j in range(width):
                    batch[j, r] = logs[fit, row, j]
                batch[-2, r], batch[-1, r] = y[fit, row], weights[fit, row]
            for instance in range(len(flat)):
                if wanted[fit, instance]:
                    _gradient(flat[instance], batch, rows, width, terms, slopes)
                    _step(flat[instance], slopes, moments[fit, instance], sizes[step], settings)
        for k in range(blocks):
            exponents[fit, :, k, :width] = flat[:, k * width : (k + 1) * width]
        coefficients[fit], bias[fit] = flat[:, count:-1], flat[:, -1]


@_compiled
def _gradient(w: Any, batch: Any, rows: int, width: int, terms: Any, slopes: Any) -> None:
    """Of the mean squared error. `w` is the exponents, then the coefficients, then the bias."""
    blocks = len(terms) - 1
    first, last = blocks * width, len(batch) - 1
    for r in range(rows):
        terms[blocks, r] = w[-1] - batch[last - 1, r]
    for k in range(blocks):
        for r in range(rows):
            terms[k, r] = _ZERO
        for j in range(width):
            exponent = w[k * width + j]
            for r in range(rows):
                terms[k, r] += exponent * batch[j, r]
        for r in range(rows):
            terms[k, r] = np.exp(terms[k, r])
            terms[blocks, r] += w[first + k] * terms[k, r]
    total, share = _ZERO, _TWO / np.float32(rows)
    for r in range(rows):
        terms[blocks, r] *= share * batch[last, r]
        total += terms[blocks, r]
    slopes[-1] = total
    for k in range(blocks):
        total = _ZERO
        for r in range(rows):
            terms[k, r] *= terms[blocks, r]
            total += terms[k, r]
        slopes[first + k] = total
        for j in range(width):
            total = _ZERO
            for r in range(rows):
                total += terms[k, r] * batch[j, r]
            slopes[k * width + j] = w[first + k] * total


@_compiled
def _step(w: Any, slopes: Any, moments: Any, size: float, settings: Any) -> None:
    l1, l2 = settings[0], settings[1]
    beta_1, beta_2, epsilon = settings[2], settings[3], settings[4]
    for k in range(len(w) - 1):
        slopes[k] += l1 * np.sign(w[k]) + _TWO * l2 * w[k]
    for k in range(len(w)):
        slope = _TINY if abs(slopes[k]) < _TINY else slopes[k]
        moments[0, k] += (_ONE - beta_1) * (slope - moments[0, k])
        moments[1, k] += (_ONE - beta_2) * (slope * slope - moments[1, k])
        w[k] -= size * moments[0, k] / (np.sqrt(moments[1, k]) + epsilon)
