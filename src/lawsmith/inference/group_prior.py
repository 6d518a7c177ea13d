"""What a form costs as the law of many groups.

A real law is never quite right, and its slight misfit comes back in every group. So whatever
departs from a named curve costs more, the more groups there are.
"""

import math

from lawsmith.expression.structure import Sum, all_factors, as_line, is_number
from lawsmith.fitting.prior import is_textbook
from lawsmith.fitting.score import TERM_COST

MOST_E_FOLDS = 3.0  # Of groups. Each adds the costs below once more.
UNUSUAL_COST = 4.0  # Nats, for being no named curve.
UNUSUAL_SHARE = 0.3  # Of an unusual term's own cost, which grows too. A mixed sum's does in full.
ORNAMENT_COST = 2.0  # For a level or a free power in a named curve; twice for a further peak.
PLAIN_SHAPE = 6.5  # A shape that costs more lies oddly on the rows.


def form_cost(equation: Sum, structure: float, groups: int) -> float:
    weight = 1 + min(math.log(groups), MOST_E_FOLDS)
    shapes = sum(bool(term.factors) for term in equation)
    if not is_textbook(equation):
        share = 1 if shapes and len(equation) > 1 else UNUSUAL_SHARE
        return structure + weight * UNUSUAL_COST + (weight - 1) * share * structure
    if not shapes:
        return structure
    lines = [line for factor in all_factors(equation) if (line := as_line(factor.argument))]
    ornaments = sum(not line.is_straight and line.exponent != -1 for line in lines)
    ornaments += any(map(is_number, equation)) + 2 * (shapes - 1) * any(n.offset for n in lines)
    oddness = max(structure - PLAIN_SHAPE - TERM_COST * (shapes - 1), 0)
    return structure + weight * (ORNAMENT_COST * ornaments + 2 * oddness)
