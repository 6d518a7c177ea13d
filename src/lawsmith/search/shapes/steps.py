"""The place of a step has no slope to follow, so it is found by running through the rows."""

import math

import numpy as np

from lawsmith.expression.structure import JUMP, Factor, Sum, as_line
from lawsmith.fitting.least_squares import Fit, predictions
from lawsmith.search.editing import with_factor


def with_placed_steps(fit: Fit) -> Fit:
    """Each step goes to its best gap, at the roundest number there."""
    rows = fit.objective
    for k, term in enumerate(fit.equation):
        for position, (function, argument, exponent) in enumerate(term.factors):
            if function != JUMP or not (line := as_line(argument)) or not line.is_straight:
                continue
            term = fit.equation[k]
            height = predictions((with_factor(term, position),), rows)
            off = fit.values - predictions((term,), rows)
            without, within = (
                np.nan_to_num(rows.misses(v) ** 2, nan=1e9) for v in (off, off + height)
            )
            gains = (without - within) * (1 if fit.kept is None else fit.kept)
            origin = line.slope * rows.frame.origins.get(line.feature, (0, 0.0))[1]
            u = line.slope * rows.x[line.feature] * rows.scales[line.feature]
            order = np.argsort(-u, kind="stable")
            totals = np.where(np.diff(u[order]) < 0, np.cumsum(gains[order])[:-1], -np.inf)
            above, below = u[order[totals.argmax() :][:2]] + origin
            moved = line._replace(offset=origin - _roundest(below, above) or 1e-300)
            step = Factor(JUMP, moved.as_sum(), exponent)
            equation: Sum = (
                *fit.equation[:k],
                with_factor(term, position, step),
                *fit.equation[k + 1 :],
            )
            if (trial := Fit(equation, rows, 3)).loss <= fit.loss * (1 + 1e-6) + 1e-28:
                fit = trial
    return fit


def _roundest(low: float, high: float) -> float:
    """Clear of both, so that rounding cannot move a row to the other side."""
    middle, first = (low + high) / 2, -math.ceil(math.log10(high - low))
    rounded = (float(round(middle, places)) for places in range(first - 1, first + 3))
    return next((value for value in rounded if abs(value - middle) < 0.49 * (high - low)), middle)
