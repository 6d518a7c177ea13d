"""The place of a step has no slope to follow, so it is found by running through the rows."""

import math
from collections.abc import Collection

import numpy as np

from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import JUMP, LOGISTIC, Factor, Sum, as_line
from lawsmith.fitting.least_squares import Fit, predictions
from lawsmith.fitting.objective import Objective
from lawsmith.search.editing import with_factor

FLANK = 4.0  # In widths. Beyond it, a logistic is within 2% of its ends.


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


def sharpened(equation: Sum, rows: Objective, functions: Collection[int]) -> Sum:
    """With a step for each sigmoid that has no row on its flank."""

    def factor(own: Factor) -> Factor:
        line = as_line(own.argument) if own.function == LOGISTIC and own.exponent == 1 else None
        if not (line and line.is_straight) or JUMP not in functions:
            return own
        u = rows.x[line.feature] * rows.scales[line.feature] * line.slope + line.offset
        unit = line._replace(
            slope=ONE if line.slope > 0 else -ONE, offset=line.offset / abs(line.slope)
        )
        return Factor(JUMP, unit.as_sum()) if np.abs(u).min() > FLANK else own

    return tuple(term._replace(factors=tuple(map(factor, term.factors))) for term in equation)


def _roundest(low: float, high: float) -> float:
    """Clear of both, so that rounding cannot move a row to the other side."""
    middle, first = (low + high) / 2, -math.ceil(math.log10(high - low))
    rounded = (float(round(middle, places)) for places in range(first - 1, first + 3))
    return next((value for value in rounded if abs(value - middle) < 0.49 * (high - low)), middle)
